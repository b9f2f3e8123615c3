// The data that src/reports/page writes into the page. Times are in nanoseconds, and -1 is "none".

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit seconds, bytes or count
 * @property {number} total
 * @property {number} scale the total with negative values counted as positive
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
 * @typedef {[string, string, number, number, number?, number?]} Instruction
 *   address, text, file, line and, if it is inlined, the file and line of the function that holds it
 *
 * @typedef {{name: string, module: string | null, file: string | null}} Named
 * @typedef {Named & {low: number | null, high: number | null, significant: boolean}} DiffRow
 * @typedef {Named & {values: number[], growth: number, leak: boolean, shape: string}} TrendRow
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
 * @property {number[]} tree for each branch but the root: function * 2 + inlined, steps to its parent
 * @property {number[]} samples for each: branch, fold, label set, then a value per metric.
 *   The fold is 0 for a whole stack, 1 for one folded after the branch, or 2 + its leaf function.
 * @property {number} foldedStacks
 * @property {number} unlabelledStacks
 * @property {string[][]} labelSets
 * @property {Span[][]} listings by metric
 * @property {boolean} allListings false if a limit left some functions without one
 * @property {boolean} allText the same for the text of their lines
 * @property {boolean} allCode the same for their instructions
 * @property {{name: string, problem: string | null, text: Record<number, string>}[]} files
 * @property {{name: string, instructions: Instruction[]}[]} code
 * @property {Record<number, number[][]>} codeCosts by metric: body, instruction, self, total
 * @property {{metric: string, rows: DiffRow[]} | null} diff as `hotarc diff --format json`
 * @property {Trend | null} trend as `hotarc trend` does
 *
 * @typedef {object} Fn
 * @property {string} name
 * @property {string} bare without templates and parameters
 * @property {string} label short, but unlike any other
 * @property {string[]} forms the label, then ever shorter names
 * @property {string} module
 * @property {string} file
 * @property {string} color
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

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
  bare: name,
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
    bare: shorter[0] || name,
    label: label || name,
    forms: [label || name, ...shorter.filter(Boolean)],
    module,
    file,
    color,
  };
});
functions.push(madeUp("[folded]"));

/** @param {number} id */
export const functionOf = (id) => functions[id] ?? EVERYTHING;

/** @param {Named} row */
const keyOf = (row) => JSON.stringify([row.name, row.module ?? ""]);

/**
 * Pairs the rows of another report with our functions; -1 where there is none.
 * @param {Named[]} rows
 */
export function functionsOfRows(rows) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  functions.forEach((fn, id) => ids.set(keyOf(fn), id).set(keyOf(fn) + fn.file, id));
  return rows.map((row) => ids.get(keyOf(row) + (row.file ?? "")) ?? ids.get(keyOf(row)) ?? -1);
}
