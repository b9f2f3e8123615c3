// One function: its costs, its callers and its callees.
import { functionOf, markFunctions } from "./data.js";
import {
  barStyle,
  byId,
  emptyNote,
  fill,
  fitNames,
  html,
  nameSpan,
  pressable,
  swatch,
} from "./dom.js";
import { beforeAndAfter, count } from "./format.js";
import { rulesOf, select, toggleRule } from "./state.js";
import { callsText } from "./table.js";

/** @typedef {import("./slice.js").Slice} Slice */

const MAX_RELATIVES = 200;

/** @param {Slice} slice */
export function hottestFunction(slice) {
  /** @param {import("./slice.js").Cost} cost */
  const heat = (cost) => Math.abs(cost.self) || Math.max(cost.calls, 0) * 1e-30;
  return (
    slice.costs.reduce((best, cost) => (heat(cost) > heat(best) ? cost : best), slice.costs[0])
      ?.fn ?? -1
  );
}

/**
 * @param {Slice} slice
 * @param {number} fn
 */
function costFacts(slice, fn) {
  const cost = slice.costOf.get(fn);
  if (!cost) return [html("span", {}, "No cost in this view")];
  /**
   * @param {string} name
   * @param {string} text
   */
  const fact = (name, text) => html("span", {}, `${name} `, html("b", {}, text));
  /** @param {number} value */
  const amount = (value) =>
    `${slice.format(value)} (${slice.share(value)}${slice.isChange ? " of the old total" : ""})`;
  return [
    fact(
      "self",
      slice.isChange
        ? beforeAndAfter(cost.self, 2 * cost.before + cost.self, slice.metric.unit)
        : amount(cost.self),
    ),
    fact("total", (slice.isEstimated ? "~" : "") + amount(cost.total)),
    cost.calls >= 0 && fact("calls", callsText(cost)),
    cost.cycle > 0 && fact("cycle", String(cost.cycle)),
  ];
}

/**
 * Why a function is shown that the reader did not select.
 * @param {Slice} slice
 * @param {import("./state.js").State} state
 */
function whyShown(slice, state) {
  if (state.search) return "first match";
  if (slice.hasTrend) return "first in the list";
  return slice.isChange ? "largest change" : "hottest";
}

/**
 * @param {Slice} slice
 * @param {number} fn
 * @param {import("./state.js").State} state
 */
function showSummary(slice, fn, state) {
  const { name, label, module, color } = functionOf(fn);
  const rule = String(fn);
  fill(
    byId("summary"),
    html(
      "h2",
      { title: name },
      !slice.isChange && swatch(color),
      nameSpan(label),
      state.fn !== rule && html("span", { class: "tag" }, whyShown(slice, state)),
    ),
    html(
      "div",
      { class: "actions" },
      html(
        "button",
        {
          id: "focus",
          title: "Keep only stacks with this function (f)",
          onclick: () => toggleRule("focus", rule),
          "aria-pressed": String(rulesOf(state.focus).includes(rule)),
        },
        "Focus",
      ),
      html(
        "button",
        {
          id: "hide",
          title: "Give its cost to its callers (h)",
          onclick: () => toggleRule("hide", rule),
        },
        "Hide",
      ),
    ),
    html(
      "div",
      { class: "facts quiet" },
      ...costFacts(slice, fn),
      module !== "" && html("span", {}, `in ${module}`),
    ),
  );
}

/**
 * @param {Slice} slice
 * @param {number} fn
 * @param {import("./slice.js").Call[]} around
 * @param {boolean} callers
 */
function showRelatives(slice, fn, around, callers) {
  const calls = around
    .filter(({ caller, callee }) => (callers ? callee : caller) === fn)
    .map((call) => ({ ...call, fn: callers ? call.caller : call.callee }));
  const whole = Math.max(Math.abs(slice.costOf.get(fn)?.total ?? 0), Math.abs(calls[0]?.cost ?? 0));
  const rows = calls.slice(0, MAX_RELATIVES).map((call) =>
    html(
      "li",
      {
        class: `bar ${call.cost < 0 ? "fall" : ""}`,
        style: barStyle(call.cost, whole),
        role: "link",
        title: functionOf(call.fn).name,
        ...pressable(() => select(call.fn)),
      },
      nameSpan(functionOf(call.fn).label),
      call.calls >= 0 && html("small", {}, `${count(call.calls)}×`),
      // A call within a cycle has a count but no cost of its own, which "0" would misstate.
      (call.cost !== 0 || call.calls < 0) &&
        html("span", { class: "amount" }, slice.formatTotal(call.cost)),
    ),
  );
  const isCut = calls.length > MAX_RELATIVES || (!slice.isFiltered && !slice.metric.allEdges);
  fill(
    byId(callers ? "callers" : "callees"),
    html("h3", {}, callers ? "Callers" : "Callees", isCut && html("small", {}, " the costliest")),
    rows.length ? html("ul", {}, ...rows) : emptyNote(isCut ? "None listed" : "None"),
  );
}

/**
 * @param {Slice} slice
 * @param {number} fn
 * @param {import("./state.js").State} state
 */
export function showDetails(slice, fn, state) {
  const hadFocus = byId("relatives").contains(document.activeElement);
  byId("details").hidden = fn < 0;
  if (fn < 0) return;
  showSummary(slice, fn, state);
  const around = slice.calls(markFunctions([fn]), 1);
  showRelatives(slice, fn, around, true);
  showRelatives(slice, fn, around, false);
  fitNames(byId("details"));
  if (hadFocus) byId("relatives").querySelector("li")?.focus();
}
