<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Notice from "../../components/Notice.svelte";
  import PageHeader from "../../components/PageHeader.svelte";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import Roots from "./Roots.svelte";
  import SourceRow from "./SourceRow.svelte";
  import Telemetry from "./Telemetry.svelte";

  const { setup }: { setup: AppSetup } = $props();

  const answer = new Answer("sources", () => null);
  const found = $derived(answer.value?.filter((source) => source.status !== "not_found"));
  const absent = $derived(answer.value?.filter((source) => source.status === "not_found" && source.tokens));
</script>

<PageHeader />

{#if answer.error}
  <Notice>{answer.error}</Notice>
{:else if found && absent}
  <Card title={t("sources.found")} note={t("sources.found_note")}>
    <ul>
      {#each found as source (source.id)}
        <SourceRow {source} schedule={setup.settings.schedule} />
      {:else}
        <li class="muted">{t("welcome.advice")}</li>
      {/each}
    </ul>
  </Card>
  <Roots {setup} />
  <Telemetry {setup} />
  <Card title={t("sources.absent")}>
    <ul class="row">
      {#each absent as source (source.agent)}<li class="badge">{source.name}</li>{/each}
    </ul>
  </Card>
{/if}
