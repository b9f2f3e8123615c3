// The profile under one metric and the page's filters.
//
// Without filters, the costs of functions and calls are those that hotarc worked out. With them
// they are added up again from the stacks. A `weight` counts negative values as positive: in a
// comparison it is both sides together, and the `value` is their difference.
import { matchNames } from "../text.js";
import { data, functions } from "./data.js";
import { quantity, signed } from "./format.js";
import { SAMPLE_HEAD } from "./stacks.js";
import { rulesOf } from "./state.js";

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
 * @typedef {{fn: number, cost: number, calls: number}} Call
 */

/**
 * By function, whether a rule names it.
 * @param {string} rule
 */
export function matchRule(rule) {
  if (rule.startsWith("/")) return Uint8Array.from(matchNames(rule.slice(1), functions), Number);
  return Uint8Array.from(functions, (_, id) => Number(String(id) === rule));
}

export class Slice {
  /**
   * @param {import("./stacks.js").Stacks} stacks
   * @param {import("./state.js").State} state
   */
  constructor(stacks, state) {
    const named = data.metrics.findIndex(({ name }) => name === state.metric);
    this.stacks = stacks;
    this.metricIndex = named < 0 ? data.metric : named;
    this.metric = data.metrics[this.metricIndex];
    this.isChange = this.metric.scale !== this.metric.total;
    this.isFiltered = Boolean(state.focus || state.hide || state.label);
    this.hidden = new Uint8Array(functions.length);
    for (const rule of rulesOf(state.hide)) {
      matchRule(rule).forEach((matches, fn) => (this.hidden[fn] |= matches));
    }

    /** By branch: itself, or if it is hidden the nearest caller that is not. */
    this.shownAs = new Int32Array(stacks.size);
    for (let branch = 1; branch < stacks.size; branch++) {
      this.shownAs[branch] = this.hidden[stacks.fn[branch]] ? this.callerOf(branch) : branch;
    }
    this.selfValue = new Float64Array(stacks.size);
    this.selfWeight = new Float64Array(stacks.size);
    this.addSamples(state);
    this.value = this.selfValue.slice();
    this.weight = this.selfWeight.slice();
    for (let branch = stacks.size - 1; branch > 0; branch--) {
      this.value[stacks.parent[branch]] += this.value[branch];
      this.weight[stacks.parent[branch]] += this.weight[branch];
    }

    this.costs = this.isFiltered ? this.costsOfStacks() : this.exactCosts();
    this.costOf = new Map(this.costs.map((cost) => [cost.fn, cost]));
  }

  /** @param {number} branch */
  callerOf(branch) {
    return this.shownAs[this.stacks.parent[branch]];
  }

  /**
   * By branch, whether its stack so far has one of some functions.
   * @param {Uint8Array} marked
   */
  reaches(marked) {
    const { fn, parent, size } = this.stacks;
    const found = new Uint8Array(size);
    for (let branch = 1; branch < size; branch++)
      found[branch] = found[parent[branch]] | marked[fn[branch]];
    return found;
  }

  /** @param {import("./state.js").State} state */
  addSamples(state) {
    const focuses = rulesOf(state.focus).map((rule) => this.reaches(matchRule(rule)));
    const passes = data.labelSets.map((labels) => !state.label || labels.includes(state.label));
    this.stacks.branchOfSample.forEach((leaf, sample) => {
      const at = sample * this.stacks.sampleSize;
      const branch = this.shownAs[leaf];
      if (!branch || !passes[data.samples[at + 2]] || !focuses.every((found) => found[leaf]))
        return;
      const value = data.samples[at + SAMPLE_HEAD + this.metricIndex];
      this.selfValue[branch] += value;
      this.selfWeight[branch] += Math.abs(value);
    });
  }

  /** @returns {Cost[]} */
  exactCosts() {
    return this.metric.costs.map(
      ([fn, self, total, before = 0, calls = -1, recursiveCalls = 0, cycle = 0]) => ({
        fn,
        self,
        total,
        before,
        calls,
        recursiveCalls,
        cycle,
      }),
    );
  }

  costsOfStacks() {
    /** @type {Cost[]} */
    const costs = [];
    for (let branch = 1; branch < this.stacks.size; branch++) {
      if (!this.weight[branch]) continue;
      const fn = this.stacks.fn[branch];
      if (this.hidden[fn]) continue;
      const cost = (costs[fn] ??= {
        fn,
        self: 0,
        total: 0,
        before: 0,
        calls: -1,
        recursiveCalls: 0,
        cycle: 0,
      });
      cost.self += this.selfValue[branch];
      cost.before += (this.selfWeight[branch] - this.selfValue[branch]) / 2;
      if (this.stacks.outermost[branch]) cost.total += this.value[branch];
    }
    return costs.filter(Boolean);
  }

  /**
   * The weight of the stacks that show one of some functions; a lower bound if any are folded.
   * @param {Uint8Array} marked
   */
  weightOf(marked) {
    const found = this.reaches(marked.map((matches, fn) => matches & ~this.hidden[fn]));
    const seen = this.selfWeight.reduce((sum, weight, branch) => sum + weight * found[branch], 0);
    if (!data.foldedStacks) return seen;
    return this.costs.reduce((most, { fn, total }) => Math.max(most, marked[fn] * total), seen);
  }

  /**
   * A function's callers or its callees, costliest first.
   * @param {number} fn
   * @param {boolean} callers
   */
  callsOf(fn, callers) {
    const [near, far] = callers ? [1, 0] : [0, 1];
    const calls = this.isFiltered
      ? this.callsInStacks(fn, callers)
      : this.metric.edges
          .filter((edge) => edge[near] === fn)
          .map((edge) => ({ fn: edge[far], cost: edge[2], calls: edge[3] ?? -1 }));
    return calls.sort((a, b) => Math.abs(b.cost) - Math.abs(a.cost) || b.calls - a.calls);
  }

  /**
   * @param {number} fn
   * @param {boolean} callers
   */
  callsInStacks(fn, callers) {
    /** @type {Call[]} */
    const calls = [];
    const open = new Int32Array(functions.length); // a call counts once in a recursive stack
    /**
     * @param {number} branch
     * @param {number} step
     */
    const visit = (branch, step) => {
      const callee = this.stacks.fn[branch];
      const caller = this.stacks.fn[this.callerOf(branch)];
      if (
        (callers ? callee : caller) !== fn ||
        caller < 0 ||
        !this.weight[branch] ||
        this.hidden[callee]
      )
        return;
      const other = callers ? caller : callee;
      if (step > 0 && !open[other])
        (calls[other] ??= { fn: other, cost: 0, calls: -1 }).cost += this.value[branch];
      open[other] += step;
    };
    this.stacks.walk(
      (branch) => visit(branch, 1),
      (branch) => visit(branch, -1),
    );
    return calls.filter(Boolean);
  }

  /** @param {number} value */
  format(value) {
    return (this.isChange ? signed : quantity)(value, this.metric.unit);
  }
}
