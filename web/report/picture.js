// The upper part of the page: its tabs, and the picture that one of them shows.
import { rootBox } from "./boxes.js";
import { data, functionOf, ROOT } from "./data.js";
import { byId, fill, html, swatch } from "./dom.js";
import { FlameView, ROW_HEIGHT } from "./flame_view.js";
import { GraphView } from "./graph_view.js";
import { navigate } from "./state.js";
import { TrendView } from "./trend_view.js";

/** @typedef {import("./slice.js").Slice} Slice */

export const TABS = [
  { view: "flame", title: "Flame graph" },
  { view: "inverted", title: "Inverted" },
  { view: "sandwich", title: "Sandwich" },
  ...(data.metrics.some(({ graph }) => graph) ? [{ view: "graph", title: "Call graph" }] : []),
  ...(data.trend ? [{ view: "trend", title: "Trend" }] : []),
];

/**
 * @param {string} view
 * @param {Slice} slice
 */
function legendOf(view, slice) {
  if (view === "graph")
    return [
      slice.isFiltered
        ? "Costs without this page's filters"
        : "Dashed lines lead through functions not shown",
    ];
  if (view === "trend")
    return [`Self ${data.trend?.metric} in each dump; the rest of the page shows the last`];
  const colors = slice.isChange
    ? [
        html("span", { class: "ramp" }, "less ", ...data.changeColors.map(swatch), " more"),
        "widths are both sides together",
      ]
    : [
        html("span", {}, swatch("#f9a875"), "program"),
        html("span", {}, swatch("#9cc7ee"), "libraries"),
      ];
  if (view === "sandwich" && data.foldedStacks)
    return ["Without the calls in folded frames; the lists below have them"];
  return [...colors, html("span", {}, "double-click to zoom")];
}

export class Picture {
  constructor() {
    this.element = byId("picture");
    this.flame = new FlameView("Flame graph", false, "");
    this.callers = new FlameView("Callers", true, "^");
    this.callees = new FlameView("Callees", false, "v");
    this.sandwich = html(
      "div",
      { class: "sandwich" },
      html("h3", {}, "Callers"),
      this.callers.element,
      html("h3", {}, "Callees"),
      this.callees.element,
    );
    this.graph = new GraphView();
    this.trend = data.trend && new TrendView(data.trend);
    /**
     * Trees of the current slice, by function and direction.
     * @type {WeakMap<Slice, Map<string, import("./boxes.js").Box>>}
     */
    this.roots = new WeakMap();
    fill(
      byId("tabs"),
      ...TABS.map(({ view, title }) =>
        html(
          "button",
          { role: "tab", "data-view": view, onclick: () => navigate({ view, zoom: "" }) },
          title,
        ),
      ),
    );
    this.enableResizing();
  }

  /**
   * @param {Slice} slice
   * @param {number} fn
   * @param {boolean} upward
   */
  root(slice, fn, upward) {
    const known = this.roots.get(slice) ?? new Map();
    const key = `${fn}${upward}`;
    if (!known.has(key)) this.roots.set(slice, known.set(key, rootBox(slice, fn, upward)));
    return known.get(key);
  }

  /** @param {HTMLElement} element */
  mount(element) {
    if (!element.isConnected) fill(this.element, element);
  }

  /**
   * @param {Slice} slice
   * @param {import("./state.js").State} state
   * @param {{selected: number, shown: number, matches: Uint8Array | null}} marks
   */
  show(slice, state, { selected, shown, matches }) {
    const view = TABS.some((tab) => tab.view === state.view) ? state.view : "flame";
    document.body.dataset.view = view;
    for (const tab of byId("tabs").children)
      tab.ariaSelected = String(tab.getAttribute("data-view") === view);
    fill(byId("legend"), ...legendOf(view, slice));
    if (view === "graph") {
      this.mount(this.graph.element);
      this.graph.show(slice, selected, matches);
    } else if (view === "trend" && this.trend) {
      this.mount(this.trend.element);
      this.trend.show(selected);
    } else if (view === "sandwich" && shown >= 0) {
      this.mount(this.sandwich);
      this.sandwich.ariaLabel = `Callers and callees of ${functionOf(shown).name}`;
      this.callers.show(this.root(slice, shown, true), state.zoom, -1, matches);
      this.callees.show(this.root(slice, shown, false), state.zoom, -1, matches);
    } else {
      this.mount(this.flame.element);
      this.flame.show(this.root(slice, ROOT, view === "inverted"), state.zoom, selected, matches);
    }
  }

  /** A shallow flame graph leaves its room to the table and the source. */
  fitFlame() {
    const height = `${Math.max(this.flame.rows.length + 1, 7) * ROW_HEIGHT}px`;
    if (this.flame.rows.length) document.body.style.setProperty("--flame-height", height);
  }

  enableResizing() {
    const divider = byId("divider");
    /** @param {number} height */
    const resize = (height) =>
      document.body.style.setProperty("--chosen-height", `${Math.max(height, 40)}px`);
    divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
    divider.addEventListener("pointermove", (event) => {
      if (divider.hasPointerCapture(event.pointerId))
        resize(event.clientY - this.element.getBoundingClientRect().top);
    });
    divider.addEventListener("keydown", ({ key }) => {
      if (key === "ArrowUp" || key === "ArrowDown")
        resize(this.element.offsetHeight + (key === "ArrowUp" ? -40 : 40));
    });
  }
}
