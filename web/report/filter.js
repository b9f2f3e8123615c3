// What the page's focus, hide and label leave of the stacks, as src/analysis/view/filters.c does.
import { searchNames, selectNames } from "../names.js";
import { data, FOLDED, functions, sites } from "./data.js";
import { rulesOf } from "./state.js";

/**
 * @typedef {object} Matches
 * @property {string} rule the same as a rule for focus or hide
 * @property {Uint8Array} ofSite
 * @property {Uint8Array} ofFunction whether any of its sites match
 */

/**
 * @param {string} text
 * @param {typeof selectNames} choose
 * @returns {Matches}
 */
function matchText(text, choose) {
  const hasOwners = data.owners.length > 0;
  const candidates = hasOwners ? data.owners : functions.slice(0, FOLDED);
  const modules = [...new Set(candidates.map(({ module }) => module).filter(Boolean))];
  const { rule, names, places } = choose(text, candidates, [
    ...data.files.map(({ name }) => name),
    ...modules,
  ]);
  const matching = new Set(modules.filter((_, at) => places[data.files.length + at]));
  const whole = Uint8Array.from(candidates, ({ module }, id) =>
    Number(names[id] || matching.has(module)),
  );
  const ofSite = Uint8Array.from(
    hasOwners ? sites.owner : sites.fn,
    (id, site) => whole[id] || Number(places[sites.file[site]] ?? 0),
  );
  const ofFunction = new Uint8Array(functions.length);
  if (!hasOwners) ofFunction.set(whole);
  ofSite.forEach((matches, site) => (ofFunction[sites.fn[site]] |= matches));
  return { rule: `/${rule}`, ofSite, ofFunction };
}

/** @param {string} text */
export const matchSearch = (text) => matchText(text, searchNames);

/**
 * By site.
 * @param {string} rule
 */
function matchRule(rule) {
  if (rule.startsWith("/")) return matchText(rule.slice(1), selectNames).ofSite;
  return Uint8Array.from(sites.fn, (fn) => Number(String(fn) === rule));
}

/**
 * A function going on in its own clone, or a file calling itself, is not another call.
 * @param {number} site
 * @param {number} caller
 */
const isSameCall = (site, caller) =>
  sites.fn[site] === sites.fn[caller] &&
  (sites.part[site] < 0 || sites.part[site] !== sites.part[caller]);

export class Filter {
  /**
   * @param {import("./stacks.js").Stacks} stacks
   * @param {import("./state.js").State} state
   */
  constructor(stacks, { focus, hide }) {
    this.stacks = stacks;
    this.isActive = Boolean(focus || hide);
    this.label = "";
    /** The track that the label picks, or -1. */
    this.track = -1;
    /** By row. */
    this.hasLabel = new Uint8Array(stacks.rowCount).fill(1);
    /** By rule, then by site. A stack must have a match for each. */
    this.focuses = rulesOf(focus).map(matchRule);
    /** By site. */
    this.hidden = new Uint8Array(sites.fn.length);
    for (const rule of rulesOf(hide))
      matchRule(rule).forEach((matches, site) => (this.hidden[site] |= matches));

    /** By branch: the branch that starts the box it is in. */
    this.shownAs = new Int32Array(stacks.size);
    /** By branch: itself or, if it is hidden, the nearest caller that is not. */
    const visible = new Int32Array(stacks.size);
    /** The same for what is neither hidden nor a wrapper. */
    const blamed = new Int32Array(stacks.size);
    for (let branch = 1; branch < stacks.size; branch++) {
      const site = stacks.site[branch];
      const above = visible[stacks.parent[branch]];
      const joins = this.hidden[site] || (above && isSameCall(site, stacks.site[above]));
      visible[branch] = this.hidden[site] ? above : branch;
      this.shownAs[branch] = joins ? this.shownAs[above] : branch;
      blamed[branch] = this.hidden[site] || sites.wrapper[site] ? blamed[above] : branch;
    }

    /** By branch: the same for its caller, or 0. */
    this.callers = stacks.parent.map((parent) => this.shownAs[parent] ?? 0);

    const focused = this.focuses.map((marked) => this.reaches(marked));
    /** By row: the branch that gets its cost, or 0 if focus and hide leave nothing of it. */
    this.leafOfRow = stacks.branchOfRow.map((leaf) =>
      focused.every((found) => found[leaf]) ? blamed[leaf] || visible[leaf] : 0,
    );
  }

  /**
   * A label leaves the frames alone, so choosing a thread need not go through them again.
   * @param {string} label
   * @returns {Filter}
   */
  withLabel(label) {
    if (!label) return this;
    const passes = data.labelSets.map((labels) => Number(labels.includes(label)));
    return Object.assign(Object.create(Filter.prototype), this, {
      isActive: true,
      label,
      track: data.timeline?.tracks.findIndex((track) => track.label === label) ?? -1,
      hasLabel: new Uint8Array(this.stacks.labelsOfRow.map((set) => (set < 0 ? 0 : passes[set]))),
    });
  }

  /**
   * The branch that gets an event's cost, or 0. Events know their thread even if a row does not.
   * @param {number} row
   * @param {number} track
   */
  leafOfEvent(row, track) {
    const passes = this.track < 0 ? this.hasLabel[row] : this.track === track;
    return row >= 0 && passes ? this.leafOfRow[row] : 0;
  }

  /**
   * By branch, whether its stack so far has one of some sites.
   * @param {Uint8Array} marked
   */
  reaches(marked) {
    const { site, parent, size } = this.stacks;
    const found = new Uint8Array(size);
    for (let branch = 1; branch < size; branch++)
      found[branch] = found[parent[branch]] | marked[site[branch]];
    return found;
  }

  /**
   * The same for the sites that are not hidden.
   * @param {Uint8Array} marked
   */
  shows(marked) {
    return this.reaches(marked.map((matches, site) => matches & ~this.hidden[site]));
  }
}
