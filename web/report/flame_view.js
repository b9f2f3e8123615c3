// One flame graph: boxes as wide as they are costly, heaviest first.
import { BoxView } from "./box_view.js";
import { data } from "./data.js";
import { html } from "./dom.js";
import { beforeAndAfter } from "./format.js";
import { navigate, select } from "./state.js";

/** @typedef {import("./boxes.js").Box} Box */

const THINNEST = 0.6;

/** @extends {BoxView<Box>} */
export class FlameView extends BoxView {
  /**
   * @param {string} label
   * @param {boolean} rising whether the root is at the bottom
   * @param {string} zoomMark what starts this graph's `zoom`, where two are shown at once
   */
  constructor(label, rising, zoomMark) {
    super(label, rising);
    this.zoomMark = zoomMark;
    /** @type {Box | null} */
    this.zoomed = null;
  }

  /**
   * @param {Box} root
   * @param {string} zoom
   * @param {import("./box_view.js").Marks} marks
   */
  show(root, zoom, marks) {
    const zoomed = zoom.startsWith(this.zoomMark)
      ? root.follow(zoom.slice(this.zoomMark.length))
      : root;
    this.marks = marks;
    if (zoomed === this.zoomed) return this.draw();
    this.zoomed = zoomed;
    this.outerRows = zoomed.depth;
    this.layOut();
    this.reveal(zoomed);
  }

  /** @param {number} width */
  arrange(width) {
    /** @type {import("./box_view.js").Placed<Box>[][]} */
    const rows = [];
    if (!this.zoomed) return rows;
    for (let box = this.zoomed.parent; box; box = box.parent) rows.push([{ box, x: 0, width }]);
    rows.reverse();
    const scale = width / this.zoomed.weight;
    for (let row = this.zoomed.weight ? [{ box: this.zoomed, x: 0, width }] : []; row.length;) {
      rows.push(row);
      row = [];
      for (const parent of rows[rows.length - 1]) {
        let { x } = parent;
        for (const child of parent.box.children) {
          // Those too thin to draw become one grey strip, since a gap would look like self cost.
          if (child.weight * scale < THINNEST) (parent.thin ??= [x, 0])[1] += child.weight * scale;
          else row.push({ box: child, x, width: child.weight * scale });
          x += child.weight * scale;
        }
      }
    }
    return rows;
  }

  /** @param {Box} box */
  zoomTo(box) {
    navigate({ zoom: box.parent ? this.zoomMark + box.path : "" });
  }

  /**
   * A sandwich stays on its function, or a click would take away the box that it hit.
   * @param {number} fn
   * @param {string} gesture
   */
  choose(fn, gesture) {
    if (!this.zoomMark) select(fn, gesture);
    else if (fn >= 0)
      navigate({ fn: String(fn), center: String(this.rows[0][0].box.fn), line: "" }, gesture);
  }

  /** @param {Box} box */
  amountOf(box) {
    return (data.estimatedStacks && box.fn >= 0 ? "~" : "") + box.slice.format(box.value);
  }

  /** @param {Box} box */
  describeAmount(box) {
    const { slice } = box;
    const self = box.value - box.children.reduce((sum, child) => sum + child.value, 0);
    const share = slice.share(box.value);
    const amount = slice.isChange
      ? `${beforeAndAfter(box.value, box.weight, slice.metric.unit)}, ${share} of the old total`
      : `${this.amountOf(box)} (${share})`;
    const hasSelf = !box.upward && Math.abs(self) > box.weight * 1e-9;
    return html("div", {}, html("b", {}, amount), hasSelf && `, self ${slice.format(self)}`);
  }
}
