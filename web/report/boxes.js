// The boxes of flame graphs. A box finds its children only when they are about to be drawn.
import { data, FOLDED, ROOT, sites } from "./data.js";

/** @typedef {import("./slice.js").Slice} Slice */

export class Box {
  /**
   * @param {Slice} slice
   * @param {number} fn
   * @param {Box | null} parent
   * @param {boolean} upward
   */
  constructor(slice, fn, parent, upward) {
    this.slice = slice;
    this.fn = fn;
    this.parent = parent;
    /** Whether its children are callers. */
    this.upward = upward;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.value = 0;
    this.weight = 0;
    this.inlined = fn !== ROOT;
    /**
     * The branches merged here, each followed by the value and weight it brings.
     * @type {number[]}
     */
    this.members = [];
    /** @type {Box[] | null} */
    this.known = null;
  }

  /**
   * @param {number} branch
   * @param {number} value
   * @param {number} weight
   */
  add(branch, value, weight) {
    this.members.push(branch, value, weight);
    this.value += value;
    this.weight += weight;
    this.inlined &&= sites.inlined[this.slice.stacks.site[branch]] === 1;
  }

  /** @param {(branch: number, value: number, weight: number) => void} found */
  findCallers(found) {
    const { members, slice } = this;
    const { shownAs } = slice.filter;
    if (this.fn === ROOT) {
      const { selfValue, selfWeight } = slice;
      for (let branch = 1; branch < shownAs.length; branch++)
        if (selfWeight[branch]) found(shownAs[branch], selfValue[branch], selfWeight[branch]);
      return;
    }
    for (let at = 0; at < members.length; at += 3) {
      const caller = slice.filter.callers[members[at]];
      if (caller) found(caller, members[at + 1], members[at + 2]);
    }
  }

  /** @param {(branch: number, value: number, weight: number) => void} found */
  findCallees(found) {
    const { stacks, filter, value, weight } = this.slice;
    const waiting = this.members.filter((_, at) => at % 3 === 0);
    for (const branch of waiting) {
      for (let child = branch + 1; child < stacks.end[branch]; child = stacks.end[child]) {
        if (!weight[child]) continue;
        if (filter.shownAs[child] !== child) waiting.push(child);
        else found(child, value[child], weight[child]);
      }
    }
  }

  /** Heaviest first. */
  get children() {
    if (this.known) return this.known;
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    this[this.upward ? "findCallers" : "findCallees"]((branch, value, weight) => {
      const fn = this.slice.stacks.fn[branch];
      let box = boxes.get(fn);
      if (!box) boxes.set(fn, (box = new Box(this.slice, fn, this, this.upward)));
      box.add(branch, value, weight);
    });
    if (this.fn === ROOT && this.upward && data.foldedStacks && !this.slice.isFiltered)
      this.restoreSelfCosts(boxes);
    this.known = [...boxes.values()].sort((a, b) => b.weight - a.weight || a.fn - b.fn);
    return this.known;
  }

  /**
   * The thinnest stacks have lost their leaves, but self costs are known.
   * @param {Map<number, Box>} boxes
   */
  restoreSelfCosts(boxes) {
    boxes.delete(FOLDED);
    for (const { fn, self, before } of this.slice.costs) {
      const box = boxes.get(fn) ?? new Box(this.slice, fn, this, true);
      boxes.set(fn, Object.assign(box, { value: self, weight: 2 * before + self, inlined: false }));
    }
  }

  /** The functions from below the root to here, as a `zoom`. */
  get path() {
    const steps = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) steps.push(box.fn);
    return steps.reverse().join(".");
  }

  /**
   * As far along a path as there are boxes.
   * @param {string} path
   */
  follow(path) {
    let box = /** @type {Box} */ (this);
    for (const step of path.split(".")) {
      const next = box.children.find(({ fn }) => String(fn) === step);
      if (!next) break;
      box = next;
    }
    return box;
  }
}

/**
 * The root of a tree of everything (ROOT) or of one function.
 * @param {Slice} slice
 * @param {number} fn
 * @param {boolean} upward
 */
export function rootBox(slice, fn, upward) {
  const box = new Box(slice, fn, null, upward);
  const { stacks, filter, value, weight } = slice;
  if (fn === ROOT) {
    box.add(0, value[0], weight[0]);
    return box;
  }
  for (let branch = 1; branch < stacks.size; ) {
    const isOwn = stacks.fn[branch] === fn && filter.shownAs[branch] === branch;
    if (isOwn && weight[branch]) box.add(branch, value[branch], weight[branch]);
    branch = isOwn || !weight[branch] ? stacks.end[branch] : branch + 1;
  }
  return box;
}
