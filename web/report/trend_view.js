// What grows across a series of dumps, as `hotarc trend` finds it.
import { baseName, fitName } from "../names.js";
import { data, functionOf, functionOfRow } from "./data.js";
import { emptyNote, fill, fitNames, html, nameSpan, pressable, svg, swatch } from "./dom.js";
import { imported, quantity, roundStep, signed } from "./format.js";
import { lineKey } from "./lines.js";
import { select } from "./state.js";

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const SERIES_COLORS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const CHART_INSET = { left: 76, right: 24, top: 14, bottom: 28 };

const MAX_UNTESTED_SERIES = 200;

/**
 * @typedef {object} Series
 * @property {number} fn
 * @property {string} name
 * @property {number[]} values
 * @property {import("./data.js").TrendRow | null} row null if the filters have changed its values
 */
/** @typedef {{x: (dump: number) => number, y: (value: number) => number, marked: number[]}} Axes */

/**
 * Of the least-squares line.
 * @param {number[]} values
 */
function slopeOf(values) {
  const middle = (values.length - 1) / 2;
  const spread = values.reduce((sum, _, at) => sum + (at - middle) ** 2, 0);
  return values.reduce((sum, value, at) => sum + (at - middle) * value, 0) / spread;
}

/**
 * By function, its cost in each dump under a filter.
 * @param {import("./events.js").Events} events
 * @param {import("./filter.js").Filter} filter
 * @param {number} dumpCount
 * @param {Set<number>} callers those whose totals are wanted too
 */
function coursesUnder({ count, row, time, weight }, filter, dumpCount, callers) {
  /** @type {Map<number, number[]>[]} */
  const [selfs, totals] = [new Map(), new Map()];
  /** @type {(courses: Map<number, number[]>, fn: number, event: number) => void} */
  const add = (courses, fn, event) => {
    const values = courses.get(fn) ?? Array(dumpCount).fill(0);
    values[time[event]] += weight[event];
    courses.set(fn, values);
  };
  const { fn } = filter.stacks;
  for (let event = 0; event < count; event++) {
    const leaf = row[event] >= 0 && filter.hasLabel[row[event]] && filter.leafOfRow[row[event]];
    if (!leaf) continue;
    add(selfs, fn[leaf], event);
    const above = new Set();
    for (let at = leaf; at && callers.size; at = filter.callers[at]) above.add(fn[at]);
    for (const caller of callers) if (above.has(caller)) add(totals, caller, event);
  }
  return { selfs, totals };
}

export class TrendView {
  /**
   * @param {import("./data.js").Trend} trend
   * @param {import("./events.js").Events | null} events
   */
  constructor(trend, events) {
    this.trend = trend;
    this.events = events;
    this.chart = html("div", { class: "chart" });
    this.list = html("ul");
    this.element = html("div", { class: "trend" }, this.chart, this.list);
    /** @type {Series[]} */
    this.tested = trend.rows.map((row) => ({
      fn: functionOfRow(row),
      name: row.name,
      values: row.values.map((value) => imported(value, trend.unit)),
      row,
    }));
    this.series = this.tested;
    /**
     * The one whose stack is shown. It stays while the reader goes through that stack.
     * @type {Series | undefined}
     */
    this.picked = undefined;
    /** @type {import("./filter.js").Matches | null} */
    this.matches = null;
    new ResizeObserver(() => this.draw()).observe(this.chart);
  }

  get first() {
    return this.series[0]?.fn;
  }

  /** @param {import("./filter.js").Filter} filter */
  follow(filter) {
    this.series = filter.isActive ? [] : this.tested;
    if (!filter.isActive || !this.events) return;
    const callers = new Set(this.tested.filter(({ row }) => row?.with_callees).map(({ fn }) => fn));
    const { selfs, totals } = coursesUnder(this.events, filter, this.trend.dumps.length, callers);
    const kept = this.tested.filter(({ fn, values, row }) => {
      const now = (row?.with_callees ? totals : selfs).get(fn);
      return now?.every((value, at) => Math.abs(value - values[at]) <= 1e-5 * Math.abs(value));
    });
    for (const { fn, row } of kept) if (!row?.with_callees) selfs.delete(fn);
    const changed = [...selfs]
      .map(([fn, values]) => ({ fn, name: functionOf(fn).name, values, row: null }))
      .sort((a, b) => slopeOf(b.values) - slopeOf(a.values))
      .slice(0, MAX_UNTESTED_SERIES);
    const leaks = kept.filter(({ row }) => row?.leak);
    const others = [...kept.filter(({ row }) => !row?.leak), ...changed];
    this.series = [...leaks, ...others.sort((a, b) => slopeOf(b.values) - slopeOf(a.values))];
  }

  /** @param {number} fn */
  pick(fn) {
    const { picked } = this;
    const isInStack = picked?.row?.stack.some((frame) => functionOfRow(frame) === fn);
    const stays = picked && this.series.includes(picked) && (picked.fn === fn || isInStack);
    return stays ? picked : this.series.find((series) => series.fn === fn);
  }

  /**
   * Where the stack that grew most goes through a function; empty if it does not.
   * @param {number} fn
   */
  growingLine(fn) {
    const row = this.pick(fn)?.row;
    const frame = row?.leak ? row.stack.find((it) => functionOfRow(it) === fn) : undefined;
    const file = data.files.findIndex(({ name }) => name === frame?.file);
    return frame?.line && file >= 0 ? lineKey(file, frame.line) : "";
  }

  /** @param {Series} series */
  colorOf(series) {
    return SERIES_COLORS[this.series.indexOf(series)] ?? "var(--quiet)";
  }

  get listed() {
    return this.series.filter(({ fn }) => this.matches?.ofFunction[fn] !== 0);
  }

  get charted() {
    return this.listed.filter((series, at) => at < SERIES_COLORS.length || series === this.picked);
  }

  /** @param {Series} series */
  choose(series) {
    this.picked = series;
    select(series.fn);
  }

  /**
   * @param {import("./data.js").TrendRow} row
   * @param {number} shown
   */
  stackOf(row, shown) {
    const frames = row.stack.map((frame) => {
      const fn = functionOfRow(frame);
      return html(
        "div",
        {
          class: "frame",
          role: "link",
          title: frame.name,
          "aria-current": String(fn === shown),
          ...pressable(() => select(fn)),
        },
        nameSpan(fn < 0 ? frame.name : functionOf(fn).label),
        html("small", {}, frame.file && frame.line ? `${baseName(frame.file)}:${frame.line}` : ""),
      );
    });
    return html("div", { class: "stack" }, html("small", {}, "grows most here:"), ...frames);
  }

  /**
   * @param {Series} series
   * @param {number} shown
   */
  item(series, shown) {
    const { fn, name, values, row } = series;
    const { unit } = this.trend;
    const growth = row?.part ? imported(row.part.growth, unit) : slopeOf(values);
    const under =
      row?.part?.name === name ? "in part" : `under ${fitName([row?.part?.name ?? ""], 30)}`;
    const scope = row?.with_callees ? "with callees, " : row?.part ? `${under}, ` : "";
    const untested = "The filters changed this row; `hotarc trend` with the same filters tests it";
    const summary = html(
      "div",
      { class: "course", ...pressable(() => this.choose(series)) },
      swatch(this.colorOf(series)),
      nameSpan(fn < 0 ? name : functionOf(fn).label),
      html(
        "span",
        { class: `tag ${row?.leak ? "leak" : ""}`, title: !row && untested },
        row?.shape ?? "not tested",
      ),
      html(
        "small",
        {},
        `${scope}${signed(row && !row.part ? imported(row.growth, unit) : growth, unit)} per dump`,
      ),
    );
    const isPicked = series === this.picked;
    const grows = isPicked && row && (row.leak || row.shape === "rising");
    return html(
      "li",
      { title: name, "aria-current": String(isPicked) },
      summary,
      grows ? this.stackOf(row, shown) : null,
    );
  }

  /**
   * @param {number} shown
   * @param {import("./box_view.js").Marks} marks
   */
  show(shown, { matches }) {
    const hadFocus = this.list.contains(document.activeElement);
    this.picked = this.pick(shown);
    this.matches = matches;
    fill(this.list, ...this.listed.map((series) => this.item(series, shown)));
    fitNames(this.list);
    /** @type {HTMLElement[]} */
    const [course, frame] = [".course", ".frame[aria-current=true]"].map(
      (part) =>
        /** @type {HTMLElement} */ (this.list.querySelector(`li[aria-current=true] ${part}`)),
    );
    const current = this.picked?.fn === shown ? course : frame;
    current?.scrollIntoView({ block: "nearest" });
    if (hadFocus) current?.focus();
    this.draw();
  }

  /**
   * @param {Series} series
   * @param {Axes} axes
   */
  curve(series, { x, y, marked }) {
    const { dumps, unit } = this.trend;
    const { name, values } = series;
    const dots = marked.map((at) => {
      const tip = `${fitName([name], 80)}\n${baseName(dumps[at])}: ${quantity(values[at], unit)}`;
      return svg("circle", { cx: x(at), cy: y(values[at]), r: 3.5 }, svg("title", {}, tip));
    });
    const points = values.map((value, at) => `${x(at)},${y(value)}`).join(" ");
    const style = this.picked && series !== this.picked ? "series other" : "series";
    return svg(
      "g",
      { class: style, style: `color:${this.colorOf(series)}`, onclick: () => this.choose(series) },
      svg("polyline", { points }),
      ...dots,
    );
  }

  draw() {
    const { dumps, unit, metric } = this.trend;
    const { clientWidth: width, clientHeight: height } = this.chart;
    const { left, right, top, bottom } = CHART_INSET;
    if (!this.events && this.series !== this.tested)
      return fill(
        this.chart,
        emptyNote(
          "This series is too large to filter here; `hotarc trend` takes the same filters.",
        ),
      );
    const values = this.charted.flatMap((series) => series.values);
    const highest = values.reduce((most, value) => Math.max(most, value), 1);
    const step = unit === "bytes" ? 2 ** Math.ceil(Math.log2(highest / 5)) : roundStep(highest / 5);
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
    const curves = this.charted.map((series) => this.curve(series, axes)).reverse();
    const attributes = { width, height, role: "img", "aria-label": `${metric} in each dump` };
    fill(this.chart, svg("svg", attributes, ...grid, ...numbers, ...curves));
  }
}
