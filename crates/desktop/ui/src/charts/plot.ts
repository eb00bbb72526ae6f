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
const widestBarPx = 56;

/** Stacked bars that fill an element. Bar `n` stands at x = n. One canvas serves every chart that is shown. */
export class Plot {
  readonly #drawn: uPlot;
  readonly #style: CSSStyleDeclaration;
  readonly #observer: ResizeObserver;
  #chart: Chart;
  #colors: string[];

  /** `colors` has the CSS variable of each series. */
  constructor(element: HTMLElement, chart: Chart, colors: string[], events: PlotEvents) {
    [this.#chart, this.#colors, this.#style] = [chart, colors, getComputedStyle(element)];
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const drawn = (this.#drawn = new uPlot({ ...size(), ...this.#options(events) }, this.#data(), element));
    drawn.over.addEventListener("click", (event) => {
      const index = this.#indexAt(event.clientX - drawn.over.getBoundingClientRect().left);
      events.choose(index, index);
    });
    this.#observer = new ResizeObserver(() => element.clientWidth !== drawn.width && drawn.setSize(size()));
    this.#observer.observe(element);
  }

  show(chart: Chart, colors: string[]) {
    [this.#chart, this.#colors] = [chart, colors];
    this.#drawn.setData(this.#data());
  }

  /** How far from the element's left edge an x lies, in CSS pixels. */
  offset(x: number): number {
    return this.#drawn.over.offsetLeft + this.#drawn.valToPos(x, "x");
  }

  destroy() {
    this.#observer.disconnect();
    this.#drawn.destroy();
  }

  /** The axes need only the top of each bar. */
  #data(): uPlot.AlignedData {
    const { bars, series } = this.#chart;
    return [[...bars.keys()], bars.map((_, index) => series.at(-1)?.tops[index] ?? 0)];
  }

  #color = (variable: string) => this.#style.getPropertyValue(variable);

  #indexAt(left: number): number {
    return Math.min(Math.max(Math.round(this.#drawn.posToVal(left, "x")), 0), this.#chart.bars.length - 1);
  }

  #options(events: PlotEvents): Omit<uPlot.Options, "width" | "height"> {
    // uPlot scales only whole font sizes to the screen.
    const font = `12px ${this.#style.fontFamily}`;
    const axis = { stroke: () => this.#color("--muted"), font, ticks: { show: false } };
    return {
      padding: [10, 14, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false }, drag: { setScale: false, dist: leastDragPx } },
      scales: {
        x: { time: false, range: () => [-0.5, this.#chart.bars.length - 0.5] },
        y: { range: (_, __, max) => [0, max > 0 ? max * 1.04 : 1] },
      },
      series: [{}, { paths: () => null, points: { show: false } }],
      axes: [
        {
          ...axis,
          size: 28,
          grid: { show: false },
          splits: (drawn) => {
            const { bars } = this.#chart;
            const step = Math.ceil((bars.length * labelWidthPx) / Math.max(drawn.width - 60, 1));
            return [...bars.keys()].filter((index) => index % step === 0);
          },
          values: (_, splits) => {
            const { bars, interval } = this.#chart;
            return splits.map((index) => bars[index]).map((bar) => (bar ? tick(interval, bar) : null));
          },
        },
        {
          ...axis,
          size: (_, labels) => Math.max(4, ...(labels ?? []).map((label) => label.length)) * 7 + 14,
          space: 34,
          grid: { stroke: () => this.#color("--line"), width: 1 },
          values: (_, splits) => splits.map((value) => axisValue(value, this.#chart.measure)),
        },
      ],
      hooks: {
        setCursor: [(drawn) => events.point(drawn.cursor.idx ?? undefined)],
        setSelect: [
          (drawn) => {
            const { left, width } = drawn.select;
            drawn.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
            if (width > 0) events.choose(this.#indexAt(left), this.#indexAt(left + width));
          },
        ],
        draw: [(drawn) => this.#drawBars(drawn)],
      },
    };
  }

  /**
   * Fills whole pixels, which is many times faster than uPlot's one path a series. A period that is cut short is
   * faded, a lower bound has "+" over it, and "?" stands where nothing is known.
   */
  #drawBars(drawn: uPlot) {
    const { ctx, bbox } = drawn;
    const { bars, series } = this.#chart;
    const width =
      Math.ceil(Math.min((bbox.width / bars.length) * 0.74, widestBarPx * uPlot.pxRatio) - 0.5) || 1;
    const lefts = bars.map((_, index) => Math.round(drawn.valToPos(index, "x", true) - width / 2));
    const floor = Math.round(drawn.valToPos(0, "y", true));
    const reached = bars.map(() => floor);
    ctx.save();
    series.forEach(({ tops }, layer) => {
      ctx.fillStyle = this.#color(this.#colors[layer] ?? "");
      tops.forEach((value, index) => {
        const [top, bottom] = [Math.round(drawn.valToPos(value, "y", true)), reached[index] ?? floor];
        if (top < bottom) ctx.fillRect(lefts[index] ?? 0, top, width, bottom - top);
        reached[index] = top;
      });
    });
    const [background, ink] = [this.#color("--card"), this.#color("--warn")];
    ctx.font = `600 ${11 * uPlot.pxRatio}px Inter, sans-serif`;
    [ctx.textAlign, ctx.textBaseline] = ["center", "bottom"];
    bars.forEach((bar, index) => {
      const [left, top] = [lefts[index] ?? 0, reached[index] ?? floor];
      if (bar.is_partial) {
        [ctx.globalAlpha, ctx.fillStyle] = [0.35, background];
        ctx.fillRect(left, top, width, floor - top);
      }
      if (bar.total.is_partial) {
        [ctx.globalAlpha, ctx.fillStyle] = [1, ink];
        ctx.fillText(bar.total.exact === null ? "?" : "+", left + width / 2, top - 1);
      }
    });
    ctx.restore();
  }
}
