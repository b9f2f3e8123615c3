// The profile under one metric, the page's filters and its range of time.
//
// Without filters, the costs of functions and calls are those that hotarc worked out. With them
// they are added up again from the stacks. A `weight` counts negative values as positive: in a
// comparison it is both sides together, and the `value` is their difference.
import { addCalls } from "./arcs.js";
import { data, functions, sites } from "./data.js";
import { parseRange } from "./events.js";
import { percent, quantity, signed } from "./format.js";

/**
 * @typedef {object} Cost
 * @property {number} fn
 * @property {number} self
 * @property {number} total
 * @property {number} before the self cost of the earlier side
 * @property {number} calls -1 if unknown
 * @property {number} recursiveCalls
 * @property {number} cycle
 *
 * @typedef {{caller: number, callee: number, cost: number, calls: number}} Call
 */

/**
 * @param {number[]} cells as in a metric's `costs`
 * @returns {Cost}
 */
export const costOfCells = ([
  fn,
  self,
  total,
  before = 0,
  calls = -1,
  recursiveCalls = 0,
  cycle = 0,
]) => ({ fn, self, total, before, calls, recursiveCalls, cycle });

export class Slice {
  /**
   * @param {import("./filter.js").Filter} filter
   * @param {import("./events.js").Events | null} events
   * @param {import("./state.js").State} state
   */
  constructor(filter, events, state) {
    const named = data.metrics.findIndex(({ name }) => name === state.metric);
    const { stacks } = filter;
    this.stacks = stacks;
    this.filter = filter;
    this.metricIndex = named < 0 ? data.metric : named;
    this.metric = data.metrics[this.metricIndex];
    /** Null unless the metric has times. */
    this.events = events?.timeline.sources[this.metricIndex].length && !data.trend ? events : null;
    this.hasTrend = data.trend?.metric === this.metric.name;
    this.range = this.events && parseRange(state.time);
    this.isFiltered = filter.isActive || this.range !== null;
    this.isChange = this.metric.scale !== this.metric.total;
    this.isEstimated = this.isFiltered ? data.estimatedStacks : data.estimatedTotals;

    const { values, total, scale } = this.rowsOf(this.metricIndex);
    /** As with --time, a range is a profile of its own; the other filters keep a share of it. */
    this.total = total;
    this.scale = scale;
    this.whole = this.range ? scale : this.metric.whole;
    /** The weight that the filters may have judged wrongly, for want of frames or labels. */
    this.unseen = this.isFiltered ? this.weighUnseen(values) : 0;
    /** By branch. */
    this.selfValue = new Float64Array(stacks.size);
    this.selfWeight = new Float64Array(stacks.size);
    this.value = new Float64Array(stacks.size);
    this.weight = new Float64Array(stacks.size);
    this.addRows(values);

    const costs = this.isFiltered ? this.costsOfStacks() : this.metric.costs.map(costOfCells);
    this.costOf = new Map(costs.map((cost) => [cost.fn, cost]));
    /** The counted calls that pass the filters. */
    this.arcs = this.isFiltered ? addCalls(this.costOf, filter) : [];
    this.costs = [...this.costOf.values()];
  }

  /** @param {Float64Array} values by row */
  addRows(values) {
    const { selfValue, selfWeight, value, weight } = this;
    const { leafOfRow } = this.filter;
    const { parent, size } = this.stacks;
    for (let row = 0; row < values.length; row++) {
      if (!values[row] || !leafOfRow[row]) continue;
      selfValue[leafOfRow[row]] += values[row];
      selfWeight[leafOfRow[row]] += Math.abs(values[row]);
    }
    for (let branch = size - 1; branch > 0; branch--) {
      value[parent[branch]] += value[branch] += selfValue[branch];
      weight[parent[branch]] += weight[branch] += selfWeight[branch];
    }
  }

  /** Whether the filter's label is told by the events, because some rows have lost theirs. */
  get labelIsTimed() {
    return this.events !== null && this.filter.track >= 0 && data.unlabelledStacks > 0;
  }

  /**
   * The values of the rows that are in the range and have the label, and the sums of the range.
   * @param {number} metric
   */
  rowsOf(metric) {
    const { filter, range } = this;
    const events = data.timeline?.sources[metric].length ? this.events : null;
    const all = this.stacks.valuesOf(metric);
    const cut = events && range && events.cut(all, metric, range, -1);
    const { total, scale } = cut ?? data.metrics[metric];
    let values = cut?.within ?? all;
    if (events && this.labelIsTimed) values = events.cut(all, metric, range, filter.track).within;
    else if (filter.label) values = values.map((value, row) => value * filter.hasLabel[row]);
    return { values, total, scale };
  }

  /**
   * What the filters keep of another metric.
   * @param {number} metric
   */
  sumOf(metric) {
    const { leafOfRow } = this.filter;
    const { values } = this.rowsOf(metric);
    let sum = 0;
    for (let row = 0; row < values.length; row++) if (leafOfRow[row]) sum += values[row];
    return sum;
  }

  /** @param {Float64Array} values */
  weighUnseen(values) {
    const { isFolded, labelsOfRow } = this.stacks;
    const all = this.stacks.valuesOf(this.metricIndex);
    const needsLabels = this.filter.label !== "" && !this.labelIsTimed;
    let unseen = 0;
    for (let row = 0; row < values.length; row++)
      unseen += Math.abs(
        needsLabels && labelsOfRow[row] < 0 ? all[row] : values[row] * isFolded[row],
      );
    return Math.min(unseen, this.scale);
  }

  /**
   * Adds up the stacks by some key of their sites. A recursive stack counts once in a total.
   * @param {Int32Array} keyOfSite -1 for sites of no interest
   * @param {number} count
   */
  tally(keyOfSite, count) {
    const [self, selfWeight, total, weight] = [0, 0, 0, 0].map(() => new Float64Array(count));
    const { site, end, size } = this.stacks;
    const keys = keyOfSite.map((key, id) => (this.filter.hidden[id] ? -1 : key));
    const countedUntil = new Int32Array(count);
    for (let branch = 1; branch < size; branch++) {
      const key = keys[site[branch]];
      if (key < 0) continue;
      self[key] += this.selfValue[branch];
      selfWeight[key] += this.selfWeight[branch];
      if (branch < countedUntil[key]) continue;
      total[key] += this.value[branch];
      weight[key] += this.weight[branch];
      countedUntil[key] = end[branch];
    }
    return { self, selfWeight, total, weight };
  }

  costsOfStacks() {
    const { self, selfWeight, total, weight } = this.tally(sites.fn, functions.length);
    return [...weight.keys()]
      .filter((fn) => weight[fn])
      .map((fn) => costOfCells([fn, self[fn], total[fn], (selfWeight[fn] - self[fn]) / 2]));
  }

  /**
   * The weight of the stacks that show a match; a lower bound if any are folded.
   * @param {import("./filter.js").Matches} matches
   */
  weightOf({ ofSite, ofFunction }) {
    const found = this.filter.shows(ofSite);
    const seen = this.selfWeight.reduce((sum, weight, branch) => sum + weight * found[branch], 0);
    if (!data.foldedStacks) return seen;
    return this.costs.reduce((most, { fn, total }) => Math.max(most, ofFunction[fn] * total), seen);
  }

  /**
   * Some of the calls, costliest first.
   * @param {Uint8Array} marked by function
   * @param {number} ends how many of a call's two ends must be marked
   * @returns {Call[]}
   */
  calls(marked, ends) {
    const calls = this.isFiltered
      ? this.callsInStacks(marked, ends, this.filter.callers, this.arcs)
      : this.metric.edges
          .filter(([caller, callee]) => marked[caller] + marked[callee] >= ends)
          .map(([caller, callee, cost, calls = -1]) => ({ caller, callee, cost, calls }));
    return calls.sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost) || b.calls - a.calls);
  }

  /**
   * @param {Uint8Array} marked
   * @param {number} ends
   * @param {Int32Array} callers by branch; 0 for none
   * @param {Call[]} counted
   * @returns {Call[]}
   */
  callsInStacks(marked, ends, callers, counted) {
    /** @type {Map<number, Call & {until: number}>} */
    const calls = new Map();
    /** @type {(caller: number, callee: number) => Call & {until: number}} */
    const find = (caller, callee) => {
      const key = caller * functions.length + callee;
      const call = calls.get(key) ?? { caller, callee, cost: 0, calls: -1, until: 0 };
      if (!call.until) calls.set(key, call);
      return call;
    };
    const { fn, end, size } = this.stacks;
    const { shownAs } = this.filter;
    for (let branch = 1; branch < size; branch++) {
      const caller = callers[branch];
      if (!caller || marked[fn[caller]] + marked[fn[branch]] < ends) continue;
      if (shownAs[branch] !== branch || !this.weight[branch]) continue;
      const call = find(fn[caller], fn[branch]);
      // A call counts once in a recursive stack.
      if (branch < call.until) continue;
      call.cost += this.value[branch];
      call.until = end[branch];
    }
    for (const arc of counted) {
      if (marked[arc.caller] + marked[arc.callee] < ends) continue;
      const call = find(arc.caller, arc.callee);
      if (arc.calls >= 0) call.calls = Math.max(call.calls, 0) + arc.calls;
    }
    return [...calls.values()];
  }

  /**
   * Of the whole, which in a comparison is the old total.
   * @param {number} value
   */
  share(value) {
    return (this.isChange && this.whole && value > 0 ? "+" : "") + percent(value, this.whole);
  }

  /** @param {number} value */
  format(value) {
    return (this.isChange ? signed : quantity)(value, this.metric.unit);
  }

  /**
   * A cost with its callees, marked if that is an estimate.
   * @param {number} value
   */
  formatTotal(value) {
    return (this.isEstimated && value ? "~" : "") + this.format(value);
  }
}
