// Rows of boxes on a canvas, for the flame graph and the flame chart. The canvas is only as tall as
// what can be seen; a spacer behind it gives the scroll bar the height of all the rows.
import { baseName, fitName } from "../names.js";
import { FOLDED, functionOf } from "./data.js";
import { byId, fill, hideTooltip, html, isShortcut, penOf, placeTooltip } from "./dom.js";
import { changeColor } from "./format.js";

/**
 * @typedef {object} Shape what every kind of box has
 * @property {import("./slice.js").Slice} slice
 * @property {number} fn
 * @property {number} depth
 * @property {Shape | null} parent
 * @property {boolean} inlined
 * @property {number} value
 * @property {number} weight
 *
 * @typedef {{selected: number, matches: import("./filter.js").Matches | null}} Marks
 */

/**
 * @template B
 * @typedef {{box: B, x: number, width: number, thin?: [number, number]}} Placed
 */

const ROW_HEIGHT = 20;
const INK = "#1c2027";
const THIN_COLOR = "#8d96a544";
export const MATCH_COLOR = "#c9a2f5";

/**
 * @template B
 * @typedef {object} BoxKind what a subclass adds
 * @property {(width: number) => Placed<B>[][]} arrange
 * @property {(box: B) => void} zoomTo
 * @property {(fn: number, gesture: string) => void} choose
 * @property {(box: B) => string} amountOf for the box itself
 * @property {(box: B) => HTMLElement} describeAmount for its tooltip
 */

/** @template {Shape} B */
export class BoxView {
  /**
   * @param {string} label
   * @param {boolean} rising whether the first row is at the bottom
   */
  constructor(label, rising) {
    this.kind = /** @type {BoxKind<B>} */ (/** @type {unknown} */ (this));
    this.rising = rising;
    this.canvas = document.createElement("canvas");
    this.spacer = html("div", { class: "spacer" }, this.canvas);
    this.element = html(
      "div",
      { class: "flame", tabindex: 0, role: "application", "aria-label": label },
      this.spacer,
    );
    /** @type {Placed<B>[][]} */
    this.rows = [];
    /** How many rows lead to the box that fills the width. */
    this.outerRows = 0;
    /**
     * The box that the keys move from.
     * @type {B | null}
     */
    this.cursor = null;
    /** @type {Placed<B> | undefined} */
    this.hovered = undefined;
    /** @type {Marks} */
    this.marks = { selected: -1, matches: null };

    this.element.addEventListener("scroll", () => this.hover(undefined) || this.draw());
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("mousemove", (event) => {
      this.hover(this.placedAt(event));
      if (this.hovered) placeTooltip(event);
    });
    this.canvas.addEventListener("mouseleave", () => this.hover(undefined));
    this.canvas.addEventListener("click", (event) => this.onClick(event));
    new ResizeObserver(() => this.layOut()).observe(this.element);
  }

  /** The height that shows it all. */
  get fittingHeight() {
    return Math.max(this.rows.length + 1, 7) * ROW_HEIGHT;
  }

  layOut() {
    this.hovered = undefined;
    hideTooltip();
    if (!this.element.clientWidth) return;
    this.rows = this.kind.arrange(this.element.clientWidth);
    const fromBottom = this.spacer.offsetHeight - this.element.scrollTop;
    this.spacer.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    if (this.rising) this.element.scrollTop = this.spacer.offsetHeight - fromBottom;
    this.draw();
  }

  /**
   * From the top of the whole graph.
   * @param {number} depth
   */
  topOf(depth) {
    return this.rising ? this.spacer.offsetHeight - (depth + 1) * ROW_HEIGHT : depth * ROW_HEIGHT;
  }

  /**
   * Scrolls so that a box and some of what follows it can be seen.
   * @param {Shape} box
   */
  reveal(box) {
    const { scrollTop, clientHeight } = this.element;
    const context = Math.min(2 * ROW_HEIGHT, clientHeight / 3);
    const wanted =
      this.topOf(box.depth) - (this.rising ? clientHeight - ROW_HEIGHT - context : context);
    const ahead = this.rising ? scrollTop - wanted : wanted - scrollTop;
    if (ahead < -context || ahead > clientHeight / 2) this.element.scrollTop = wanted;
    this.draw();
  }

  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.element;
    if (!clientWidth) return;
    const pen = penOf(this.canvas, clientWidth, clientHeight);
    const style = getComputedStyle(this.element);
    const colors = {
      faded: style.getPropertyValue("--faded"),
      fadedInk: style.getPropertyValue("--faded-ink"),
      ring: style.getPropertyValue("--ring"),
    };
    pen.font = `11.5px ${style.getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";
    const characterWidth = pen.measureText("m").width;
    const origin = this.topOf(0) - scrollTop;
    this.rows.forEach((row, depth) => {
      const y = origin + depth * (this.rising ? -ROW_HEIGHT : ROW_HEIGHT);
      if (y < -2 * ROW_HEIGHT || y > clientHeight + ROW_HEIGHT) return;
      for (const placed of row) this.drawBox(pen, placed, y, colors, characterWidth);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Placed<B>} placed
   * @param {number} y
   * @param {{faded: string, fadedInk: string, ring: string}} colors
   * @param {number} characterWidth
   */
  drawBox(pen, placed, y, colors, characterWidth) {
    const { box, x } = placed;
    const fn = functionOf(box.fn);
    const width = placed.width - (placed.width > 3 ? 1 : 0.2);
    const own = box.slice.isChange ? changeColor(box.value, box.weight) : fn.color;
    const found = box.slice.isChange ? own : MATCH_COLOR;
    if (placed.thin) {
      pen.fillStyle = THIN_COLOR;
      pen.fillRect(
        placed.thin[0],
        y + (this.rising ? -ROW_HEIGHT : ROW_HEIGHT),
        placed.thin[1],
        ROW_HEIGHT - 1,
      );
    }
    const matches = this.marks.matches?.ofFunction;
    pen.fillStyle = matches ? (matches[box.fn] ? found : colors.faded) : own;
    pen.globalAlpha = box.depth < this.outerRows || box.fn === FOLDED ? 0.65 : 1;
    pen.beginPath();
    pen.roundRect(x, y, width, ROW_HEIGHT - 1, width > 8 ? 3 : 0);
    pen.fill();
    pen.globalAlpha = 1;
    const isSelected = box.fn === this.marks.selected && box.fn >= 0;
    if (isSelected || placed === this.hovered) {
      pen.strokeStyle = colors.ring;
      pen.lineWidth = isSelected && width > 4 ? 2 : 1;
      pen.stroke();
    }
    const room = (width - 10) / characterWidth;
    if (room < 3) return;
    pen.fillStyle = matches && !matches[box.fn] ? colors.fadedInk : INK;
    pen.fillText(fitName(fn.forms, room), x + 5, y + ROW_HEIGHT / 2, width - 8);
    const amount = this.kind.amountOf(box);
    if (room < fn.label.length + amount.length + 3) return;
    pen.globalAlpha = 0.66;
    pen.fillText(amount, x + width - 5 - amount.length * characterWidth, y + ROW_HEIGHT / 2);
    pen.globalAlpha = 1;
  }

  /** @param {MouseEvent} event */
  placedAt(event) {
    const y = event.offsetY + this.element.scrollTop;
    const depth = Math.floor((this.rising ? this.spacer.offsetHeight - y : y) / ROW_HEIGHT);
    return this.rows[depth]?.find(
      ({ x, width }) => event.offsetX >= x && event.offsetX < x + width,
    );
  }

  /**
   * Returns whether that changed anything.
   * @param {Placed<B> | undefined} placed
   */
  hover(placed) {
    if (placed && (placed !== this.hovered || byId("tooltip").hidden))
      this.describe(byId("tooltip"), placed.box);
    if (placed === this.hovered) return false;
    this.hovered = placed;
    this.canvas.style.cursor = placed ? "pointer" : "";
    if (!placed) hideTooltip();
    this.draw();
    return true;
  }

  /**
   * @param {HTMLElement} target
   * @param {B} box
   */
  describe(target, box) {
    const { name, forms, module, file } = functionOf(box.fn);
    const place =
      box.fn === FOLDED
        ? "Stacks too thin to keep whole"
        : [baseName(file), module, box.inlined && "inlined"].filter(Boolean).join(" · ");
    fill(
      target,
      html("div", { class: "name" }, fitName([name, ...forms], 400)),
      this.kind.describeAmount(box),
      place !== "" && html("div", { class: "quiet" }, place),
    );
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const box = this.placedAt(event)?.box;
    if (!box) return this.kind.choose(-1, "");
    if (event.detail > 2 || (event.detail === 2 && box !== this.cursor)) return;
    const isSecond = box === this.cursor && box.fn === this.marks.selected;
    const zooms = isSecond || box.depth < this.outerRows;
    this.cursor = zooms ? null : box;
    if (zooms) this.kind.zoomTo(box);
    else this.kind.choose(box.fn, "");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const row = this.rows[this.cursor?.depth ?? -1] ?? [];
    const at = row.findIndex(({ box }) => box === this.cursor);
    const from = (row[at] ?? this.rows[this.outerRows]?.[0])?.box;
    if (isShortcut(event) || !from) return;
    const child = this.rows[from.depth + 1]?.find(({ box }) => box.parent === from)?.box;
    const parent = /** @type {B | null} */ (from.parent);
    /** @type {Record<string, B | null | undefined>} */
    const moves = {
      ArrowLeft: row[at - 1]?.box,
      ArrowRight: row[at + 1]?.box,
      ArrowUp: this.rising ? child : parent,
      ArrowDown: this.rising ? parent : child,
    };
    if (event.key === "Enter") this.kind.zoomTo(from);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const next = moves[event.key];
    if (!next) return;
    this.cursor = next;
    this.kind.choose(next.fn, "keys");
    this.reveal(next);
    this.describe(byId("spoken"), next);
  }
}
