// The call tree of all samples, by site. A branch comes after its parent, and branch 0 is the root.
import { data, FOLDED_SITE, ROOT, sites } from "./data.js";

const ROW_HEAD = 3;

export class Stacks {
  constructor() {
    const site = [-1];
    const parent = [-1];
    for (let at = 0; at < data.tree.length; at += 2) {
      parent.push(site.length - data.tree[at + 1]);
      site.push(data.tree[at]);
    }
    this.rowSize = ROW_HEAD + data.metrics.length;
    this.rowCount = data.samples.length / this.rowSize;
    this.branchOfRow = this.column(0, Int32Array);
    /** -1 for a row that has lost its labels. */
    this.labelsOfRow = this.column(2, Int32Array);
    this.isFolded = new Uint8Array(this.rowCount);
    this.addEndings(site, parent);

    this.size = site.length;
    this.site = Int32Array.from(site);
    this.parent = Int32Array.from(parent);
    this.fn = this.site.map((id) => sites.fn[id] ?? ROOT);
    // 0 ends a list of children, since the root is nobody's child.
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let branch = this.size - 1; branch > 0; branch--) {
      this.nextSibling[branch] = this.firstChild[this.parent[branch]];
      this.firstChild[this.parent[branch]] = branch;
    }
    /** @type {Float64Array[]} */
    this.knownValues = [];
  }

  /**
   * @template {Int32Array | Float64Array} T
   * @param {number} field
   * @param {new (length: number) => T} Kind
   */
  column(field, Kind) {
    const values = new Kind(this.rowCount);
    for (let row = 0; row < this.rowCount; row++)
      values[row] = data.samples[row * this.rowSize + field];
    return values;
  }

  /**
   * By row.
   * @param {number} metric
   */
  valuesOf(metric) {
    return (this.knownValues[metric] ??= this.column(ROW_HEAD + metric, Float64Array));
  }

  /**
   * Gives branches to the rows that go on beyond the tree.
   * @param {number[]} site
   * @param {number[]} parent
   */
  addEndings(site, parent) {
    /** @type {(id: number, caller: number) => number} */
    const add = (id, caller) => site.push(id) && parent.push(caller) - 1;
    const folds = new Int32Array(site.length);
    this.column(1, Int32Array).forEach((ending, row) => {
      let branch = this.branchOfRow[row];
      this.isFolded[row] = ending & 1;
      if (ending & 1) branch = folds[branch] ||= add(FOLDED_SITE, branch);
      this.branchOfRow[row] = ending > 1 ? add((ending >> 1) - 1, branch) : branch;
    });
  }

  /**
   * Visits the branches that have a weight, but not the root; depth first, without recursion.
   * @param {Float64Array} weight
   * @param {(branch: number) => unknown} enter
   * @param {(branch: number) => unknown} leave
   */
  walk(weight, enter, leave) {
    const { firstChild, nextSibling, parent } = this;
    for (let branch = firstChild[0]; branch;) {
      if (weight[branch]) {
        enter(branch);
        if (firstChild[branch]) {
          branch = firstChild[branch];
          continue;
        }
        leave(branch);
      }
      while (!nextSibling[branch] && (branch = parent[branch])) leave(branch);
      branch = nextSibling[branch];
    }
  }
}
