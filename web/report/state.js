// What is being looked at. It lives in the URL's fragment, so Back and links work.

const DEFAULTS = {
  view: "",
  metric: "",
  label: "",
  /** The selected part of the run, as for --time, and the part that the timeline shows. */
  time: "",
  span: "",
  /** Rules, one a line: a function's id, or "/" and what --focus takes. */
  focus: "",
  hide: "",
  search: "",
  /** The selected function's id. */
  fn: "",
  /** The function that the sandwich stays on while one of its boxes is selected. */
  center: "",
  /** The functions from the first level to the box that fills the width, joined by dots. */
  zoom: "",
  /** A column's key, after "-" for the reverse order. */
  sort: "",
  /** The source line whose instructions are shown, as FILE.LINE. */
  line: "",
};

/** @typedef {typeof DEFAULTS} State */

/** @returns {State} */
function stateOfLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(DEFAULTS).map(([key, value]) => [key, given.get(key) ?? value]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

let currentState = stateOfLink();
let onStateChange = () => {};
let linkTimer = 0;

export const readState = () => currentState;

/** @param {() => void} listener */
export function watchState(listener) {
  onStateChange = listener;
  window.addEventListener("hashchange", () => {
    currentState = stateOfLink();
    listener();
  });
}

/** @param {State} state */
function fragmentOf(state) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));
  const differing = keys.filter((key) => state[key] !== DEFAULTS[key]);
  return `#${new URLSearchParams(differing.map((key) => [key, state[key]]))}`;
}

/** @param {string} gesture */
function writeLink(gesture) {
  clearTimeout(linkTimer);
  const goesOn = gesture !== "" && history.state === gesture;
  try {
    history[goesOn ? "replaceState" : "pushState"](gesture, "", fragmentOf(currentState));
  } catch {
    // Browsers ration changes to the history, and a key that is held down can use them up.
    linkTimer = setTimeout(() => writeLink(gesture), 1000);
  }
}

/**
 * @param {Partial<State>} changes
 * @param {string} gesture changes in a row that name the same one are one step for Back
 */
export function navigate(changes, gesture = "") {
  const before = fragmentOf(currentState);
  currentState = { ...currentState, ...changes };
  if (fragmentOf(currentState) === before) return;
  writeLink(gesture);
  onStateChange();
}

/**
 * @param {number} fn
 * @param {string} gesture
 */
export function select(fn, gesture = "") {
  const zoom = currentState.view === "sandwich" ? "" : currentState.zoom;
  navigate({ fn: fn < 0 ? "" : String(fn), center: "", line: "", zoom }, gesture);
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
    center: "",
    fn: kind === "hide" && rule === state.fn ? "" : state.fn,
    search: rule.startsWith("/") && !rules.includes(rule) ? "" : state.search,
  });
}
