// What the threads did, as the timeline and the flame chart draw it.
import { data } from "./data.js";

/**
 * @typedef {import("./events.js").Events} Events
 * @typedef {import("./events.js").Range} Range
 * @typedef {import("./slice.js").Slice} Slice
 */

/** What an event is drawn as. */
export const [UNDRAWN, RUNNING, WAITING] = [0, 1, 2];
/** The track that stands for all. */
export const ALL_TRACKS = -1;
/** In nanoseconds: a wait that a person would notice. */
const STALL = 1e8;

/** @param {string} label */
const labelValue = (label) => label.slice(label.indexOf("=") + 1);

/** @param {number} track */
export function trackName(track) {
  const { label = "", thread = "", process = "" } = data.timeline?.tracks[track] ?? {};
  if (!label)
    return track === ALL_TRACKS || data.timeline?.tracks.length === 1 ? "all" : "no thread";
  const name = thread || process;
  if (!name) return label.replace("=", " ");
  return name === label ? labelValue(name) : `${labelValue(name)} (${labelValue(label)})`;
}

/**
 * By metric, what its events are drawn as. Running and waiting are shown together, whichever of
 * them the slice is of.
 * @param {Events} events
 * @param {number} metric
 */
export function drawnKinds(events, metric) {
  const names = data.metrics.map(({ name }) => name);
  const isSource = events.sourcesOf(metric);
  const isOfClock = isSource[names.indexOf("cpu")] || isSource[names.indexOf("wait")];
  return isSource.map((counts, id) => {
    if (isOfClock && names[id] === "wait") return WAITING;
    return counts || (isOfClock && names[id] === "cpu") ? RUNNING : UNDRAWN;
  });
}

/**
 * By event, for how long to draw it. A sample of time stands for its weight. Any other stands for
 * the usual time between samples. Neither reaches past the next.
 * @param {Events} events
 */
export function drawnLengths({ count, time, weight, metric, lasts, starts }) {
  const lengths = new Float32Array(count);
  const isTime = data.metrics.map(({ unit }) => unit === "seconds");
  const nextOfMetric = new Float64Array(data.metrics.length);
  for (let track = 0; track + 1 < starts.length; track++) {
    nextOfMetric.fill(Infinity);
    for (let event = starts[track + 1] - 1; event >= starts[track]; event--) {
      lengths[event] = nextOfMetric[metric[event]] - time[event];
      nextOfMetric[metric[event]] = time[event];
    }
  }
  const stride = Math.ceil(count / 10000);
  const gaps = lengths.filter((gap, event) => event % stride === 0 && gap > 0 && gap < Infinity);
  const usual = gaps.sort()[gaps.length >> 1] ?? 1;
  return lengths.map((gap, event) => {
    const own = isTime[metric[event]] ? Math.abs(weight[event]) : usual;
    // Timers are not punctual, and a sample that comes a little late follows no pause.
    return lasts[event] || gap > 1.5 * own ? own : gap;
  });
}

/**
 * The tracks, with the one that ran most first.
 * @param {Events} events
 * @param {Uint8Array} kinds
 */
export function busiestTracks({ starts, weight, metric, row }, kinds) {
  const sums = starts.slice(1).map((end, track) => {
    let [sum, isShown] = [0, false];
    for (let event = starts[track]; event < end; event++) {
      isShown ||= row[event] >= 0;
      if (kinds[metric[event]] === RUNNING) sum += Math.abs(weight[event]);
    }
    return isShown ? sum : -1;
  });
  return [...sums.keys()].filter((track) => sums[track] >= 0).sort((a, b) => sums[b] - sums[a]);
}

/**
 * @typedef {object} Drawing what the timeline shows
 * @property {Events} events
 * @property {Float32Array} lengths
 * @property {Uint8Array} kinds
 * @property {import("./filter.js").Filter} filter
 * @property {Uint8Array | null} found by branch, whether the search matches its stack
 * @property {Range} span
 * @property {number} width
 */

/**
 * A track's weight in each pixel: running, of which the filters keep and the search finds some,
 * and waiting, of which they keep some. `stalls` marks where a long wait that they keep begins.
 * @param {Drawing} drawing
 * @param {number} track
 */
export function binTrack({ events, lengths, kinds, filter, found, span, width }, track) {
  const [running, kept, matched, waiting, keptWaiting, stalls] = [0, 0, 0, 0, 0, 0].map(
    () => new Float64Array(width),
  );
  const { time, weight, row, metric, starts } = events;
  const scale = width / (span.end - span.begin);
  const [first, last] = track === ALL_TRACKS ? [0, starts.length - 2] : [track, track];
  for (let own = first; own <= last; own++) {
    for (let event = starts[own]; event < starts[own + 1] && time[event] <= span.end; event++) {
      const kind = kinds[metric[event]];
      const from = (time[event] - span.begin) * scale;
      const to = from + Math.max(lengths[event] * scale, 1e-9);
      if (to < 0 || kind === UNDRAWN || row[event] < 0) continue;
      const leaf = filter.leafOfEvent(row[event], own);
      if (leaf && kind === WAITING && lengths[event] >= STALL) stalls[Math.floor(from)] = 1;
      const density = Math.abs(weight[event]) / (to - from);
      for (let x = Math.max(Math.floor(from), 0); x < to && x < width; x++) {
        const part = density * (Math.min(to, x + 1) - Math.max(from, x));
        (kind === RUNNING ? running : waiting)[x] += part;
        if (leaf) (kind === RUNNING ? kept : keptWaiting)[x] += part;
        if (leaf && found?.[leaf]) matched[x] += part;
      }
    }
  }
  return { running, kept, matched, waiting, keptWaiting, stalls };
}
