// When the costs arose. src/reports/page/timeline.c packs the events: track by track, in order of
// time. Ranges follow the rules of src/model/time_range.c.
import { data } from "./data.js";

/** @typedef {{begin: number, end: number}} Range in nanoseconds; it holds `begin` but not `end` */

/** @param {string} text */
export function bytesOfBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

/**
 * @param {string} text "A..B" in seconds; either may be left out
 * @returns {Range | null}
 */
export function parseRange(text) {
  const [, from, to] = /^(\d+(?:\.\d+)?)?\.\.(\d+(?:\.\d+)?)?$/.exec(text) ?? [];
  const begin = Math.round(Number(from ?? 0) * 1e9);
  const end = Math.round(Number(to ?? Infinity) * 1e9);
  return (from || to) && begin < end ? { begin, end } : null;
}

export class Events {
  /** @param {import("./data.js").Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    /** @type {Range} */
    this.whole = { begin: timeline.begin, end: Math.max(timeline.end, timeline.begin + 1) };
    /** By track, its first event; then the number of all. */
    this.starts = [0];
    for (const { count } of timeline.tracks) this.starts.push(count + (this.starts.at(-1) ?? 0));
    this.count = this.starts[timeline.tracks.length];
    this.time = new Float64Array(this.count);
    /** -1 for what the command line's filters left out. */
    this.row = new Int32Array(this.count);
    this.metric = new Uint8Array(this.count);
    /** Whether it lasts for its weight; else it is of one moment. */
    this.lasts = new Uint8Array(this.count);
    this.weight = new Float32Array(this.count);
    this.unpack(new DataView(bytesOfBase64(timeline.events).buffer));
    /**
     * By the metrics that they are of, the latest for the whole run, all tracks, and one track.
     * Several panes ask for the same, and a count of samples has the events of what it counts.
     * @type {Map<string, {asked: string, tally: ReturnType<Events["tally"]>}>}
     */
    this.tallies = new Map();
  }

  /** @param {DataView} bytes */
  unpack(bytes) {
    let at = 0;
    const varint = () => {
      for (let value = 0, scale = 1; ; scale *= 128) {
        const byte = bytes.getUint8(at++);
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    };
    for (let track = 0; track < this.timeline.tracks.length; track++) {
      let [ticks, kind, weight] = [0, 0, 0];
      for (let event = this.starts[track]; event < this.starts[track + 1]; event++) {
        this.time[event] = (ticks += varint()) * this.timeline.tick;
        const head = varint();
        if (head & 1) kind = bytes.getUint8(at++);
        if (head & 2) weight = bytes.getFloat32((at += 4) - 4, true);
        this.row[event] = (head >> 2) - 1;
        this.metric[event] = kind >> 1;
        this.lasts[event] = kind & 1;
        this.weight[event] = weight;
      }
    }
  }

  /**
   * By metric, whether its events make up `metric`.
   * @param {number} metric
   */
  sourcesOf(metric) {
    return Uint8Array.from(data.metrics, (_, id) =>
      Number(this.timeline.sources[metric].includes(id)),
    );
  }

  /**
   * The weight and the number of a metric's events within a range, by 1 + row.
   * @param {number} metric
   * @param {number} rowCount
   * @param {Range} range
   * @param {number} track or -1 for all
   */
  tally(metric, rowCount, { begin, end }, track) {
    const weights = new Float64Array(rowCount + 1);
    const counts = new Int32Array(rowCount + 1);
    const isSource = this.sourcesOf(metric);
    const { time, row, lasts, weight } = this;
    const stop = track < 0 ? this.count : this.starts[track + 1];
    for (let event = this.starts[Math.max(track, 0)]; event < stop; event++) {
      const first = time[event];
      const last = first + lasts[event] * Math.abs(weight[event]);
      if (first >= end || (first < begin && last <= begin) || !isSource[this.metric[event]])
        continue;
      const sign = weight[event] < 0 ? -1 : 1;
      const isWhole = first >= begin && last <= end;
      weights[row[event] + 1] += isWhole
        ? weight[event]
        : sign * (Math.min(last, end) - Math.max(first, begin));
      if (first >= begin) counts[row[event] + 1] += sign;
    }
    return { weights, counts };
  }

  /**
   * @param {number} metric
   * @param {number} rowCount
   * @param {Range | null} range
   * @param {number} track
   */
  knownTally(metric, rowCount, range, track) {
    const kind = String([this.timeline.sources[metric], !range, track < 0]);
    const asked = String([range?.begin, range?.end, track]);
    const known = this.tallies.get(kind);
    if (known?.asked === asked) return known.tally;
    const tally = this.tally(metric, rowCount, range ?? { begin: 0, end: Infinity }, track);
    this.tallies.set(kind, { asked, tally });
    return tally;
  }

  /**
   * What is left of each row's value within a range and a track, and the sums of all that is there.
   * @param {Float64Array} values
   * @param {number} metric
   * @param {Range | null} range
   * @param {number} track
   */
  cut(values, metric, range, track) {
    const all = this.knownTally(metric, values.length, null, -1);
    const { weights, counts } = this.knownTally(metric, values.length, range, track);
    const sources = this.timeline.sources[metric];
    const isCount = !sources.includes(metric) && data.metrics[sources[0]].counter === metric;
    const within = new Float64Array(values.length);
    let total = isCount ? counts[0] : weights[0];
    let scale = Math.abs(total);
    for (let row = 0, at = 1; row < values.length; row++, at++) {
      const value = values[row];
      // Weights have few digits, so a row that lies wholly within keeps its own value.
      if (weights[at] === all.weights[at] && counts[at] === all.counts[at]) within[row] = value;
      else if (!isCount) within[row] = weights[at];
      else if (value === all.counts[at]) within[row] = counts[at];
      else if (all.weights[at]) within[row] = Math.round((value * weights[at]) / all.weights[at]);
      total += within[row];
      scale += Math.abs(within[row]);
    }
    return { within, total, scale };
  }

  /**
   * The part of a range that the run covers.
   * @param {Range | null} range
   * @returns {Range}
   */
  clamp(range) {
    const begin = Math.max(range?.begin ?? 0, this.whole.begin);
    const end = Math.min(range?.end ?? Infinity, this.whole.end);
    return begin < end ? { begin, end } : this.whole;
  }

  /**
   * A range as --time takes it, moved into the run, with no more digits than `grain` needs. It is
   * empty for the whole run.
   * @param {Range} range
   * @param {number} grain
   */
  format({ begin, end }, grain = (end - begin) / 1000) {
    const { whole, timeline } = this;
    const step = Math.max(10 ** Math.floor(Math.log10(grain)), timeline.tick);
    const length = Math.max(end - begin, step);
    const from = Math.max(Math.min(begin, whole.end - length), whole.begin);
    /** @param {number} time */
    const seconds = (time) =>
      ((Math.round(time / step) * step) / 1e9).toFixed(9).replace(/\.?0+$/, "");
    const first = from > whole.begin ? seconds(from) : "";
    const last = from + length < whole.end ? seconds(from + length) : "";
    return first || last ? `${first}..${last}` : "";
  }
}

/**
 * @param {Range} range
 * @param {number} factor
 * @param {number} fixed the share of the range that lies before the point that stays
 * @returns {Range}
 */
export function scaleRange({ begin, end }, factor, fixed = 0.5) {
  const growth = (end - begin) * (factor - 1);
  return { begin: begin - growth * fixed, end: end + growth * (1 - fixed) };
}

/**
 * @param {Range} range
 * @param {number} share of its length
 * @returns {Range}
 */
export function shiftRange({ begin, end }, share) {
  return { begin: begin + (end - begin) * share, end: end + (end - begin) * share };
}
