<script lang="ts">
  import Quantity from "../components/Quantity.svelte";
  import { day, dayPart, measured } from "../i18n/format";
  import { t } from "../i18n/text.svelte";
  import type { Heatmap, HeatmapDay, Measure } from "../ipc/types";

  interface Props {
    heatmap: Heatmap;
    measure: Measure;
    onchoose: (date: string) => void;
  }
  const { heatmap, measure, onchoose }: Props = $props();

  const [pitch, size, left, top] = [19, 15.5, 42, 26];
  const days = $derived(heatmap.days);
  let index = $state<number>();
  const pointed = $derived(index === undefined ? undefined : days[index]);

  const x = (at: number) => left + Math.floor(at / 7) * pitch;
  const y = (at: number) => top + (at % 7) * pitch;
  const square = (at: number) =>
    `M${x(at) + 3} ${y(at)}h${size - 6}q3 0 3 3v${size - 6}q0 3-3 3h${6 - size}q-3 0-3-3v${6 - size}q0-3 3-3`;
  /** One path a shade lays out much faster than one element a day. */
  const squares = (has: (day: HeatmapDay) => boolean) =>
    days.map((day, at) => (has(day) ? square(at) : "")).join("");
  const monthStarts = $derived(
    [...days.entries()].filter(([at, { date }]) => date.endsWith("-01") && at < days.length - 7),
  );

  function point(event: MouseEvent & { currentTarget: SVGSVGElement }) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      event.currentTarget.getScreenCTM()?.inverse(),
    );
    const [week, weekday] = [Math.floor((at.x - left) / pitch), Math.floor((at.y - top) / pitch)];
    index = week >= 0 && weekday >= 0 && weekday < 7 ? week * 7 + weekday : undefined;
  }

  function onkeydown(event: KeyboardEvent) {
    const step = ({ ArrowLeft: -7, ArrowRight: 7, ArrowUp: -1, ArrowDown: 1 } as Record<string, number>)[
      event.key
    ];
    if (step) {
      event.preventDefault();
      index = Math.min(Math.max(index === undefined ? Infinity : index + step, 0), days.length - 1);
    } else if (event.key === "Enter" && pointed) {
      onchoose(pointed.date);
    }
  }
</script>

<div class="scroll">
  <svg
    viewBox="0 0 {left + 53 * pitch} {top + 7 * pitch}"
    role="slider"
    tabindex="0"
    aria-label={t("overview.year")}
    aria-valuemin={0}
    aria-valuemax={days.length - 1}
    aria-valuenow={index ?? days.length - 1}
    aria-valuetext={pointed &&
      `${day(pointed.date)}: ${
        pointed.quantity.exact === null
          ? t("value.unknown")
          : measured(pointed.quantity.exact, measure, "full")
      }`}
    onmousemove={point}
    onmouseleave={() => (index = undefined)}
    onclick={() => pointed && onchoose(pointed.date)}
    {onkeydown}
  >
    {#each monthStarts as [at, { date }] (date)}
      <text x={x(at)} y="14">{dayPart(date, { month: "short" })}</text>
    {/each}
    {#each [0, 2, 4, 6] as at (at)}
      <text x="0" y={y(at) + 13}>{dayPart(days[at]?.date ?? "", { weekday: "short" })}</text>
    {/each}
    {#each [0, 1, 2, 3, 4] as level (level)}
      <path d={squares((day) => day.level === level)} style:fill="var(--heat-{level})" />
    {/each}
    <path class="unknown" d={squares((day) => day.quantity.exact === null)} />
    {#if pointed && index !== undefined}<path class="pointed" d={square(index)} />{/if}
  </svg>
</div>
<div class="row spread small muted">
  <span class="reading">
    {#if pointed}{day(pointed.date)} · <Quantity quantity={pointed.quantity} {measure} />{/if}
  </span>
  <span class="row key">
    {t("chart.less")}
    {#each [0, 1, 2, 3, 4] as level (level)}
      <span class="swatch" style:background="var(--heat-{level})"></span>
    {/each}
    {t("chart.more")}
  </span>
</div>

<style>
  svg {
    display: block;
    width: 100%;
    min-width: 620px;
    outline-offset: -2px;
    cursor: pointer;
  }
  text {
    fill: var(--muted);
    font-size: 15px;
  }
  .unknown {
    fill: var(--warn-soft);
    stroke: var(--warn);
    stroke-dasharray: 2 2;
  }
  .pointed {
    fill: none;
    stroke: var(--text);
    stroke-width: 1.5;
  }
  .reading {
    color: var(--text);
  }
  .key {
    gap: 4px;
  }
</style>
