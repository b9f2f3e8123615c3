// The call tree of all samples, by site. Branches are numbered depth first from the root, 0, so what
// lies below one follows it without a gap, and a loop over the numbers visits the tree.
import { data, FOLDED_SITE, ROOT, sites } from "./data.js";

/**
 * Where a metric's column is in a row of the samples.
 * @param {number} metric
 */
const fieldOf = (metric) => 3 + data.metrics.slice(0, metric).filter(({ factor }) => !factor).length;

export class Stacks {
  constructor() {
    const site = [-1];
    const parent = [-1];
    for (let at = 0; at < data.tree.length; at += 2) {
      parent.push(site.length - data.tree[at + 1]);
      site.push(data.tree[at]);
    }
    this.rowSize = fieldOf(data.metrics.length);
    this.rowCount = data.samples.length / this.rowSize;
    this.branchOfRow = this.column(0, Int32Array);
    /** -1 for a row that has lost its labels. */
    this.labelsOfRow = this.column(2, Int32Array);
    this.isFolded = new Uint8Array(this.rowCount);
    this.addEndings(site, parent);

    this.size = site.length;
    this.site = new Int32Array(this.size).fill(-1);
    this.parent = new Int32Array(this.size).fill(-1);
    /** By branch: the first one after all that is below it. */
    this.end = new Int32Array(this.size).fill(this.size);
    this.numberDepthFirst(site, parent);
    this.fn = this.site.map((id) => sites.fn[id] ?? ROOT);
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
   * @returns {Float64Array}
   */
  valuesOf(metric) {
    const { factor } = data.metrics[metric];
    return (this.knownValues[metric] ??= factor
      ? this.valuesOf(metric - 1).map((value) => value * factor)
      : this.column(fieldOf(metric), Float64Array));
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
   * @param {number[]} site
   * @param {number[]} parent each comes before its children
   */
  numberDepthFirst(site, parent) {
    const sizes = new Int32Array(this.size).fill(1);
    for (let old = this.size - 1; old > 0; old--) sizes[parent[old]] += sizes[old];
    const numbers = new Int32Array(this.size);
    const taken = new Int32Array(this.size);
    for (let old = 1; old < this.size; old++) {
      const branch = (numbers[old] = numbers[parent[old]] + 1 + taken[parent[old]]);
      taken[parent[old]] += sizes[old];
      this.site[branch] = site[old];
      this.parent[branch] = numbers[parent[old]];
      this.end[branch] = branch + sizes[old];
    }
    this.branchOfRow = this.branchOfRow.map((old) => numbers[old]);
  }
}
