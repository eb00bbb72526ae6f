<!-- @component Says which sources the figures on screen may be short of. -->
<script lang="ts">
  import { t } from "../i18n/text.svelte";
  import type { Source } from "../ipc/types";
  import { app } from "../state/app.svelte";
  import Notice from "./Notice.svelte";

  const { sources }: { sources: Source[] } = $props();
</script>

{#each ["failed", "partial"] as const as status (status)}
  {const names = $derived([
    ...new Set(sources.filter((source) => source.status === status).map(({ name }) => name)),
  ])}
  {#if names.length > 0}
    <Notice tone={status === "failed" ? "bad" : "warn"}>
      {t(`warning.${status}`, { sources: names.join(", ") })}
      <button class="link" onclick={() => (app.page = "sources")}>{t("action.details")}</button>
    </Notice>
  {/if}
{/each}
