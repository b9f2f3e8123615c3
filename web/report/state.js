// What is being looked at. It lives in the URL's fragment, so Back and links work.

const DEFAULTS = {
  view: "flame",
  metric: "",
  label: "",
  /** Rules, one a line: a function's id, or "/" and a regular expression. */
  focus: "",
  hide: "",
  search: "",
  /** The selected function's id. */
  fn: "",
  /** The functions from the first level to the box that fills the width, joined by dots. */
  zoom: "",
  /** A column's key, after "-" for the reverse order. */
  sort: "",
  /** The source line whose instructions are shown, as FILE.LINE. */
  line: "",
};

/** @typedef {typeof DEFAULTS} State */

/** @returns {State} */
export function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(DEFAULTS).map(([key, value]) => [key, given.get(key) ?? value]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} replace whether to do without a new step in the history
 */
export function navigate(changes, replace = false) {
  const state = { ...readState(), ...changes };
  const keys = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));
  const differing = keys.filter((key) => state[key] !== DEFAULTS[key]);
  const fragment = String(new URLSearchParams(differing.map((key) => [key, state[key]])));
  if (fragment === location.hash.slice(1)) return;
  history[replace ? "replaceState" : "pushState"](null, "", `#${fragment}`);
  window.dispatchEvent(new Event("hashchange"));
}

/**
 * @param {number} fn
 * @param {boolean} replace
 */
export function select(fn, replace = false) {
  navigate({ fn: fn < 0 ? "" : String(fn), line: "" }, replace);
}

/** @param {string} rules */
export const rulesOf = (rules) => rules.split("\n").filter(Boolean);

/**
 * Adds a rule, or removes it if it is there.
 * @param {"focus" | "hide"} kind
 * @param {string} rule
 */
export function toggleRule(kind, rule) {
  const state = readState();
  const rules = rulesOf(state[kind]);
  const changed = rules.includes(rule) ? rules.filter((other) => other !== rule) : [...rules, rule];
  navigate({
    [kind]: changed.join("\n"),
    zoom: "",
    fn: kind === "hide" && rule === state.fn ? "" : state.fn,
    search: rule === `/${state.search}` ? "" : state.search,
  });
}
