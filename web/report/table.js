// The sortable table of functions. Only the rows that can be seen exist.
import { baseName } from "../names.js";
import { data, functionOf, functionOfRow } from "./data.js";
import {
  barStyle,
  byId,
  emptyNote,
  fill,
  fitNames,
  html,
  isShortcut,
  nameSpan,
  swatch,
} from "./dom.js";
import { changeColor, count, imported, quantity } from "./format.js";
import { costOfCells } from "./slice.js";
import { navigate, select } from "./state.js";

/**
 * @typedef {import("./slice.js").Slice} Slice
 * @typedef {import("./slice.js").Cost} Cost
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {number} width 0 to take the rest
 * @property {(cost: Cost) => number | string} rank the greatest number, or first text, comes first
 * @property {(cost: Cost) => HTMLElement} cell
 */

const TABLE_ROW_HEIGHT = 24;

/** @param {Cost} cost */
export const callsText = ({ calls, recursiveCalls }) =>
  calls < 0 ? "" : count(calls) + (recursiveCalls ? `+${count(recursiveCalls)}` : "");

/** @param {string} figure */
const widthOf = (figure) => 20 + 7.5 * figure.length;

/**
 * @param {Slice} slice
 * @param {"self" | "total"} key
 * @param {string} title
 * @returns {Column}
 */
function amountColumn(slice, key, title) {
  const largest = slice.costs.reduce((most, cost) => Math.max(most, Math.abs(cost[key])), 0);
  return {
    key,
    title,
    width: Math.max(89, widthOf(slice.format(largest))) + (slice.isChange ? 63 : 49),
    rank: (cost) => Math.abs(cost[key]),
    cell: (cost) =>
      html(
        "td",
        {
          class: `amount bar ${key} ${cost[key] < 0 ? "fall" : ""} ${cost[key] ? "" : "zero"}`,
          style: barStyle(cost[key], largest),
        },
        html("span", {}, slice.format(cost[key])),
        html("small", {}, slice.share(cost[key])),
      ),
  };
}

/**
 * @param {string} key
 * @param {string} title
 * @param {(cost: Cost) => number} rank
 * @param {(cost: Cost) => string} text
 * @returns {Column}
 */
const plainColumn = (key, title, rank, text, width = 78) => ({
  key,
  title,
  width,
  rank,
  cell: (cost) => html("td", { class: `amount ${key}` }, text(cost)),
});

/**
 * Whether each change is more than noise, as `hotarc diff` judges it.
 * @param {Slice} slice
 * @returns {Column[]}
 */
function noiseColumns(slice) {
  if (data.diff?.metric !== slice.metric.name) return [];
  const rowOf = new Map(data.diff.rows.map((row) => [functionOfRow(row), row]));
  const unfiltered = new Map(slice.metric.costs.map((cells) => [cells[0], costOfCells(cells)]));
  /** @param {number} value */
  const bound = (value) => slice.format(imported(value, slice.metric.unit));
  /** @param {Cost} cost */
  const isAsTested = ({ fn, self, before }) => {
    const whole = unfiltered.get(fn);
    const difference = whole && Math.abs(whole.self - self) + Math.abs(whole.before - before);
    return (difference ?? Infinity) <= 1e-5 * (Math.abs(self) + before);
  };
  /** @param {Cost} cost */
  const cell = (cost) => {
    const { low = null, high = null, significant = false } = rowOf.get(cost.fn) ?? {};
    if (cost.self && !isAsTested(cost)) {
      const title = "The filters changed this row; `hotarc diff` with the same filters tests it";
      return html("td", { title, class: "quiet" }, "?");
    }
    if (low === null || high === null || !cost.self) return html("td");
    const title = `${significant ? "Beyond" : "Within"} noise. 95% interval: ${bound(low)} to ${bound(high)}`;
    return html(
      "td",
      { title, class: significant ? "significant" : "quiet" },
      significant ? "yes" : "no",
    );
  };
  return [
    {
      key: "noise",
      title: "Sure?",
      width: 54,
      rank: (cost) => Number(rowOf.get(cost.fn)?.significant ?? 0),
      cell,
    },
  ];
}

/**
 * @param {Slice} slice
 * @returns {Column}
 */
function nameColumn(slice) {
  /** @param {Cost} cost */
  const cell = (cost) => {
    const { name, label, module, file, color } = functionOf(cost.fn);
    const place = baseName(file) || module;
    const isInLabel = label.startsWith(`${place}+0x`) || label.endsWith(` (${place})`);
    return html(
      "td",
      { class: "function", title: name },
      swatch(slice.isChange ? changeColor(cost.self, 2 * cost.before + cost.self || 1) : color),
      nameSpan(label),
      html("small", {}, isInLabel ? "" : place),
    );
  };
  const title = data.rowName[0].toUpperCase() + data.rowName.slice(1);
  return { key: "name", title, width: 0, rank: (cost) => functionOf(cost.fn).name, cell };
}

/**
 * @param {Slice} slice
 * @returns {Column[]}
 */
function columnsOf(slice) {
  const { unit } = slice.metric;
  if (slice.isChange) {
    const largest = slice.costs.reduce((most, { before, self }) => Math.max(most, before, before + self), 0);
    const width = Math.max(78, widthOf(quantity(largest, unit)));
    return [
      plainColumn(
        "old",
        "Old",
        (cost) => cost.before,
        (cost) => quantity(cost.before, unit),
        width,
      ),
      plainColumn(
        "new",
        "New",
        (cost) => cost.before + cost.self,
        (cost) => quantity(cost.before + cost.self, unit),
        width,
      ),
      amountColumn(slice, "self", "Self change"),
      ...noiseColumns(slice),
      amountColumn(slice, "total", "Total change"),
      nameColumn(slice),
    ];
  }
  const longest = slice.costs.reduce((most, cost) => Math.max(most, callsText(cost).length), 0);
  return [
    amountColumn(slice, "self", "Self"),
    amountColumn(slice, "total", slice.isEstimated ? "~Total" : "Total"),
    ...(longest
      ? [
          plainColumn(
            "calls",
            "Calls",
            (cost) => cost.calls,
            callsText,
            Math.max(64, 20 + 7.5 * longest),
          ),
        ]
      : []),
    nameColumn(slice),
  ];
}

export class FunctionTable {
  constructor() {
    this.element = byId("functions");
    this.head = html("tr");
    this.body = html("tbody");
    this.table = html(
      "table",
      { role: "grid", tabindex: 0, "aria-label": "Functions" },
      html("thead", {}, this.head),
      this.body,
    );
    /** @type {Column[]} */
    this.columns = [];
    /** @type {Cost[]} */
    this.rows = [];
    this.selected = -1;
    this.element.addEventListener("scroll", () => this.draw());
    this.table.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {Slice} slice
   * @param {string} sort
   * @param {import("./filter.js").Matches | null} matches
   */
  show(slice, sort, matches) {
    this.columns = columnsOf(slice);
    const isReversed = sort.startsWith("-");
    const column =
      this.columns.find(({ key }) => key === sort.slice(Number(isReversed))) ??
      /** @type {Column} */ (this.columns.find(({ key }) => key === "self"));
    const ranked = slice.costs
      .filter((cost) => !matches || matches.ofFunction[cost.fn])
      .map((cost) => ({ cost, rank: column.rank(cost) }));
    const direction = (isReversed ? -1 : 1) * (column.key === "name" ? -1 : 1);
    ranked.sort(
      (a, b) =>
        direction * (Number(b.rank > a.rank) - Number(b.rank < a.rank)) ||
        Math.abs(b.cost.total) - Math.abs(a.cost.total) ||
        b.cost.calls - a.cost.calls,
    );
    this.rows = ranked.map(({ cost }) => cost);

    const focused = [...this.head.children].findIndex((cell) =>
      cell.contains(document.activeElement),
    );
    fill(
      this.head,
      ...this.columns.map(({ key, title, width }) =>
        html(
          "th",
          {
            class: key,
            style: width ? `--width:${width}px` : null,
            "aria-sort": key === column.key && (direction > 0 ? "descending" : "ascending"),
          },
          html(
            "button",
            {
              onclick: () =>
                navigate({ sort: key === column.key && !isReversed ? `-${key}` : key }),
            },
            title,
          ),
        ),
      ),
    );
    this.table.setAttribute("aria-rowcount", String(this.rows.length + 1));
    if (!this.table.isConnected) this.element.append(this.table);
    this.element.querySelector(".empty")?.remove();
    if (!this.rows.length)
      this.element.append(emptyNote(slice.costs.length ? "No name matches." : "Nothing has a cost here."));
    this.head.children[focused]?.querySelector("button")?.focus();
    this.element.scrollTop = 0;
  }

  /** @param {number} fn */
  mark(fn) {
    this.selected = fn;
    this.draw();
    const at = this.rows.findIndex((cost) => cost.fn === fn);
    if (at < 0) return;
    const highest = (at + 2) * TABLE_ROW_HEIGHT - this.element.clientHeight;
    this.element.scrollTop = Math.min(
      Math.max(this.element.scrollTop, highest),
      at * TABLE_ROW_HEIGHT,
    );
    this.draw();
  }

  draw() {
    const first = Math.max(Math.floor(this.element.scrollTop / TABLE_ROW_HEIGHT) - 10, 0);
    const rows = this.rows.slice(
      first,
      first + Math.ceil(this.element.clientHeight / TABLE_ROW_HEIGHT) + 20,
    );
    /** @param {number} rowCount */
    const gap = (rowCount) =>
      html("tr", {
        "aria-hidden": true,
        style: `height:${Math.max(rowCount, 0) * TABLE_ROW_HEIGHT}px`,
      });
    fill(
      this.body,
      gap(first),
      ...rows.map((cost, at) =>
        html(
          "tr",
          {
            class: "row",
            "aria-selected": String(cost.fn === this.selected),
            "aria-rowindex": first + at + 2,
            onclick: () => select(cost.fn),
          },
          ...this.columns.map((column) => column.cell(cost)),
        ),
      ),
      gap(this.rows.length - first - rows.length),
    );
    fitNames(this.body);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: 10,
      PageUp: -10,
      End: Infinity,
      Home: -Infinity,
    };
    if (isShortcut(event) || !(event.key in steps) || !this.rows.length) return;
    event.preventDefault();
    const at = this.rows.findIndex((cost) => cost.fn === this.selected) + steps[event.key];
    select(this.rows[Math.min(Math.max(at, 0), this.rows.length - 1)].fn, "keys");
  }
}
