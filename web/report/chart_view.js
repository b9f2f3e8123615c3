// The flame chart: one thread's stacks in order of time. It shows the selected range, so zooming
// it selects another, and every pane follows.
import { DRAG_DISTANCE, wheelFactor } from "../pan_and_zoom.js";
import { BoxView } from "./box_view.js";
import { ROOT, sites } from "./data.js";
import { fill, html, isShortcut, tickSpan } from "./dom.js";
import { scaleRange, shiftRange } from "./events.js";
import { quantity, ticksOf, timeText } from "./format.js";
import { navigate, select } from "./state.js";
import { drawnKinds, WAITING } from "./tracks.js";

/**
 * @typedef {import("./slice.js").Slice} Slice
 * @typedef {import("./events.js").Range} Range
 * @typedef {import("./box_view.js").Shape & Range} Stretch
 * @typedef {Range & {branch: number, reach: number}} Stay the calls that it shares with the next
 *   go on between them, if that begins by `reach`
 */

/** However deep the stacks, no more boxes than this are made. */
const MAX_STRETCHES = 300000;
/** In nanoseconds: about how long Linux keeps a runnable thread from a busy CPU. */
const SCHEDULER_TURN = 25e6;

/** @extends {BoxView<Stretch>} */
export class ChartView extends BoxView {
  /**
   * @param {import("./events.js").Events} events
   * @param {Float32Array} lengths
   */
  constructor(events, lengths) {
    super("Flame chart; + and - zoom", false);
    this.events = events;
    this.lengths = lengths;
    /** @type {Slice | null} */
    this.slice = null;
    this.track = 0;
    this.axis = html("div", { class: "axis quiet" });
    this.element.prepend(this.axis);
    /** @type {{x: number, range: Range, hasMoved: boolean} | null} */
    this.grip = null;
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => {
      this.grip = { x: event.clientX, range: this.range, hasMoved: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => this.onDrag(event));
  }

  get range() {
    return this.events.clamp(this.slice?.range ?? null);
  }

  /**
   * @param {Slice} slice
   * @param {import("./box_view.js").Marks} marks
   */
  show(slice, marks) {
    this.marks = marks;
    if (slice === this.slice) return this.draw();
    const lastTrack = this.slice && this.track;
    // Zooming must not swap one thread for another.
    const staysOnTrack = slice.filter === this.slice?.filter && slice.metric === this.slice.metric;
    this.slice = slice;
    if (!staysOnTrack || !this.weightOf(slice, this.track)) {
      const weights = this.events.timeline.tracks.map((_, track) => this.weightOf(slice, track));
      this.track = weights.reduce((best, weight, at) => (weight > weights[best] ? at : best), 0);
    }
    if (slice.filter.track >= 0) this.track = slice.filter.track;
    this.layOut();
    if (this.track !== lastTrack) this.revealChanges();
  }

  /**
   * Visits the events of a track that the slice keeps, cut to its range.
   * @param {Slice} slice
   * @param {number} track
   * @param {(begin: number, end: number, branch: number, reach: number) => void} visit
   */
  eachStay({ filter, metricIndex }, track, visit) {
    const { time, row, metric, starts } = this.events;
    const isSource = this.events.sourcesOf(metricIndex);
    const { begin, end } = this.range;
    // A thread that queues for a CPU stays in its call. Unless waits are known, a long gap may be one.
    const knowsWaits = drawnKinds(this.events, metricIndex).includes(WAITING);
    const longestQueue = knowsWaits ? Infinity : SCHEDULER_TURN;
    for (let event = starts[track]; event < starts[track + 1] && time[event] < end; event++) {
      const last = time[event] + this.lengths[event];
      const leaf = last > begin && isSource[metric[event]] && filter.leafOfEvent(row[event], track);
      if (!leaf) continue;
      const reach = Math.min(time[event + 1] ?? last, last + longestQueue);
      visit(Math.max(time[event], begin), Math.min(last, end), filter.shownAs[leaf], reach);
    }
  }

  /**
   * @param {Slice} slice
   * @param {number} track
   */
  weightOf(slice, track) {
    let sum = 0;
    this.eachStay(slice, track, (begin, end) => (sum += end - begin));
    return sum;
  }

  /**
   * The thread's stacks, none shorter than a pixel: of those that share one, the longest stays.
   * @param {Slice} slice
   * @param {number} pixel its length in time
   */
  stays(slice, pixel) {
    /** @type {Stay[]} */
    const stays = [];
    /** @type {Map<number, number>} */
    const lengths = new Map();
    /** @type {Stay | null} */
    let open = null;
    this.eachStay(slice, this.track, (begin, end, branch, reach) => {
      if (!open || end - begin >= pixel || begin - open.begin >= pixel) {
        if (open) open.end = Math.min(open.end, begin);
        stays.push((open = { begin, end, branch, reach }));
        lengths.clear();
      }
      const length = (lengths.get(branch) ?? 0) + end - begin;
      lengths.set(branch, length);
      if (length > (lengths.get(open.branch) ?? 0)) open.branch = branch;
      open.end = Math.max(open.end, end);
      open.reach = Math.max(open.end, reach);
    });
    return stays;
  }

  /** @param {number} width */
  arrange(width) {
    const { slice, range } = this;
    if (!slice) return [];
    const pixel = (range.end - range.begin) / width;
    const common = { slice, value: 0, weight: 1 };
    /** @type {Stretch[][]} */
    const rows = [[{ ...common, ...range, fn: ROOT, depth: 0, parent: null, inlined: false }]];
    const stays = this.stays(slice, pixel);
    for (const [index, { begin, end, branch }] of stays.entries()) {
      const before = stays[index - 1];
      const goesOn = before && begin - before.reach < pixel / 2;
      const path = [];
      for (let at = branch; at; at = slice.filter.callers[at]) path.push(at);
      let parent = rows[0][0];
      for (const at of path.reverse().slice(0, MAX_STRETCHES / stays.length)) {
        const depth = parent.depth + 1;
        const fn = slice.stacks.fn[at];
        const last = (rows[depth] ??= []).at(-1);
        if (goesOn && last?.parent === parent && last.fn === fn && last.end === before.end) {
          last.end = end;
        } else {
          const inlined = sites.inlined[slice.stacks.site[at]] === 1;
          rows[depth].push({ ...common, begin, end, fn, depth, parent, inlined });
        }
        parent = rows[depth][rows[depth].length - 1];
      }
    }
    return rows.map((row) =>
      row.map((box) => ({
        box,
        x: (box.begin - range.begin) / pixel,
        width: Math.max((box.end - box.begin) / pixel, 1),
      })),
    );
  }

  /** The axis lies over the first row, and stays when the rows scroll. */
  layOut() {
    super.layOut();
    const ticks = ticksOf(this.range, this.element.clientWidth);
    fill(this.axis, ...ticks.map(tickSpan));
  }

  /** Scrolls past the rows that never change, if they would push the others out of view. */
  revealChanges() {
    const firstChange = this.rows.findIndex((row) => row.length > 1);
    if (firstChange > 0) this.reveal(this.rows[firstChange - 1][0].box);
  }

  /**
   * @param {Range} range
   * @param {string} gesture
   */
  zoomTo(range, gesture = "") {
    navigate({ time: this.events.format(range) }, gesture);
  }

  /**
   * @param {number} fn
   * @param {string} gesture
   */
  choose(fn, gesture) {
    select(fn, gesture);
  }

  /** @param {Stretch} box */
  amountOf({ begin, end }) {
    return `~${quantity(end - begin, "seconds")}`;
  }

  /** @param {Stretch} box */
  describeAmount(box) {
    const grain = (this.range.end - this.range.begin) / 1000;
    const ends = `, from ${timeText(box.begin, grain)} to ${timeText(box.end, grain)}`;
    return html("div", {}, html("b", {}, this.amountOf(box)), ends);
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    if (!this.grip?.hasMoved) super.onClick(event);
  }

  /** @param {PointerEvent} event */
  onDrag({ buttons, clientX }) {
    const { grip } = this;
    if (!grip || buttons !== 1) return;
    grip.hasMoved ||= Math.abs(clientX - grip.x) >= DRAG_DISTANCE;
    if (grip.hasMoved)
      this.zoomTo(shiftRange(grip.range, (grip.x - clientX) / this.canvas.clientWidth), "chart");
  }

  /**
   * Over deep stacks the wheel scrolls them, unless Ctrl is held.
   * @param {WheelEvent} event
   */
  onWheel(event) {
    const { clientWidth, clientHeight, scrollHeight } = this.element;
    const pans = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (scrollHeight > clientHeight && !pans && !event.ctrlKey) return;
    event.preventDefault();
    const range = pans
      ? shiftRange(this.range, event.deltaX / clientWidth)
      : scaleRange(this.range, wheelFactor(event) ** 2, event.offsetX / clientWidth);
    this.zoomTo(range, "chart");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const factor = { "+": 0.5, "-": 2 }[event.key];
    const step = event.shiftKey && { ArrowLeft: -0.5, ArrowRight: 0.5 }[event.key];
    if (isShortcut(event)) return;
    if (factor) this.zoomTo(scaleRange(this.range, factor), "chart");
    else if (step) this.zoomTo(shiftRange(this.range, step), "chart");
    else super.onKey(event);
  }
}
