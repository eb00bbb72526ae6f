<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";

  import StackedChart from "../../charts/StackedChart.svelte";
  import Card from "../../components/Card.svelte";
  import Caveats from "../../components/Caveats.svelte";
  import MeasurePicker from "../../components/MeasurePicker.svelte";
  import Notice from "../../components/Notice.svelte";
  import PageHeader from "../../components/PageHeader.svelte";
  import Select from "../../components/Select.svelte";
  import SourceWarnings from "../../components/SourceWarnings.svelte";
  import { dayRange } from "../../i18n/format";
  import { measureName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { dimensions, explore } from "../../state/explore.svelte";
  import Explanation from "./Explanation.svelte";
  import Filters from "./Filters.svelte";
  import Table from "./Table.svelte";

  const { setup }: { setup: AppSetup } = $props();

  const answer = new Answer("explore", () => explore.question);
  const found = $derived(answer.value);
  const days = $derived.by((): [string, string] => {
    const bars = found?.chart.bars;
    return [bars?.[0]?.first_day ?? setup.today, bars?.at(-1)?.last_day ?? setup.today];
  });
</script>

<PageHeader note="{dayRange(...days)} · {setup.timezone}">
  <MeasurePicker costs={found?.chart.totals.cost} />
</PageHeader>

<div class="row">
  {#if explore.trail.length > 0}
    <button class="button" onclick={() => explore.back()}><ArrowLeft size={14} />{t("action.back")}</button>
  {/if}
  <Filters {days} />
</div>

{#if answer.error}
  <Notice>{answer.error}</Notice>
{:else if found}
  <SourceWarnings sources={found.sources} />
  <div class={["stack results", { stale: answer.isSlow }]} aria-busy={answer.isLoading}>
    {#if found.chart.series.length > 0 && found.chart.bars.length > 0}
      <Card title={measureName(found.chart.measure)} note={t("explore.hint")}>
        {#snippet actions()}
          <Select
            label={t("chart.split_by")}
            showsLabel
            options={dimensions.map((dimension) => [dimension, t(`dimension.${dimension}`)])}
            value={explore.view.stack}
            onchange={(stack) => explore.change({ stack, page: explore.view.page })}
          />
        {/snippet}
        <StackedChart
          chart={found.chart}
          onchoose={(range, isOneBar) =>
            explore.drill({ range, ...(isOneBar && !found.explanation && { rows: "session" }) })}
        />
      </Card>
    {/if}
    <Table {found} hiddenColumns={setup.settings.desktop.hidden_columns} />
    {#if found.explanation}<Explanation explanation={found.explanation} />{/if}
    <Caveats chart={found.chart} />
  </div>
{/if}

<style>
  .results {
    --chart-height: 190px;
  }
  .stale {
    opacity: 0.55;
  }
</style>
