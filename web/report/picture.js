// The upper part of the page: its tabs, and the picture that one of them shows.
import { rootBox } from "./boxes.js";
import { data, functionOf, ROOT } from "./data.js";
import { byId, emptyNote, fill, html, swatch } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { GraphView } from "./graph_view.js";
import { navigate } from "./state.js";
import { trackName } from "./tracks.js";

/** @typedef {import("./slice.js").Slice} Slice */

/** The page opens on the first. */
export const TABS = [
  ...(data.trend ? [{ view: "trend", title: "Trend" }] : []),
  { view: "flame", title: "Flame graph" },
  { view: "inverted", title: "Inverted" },
  { view: "sandwich", title: "Sandwich" },
  ...(data.metrics.some(({ graph }) => graph) ? [{ view: "graph", title: "Call graph" }] : []),
  ...(data.timeline && !data.trend ? [{ view: "chart", title: "Flame chart" }] : []),
];

/** @param {string} view */
export const showTab = (view) =>
  navigate({ view: view === TABS[0].view ? "" : view, zoom: "", center: "" });

/**
 * @param {string} view
 * @param {Slice} slice
 */
function legendOf(view, slice) {
  if (view === "graph") return ["Dashed lines lead through functions not shown"];
  if (view === "trend") return [`Self ${data.trend?.metric} in each dump`];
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
  /**
   * @param {import("./chart_view.js").ChartView | null} chart
   * @param {import("./trend_view.js").TrendView | null} trend
   */
  constructor(chart, trend) {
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
    this.chart = chart;
    this.trend = trend;
    this.fitted = { metric: -1, height: 0 };
    /**
     * Trees of the current slice, by function and direction.
     * @type {WeakMap<Slice, Map<string, import("./boxes.js").Box>>}
     */
    this.roots = new WeakMap();
    fill(
      byId("tabs"),
      ...TABS.map(({ view, title }) =>
        html("button", { role: "tab", "data-view": view, onclick: () => showTab(view) }, title),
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
   * @param {number} shown the function in the details
   * @param {import("./box_view.js").Marks} marks
   */
  show(slice, state, shown, marks) {
    /** @type {Record<string, boolean>} */
    const lacks = { chart: !slice.events, trend: !slice.hasTrend };
    const tabs = TABS.filter((tab) => !lacks[tab.view]);
    const { view } = tabs.find((tab) => tab.view === state.view) ?? tabs[0];
    document.body.dataset.view = view;
    for (const tab of /** @type {HTMLCollectionOf<HTMLElement>} */ (byId("tabs").children)) {
      tab.ariaSelected = String(tab.dataset.view === view);
      tab.hidden = !tabs.some((other) => other.view === tab.dataset.view);
    }
    fill(byId("legend"), ...legendOf(view, slice));
    const center = /^\d+$/.test(state.center) ? Number(state.center) : shown;
    if (view === "graph") {
      this.mount(this.graph.element);
      this.graph.show(slice, marks);
    } else if (view === "trend" && this.trend) {
      this.mount(this.trend.element);
      this.trend.show(shown, marks);
    } else if (view === "chart" && this.chart) {
      this.mount(this.chart.element);
      this.chart.show(slice, marks);
      this.fit(slice, this.chart);
      fill(byId("legend"), html("b", {}, trackName(this.chart.track)), "Ctrl and the wheel zoom");
    } else if (!slice.weight[0]) {
      this.mount(emptyNote(`There is no ${slice.metric.name} to draw here.`));
    } else if (view === "sandwich" && center >= 0) {
      this.mount(this.sandwich);
      this.sandwich.ariaLabel = `Callers and callees of ${functionOf(center).name}`;
      const inner = { ...marks, selected: state.center ? marks.selected : -1 };
      this.callers.show(this.root(slice, center, true), state.zoom, inner);
      this.callees.show(this.root(slice, center, false), state.zoom, inner);
    } else {
      this.mount(this.flame.element);
      this.flame.show(this.root(slice, ROOT, view === "inverted"), state.zoom, marks);
      this.fit(slice, this.flame);
    }
  }

  /**
   * Shallow stacks leave their room to the table and the source. Within a metric the picture only
   * grows, so that the panes keep still while one filters and zooms.
   * @param {Slice} slice
   * @param {{fittingHeight: number}} view
   */
  fit({ metricIndex }, { fittingHeight }) {
    const least = this.fitted.metric === metricIndex ? this.fitted.height : 0;
    this.fitted = { metric: metricIndex, height: Math.max(fittingHeight, least) };
    document.body.style.setProperty("--flame-height", `${this.fitted.height}px`);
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
