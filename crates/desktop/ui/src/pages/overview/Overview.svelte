<script lang="ts">
  import Heatmap from "../../charts/Heatmap.svelte";
  import StackedChart from "../../charts/StackedChart.svelte";
  import Card from "../../components/Card.svelte";
  import Caveats from "../../components/Caveats.svelte";
  import MeasurePicker from "../../components/MeasurePicker.svelte";
  import Notice from "../../components/Notice.svelte";
  import PageHeader from "../../components/PageHeader.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import SourceWarnings from "../../components/SourceWarnings.svelte";
  import { count, day, dayRange } from "../../i18n/format";
  import { measureName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";
  import { explore } from "../../state/explore.svelte";
  import Budgets from "./Budgets.svelte";
  import Cache from "./Cache.svelte";
  import PeriodCard from "./PeriodCard.svelte";
  import Projects from "./Projects.svelte";
  import Welcome from "./Welcome.svelte";
  import Windows from "./Windows.svelte";

  const { setup }: { setup: AppSetup } = $props();

  let lastDays = $state(30);
  let stack = $state<"model" | "agent">("model");
  const answer = new Answer("overview", () => ({
    last_days: lastDays,
    chart: { measure: app.measure, stack, interval: null },
  }));
  const overview = $derived(answer.value);
</script>

<PageHeader note="{day(overview?.until ?? setup.today)} · {setup.timezone}">
  {#if overview?.has_usage}<MeasurePicker costs={overview.chart.totals.cost} />{/if}
</PageHeader>

{#if answer.error}
  <Notice>{answer.error}</Notice>
{:else if overview}
  {const { chart, heatmap } = $derived(overview)}
  {const range = $derived(dayRange(overview.since, overview.until))}
  <SourceWarnings sources={overview.sources} />
  {#if !overview.has_usage}
    <Welcome isLooking={answer.isLoading || !app.status || app.status.scanning !== null} />
  {:else}
    <div class="periods">
      {#each overview.comparisons as comparison (comparison.period)}
        <PeriodCard {comparison} measure={chart.measure} />
      {/each}
    </div>

    <div class="pair">
      <Card title={measureName(chart.measure)} note={range}>
        {#snippet actions()}
          <Segmented
            label={t("chart.split_by")}
            options={(["model", "agent"] as const).map((dimension) => [
              dimension,
              t(`dimension.${dimension}`),
            ])}
            value={stack}
            onchange={(value) => (stack = value)}
          />
          <Segmented
            label={t("range.label")}
            options={[7, 30, 90, 365].map((days) => [days, t("range.short_days", { days: count(days) })])}
            value={lastDays}
            onchange={(value) => (lastDays = value)}
          />
        {/snippet}
        <StackedChart
          {chart}
          onchoose={(range, isOneBar) => explore.open({ range, rows: isOneBar ? "session" : "day" })}
        />
      </Card>
      <div class="side">
        <Windows windows={overview.windows} />
        <Budgets budgets={overview.budgets} />
      </div>
    </div>

    <div class="pair">
      <Card
        title={t("overview.year")}
        note={t("overview.year_note", {
          days: count(heatmap.active_days),
          streak: count(heatmap.longest_streak_days),
        })}
      >
        {#snippet actions()}
          <p class="year"><Quantity quantity={heatmap.total} measure={chart.measure} length="short" /></p>
        {/snippet}
        <Heatmap
          {heatmap}
          measure={chart.measure}
          onchoose={(date) => explore.open({ range: [date, date], rows: "session" })}
        />
      </Card>
      <Cache totals={chart.totals} mix={overview.token_mix} {range} />
    </div>

    {#if overview.projects.length > 0}
      <Projects
        projects={overview.projects}
        measure={chart.measure}
        {range}
        onchoose={(keys) => explore.open({ range: lastDays, keys, rows: "session" })}
      />
    {/if}
    <Caveats {chart} />
  {/if}
{/if}

<style>
  .periods {
    display: flex;
    flex-wrap: wrap;
    gap: 14px;
  }
  .pair,
  .side {
    display: grid;
    gap: 14px;
  }
  .side {
    grid-template-columns: repeat(auto-fit, minmax(min(220px, 100%), 1fr));
  }
  .pair {
    grid-template-columns: minmax(0, 1fr);
  }
  .year {
    font-size: 1.3rem;
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  @media (width >= 1080px) {
    .pair {
      grid-template-columns: minmax(0, 1fr) calc((100% - 28px) / 3);
    }
  }
</style>
