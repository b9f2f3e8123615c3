// Draws the page from the state in the URL, redoing only the parts whose inputs changed.
import { data, FOLDED } from "./data.js";
import { hottestFunction, showDetails } from "./details.js";
import { byId } from "./dom.js";
import { setUpHeader, showChips, showFacts, switchTheme } from "./header.js";
import { Picture, TABS } from "./picture.js";
import { matchRule, Slice } from "./slice.js";
import { SourceView } from "./source.js";
import { Stacks } from "./stacks.js";
import { navigate, readState, select, toggleRule } from "./state.js";
import { FunctionTable } from "./table.js";

/** Gives a function that runs `make` only when `inputs` differ from the last time. */
function remembering() {
  /** @type {unknown[]} */
  let last = [];
  /** @type {any} */
  let result;
  /** @type {<T>(inputs: unknown[], make: () => T) => T} */
  const remember = (inputs, make) => {
    if (inputs.some((input, at) => input !== last[at])) result = make();
    last = inputs;
    return result;
  };
  return remember;
}

const allStacks = new Stacks();
const functionTable = new FunctionTable();
const upperPicture = new Picture();
const [
  forSlice,
  forFacts,
  forMatches,
  forChips,
  forTable,
  forMark,
  forDetails,
  forSource,
  forLine,
] = Array.from({ length: 9 }, remembering);

function render() {
  const state = readState();
  const slice = forSlice(
    [state.metric, state.label, state.focus, state.hide],
    () => new Slice(allStacks, state),
  );
  const matches = forMatches([state.search], () =>
    state.search ? matchRule(`/${state.search}`) : null,
  );
  const wanted = /^\d+$/.test(state.fn) ? Number(state.fn) : -1;
  const selected = data.functions[wanted] || wanted === FOLDED ? wanted : -1;
  const shown = selected < 0 ? hottestFunction(slice) : selected;

  forFacts([slice], () => showFacts(slice, state));
  forChips([slice, matches, state.zoom !== ""], () => showChips(slice, state, matches));
  upperPicture.show(slice, state, { selected, shown, matches });
  if (!document.body.dataset.drawn) upperPicture.fitFlame();
  forTable([slice, state.sort, matches], () => functionTable.show(slice, state.sort, matches));
  forMark([functionTable.rows, selected], () => functionTable.mark(selected));
  forDetails([slice, shown, selected], () => showDetails(slice, shown, state));
  const source = forSource([slice, shown], () => new SourceView(slice, shown));
  forLine([source, state.line], () => source.show(state.line));
  document.body.dataset.drawn = "true";
  return { state, slice, shown };
}

function stepBack() {
  const { search, zoom } = readState();
  if (search) navigate({ search: "" });
  else if (zoom) navigate({ zoom: "" });
  else select(-1);
}

/** @param {KeyboardEvent} event */
function onPageKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]"))
    return;
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.id === "search" && (event.key === "Enter" || event.key === "Escape")) {
    event.preventDefault();
    if (event.key === "Escape") navigate({ search: "" });
    functionTable.table.focus();
  }
  if (target.matches("input, select")) return;
  /** @type {Record<string, (page: ReturnType<typeof render>) => unknown>} */
  const actions = {
    "/": () => byId("search").focus(),
    "?": () => byId("keys").click(),
    Escape: stepBack,
    f: ({ shown }) => shown >= 0 && toggleRule("focus", String(shown)),
    h: ({ shown }) => shown >= 0 && toggleRule("hide", String(shown)),
    m: ({ slice }) =>
      navigate({ metric: data.metrics[(slice.metricIndex + 1) % data.metrics.length].name }),
    t: switchTheme,
    ...Object.fromEntries(TABS.map(({ view }, at) => [at + 1, () => navigate({ view, zoom: "" })])),
  };
  if (!(event.key in actions)) return;
  event.preventDefault();
  actions[event.key](render());
}

setUpHeader();
window.addEventListener("hashchange", render);
window.addEventListener("keydown", onPageKey);
render();
