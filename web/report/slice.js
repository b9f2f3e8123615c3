// The profile under one metric, the page's filters and its range of time.
//
// Without filters, the costs of functions and calls are those that hotarc worked out. With them
// they are added up again from the stacks. A `weight` counts negative values as positive: in a
// comparison it is both sides together, and the `value` is their difference.
import { addCalls } from "./arcs.js";
import { data, functions, sites } from "./data.js";
import { parseRange } from "./events.js";
import { quantity, signed } from "./format.js";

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
    this.selfValue = new Float64Array(stacks.size);
    this.selfWeight = new Float64Array(stacks.size);
    filter.leafOfRow.forEach((leaf, row) => {
      if (!leaf) return;
      this.selfValue[leaf] += values[row];
      this.selfWeight[leaf] += Math.abs(values[row]);
    });
    this.value = this.selfValue.slice();
    this.weight = this.selfWeight.slice();
    for (let branch = stacks.size - 1; branch > 0; branch--) {
      this.value[stacks.parent[branch]] += this.value[branch];
      this.weight[stacks.parent[branch]] += this.weight[branch];
    }

    const costs = this.isFiltered ? this.costsOfStacks() : this.metric.costs.map(costOfCells);
    this.costOf = new Map(costs.map((cost) => [cost.fn, cost]));
    /** The counted calls that pass the filters. */
    this.arcs = this.isFiltered ? addCalls(this.costOf, filter) : [];
    this.costs = [...this.costOf.values()];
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
    let { total, scale } = data.metrics[metric];
    let values = all;
    if (events && range) {
      const { within, outside } = events.cut(all, metric, range, -1);
      values = within;
      total = within.reduce((sum, value) => sum + value, outside);
      scale = within.reduce((sum, value) => sum + Math.abs(value), Math.abs(outside));
    }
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
    return this.rowsOf(metric).values.reduce(
      (sum, value, row) => sum + (leafOfRow[row] && value),
      0,
    );
  }

  /** @param {Float64Array} values */
  weighUnseen(values) {
    const { isFolded, labelsOfRow } = this.stacks;
    const all = this.stacks.valuesOf(this.metricIndex);
    const needsLabels = this.filter.label !== "" && !this.labelIsTimed;
    const unseen = values.reduce(
      (sum, value, row) =>
        sum + Math.abs(needsLabels && labelsOfRow[row] < 0 ? all[row] : value * isFolded[row]),
      0,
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
    const { site } = this.stacks;
    const keys = keyOfSite.map((key, id) => (this.filter.hidden[id] ? -1 : key));
    const open = new Int32Array(count);
    this.stacks.walk(
      this.weight,
      (branch) => {
        const key = keys[site[branch]];
        if (key < 0) return;
        self[key] += this.selfValue[branch];
        selfWeight[key] += this.selfWeight[branch];
        if (open[key]++) return;
        total[key] += this.value[branch];
        weight[key] += this.weight[branch];
      },
      (branch) => keys[site[branch]] >= 0 && open[keys[site[branch]]]--,
    );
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
   * @param {(caller: number, callee: number) => boolean} isWanted
   * @returns {Call[]}
   */
  calls(isWanted) {
    const calls = this.isFiltered
      ? this.callsInStacks(isWanted, (branch) => this.filter.callerOf(branch), this.arcs)
      : this.metric.edges
          .filter(([caller, callee]) => isWanted(caller, callee))
          .map(([caller, callee, cost, calls = -1]) => ({ caller, callee, cost, calls }));
    return calls.sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost) || b.calls - a.calls);
  }

  /**
   * @param {(caller: number, callee: number) => boolean} isWanted
   * @param {(branch: number) => number} callerOf a branch, or 0 for none
   * @param {Call[]} counted
   * @returns {Call[]}
   */
  callsInStacks(isWanted, callerOf, counted) {
    /** @type {Map<number, Call & {open: number}>} */
    const calls = new Map();
    /** @type {(caller: number, callee: number) => Call & {open: number}} */
    const find = (caller, callee) => {
      const key = caller * functions.length + callee;
      if (!calls.has(key)) calls.set(key, { caller, callee, cost: 0, calls: -1, open: 0 });
      return /** @type {Call & {open: number}} */ (calls.get(key));
    };
    const { fn } = this.stacks;
    /** @type {(branch: number, step: number) => void} */
    const visit = (branch, step) => {
      const caller = this.filter.shownAs[branch] === branch ? callerOf(branch) : 0;
      if (!caller || !isWanted(fn[caller], fn[branch])) return;
      const call = find(fn[caller], fn[branch]);
      // A call counts once in a recursive stack.
      if (step > 0 && !call.open) call.cost += this.value[branch];
      call.open += step;
    };
    this.stacks.walk(
      this.weight,
      (branch) => visit(branch, 1),
      (branch) => visit(branch, -1),
    );
    for (const arc of counted.filter(({ caller, callee }) => isWanted(caller, callee))) {
      const call = find(arc.caller, arc.callee);
      if (arc.calls >= 0) call.calls = Math.max(call.calls, 0) + arc.calls;
    }
    return [...calls.values()];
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
