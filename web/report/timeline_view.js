// A track for each thread. Dragging selects a range of time, and a click a thread. Only the tracks
// that can be seen exist.
import { DRAG_DISTANCE, wheelFactor } from "../pan_and_zoom.js";
import { MATCH_COLOR } from "./box_view.js";
import { data } from "./data.js";
import {
  byId,
  fill,
  fitNames,
  hideTooltip,
  html,
  isShortcut,
  nameSpan,
  penOf,
  placeTooltip,
  tickSpan,
} from "./dom.js";
import { parseRange, scaleRange, shiftRange } from "./events.js";
import { count, quantity, ticksOf, timeText } from "./format.js";
import { navigate, readState } from "./state.js";
import { ALL_TRACKS, binTrack, busiestTracks, drawnKinds, trackName, WAITING } from "./tracks.js";

/** @typedef {import("./events.js").Range} Range */

const TRACK_HEIGHT = 18;
/** With more tracks than this, a first one sums them up. */
const FEW_TRACKS = 4;
/** However long the run, a short burst is drawn at least this high, and a stall notches the bars. */
const LEAST_BAR = 2;
const STALL_MARK = 8;

export class TimelineView {
  /**
   * @param {import("./events.js").Events} events
   * @param {Float32Array} lengths
   */
  constructor(events, lengths) {
    this.events = events;
    this.lengths = lengths;
    this.element = byId("timeline");
    this.list = byId("tracks");
    this.axis = byId("axis");
    /** @type {import("./tracks.js").Drawing | null} */
    this.drawing = null;
    /** @type {import("./slice.js").Slice | null} */
    this.slice = null;
    /** @type {number[]} */
    this.order = [];
    /** @type {Map<number, {row: HTMLElement, bins: ReturnType<typeof binTrack>}>} */
    this.drawn = new Map();
    /** @type {PointerEvent | null} */
    this.press = null;

    const { element } = this;
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("pointermove", (event) => this.onMove(event));
    element.addEventListener("pointerup", (event) => this.onRelease(event));
    element.addEventListener("pointerleave", hideTooltip);
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.onKey(event));
    this.list.addEventListener("scroll", () => this.fillTracks());
    byId("span").addEventListener("click", () => this.toggleSpan());
    new ResizeObserver(() => this.drawing && this.redraw(this.drawing)).observe(this.list);
  }

  get span() {
    return this.events.clamp(parseRange(readState().span));
  }

  /**
   * @param {import("./slice.js").Slice} slice
   * @param {import("./filter.js").Matches | null} matches
   */
  show(slice, matches) {
    const { events, lengths, span } = this;
    const kinds = drawnKinds(events, slice.metricIndex);
    if (String(kinds) !== String(this.drawing?.kinds)) {
      this.order = busiestTracks(events, kinds);
      if (this.order.length > FEW_TRACKS) this.order.unshift(ALL_TRACKS);
    }
    byId("track-rows").style.height = `${this.order.length * TRACK_HEIGHT}px`;
    byId("timeline-keys").hidden = !kinds.includes(WAITING);
    const found = matches && slice.filter.shows(matches.ofSite);
    this.redraw({ events, lengths, kinds, filter: slice.filter, found, span, width: 0 });
    const at = this.order.indexOf(slice.filter.track) * TRACK_HEIGHT;
    if (slice.filter.track >= 0)
      this.list.scrollTop = Math.min(
        Math.max(this.list.scrollTop, at + TRACK_HEIGHT - this.list.clientHeight),
        at,
      );
  }

  /** @param {import("./tracks.js").Drawing} drawing */
  redraw(drawing) {
    this.element.style.setProperty(
      "--gutter",
      `${this.list.offsetWidth - this.list.clientWidth}px`,
    );
    this.drawing = { ...drawing, width: this.axis.clientWidth };
    this.drawn.clear();
    this.fillTracks();
    fill(this.axis, ...ticksOf(drawing.span, this.axis.clientWidth).map(tickSpan));
  }

  fillTracks() {
    const { drawing } = this;
    if (!drawing?.width) return;
    const first = Math.floor(this.list.scrollTop / TRACK_HEIGHT);
    const shown = this.order.slice(
      first,
      first + Math.ceil(this.list.clientHeight / TRACK_HEIGHT) + 1,
    );
    const tracks = shown.map(
      (track, at) => this.drawn.get(track) ?? this.drawTrack(drawing, track, first + at),
    );
    this.drawn = new Map(shown.map((track, at) => [track, tracks[at]]));
    fill(byId("track-rows"), ...tracks.map(({ row }) => row));
    fitNames(this.list);
  }

  /**
   * @param {import("./tracks.js").Drawing} drawing
   * @param {number} track
   * @param {number} position
   */
  drawTrack(drawing, track, position) {
    const { span, width, filter } = drawing;
    const bins = binTrack(drawing, track);
    const canvas = document.createElement("canvas");
    const pen = penOf(canvas, width, TRACK_HEIGHT);
    const style = getComputedStyle(this.element);
    const isTime = data.metrics[drawing.kinds.findIndex(Boolean)].unit === "seconds";
    const highest = bins.running.reduce((most, weight) => Math.max(most, weight), 0);
    const full = Math.max(
      isTime ? (span.end - span.begin) / width : 0,
      isTime && track >= 0 ? 0 : highest,
    );
    /** @type {(weights: Float64Array, color: string, hangs?: boolean) => void} */
    const bars = (weights, color, hangs) => {
      pen.fillStyle = style.getPropertyValue(color) || color;
      weights.forEach((weight, x) => {
        const height = Math.max(Math.min(weight / full, 1) * (TRACK_HEIGHT - 2), LEAST_BAR);
        if (weight > full * 1e-6) pen.fillRect(x, hangs ? 1 : TRACK_HEIGHT - 1 - height, 1, height);
      });
    };
    if (track !== ALL_TRACKS) {
      bars(bins.waiting, "--dropped-waiting", true);
      bars(bins.keptWaiting, "--waiting", true);
    }
    bars(bins.running, "--dropped");
    bars(bins.kept, "--running");
    bars(bins.matched, MATCH_COLOR);
    pen.fillStyle = style.getPropertyValue("--waiting");
    if (track !== ALL_TRACKS)
      bins.stalls.forEach((stall, x) => stall && pen.fillRect(x, 1, 2, STALL_MARK));
    const attributes = {
      class: "track",
      role: "option",
      "aria-selected": String(track >= 0 && track === filter.track),
      style: `top:${position * TRACK_HEIGHT}px`,
    };
    const all = `all ${count(this.order.length - 1)} threads`;
    const name = track === ALL_TRACKS ? all : trackName(track);
    return { bins, row: html("div", attributes, nameSpan(name), canvas) };
  }

  /** @param {import("./slice.js").Slice} slice */
  follow(slice) {
    this.slice = slice;
    this.markRange(slice.range);
  }

  /** @param {Range | null} range */
  markRange(range) {
    const { span } = this;
    /** @param {number} time */
    const share = (time) => Math.min(Math.max((time - span.begin) / (span.end - span.begin), 0), 1);
    const mark = byId("selection");
    mark.hidden = !range;
    if (range) mark.style.cssText = `--from:${share(range.begin)};--to:${share(range.end)}`;
    const { time, span: zoomed } = readState();
    const zoomsIn = time !== "" && time !== zoomed;
    byId("span").hidden = !zoomsIn && !zoomed;
    byId("span").textContent = zoomsIn ? "Zoom to range" : "Whole run";
  }

  toggleSpan() {
    const { time, span } = readState();
    navigate({ span: time === span ? "" : time });
  }

  /** @param {MouseEvent} event */
  shareAt({ clientX }) {
    const { left, width } = this.axis.getBoundingClientRect();
    return Math.min(Math.max((clientX - left) / width, 0), 1);
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const { begin, end } = this.span;
    return begin + this.shareAt(event) * (end - begin);
  }

  /** @param {MouseEvent} event */
  trackAt({ clientY }) {
    const y = clientY - this.list.getBoundingClientRect().top;
    return y < 0 ? undefined : this.order[Math.floor((y + this.list.scrollTop) / TRACK_HEIGHT)];
  }

  /**
   * The range from the press to here; null if that is no drag.
   * @param {MouseEvent} event
   */
  draggedRange(event) {
    if (!this.press || Math.abs(event.clientX - this.press.clientX) < DRAG_DISTANCE) return null;
    const [begin, end] = [this.timeAt(this.press), this.timeAt(event)].sort((a, b) => a - b);
    return begin < end ? { begin, end } : null;
  }

  /** @param {PointerEvent} event */
  onPress(event) {
    const isOnControl = event.target === this.list || event.target instanceof HTMLButtonElement;
    if (event.button || isOnControl) return;
    this.press = event;
    this.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const range = this.draggedRange(event);
    const track = this.trackAt(event);
    const bins = this.drawn.get(track ?? NaN)?.bins;
    const { span } = this;
    const grain = (span.end - span.begin) / this.axis.clientWidth;
    if (range) {
      this.markRange(range);
      const ends = `${timeText(range.begin, grain)} to ${timeText(range.end, grain)}, `;
      fill(byId("tooltip"), ends, html("b", {}, quantity(range.end - range.begin, "seconds")));
    } else if (bins && track !== undefined) {
      const x = Math.floor(this.shareAt(event) * (bins.running.length - 1));
      const states = [bins.running[x] && "running", bins.waiting[x] && "waiting"].filter(Boolean);
      const isOnName = event.clientX < this.axis.getBoundingClientRect().left;
      const moment = [timeText(this.timeAt(event), grain), ...states].join(", ");
      fill(byId("tooltip"), html("div", { class: "name" }, trackName(track)), !isOnName && moment);
    } else {
      return hideTooltip();
    }
    placeTooltip(event);
  }

  /** @param {PointerEvent} event */
  onRelease(event) {
    if (!this.press) return;
    const range = this.draggedRange(event);
    const track = this.trackAt(event);
    const { span } = this;
    this.press = null;
    this.markRange(this.slice?.range ?? null);
    if (range)
      navigate({
        time: this.events.format(range, (span.end - span.begin) / this.axis.clientWidth),
      });
    else if (track === undefined) navigate({ time: "" });
    else this.chooseTrack(track === this.slice?.filter.track ? ALL_TRACKS : track, "");
  }

  /**
   * @param {number} track
   * @param {string} gesture
   */
  chooseTrack(track, gesture) {
    navigate({ label: data.timeline?.tracks[track]?.label ?? "", zoom: "" }, gesture);
    byId("spoken").textContent = trackName(track);
  }

  /**
   * Over many tracks the wheel scrolls them, unless Ctrl is held.
   * @param {WheelEvent} event
   */
  onWheel(event) {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    const pans = Math.abs(sideways) >= Math.abs(event.deltaY);
    const scrolls =
      this.list.scrollHeight > this.list.clientHeight && this.trackAt(event) !== undefined;
    if (scrolls && !pans && !event.ctrlKey) return;
    event.preventDefault();
    const span = pans
      ? shiftRange(this.span, sideways / this.axis.clientWidth)
      : scaleRange(this.span, wheelFactor(event) ** 2, this.shareAt(event));
    navigate({ span: this.events.format(span) }, "span");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { span, order, events } = this;
    const chosen = this.slice?.range && events.clamp(this.slice.range);
    const tenth = scaleRange(span, 0.1, 0);
    const threads = [ALL_TRACKS, ...order.filter((track) => data.timeline?.tracks[track]?.label)];
    const at = threads.indexOf(this.slice?.filter.track ?? ALL_TRACKS);
    /** @param {Range} range */
    const choose = (range) => {
      const time = events.format(range, (range.end - range.begin) / 100);
      const isOutside = range.begin < span.begin || range.end > span.end;
      navigate({ time, span: isOutside ? "" : readState().span }, "range");
      byId("spoken").textContent = time ? `${time} seconds` : "the whole run";
    };
    /** @param {number} step */
    const move = (step) => {
      if (!chosen) choose(tenth);
      else if (event.shiftKey) choose(scaleRange(chosen, 1.25 ** step, 0));
      else choose(shiftRange(chosen, step / 2));
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      ArrowUp: () => this.chooseTrack(threads[Math.max(at - 1, 0)], "thread"),
      ArrowDown: () => this.chooseTrack(threads[Math.min(at + 1, threads.length - 1)], "thread"),
      "+": () => choose(scaleRange(chosen ?? span, 0.5)),
      "-": () => choose(scaleRange(chosen ?? span, 2)),
      Enter: () => this.toggleSpan(),
    };
    if (isShortcut(event) || event.target !== this.element || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
