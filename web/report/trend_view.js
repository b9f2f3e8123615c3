// What grows across a series of dumps, as `hotarc trend` finds it.
import { fitName } from "../text.js";
import { functionOf, functionsOfRows } from "./data.js";
import { fill, html, pressable, svg, swatch } from "./dom.js";
import { baseName, imported, quantity, signed } from "./format.js";
import { select } from "./state.js";

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const SERIES_COLORS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const CHART_INSET = { left: 76, right: 24, top: 14, bottom: 28 };

/** @typedef {{fn: number, color: string, row: import("./data.js").TrendRow}} Series */
/** @typedef {{x: (dump: number) => number, y: (value: number) => number, marked: number[]}} Axes */

/**
 * A round step that divides a range into about four.
 * @param {number} top
 * @param {string} unit
 */
function gridStep(top, unit) {
  if (unit === "bytes") return 2 ** Math.ceil(Math.log2(top / 5));
  const power = 10 ** Math.floor(Math.log10(top / 5));
  return power * ([1, 2, 5].find((factor) => factor * power >= top / 5) ?? 10);
}

export class TrendView {
  /** @param {import("./data.js").Trend} trend */
  constructor(trend) {
    this.trend = trend;
    this.functions = functionsOfRows(trend.rows);
    this.chart = html("div", { class: "chart" });
    this.list = html("ul");
    this.element = html("div", { class: "trend" }, this.chart, this.list);
    /** @type {Series[]} */
    this.series = [];
    this.selected = -1;
    new ResizeObserver(() => this.draw()).observe(this.chart);
  }

  /** @param {number} selected */
  show(selected) {
    const { rows, unit } = this.trend;
    this.selected = selected;
    this.series = rows
      .map((row, at) => ({
        row,
        fn: this.functions[at],
        color: SERIES_COLORS[at] ?? "var(--ring)",
      }))
      .filter(({ fn }, at) => at < SERIES_COLORS.length || (fn === selected && fn >= 0));
    fill(
      this.list,
      ...this.series.map(({ row, fn, color }) =>
        html(
          "li",
          {
            title: row.name,
            "aria-current": String(fn === selected && fn >= 0),
            ...pressable(() => select(fn)),
          },
          swatch(color),
          html("span", { class: "name" }, fn < 0 ? row.name : functionOf(fn).label),
          html("span", { class: `tag ${row.leak ? "leak" : ""}` }, row.shape),
          html("small", {}, `${signed(imported(row.growth, unit), unit)} per dump`),
        ),
      ),
    );
    this.draw();
  }

  /**
   * @param {Series} series
   * @param {Axes} axes
   */
  curve({ row, fn, color }, { x, y, marked }) {
    const { dumps, unit } = this.trend;
    const values = row.values.map((value) => imported(value, unit));
    const isPicked = this.selected >= 0 && this.series.some((other) => other.fn === this.selected);
    const dots = marked.map((at) => {
      const tip = `${fitName([row.name], 80)}\n${baseName(dumps[at])}: ${quantity(values[at], unit)}`;
      return svg("circle", { cx: x(at), cy: y(values[at]), r: 3.5 }, svg("title", {}, tip));
    });
    const points = values.map((value, at) => `${x(at)},${y(value)}`).join(" ");
    const style = isPicked && fn !== this.selected ? "series faded" : "series";
    return svg(
      "g",
      { class: style, color, onclick: () => select(fn) },
      svg("polyline", { points }),
      ...dots,
    );
  }

  draw() {
    const { dumps, unit, metric } = this.trend;
    const { clientWidth: width, clientHeight: height } = this.chart;
    const { left, right, top, bottom } = CHART_INSET;
    const values = this.series.flatMap(({ row }) => row.values);
    const highest = values.reduce((most, value) => Math.max(most, imported(value, unit)), 1);
    const step = gridStep(highest, unit);
    const steps = Math.ceil(highest / step);
    const every = Math.ceil((dumps.length * 40) / (width || 1));
    /** @type {Axes} */
    const axes = {
      x: (at) => left + (at / (dumps.length - 1)) * (width - left - right),
      y: (value) => height - bottom - (value / (steps * step)) * (height - top - bottom),
      marked: [...dumps.keys()].filter((at) => at % every === 0),
    };
    const grid = Array.from({ length: steps + 1 }, (_, at) => {
      const y = axes.y(at * step);
      return svg(
        "g",
        {},
        svg("line", { x1: left, x2: width - right, y1: y, y2: y }),
        svg("text", { x: left - 10, y: y + 4, "text-anchor": "end" }, quantity(at * step, unit)),
      );
    });
    const numbers = axes.marked.map((at) =>
      svg("text", { x: axes.x(at), y: height - 8, "text-anchor": "middle" }, String(at + 1)),
    );
    const curves = this.series.map((series) => this.curve(series, axes)).reverse();
    const attributes = { width, height, role: "img", "aria-label": `${metric} in each dump` };
    fill(this.chart, svg("svg", attributes, ...grid, ...numbers, ...curves));
  }
}
