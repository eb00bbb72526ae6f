<script lang="ts">
  import Menu from "../../components/Menu.svelte";
  import Select from "../../components/Select.svelte";
  import { count } from "../../i18n/format";
  import { valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { Dimension } from "../../ipc/types";
  import { dimensions, explore, filterOf, noFilter } from "../../state/explore.svelte";
  import FilterValues from "./FilterValues.svelte";

  /** The days on screen, from which a range of the user's own starts. */
  const { days }: { days: [string, string] } = $props();

  const { range, filter } = $derived(explore.view);
  const chosen = (dimension: Dimension) => filter[filterOf[dimension]];
  let showsAll = $state(false);
  const shown = $derived(
    dimensions.filter((dimension, index) => showsAll || index < 3 || chosen(dimension).length > 0),
  );
  const ranges = $derived<[number | "all" | "custom", string][]>([
    [1, t("overview.this_day")],
    ...[7, 30, 90, 365].map((days): [number, string] => [days, t("range.days", { days: count(days) })]),
    ["all", t("range.all")],
    ["custom", t("range.custom")],
  ]);

  function label(dimension: Dimension): string {
    const names = chosen(dimension).map((value) => valueName(dimension, value));
    return [t(`dimension.${dimension}`), names.join(", ")].filter(Boolean).join(": ");
  }
</script>

<Select
  label={t("range.label")}
  options={ranges}
  value={Array.isArray(range) ? "custom" : (range ?? "all")}
  onchange={(value) =>
    explore.change({ range: typeof value === "number" ? value : value === "custom" ? days : null })}
/>
{#if Array.isArray(range)}
  {#each ["range.since", "range.until"] as const as key, end (key)}
    <input
      type="date"
      aria-label={t(key)}
      value={range[end]}
      onchange={({ currentTarget: { value } }) =>
        value && explore.change({ range: end ? [range[0], value] : [value, range[1]] })}
    />
  {/each}
{/if}
{#each shown as dimension (dimension)}
  <Menu label={label(dimension)} isChosen={chosen(dimension).length > 0}>
    <FilterValues {dimension} />
  </Menu>
{/each}
{#if shown.length < dimensions.length}
  <button class="button quiet" onclick={() => (showsAll = true)}>{t("explore.more_filters")}</button>
{/if}
{#if dimensions.some((dimension) => chosen(dimension).length > 0)}
  <button class="button quiet" onclick={() => explore.change({ filter: noFilter })}>
    {t("explore.clear")}
  </button>
{/if}
