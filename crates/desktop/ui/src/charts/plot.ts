import "uplot/dist/uPlot.min.css";

import uPlot from "uplot";

import { axisValue, tick } from "../i18n/format";
import type { Chart } from "../ipc/types";

export interface PlotEvents {
  /** The pointer is over a bar, or has left. */
  point(index: number | undefined): void;
  /** One bar was clicked, or several were dragged over. */
  choose(first: number, last: number): void;
}

const labelWidthPx = 84;
const leastDragPx = 6;

/** Draws a chart's series as stacked bars that fill `element`. Bar `n` stands at x = n. */
export function plot(element: HTMLElement, chart: Chart, colors: string[], events: PlotEvents): uPlot {
  const style = getComputedStyle(element);
  const color = (variable: string) => style.getPropertyValue(variable);
  // uPlot scales only whole font sizes to the screen.
  const axis = { stroke: color("--muted"), font: `12px ${style.fontFamily}`, ticks: { show: false } };
  const lastIndex = chart.bars.length - 1;
  const indexAt = (drawn: uPlot, left: number) =>
    Math.min(Math.max(Math.round(drawn.posToVal(left, "x")), 0), lastIndex);
  // Each layer is drawn from the axis to its top, so the highest goes first.
  const layers = chart.series
    .map(({ tops }, index) => ({ tops, fill: color(colors[index] ?? "") }))
    .reverse();
  const paths = uPlot.paths.bars?.({ size: [0.74, 56], radius: 0 });

  const options: uPlot.Options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [10, 14, 0, 0],
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { setScale: false, dist: leastDragPx } },
    scales: {
      x: { time: false, range: [-0.5, lastIndex + 0.5] },
      y: { range: (_, __, max) => [0, max > 0 ? max * 1.04 : 1] },
    },
    series: [{}, ...layers.map(({ fill }) => ({ fill, paths, width: 0, points: { show: false } }))],
    axes: [
      {
        ...axis,
        size: 28,
        grid: { show: false },
        splits: (drawn) => {
          const step = Math.ceil((chart.bars.length * labelWidthPx) / Math.max(drawn.width - 60, 1));
          return [...chart.bars.keys()].filter((index) => index % step === 0);
        },
        values: (_, splits) =>
          splits.map((index) => chart.bars[index]).map((bar) => bar && tick(chart.interval, bar)) as string[],
      },
      {
        ...axis,
        size: (_, labels) => Math.max(4, ...(labels ?? []).map((label) => label.length)) * 7 + 14,
        space: 34,
        grid: { stroke: color("--line"), width: 1 },
        values: (_, splits) => splits.map((value) => axisValue(value, chart.measure)),
      },
    ],
    hooks: {
      setCursor: [(drawn) => events.point(drawn.cursor.idx ?? undefined)],
      setSelect: [
        (drawn) => {
          const { left, width } = drawn.select;
          drawn.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width > 0) events.choose(indexAt(drawn, left), indexAt(drawn, left + width));
        },
      ],
      draw: [(drawn) => markBars(drawn, chart, color("--card"), color("--warn"))],
    },
  };
  const drawn = new uPlot(options, [[...chart.bars.keys()], ...layers.map(({ tops }) => tops)], element);
  drawn.over.addEventListener("click", (event) => {
    const index = indexAt(drawn, event.clientX - drawn.over.getBoundingClientRect().left);
    events.choose(index, index);
  });
  return drawn;
}

/** Fades periods that are cut short, and puts "+" over a lower bound and "?" where nothing is known. */
function markBars(drawn: uPlot, chart: Chart, background: string, ink: string) {
  const { ctx, bbox } = drawn;
  const width = bbox.width / chart.bars.length;
  ctx.save();
  ctx.font = `600 ${11 * uPlot.pxRatio}px Inter, sans-serif`;
  [ctx.textAlign, ctx.textBaseline] = ["center", "bottom"];
  chart.bars.forEach((bar, index) => {
    const x = drawn.valToPos(index, "x", true);
    const top = drawn.valToPos(chart.series.at(-1)?.tops[index] ?? 0, "y", true);
    if (bar.is_partial) {
      [ctx.globalAlpha, ctx.fillStyle] = [0.35, background];
      ctx.fillRect(x - width / 2, top - 1, width, bbox.top + bbox.height - top + 1);
    }
    if (bar.total.is_partial) {
      [ctx.globalAlpha, ctx.fillStyle] = [1, ink];
      ctx.fillText(bar.total.exact === null ? "?" : "+", x, top - 1);
    }
  });
  ctx.restore();
}
