// What one function's lines and instructions cost in a slice.
import { data, functionOf, sites } from "./data.js";

/**
 * @typedef {import("./slice.js").Slice} Slice
 * @typedef {{self: number, total: number, before: number, calls: number}} LineCost
 *   In a comparison the total is the later side's, and `before` the earlier side's.
 * @typedef {{file: number, first: number, last: number, lines: Map<number, LineCost>}} Listing
 * @typedef {{name: string, address: string, text: string, id: number}} Instruction
 */

/** @returns {LineCost} */
export const noCost = () => ({ self: 0, total: 0, before: 0, calls: 0 });

/**
 * @param {number} file
 * @param {number} line
 */
export const lineKey = (file, line) => `${file}.${line}`;

/**
 * The costs of a function's lines, added up from the stacks.
 * @param {Slice} slice
 * @param {number} fn
 * @param {(file: number, line: number) => LineCost} costOf
 */
function addStacks(slice, fn, costOf) {
  /** @type {Map<string, number>} */
  const firstSites = new Map();
  const keys = sites.fn.map((owner, site) => {
    if (owner !== fn || sites.line[site] < 0) return -1;
    const key = lineKey(sites.file[site], sites.line[site]);
    return firstSites.get(key) ?? (firstSites.set(key, site) && site);
  });
  const { self, total, weight } = slice.tally(keys, keys.length);
  for (const site of firstSites.values()) {
    if (!weight[site]) continue;
    const before = slice.isChange ? (weight[site] - total[site]) / 2 : 0;
    const cost = costOf(sites.file[site], sites.line[site]);
    Object.assign(cost, { self: self[site], total: total[site] + before, before });
  }
}

/**
 * A function's lines, file by file.
 * @param {Slice} slice
 * @param {number} fn
 */
export function listingsOf(slice, fn) {
  /** @type {Map<number, Listing>} */
  const listings = new Map();
  /** @type {(file: number, first?: number, last?: number) => Listing} */
  const listingOf = (file, first = 0, last = 0) => {
    if (!listings.has(file)) listings.set(file, { file, first, last, lines: new Map() });
    return /** @type {Listing} */ (listings.get(file));
  };
  /** @type {(file: number, line: number) => LineCost} */
  const costOf = (file, line) => {
    const { lines } = listingOf(file);
    return /** @type {LineCost} */ (lines.get(line) ?? lines.set(line, noCost()).get(line));
  };
  /** @param {import("./data.js").Span[] | null} spans */
  const own = (spans) => spans?.filter((span) => span.fn === fn) ?? [];

  for (const { file, first, last, lines } of own(data.listings[slice.metricIndex])) {
    listingOf(file, first, last);
    for (const [line, self, total, calls] of lines) {
      const exact = slice.isFiltered ? {} : { self, total, before: slice.isChange ? total : 0 };
      Object.assign(costOf(file, line), exact, { calls });
    }
  }
  if (slice.isFiltered) addStacks(slice, fn, costOf);
  for (const { file, lines } of slice.isFiltered ? [] : own(data.lineChanges[slice.metricIndex]))
    for (const [line, , change] of lines) costOf(file, line).before -= change;
  return [...listings.values()];
}

/**
 * A function's instructions by the key of their line, wherever it was inlined.
 * @param {number} fn
 */
export function instructionsOf(fn) {
  // What was sampled is placed by the profile itself, however the program spells names and paths.
  /** @type {Map<number, string>} */
  const sampled = new Map();
  sites.fn.forEach((owner, site) => {
    if (owner === fn)
      sampled.set(sites.instruction[site], lineKey(sites.file[site], sites.line[site]));
  });
  const own = functionOf(fn).name;
  /** @type {Record<string, Instruction[]>} */
  const found = {};
  let id = 0;
  for (const { name, instructions } of data.code) {
    for (const [address, text, ...places] of instructions) {
      const keys = new Set([sampled.get(id)]);
      for (let at = 0; at < places.length; at += 3)
        if (functionOf(places[at]).name === own) keys.add(lineKey(places[at + 1], places[at + 2]));
      for (const key of keys) if (key) (found[key] ??= []).push({ name, address, text, id });
      id++;
    }
  }
  return found;
}

/**
 * @param {Slice} slice
 * @returns {(id: number) => LineCost} of an instruction; in a comparison, on the later side
 */
export function instructionCosts(slice) {
  if (!slice.isFiltered) {
    const costs = new Map(data.codeCosts[slice.metricIndex]?.map(([id, ...cost]) => [id, cost]));
    return (id) => ({ ...noCost(), self: costs.get(id)?.[0] ?? 0, total: costs.get(id)?.[1] ?? 0 });
  }
  const count = data.code.reduce((sum, { instructions }) => sum + instructions.length, 0);
  const { self, total, weight } = slice.tally(sites.instruction, count);
  return (id) => ({
    ...noCost(),
    self: self[id],
    total: slice.isChange ? (weight[id] + total[id]) / 2 : total[id],
  });
}
