// The filters in force, what they cannot see, and what a search has found.
import { data, functionOf } from "./data.js";
import { byId, fill, fitNames, html, nameSpan } from "./dom.js";
import { count, percent, quantity } from "./format.js";
import { navigate, rulesOf, select, toggleRule } from "./state.js";

/** @typedef {import("./slice.js").Slice} Slice */

/**
 * @param {string} id
 * @param {string} kind
 * @param {string} name
 * @param {() => void} onclick
 */
const removableChip = (id, kind, name, onclick) =>
  html(
    "button",
    { id: id || null, class: "chip", title: "Remove this", onclick },
    `${kind} `,
    name !== "" && nameSpan(name),
    name ? " ×" : "×",
  );

/**
 * @param {Slice} slice
 * @param {import("./filter.js").Matches} matches
 */
function searchChip(slice, matches) {
  const found = slice.costs.filter(({ fn }) => matches.ofFunction[fn]).length;
  /** @param {"focus" | "hide"} kind */
  const button = (kind) => html("button", { onclick: () => toggleRule(kind, matches.rule) }, kind);
  return html(
    "span",
    { id: "matched", class: "chip", role: "status" },
    `${count(found)} ${found === 1 ? "match" : "matches"}, `,
    data.foldedStacks > 0 && "at least ",
    html("b", {}, percent(slice.weightOf(matches), slice.scale || 1)),
    ...(found ? [button("focus"), button("hide")] : []),
  );
}

/**
 * A stall has next to no CPU time, so one who selects it would see next to nothing.
 * @param {Slice} slice
 */
function waitingChip(slice) {
  const wait = data.metrics.findIndex(({ name }) => name === "wait");
  const isOfPart = slice.range !== null || slice.filter.track >= 0;
  const waited = isOfPart && wait >= 0 && slice.metric.name === "cpu" ? slice.sumOf(wait) : 0;
  return (
    waited > slice.weight[0] &&
    html(
      "span",
      { id: "waited", class: "chip" },
      `waiting for ${quantity(waited, "seconds")}`,
      html("button", { onclick: () => navigate({ metric: "wait" }) }, "show where"),
    )
  );
}

/** @param {Slice} slice */
function unseenChip({ unseen, scale }) {
  const title =
    "This share of the cost is in stacks that were folded, or lost their labels, to keep the " +
    "page small. The numbers shown may be off by as much. The command line's filters see it all.";
  const share = unseen < scale / 2000 ? "under 0.1%" : percent(unseen, scale);
  return (
    unseen > 0 &&
    html("span", { id: "unseen", class: "chip caution", title }, `filters cannot see into ${share}`)
  );
}

/**
 * @param {Slice} slice
 * @param {import("./state.js").State} state
 * @param {import("./filter.js").Matches | null} matches
 */
export function showChips(slice, state, matches) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  if (search.value !== state.search) search.value = state.search;
  /** @param {"focus" | "hide"} kind */
  const ruleChips = (kind) =>
    rulesOf(state[kind]).map((rule) => {
      const name = rule.startsWith("/") ? `${rule}/` : functionOf(Number(rule)).label;
      return removableChip("", kind, name, () => toggleRule(kind, rule));
    });
  const isOffCenter = state.view === "sandwich" && state.center !== "" && state.center !== state.fn;
  fill(
    byId("chips"),
    slice.range && removableChip("range", "time", state.time, () => navigate({ time: "" })),
    state.zoom !== "" && removableChip("unzoom", "zoomed", "", () => navigate({ zoom: "" })),
    ...ruleChips("focus"),
    ...ruleChips("hide"),
    matches && searchChip(slice, matches),
    isOffCenter &&
      html(
        "button",
        { id: "recenter", class: "chip", onclick: () => select(Number(state.fn)) },
        "center on ",
        nameSpan(functionOf(Number(state.fn)).label),
      ),
    waitingChip(slice),
    unseenChip(slice),
  );
  fitNames(byId("chips"));
}
