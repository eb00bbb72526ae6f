<script lang="ts">
  import type { Snippet } from "svelte";

  import { t } from "../i18n/text.svelte";
  import { app } from "../state/app.svelte";

  const { note, children }: { note?: string; children?: Snippet } = $props();
</script>

<header class="row spread">
  <div class="row title">
    <h1>{t(`page.${app.page}`)}</h1>
    <p class="muted">{note}</p>
  </div>
  <div class="row">{@render children?.()}</div>
</header>

<style>
  header {
    min-height: 34px;
  }
  .title {
    align-items: baseline;
    gap: 0 12px;
  }
</style>
