<script lang="ts">
  import { measureName } from "../i18n/names";
  import { t } from "../i18n/text.svelte";
  import type { Cost, Measure } from "../ipc/types";
  import { app, referenceCost } from "../state/app.svelte";
  import Segmented from "./Segmented.svelte";
  import Select from "./Select.svelte";

  /** The kinds and currencies that the usage on screen has. */
  const { costs = [] }: { costs?: Cost[] } = $props();

  const offered = $derived.by(() => {
    const seen = costs.map(({ kind, currency }): Measure => ({ unit: "cost", kind, currency }));
    return Object.fromEntries(
      [referenceCost, ...seen, app.measure].map((measure) => [measureName(measure), measure]),
    );
  });
</script>

{#if app.measure.unit === "cost" && Object.keys(offered).length > 1}
  <Select
    label={t("cost.kind")}
    options={Object.keys(offered).map((name) => [name, name])}
    value={measureName(app.measure)}
    onchange={(name) => (app.measure = offered[name] ?? referenceCost)}
  />
{/if}
<Segmented
  label={t("chart.measure")}
  options={(["cost", "tokens", "calls"] as const).map((unit) => [unit, t(`figure.${unit}`)])}
  value={app.measure.unit}
  onchange={(unit) => (app.measure = unit === "cost" ? referenceCost : { unit })}
/>
