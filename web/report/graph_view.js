// The call graph, as Graphviz laid it out when the report was made.
import { emptyNote, fill, html } from "./dom.js";
import { select } from "./state.js";

const SMALLEST_LEGIBLE_SCALE = 0.62;

export class GraphView {
  constructor() {
    this.sheet = html("div", { class: "sheet" });
    /**
     * @param {string} text
     * @param {string} title
     * @param {() => void} onclick
     */
    const button = (text, title, onclick) =>
      html("button", { title, "aria-label": title, onclick }, text);
    this.element = html(
      "div",
      { class: "graph" },
      this.sheet,
      html(
        "div",
        { class: "zoomer" },
        button("−", "Zoom out", () => this.resize(this.scale / 1.25)),
        button("+", "Zoom in", () => this.resize(this.scale * 1.25)),
        button("Fit", "Fit the whole graph", () => this.resize(this.fittingScale())),
      ),
    );
    /** @type {SVGSVGElement | null} */
    this.picture = null;
    /** @type {string | null | undefined} */
    this.markup = undefined;
    this.scale = 1;
    this.sheet.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse")
        this.sheet.scrollBy(-event.movementX, -event.movementY);
    });
  }

  fittingScale() {
    const { width, height } = this.picture?.viewBox.baseVal ?? { width: 1, height: 1 };
    return Math.min(this.sheet.clientWidth / width, (this.sheet.clientHeight - 4) / height, 1.25);
  }

  /** @param {number} scale */
  resize(scale) {
    this.scale = scale;
    this.picture?.setAttribute("width", String(this.picture.viewBox.baseVal.width * scale));
    this.picture?.removeAttribute("height");
  }

  /** @param {string | null} markup */
  load(markup) {
    this.markup = markup;
    const parsed = new DOMParser().parseFromString(
      markup ?? "<none/>",
      "image/svg+xml",
    ).documentElement;
    this.picture = parsed instanceof SVGSVGElement ? parsed : null;
    fill(this.sheet, this.picture ?? emptyNote("The call graph was not drawn for this metric."));
    for (const node of this.sheet.querySelectorAll(".node")) {
      node.addEventListener("click", () => select(Number(node.id.slice(1))));
    }
    this.resize(Math.max(this.fittingScale(), SMALLEST_LEGIBLE_SCALE));
    this.sheet.scrollLeft = (this.sheet.scrollWidth - this.sheet.clientWidth) / 2;
  }

  /**
   * @param {import("./slice.js").Slice} slice
   * @param {number} selected
   * @param {Uint8Array | null} matches
   */
  show(slice, selected, matches) {
    if (slice.metric.graph !== this.markup) this.load(slice.metric.graph);
    for (const node of this.sheet.querySelectorAll(".node")) {
      const fn = Number(node.id.slice(1));
      node.classList.toggle("selected", fn === selected);
      node.classList.toggle("faded", matches ? !matches[fn] : !slice.costOf.has(fn));
    }
    this.sheet.querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
