// One flame graph on a canvas. The canvas is only as tall as what can be seen; a spacer behind it
// gives the scroll bar the height of the whole graph.
import { fitName } from "../text.js";
import { FOLDED, functionOf } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { baseName, beforeAndAfter, changeColor, percent } from "./format.js";
import { navigate, select } from "./state.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {{box: Box, x: number, width: number, thin?: [number, number]}} Placed */

export const ROW_HEIGHT = 20;
const THINNEST = 0.6;
const INK = "#1c2027";
const THIN_COLOR = "#8d96a544";
const MATCH_COLOR = "#c9a2f5";

export class FlameView {
  /**
   * @param {string} label
   * @param {boolean} rising whether the root is at the bottom
   * @param {string} zoomMark
   */
  constructor(label, rising, zoomMark) {
    this.rising = rising;
    /** What starts this graph's `zoom`, where two are shown at once. */
    this.zoomMark = zoomMark;
    this.canvas = document.createElement("canvas");
    this.spacer = html("div", { class: "spacer" }, this.canvas);
    this.element = html(
      "div",
      { class: "flame", tabindex: 0, role: "application", "aria-label": label },
      this.spacer,
    );
    /** @type {Box | null} */
    this.zoomed = null;
    /**
     * The box that the keys move from.
     * @type {Box | null}
     */
    this.cursor = null;
    /** @type {Placed | undefined} */
    this.hovered = undefined;
    /** @type {Placed[][]} */
    this.rows = [];
    this.selected = -1;
    /** @type {Uint8Array | null} */
    this.matches = null;

    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("mousemove", (event) => this.hover(this.placedAt(event), event));
    this.canvas.addEventListener("mouseleave", (event) => this.hover(undefined, event));
    this.canvas.addEventListener("click", (event) => this.onClick(event));
    new ResizeObserver(() => this.layOut()).observe(this.element);
  }

  /**
   * @param {Box} root
   * @param {string} zoom
   * @param {number} selected
   * @param {Uint8Array | null} matches
   */
  show(root, zoom, selected, matches) {
    const zoomed = zoom.startsWith(this.zoomMark)
      ? root.follow(zoom.slice(this.zoomMark.length))
      : root;
    this.selected = selected;
    this.matches = matches;
    if (zoomed === this.zoomed) return this.draw();
    this.zoomed = zoomed;
    this.hovered = undefined;
    byId("tooltip").hidden = true;
    this.layOut();
    this.reveal(zoomed);
  }

  layOut() {
    const width = this.element.clientWidth;
    if (!this.zoomed || !width) return;
    this.rows = [];
    for (let box = this.zoomed.parent; box; box = box.parent)
      this.rows.push([{ box, x: 0, width }]);
    this.rows.reverse();
    const scale = width / this.zoomed.weight;
    for (let row = this.zoomed.weight ? [{ box: this.zoomed, x: 0, width }] : []; row.length;) {
      this.rows.push(row);
      row = [];
      for (const parent of this.rows[this.rows.length - 1]) {
        let { x } = parent;
        for (const child of parent.box.children) {
          // Those too thin to draw become one grey strip, since a gap would look like self cost.
          if (child.weight * scale < THINNEST) (parent.thin ??= [x, 0])[1] += child.weight * scale;
          else row.push({ box: child, x, width: child.weight * scale });
          x += child.weight * scale;
        }
      }
    }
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
   * @param {Box} box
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
    const pen = this.canvas.getContext("2d");
    if (!pen || !clientWidth) return;
    this.canvas.style.height = `${clientHeight}px`;
    this.canvas.width = Math.round(clientWidth * devicePixelRatio);
    this.canvas.height = Math.round(clientHeight * devicePixelRatio);
    const style = getComputedStyle(this.element);
    const colors = {
      faded: style.getPropertyValue("--faded"),
      fadedInk: style.getPropertyValue("--faded-ink"),
      ring: style.getPropertyValue("--ring"),
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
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
   * @param {Placed} placed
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
    pen.fillStyle = this.matches ? (this.matches[box.fn] ? found : colors.faded) : own;
    pen.globalAlpha = box.depth < (this.zoomed?.depth ?? 0) || box.fn === FOLDED ? 0.65 : 1;
    pen.beginPath();
    pen.roundRect(x, y, width, ROW_HEIGHT - 1, width > 8 ? 3 : 0);
    pen.fill();
    pen.globalAlpha = 1;
    const isSelected = box.fn === this.selected && box.fn >= 0;
    if (isSelected || placed === this.hovered) {
      pen.strokeStyle = colors.ring;
      pen.lineWidth = isSelected && width > 4 ? 2 : 1;
      pen.stroke();
    }
    const room = (width - 10) / characterWidth;
    if (room < 3) return;
    pen.fillStyle = this.matches && !this.matches[box.fn] ? colors.fadedInk : INK;
    pen.fillText(fitName(fn.forms, room), x + 5, y + ROW_HEIGHT / 2, width - 8);
    const amount = box.slice.format(box.value);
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
   * @param {Placed | undefined} placed
   * @param {MouseEvent} event
   */
  hover(placed, event) {
    const tooltip = byId("tooltip");
    tooltip.hidden = !placed;
    this.canvas.style.cursor = placed ? "pointer" : "";
    if (placed !== this.hovered) {
      this.hovered = placed;
      if (placed) describeBox(tooltip, placed.box);
      this.draw();
    }
    const left = Math.max(Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8), 8);
    const isLow = event.clientY + tooltip.offsetHeight + 24 > innerHeight;
    tooltip.style.translate = `${left}px ${event.clientY + (isLow ? -tooltip.offsetHeight - 12 : 18)}px`;
  }

  /** @param {Box} box */
  zoomTo(box) {
    navigate({ zoom: box.parent ? this.zoomMark + box.path : "" });
  }

  /**
   * Beside its callers or callees, selecting a function would replace the graph.
   * @param {Box} box
   * @param {boolean} replace
   */
  pointAt(box, replace) {
    this.cursor = box;
    if (!this.zoomMark) return select(box.fn, replace);
    this.hovered = this.rows[box.depth]?.find((placed) => placed.box === box);
    this.draw();
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const box = this.placedAt(event)?.box;
    if (!box) return this.zoomMark ? undefined : select(-1);
    const isSecond = box === this.cursor && (this.zoomMark !== "" || box.fn === this.selected);
    const isOuter = box.depth < (this.zoomed?.depth ?? 0);
    if (event.detail > 2 || (event.detail === 2 && box !== this.cursor)) return;
    if (isSecond || isOuter) {
      this.cursor = null;
      this.zoomTo(box);
    } else {
      this.pointAt(box, false);
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const row = this.rows[this.cursor?.depth ?? -1] ?? [];
    const at = row.findIndex(({ box }) => box === this.cursor);
    const from = row[at]?.box ?? this.zoomed;
    const child = this.rows[from.depth + 1]?.find(({ box }) => box.parent === from)?.box;
    /** @type {Record<string, Box | null | undefined>} */
    const moves = {
      ArrowLeft: row[at - 1]?.box,
      ArrowRight: row[at + 1]?.box,
      ArrowUp: this.rising ? child : from.parent,
      ArrowDown: this.rising ? from.parent : child,
    };
    if (event.key === "Enter") this.zoomTo(from);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const next = moves[event.key];
    if (!next) return;
    this.pointAt(next, true);
    this.reveal(next);
    describeBox(byId("spoken"), next);
  }
}

/**
 * @param {HTMLElement} target
 * @param {Box} box
 */
function describeBox(target, box) {
  const { slice } = box;
  const { name, forms, module, file } = functionOf(box.fn);
  const self = box.value - box.children.reduce((sum, child) => sum + child.value, 0);
  const amount = slice.isChange
    ? beforeAndAfter(box.value, box.weight, slice.metric.unit)
    : `${slice.format(box.value)} (${percent(box.value, slice.metric.scale)})`;
  const hasSelf = !box.upward && Math.abs(self) > box.weight * 1e-9;
  const place =
    box.fn === FOLDED
      ? "Stacks too thin to keep whole"
      : [baseName(file), module, box.inlined && "inlined"].filter(Boolean).join(" · ");
  fill(
    target,
    html("div", { class: "name" }, fitName([name, ...forms], 400)),
    html("div", {}, html("b", {}, amount), hasSelf && `, self ${slice.format(self)}`),
    place !== "" && html("div", { class: "quiet" }, place),
  );
}
