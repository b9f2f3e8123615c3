// The calls that a profile counted, under the page's filters, as src/analysis/graph/graph_arcs.c
// keeps them.
import { data, sites } from "./data.js";
import { costOfCells } from "./slice.js";

const ARC_FIELDS = 5;

/**
 * Adds their numbers to the costs, and returns the calls.
 * @param {Map<number, import("./slice.js").Cost>} costOf
 * @param {import("./filter.js").Filter} filter
 * @returns {import("./slice.js").Call[]}
 */
export function addCalls(costOf, { focuses, hidden, label }) {
  const kept = [];
  for (let at = 0; at < data.arcs.length; at += ARC_FIELDS) {
    const [from, host, to, isRecursive, calls] = data.arcs.slice(at, at + ARC_FIELDS);
    const callee = sites.fn[to];
    // A call counts if its callee has kept some cost, or passes with this caller.
    const passes = !label && !hidden[to] && focuses.every((marked) => marked[to] || marked[host]);
    const cost = costOf.get(callee) ?? costOfCells([callee, 0, 0]);
    if (!passes && !cost.total) continue;
    costOf.set(callee, cost);
    if (calls >= 0) {
      cost.calls = Math.max(cost.calls, 0) + (isRecursive ? 0 : calls);
      cost.recursiveCalls += isRecursive ? calls : 0;
    }
    kept.push({ caller: sites.fn[from], callee, cost: 0, calls });
  }
  return kept.filter(({ caller }) => costOf.has(caller));
}
