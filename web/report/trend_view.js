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

  draw() {
    const { dumps, unit } = this.trend;
    const { clientWidth: width, clientHeight: height } = this.chart;
    const { left, right, top, bottom } = CHART_INSET;
    const highest = Math.max(
      ...this.series.map(({ row }) =>
        imported(
          row.values.reduce((a, b) => Math.max(a, b)),
          unit,
        ),
      ),
      1,
    );
    const step = gridStep(highest, unit);
    const levels = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, at) => at * step);
    /** @param {number} at */
    const x = (at) => left + (at / (dumps.length - 1)) * (width - left - right);
    /** @param {number} value */
    const y = (value) =>
      height - bottom - (value / levels[levels.length - 1]) * (height - top - bottom);
    const every = Math.ceil((dumps.length * 40) / (width || 1));
    const isPicked = this.series.some(({ fn }) => fn === this.selected && fn >= 0);
    /** @param {Series} series */
    const curve = ({ row, fn, color }) => {
      const values = row.values.map((value) => imported(value, unit));
      return svg(
        "g",
        {
          class: `series ${isPicked && fn !== this.selected ? "faded" : ""}`,
          color,
          onclick: () => select(fn),
        },
        svg("polyline", { points: values.map((value, at) => `${x(at)},${y(value)}`).join(" ") }),
        ...values.flatMap((value, at) =>
          at % every
            ? []
            : [
                svg(
                  "circle",
                  { cx: x(at), cy: y(value), r: 3.5 },
                  svg(
                    "title",
                    {},
                    `${fitName([row.name], 80)}\n${baseName(dumps[at])}: ${quantity(value, unit)}`,
                  ),
                ),
              ],
        ),
      );
    };
    fill(
      this.chart,
      svg(
        "svg",
        { width, height, role: "img", "aria-label": `${this.trend.metric} in each dump` },
        ...levels.flatMap((level) => [
          svg("line", { x1: left, x2: width - right, y1: y(level), y2: y(level) }),
          svg(
            "text",
            { x: left - 10, y: y(level) + 4, "text-anchor": "end" },
            quantity(level, unit),
          ),
        ]),
        ...dumps.flatMap((name, at) =>
          at % every
            ? []
            : [
                svg(
                  "text",
                  { x: x(at), y: height - 8, "text-anchor": "middle" },
                  String(at + 1),
                  svg("title", {}, name),
                ),
              ],
        ),
        ...this.series.map(curve).reverse(),
      ),
    );
  }
}
