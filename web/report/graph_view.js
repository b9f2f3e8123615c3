// The call graph. Graphviz laid it out when the report was made; its numbers follow the filters.
import { makeMovable, pointIn, zoomPicture } from "../pan_and_zoom.js";
import { markFunctions } from "./data.js";
import { emptyNote, fill, html, isShortcut } from "./dom.js";
import { count, percent } from "./format.js";
import { select } from "./state.js";
import { callsText } from "./table.js";

/** @typedef {import("./slice.js").Slice} Slice */

const SMALLEST_LEGIBLE_SCALE = 0.62;
const LARGEST_FITTED_SCALE = 1.25;
const BUTTON_ZOOM = 1.25;
const KEY_STEP = 60;

/**
 * The costs of the dashed arrows: of paths between drawn functions that lead through others.
 * @param {Slice} slice
 * @param {Uint8Array} drawn by function
 */
function bridgesOf(slice, drawn) {
  const { fn, size } = slice.stacks;
  const nearestDrawn = new Int32Array(size);
  const beyondCaller = new Int32Array(size);
  for (let branch = 1; branch < size; branch++) {
    const caller = slice.filter.callers[branch];
    if (caller && drawn[fn[caller]]) nearestDrawn[branch] = caller;
    else nearestDrawn[branch] = beyondCaller[branch] = nearestDrawn[caller];
  }
  return slice
    .callsInStacks(drawn, 2, beyondCaller, [])
    .filter(({ caller, callee }) => caller !== callee);
}

/**
 * The lines under a box's name, as src/reports/pictures/dot.c writes them.
 * @param {Slice} slice
 * @param {number} fn
 */
function nodeLines(slice, fn) {
  const cost = slice.costOf.get(fn);
  if (!cost) return ["", "", ""];
  const total = cost.total === cost.self ? slice.format(cost.total) : slice.formatTotal(cost.total);
  const calls = callsText(cost);
  return [
    `${total} (${percent(cost.total, slice.whole)})`,
    `self ${slice.format(cost.self)}`,
    calls && `${calls} ${calls === "1" ? "call" : "calls"}`,
  ];
}

export class GraphView {
  constructor() {
    const label = "Call graph; arrows move it, + and - zoom";
    this.sheet = html("div", {
      class: "sheet",
      tabindex: 0,
      role: "application",
      "aria-label": label,
    });
    /** @type {(text: string, title: string, onclick: () => void) => HTMLElement} */
    const button = (text, title, onclick) =>
      html("button", { title, "aria-label": title, onclick }, text);
    this.element = html(
      "div",
      { class: "graph" },
      this.sheet,
      html(
        "div",
        { class: "zoomer" },
        button("−", "Zoom out", () => this.zoom(BUTTON_ZOOM)),
        button("+", "Zoom in", () => this.zoom(1 / BUTTON_ZOOM)),
        button("Fit", "Fit the whole graph", () => this.fit(0)),
      ),
    );
    /** @type {SVGSVGElement | null} */
    this.picture = null;
    this.size = { width: 1, height: 1 };
    /** @type {Slice | null} */
    this.slice = null;
    this.selected = -1;
    /** @type {Map<Element, string>} */
    this.originalTexts = new Map();
    this.sheet.addEventListener("keydown", (event) => this.onKey(event));
  }

  get middle() {
    const { x, y, width, height } = this.sheet.getBoundingClientRect();
    return { clientX: x + width / 2, clientY: y + height / 2 };
  }

  /** @param {number} factor */
  zoom(factor) {
    if (this.picture) zoomPicture(this.picture, factor, this.middle);
  }

  /**
   * Shows it all or, if that would be smaller than `leastScale`, the middle of its top.
   * @param {number} leastScale
   */
  fit(leastScale) {
    const { clientWidth, clientHeight } = this.sheet;
    const { width, height } = this.size;
    const fitting = Math.min(clientWidth / width, clientHeight / height, LARGEST_FITTED_SCALE);
    const scale = Math.max(fitting, leastScale);
    const [across, down] = [clientWidth / scale, clientHeight / scale];
    const frame = [(width - across) / 2, Math.min((height - down) / 2, 0), across, down];
    this.picture?.setAttribute("viewBox", frame.join(" "));
  }

  /**
   * Moves the picture so that a point of the window comes to the middle.
   * @param {number} clientX
   * @param {number} clientY
   */
  centerOn(clientX, clientY) {
    if (!this.picture) return;
    const [from, to] = [this.middle, { clientX, clientY }].map((place) =>
      pointIn(/** @type {SVGSVGElement} */ (this.picture), place),
    );
    this.picture.viewBox.baseVal.x += to.x - from.x;
    this.picture.viewBox.baseVal.y += to.y - from.y;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { clientX, clientY } = this.middle;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.centerOn(clientX - KEY_STEP, clientY),
      ArrowRight: () => this.centerOn(clientX + KEY_STEP, clientY),
      ArrowUp: () => this.centerOn(clientX, clientY - KEY_STEP),
      ArrowDown: () => this.centerOn(clientX, clientY + KEY_STEP),
      "+": () => this.zoom(1 / BUTTON_ZOOM),
      "-": () => this.zoom(BUTTON_ZOOM),
    };
    if (isShortcut(event) || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {string | null} markup */
  load(markup) {
    const parsed = new DOMParser().parseFromString(markup ?? "<none/>", "image/svg+xml");
    this.picture = parsed.documentElement instanceof SVGSVGElement ? parsed.documentElement : null;
    fill(this.sheet, this.picture ?? emptyNote("The call graph was not drawn for this metric."));
    if (!this.picture) return;
    const { width, height } = this.picture.viewBox.baseVal;
    this.size = { width, height };
    const texts = [...this.picture.querySelectorAll("text")];
    this.originalTexts = new Map(texts.map((text) => [text, text.textContent ?? ""]));
    for (const node of this.picture.querySelectorAll(".node"))
      node.addEventListener("click", () => select(Number(node.id.slice(1))));
    makeMovable(this.picture);
    this.fit(SMALLEST_LEGIBLE_SCALE);
  }

  /** @param {Slice} slice */
  renumber(slice) {
    for (const [text, original] of this.originalTexts) text.textContent = original;
    for (const edge of this.sheet.querySelectorAll(".edge")) edge.classList.remove("faded");
    if (!slice.isFiltered) return;
    const nodes = [...this.sheet.querySelectorAll(".node")];
    for (const node of nodes) {
      const texts = [...node.querySelectorAll("text")];
      const first = texts.findLastIndex(({ textContent }) => textContent?.startsWith("self ")) - 1;
      const lines = nodeLines(slice, Number(node.id.slice(1)));
      texts.slice(first).forEach((text, at) => (text.textContent = lines[at]));
    }
    const drawn = markFunctions(nodes.map(({ id }) => Number(id.slice(1))));
    /** @type {(kind: string, calls: import("./slice.js").Call[]) => [string, typeof calls[0]][]} */
    const byId = (kind, calls) =>
      calls.map((call) => [`${kind}${call.caller}.${call.callee}`, call]);
    const calls = new Map([
      ...byId("e", slice.calls(drawn, 2)),
      ...byId("b", bridgesOf(slice, drawn)),
    ]);
    for (const edge of this.sheet.querySelectorAll(".edge")) {
      const { cost = 0, calls: times = -1 } = calls.get(edge.id) ?? {};
      edge.classList.toggle("faded", !calls.has(edge.id));
      for (const text of edge.querySelectorAll("text")) {
        const original = text.textContent ?? "";
        if (original.endsWith("×")) text.textContent = times < 0 ? "" : `\u00a0${count(times)}×`;
        else if (/\d/.test(original))
          text.textContent = cost ? `\u00a0${slice.formatTotal(cost)}` : "";
      }
    }
  }

  /**
   * @param {Slice} slice
   * @param {import("./box_view.js").Marks} marks
   */
  show(slice, { selected, matches }) {
    if (slice.metric !== this.slice?.metric) this.load(slice.metric.graph);
    if (slice !== this.slice) this.renumber(slice);
    this.slice = slice;
    for (const node of this.sheet.querySelectorAll(".node")) {
      const fn = Number(node.id.slice(1));
      node.classList.toggle("selected", fn === selected);
      node.classList.toggle("faded", !slice.costOf.has(fn) || matches?.ofFunction[fn] === 0);
    }
    const box =
      selected !== this.selected && this.sheet.querySelector(".selected")?.getBoundingClientRect();
    const { top, right, bottom, left } = this.sheet.getBoundingClientRect();
    if (box && (box.bottom < top || box.top > bottom || box.right < left || box.left > right))
      this.centerOn(box.x + box.width / 2, box.y + box.height / 2);
    this.selected = selected;
  }
}
