// The call tree of all samples. A branch comes after its parent, and branch 0 is the root.
import { data, FOLDED, functions, ROOT } from "./data.js";

export const SAMPLE_HEAD = 3;

export class Stacks {
  constructor() {
    this.fn = [ROOT];
    this.parent = [-1];
    this.inlined = [false];
    for (let at = 0; at < data.tree.length; at += 2) {
      this.add(data.tree[at] >> 1, this.fn.length - data.tree[at + 1], data.tree[at] % 2 === 1);
    }
    this.sampleSize = SAMPLE_HEAD + data.metrics.length;
    this.branchOfSample = this.placeSamples();
    this.size = this.fn.length;

    // 0 ends a list of children, since the root is nobody's child.
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let branch = this.size - 1; branch > 0; branch--) {
      this.nextSibling[branch] = this.firstChild[this.parent[branch]];
      this.firstChild[this.parent[branch]] = branch;
    }
    /**
     * Whether a branch is its function's first appearance in the stack, and so counts toward its
     * total.
     */
    this.outermost = new Uint8Array(this.size);
    const open = new Int32Array(functions.length);
    this.walk(
      (branch) => (this.outermost[branch] = Number(open[this.fn[branch]]++ === 0)),
      (branch) => open[this.fn[branch]]--,
    );
  }

  /**
   * @param {number} fn
   * @param {number} parent
   * @param {boolean} inlined
   */
  add(fn, parent, inlined) {
    this.parent.push(parent);
    this.inlined.push(inlined);
    return this.fn.push(fn) - 1;
  }

  /** Gives folded samples their branches. */
  placeSamples() {
    const branches = new Int32Array(data.samples.length / this.sampleSize);
    const folds = new Int32Array(this.fn.length);
    for (let sample = 0; sample < branches.length; sample++) {
      let branch = data.samples[sample * this.sampleSize];
      const fold = data.samples[sample * this.sampleSize + 1];
      if (fold > 0) branch = folds[branch] ||= this.add(FOLDED, branch, false);
      branches[sample] = fold > 1 ? this.add(fold - 2, branch, false) : branch;
    }
    return branches;
  }

  /**
   * Visits all but the root, depth first, without recursion.
   * @param {(branch: number) => void} enter
   * @param {(branch: number) => void} leave
   */
  walk(enter, leave) {
    for (let branch = this.firstChild[0]; branch;) {
      enter(branch);
      if (this.firstChild[branch]) {
        branch = this.firstChild[branch];
        continue;
      }
      for (; branch && !this.nextSibling[branch]; branch = this.parent[branch]) leave(branch);
      if (branch) leave(branch);
      branch = this.nextSibling[branch];
    }
  }
}
