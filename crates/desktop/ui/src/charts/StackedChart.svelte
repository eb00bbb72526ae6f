<script lang="ts">
  import { onDestroy } from "svelte";

  import Quantity from "../components/Quantity.svelte";
  import { measured, period } from "../i18n/format";
  import { fullName, measureName, shareNames } from "../i18n/names";
  import { formats, t } from "../i18n/text.svelte";
  import type { Chart } from "../ipc/types";
  import { app } from "../state/app.svelte";
  import { colorsOf } from "./colors";
  import { Plot } from "./plot";

  interface Props {
    chart: Chart;
    /** Gets the first and last day, and whether they are those of a single bar. */
    onchoose: (days: [string, string], isOneBar: boolean) => void;
  }
  const { chart, onchoose }: Props = $props();

  const shares = $derived(chart.series.map((series) => series.share));
  const [names, colors] = $derived([shareNames(chart.stack, shares), colorsOf(chart.stack, shares)]);
  let plot: Plot | undefined;
  let index = $state<number>();
  /** Where a selection by keyboard began. */
  let anchor = $state<number>();
  const bar = $derived(index === undefined ? undefined : chart.bars[index]);

  function draw(element: HTMLElement) {
    void [app.isDark, formats()];
    index = anchor = undefined;
    if (plot) plot.show(chart, colors);
    else plot = new Plot(element, chart, colors, { point: (at) => (index = at), choose });
  }
  onDestroy(() => plot?.destroy());

  function choose(from: number, to: number) {
    const [first, last] = [chart.bars[Math.min(from, to)], chart.bars[Math.max(from, to)]];
    if (first && last) onchoose([first.first_day, last.last_day], from === to);
  }

  function onkeydown(event: KeyboardEvent) {
    const last = chart.bars.length - 1;
    const at = index ?? last;
    const moves: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last };
    const to = moves[event.key];
    if (to !== undefined) {
      event.preventDefault();
      anchor = event.shiftKey ? (anchor ?? at) : undefined;
      index = Math.min(Math.max(to, 0), last);
    } else if (event.key === "Enter") {
      choose(anchor ?? at, at);
    }
  }

  const edge = (at: number) => plot?.offset(at) ?? 0;
</script>

<div
  class="frame"
  role="slider"
  tabindex="0"
  aria-label={t("chart.label", { measure: measureName(chart.measure) })}
  aria-valuemin={0}
  aria-valuemax={chart.bars.length - 1}
  aria-valuenow={index ?? chart.bars.length - 1}
  aria-valuetext={bar &&
    `${period(chart.interval, bar.start, bar.first_day, bar.last_day)}: ${
      bar.total.exact === null ? t("value.unknown") : measured(bar.total.exact, chart.measure, "full")
    }`}
  {onkeydown}
  onblur={() => (index = anchor = undefined)}
>
  {#if bar && index !== undefined}
    {const left = $derived(edge(Math.min(index, anchor ?? index) - 0.5))}
    {const right = $derived(edge(Math.max(index, anchor ?? index) + 0.5))}
    {const isOnLeft = $derived(index < chart.bars.length / 2)}
    <div class="band" style:left="{left}px" style:width="{right - left}px"></div>
    <div
      class="tip small"
      role="tooltip"
      style:left={isOnLeft ? `${right + 8}px` : undefined}
      style:right={isOnLeft ? undefined : `calc(100% - ${left - 8}px)`}
    >
      <p>
        <b>{period(chart.interval, bar.start, bar.first_day, bar.last_day)}</b>
        {#if bar.is_partial}<span class="badge">{t("value.partial_period")}</span>{/if}
      </p>
      {#each chart.series as series, layer (layer)}
        {const value = $derived(series.values[index])}
        {#if value && (value.exact !== "0" || value.is_partial)}
          <p>
            <span class="swatch" style:background="var({colors[layer]})"></span>
            <span class="clip name">{names[layer]}</span>
            <Quantity quantity={value} measure={chart.measure} />
          </p>
        {/if}
      {/each}
      <p class="total">
        <span class="name">{t("table.total")}</span><Quantity quantity={bar.total} measure={chart.measure} />
      </p>
    </div>
  {/if}
  <div class="canvas" {@attach draw}></div>
</div>

<ul class="legend row small" aria-label={t("chart.legend")}>
  {#each shares as share, layer (layer)}
    <li title={share.keys && fullName(share.keys)}>
      <span class="swatch" style:background="var({colors[layer]})"></span>
      <span class="clip muted">{names[layer]}</span>
      <Quantity quantity={share.total} measure={chart.measure} length="short" />
    </li>
  {/each}
</ul>

<style>
  .frame {
    position: relative;
    border-radius: 6px;
  }
  .canvas {
    height: var(--chart-height, 236px);
    overflow: hidden;
    cursor: crosshair;
  }
  .canvas :global(.u-select) {
    background: rgb(110 115 240 / 22%);
  }
  .band {
    position: absolute;
    top: 4px;
    bottom: 28px;
    border-radius: 4px;
    background: var(--accent-soft);
  }
  .tip {
    position: absolute;
    top: 0;
    z-index: 2;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
    min-width: 200px;
    max-width: min(340px, 50%);
    padding: 10px 12px;
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
    box-shadow: var(--shadow);
    font-variant-numeric: tabular-nums;
    pointer-events: none;
  }
  .tip p,
  li {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
  }
  b,
  .total {
    font-weight: 600;
  }
  .name {
    flex: 1;
    padding-right: 12px;
  }
  .total {
    padding-top: 4px;
    border-top: 1px solid var(--line);
  }
  .legend {
    gap: 4px 18px;
  }
</style>
