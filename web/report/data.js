// The data that src/reports/page writes into the page. Times are in nanoseconds, and -1 is "none".

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit seconds, bytes or count
 * @property {number} total
 * @property {number} scale the total with negative values counted as positive
 * @property {number} whole what percentages are of: the old total, or else the scale
 * @property {number} counter the metric that counts its samples
 * @property {number} factor if not 0, it is the metric before times this. The file then has
 *   neither its edges nor its column of the samples.
 * @property {string | null} graph SVG
 * @property {number[][]} costs function, self, total, [self before, calls, [recursive calls, cycle]]
 * @property {number[][]} edges caller, callee, cost, [calls]
 * @property {boolean} allEdges
 *
 * @typedef {object} Span one function's lines in one file
 * @property {number} fn
 * @property {number} file
 * @property {number} first
 * @property {number} last
 * @property {number[][]} lines line, self, total, calls
 *
 * @typedef {[string, string, ...number[]]} Instruction
 *   address, text, then function, file and line for each listed function that it is in
 *
 * @typedef {object} Timeline
 * @property {number} begin
 * @property {number} end
 * @property {number} tick the unit of the events' times
 * @property {boolean} thinned
 * @property {number[][]} sources by metric: the metrics whose events make it up
 * @property {{count: number, label: string, thread: string, process: string}[]} tracks
 * @property {string} events track by track; events.js unpacks them
 *
 * @typedef {{name: string, module: string | null, file: string | null}} Named
 * @typedef {{low: number | null, high: number | null, estimate: number}} Interval
 * @typedef {Named & Interval & {significant: boolean}} DiffRow
 *
 * @typedef {object} Diff as `hotarc diff --fail-over 0 --format json`
 * @property {string} metric
 * @property {string} unit
 * @property {string} noise
 * @property {string} verdict
 * @property {Interval & {old: number, new: number, change: number}} overall
 * @property {Interval} net
 * @property {(Named & {caller: string | null, text: string})[]} causes
 * @property {{from: string[], to: string[], text: string}[]} moves
 * @property {DiffRow[]} rows
 *
 * @typedef {{values: number[], growth: number}} Course
 * @typedef {object} Finding
 * @property {boolean} leak
 * @property {string} shape
 * @property {(Named & {line?: number})[]} stack the one that grew most
 * @property {Named & Course} [part] what leaks of it, if the whole does not show that
 * @property {boolean} [with_callees]
 * @typedef {Named & Course & Finding} TrendRow
 * @typedef {{metric: string, unit: string, dumps: string[], rows: TrendRow[]}} Trend
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {number} metric
 * @property {number} profiles
 * @property {string} rowName
 * @property {string} remark on how the data was made, or empty
 * @property {boolean} filtered on the command line
 * @property {boolean} dropsWrappers a heap's containers and allocator wrappers are left out
 * @property {boolean} estimatedStacks
 * @property {boolean} estimatedTotals
 * @property {boolean} noSource
 * @property {boolean} downloadIsFolded
 * @property {number} heapPeriod
 * @property {{unit: string, symbol: string, size: number}} [fixedUnit]
 * @property {string[]} changeColors
 * @property {string[]} warnings
 * @property {Metric[]} metrics
 * @property {(string[] | null)[]} functions name, module, file, colour, then ever shorter names or ""
 * @property {number[]} sites the frames that the page tells apart; see `sites` below
 * @property {{name: string, forms: string[], module: string}[]} owners the functions of the sites, if
 *   the rows are lines, files or the like
 * @property {number[]} tree for each branch but the root: its site, and the steps to its parent
 * @property {number[]} samples for each row: branch, ending, label set, then the values.
 *   The ending is 1 if frames are folded after the branch, plus 2 * (1 + site) for a last one.
 * @property {number[]} arcs counted calls: the sites of the call, of its host and of the callee,
 *   whether it is recursive, and how often it was made
 * @property {Timeline | null} timeline of a trend, the times are the numbers of its dumps
 * @property {number} foldedStacks
 * @property {number} unlabelledStacks
 * @property {string[][]} labelSets
 * @property {Span[][]} listings by metric; in a comparison, of the later side
 * @property {(Span[] | null)[]} lineChanges by metric, in a comparison
 * @property {boolean} allListings false if a limit left some functions without one
 * @property {boolean} allText the same for the text of their lines
 * @property {boolean} allCode the same for their instructions
 * @property {{name: string, problem: string | null, text: Record<number, string>}[]} files
 * @property {{name: string, instructions: Instruction[]}[]} code
 * @property {Record<number, number[][]>} codeCosts by metric: instruction, self, total
 * @property {Record<number, string>} whyNoCode by function
 * @property {Diff | null} diff
 * @property {Trend | null} trend as `hotarc trend` does
 *
 * @typedef {object} Fn
 * @property {string} name
 * @property {string} label short, but unlike any other
 * @property {string[]} forms the label, then ever shorter names
 * @property {string} module
 * @property {string} file
 * @property {string} color
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

for (const [id, metric] of data.metrics.entries()) {
  if (!metric.factor) continue;
  const { edges, allEdges } = data.metrics[id - 1];
  metric.edges = edges.map(([caller, callee, cost]) => [caller, callee, cost * metric.factor]);
  metric.allEdges = allEdges;
}

export const BASE_LABEL = "pprof::base=true";
export const ROOT = -1;
/** The function that stands for the frames that were folded away. */
export const FOLDED = data.functions.length;

/**
 * @param {string} name
 * @returns {Fn}
 */
const madeUp = (name) => ({
  name,
  label: name,
  forms: [name],
  module: "",
  file: "",
  color: "#d9dce1",
});
const EVERYTHING = madeUp("all");

/** @type {Fn[]} */
export const functions = data.functions.map((cells) => {
  if (!cells) return madeUp("");
  const [name, module, file, color, label, ...shorter] = cells;
  return {
    name,
    label: label || name,
    forms: [label || name, ...shorter.filter(Boolean)],
    module,
    file,
    color,
  };
});
functions.push(madeUp("[folded]"));

const SITE_FIELDS = 8;
/** The last site stands for the frames that were folded away. */
export const FOLDED_SITE = data.sites.length / SITE_FIELDS;

/**
 * @param {number} field
 * @param {number} ofFolded
 */
const siteColumn = (field, ofFolded) =>
  Int32Array.from({ length: FOLDED_SITE + 1 }, (_, site) =>
    site < FOLDED_SITE ? data.sites[site * SITE_FIELDS + field] : ofFolded,
  );

export const sites = {
  fn: siteColumn(0, FOLDED),
  file: siteColumn(1, -1),
  /** -1 in a function without a listing. */
  line: siteColumn(2, -1),
  /** Counted through all of `data.code`. */
  instruction: siteColumn(3, -1),
  /** The function or its clone; -1 if the rows are not functions. */
  part: siteColumn(4, -1),
  inlined: siteColumn(5, 0),
  /** Of an allocator: at the end of a stack, it passes its cost to its caller. */
  wrapper: siteColumn(6, 0),
  /** In `data.owners`; -1 if the rows are functions. */
  owner: siteColumn(7, -1),
};

/** @param {number} id */
export const functionOf = (id) => functions[id] ?? EVERYTHING;

/**
 * By function, whether it is one of these.
 * @param {number[]} ids
 */
export function markFunctions(ids) {
  const marked = new Uint8Array(functions.length);
  for (const id of ids) marked[id] = 1;
  return marked;
}

/** @param {Named} row */
const keyOf = (row) => JSON.stringify([row.name, row.module ?? ""]);

/** @type {Map<string, number>} */
const functionsByKey = new Map();

/**
 * Our function for a row of another report, or -1.
 * @param {Named} row
 */
export function functionOfRow(row) {
  if (!functionsByKey.size)
    functions.forEach((fn, id) => functionsByKey.set(keyOf(fn), id).set(keyOf(fn) + fn.file, id));
  return functionsByKey.get(keyOf(row) + (row.file ?? "")) ?? functionsByKey.get(keyOf(row)) ?? -1;
}
