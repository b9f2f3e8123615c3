// Draws the page from the state in the URL, redoing only the parts whose inputs changed.
import { ChartView } from "./chart_view.js";
import { showChips } from "./chips.js";
import { data, FOLDED } from "./data.js";
import { hottestFunction, showDetails } from "./details.js";
import { byId, fitNames, hideTooltip, isShortcut } from "./dom.js";
import { Events } from "./events.js";
import { Filter, matchSearch } from "./filter.js";
import { setUpHeader, showFacts } from "./header.js";
import { Picture, showTab, TABS } from "./picture.js";
import { Slice } from "./slice.js";
import { SourceView } from "./source.js";
import { Stacks } from "./stacks.js";
import { navigate, readState, select, toggleRule, watchState } from "./state.js";
import { FunctionTable } from "./table.js";
import { setUpTheme } from "./theme.js";
import { TimelineView } from "./timeline_view.js";
import { drawnLengths } from "./tracks.js";
import { TrendView } from "./trend_view.js";
import { showVerdict } from "./verdict.js";

/** @type {Map<string, {inputs: unknown[], result: any}>} */
const remembered = new Map();

/**
 * Runs `make` only if `inputs` differ from the last time that this part was made.
 * @template T
 * @param {string} part
 * @param {unknown[]} inputs
 * @param {() => T} make
 * @returns {T}
 */
function update(part, inputs, make) {
  const last = remembered.get(part);
  if (last && inputs.every((input, at) => input === last.inputs[at])) return last.result;
  const result = make();
  remembered.set(part, { inputs, result });
  return result;
}

const allStacks = new Stacks();
const allEvents = data.timeline && new Events(data.timeline);
const eventLengths = allEvents && !data.trend ? drawnLengths(allEvents) : null;
const timelineView = allEvents && eventLengths && new TimelineView(allEvents, eventLengths);
const trendView = data.trend && new TrendView(data.trend, allEvents);
const functionTable = new FunctionTable();
const upperPicture = new Picture(
  allEvents && eventLengths && new ChartView(allEvents, eventLengths),
  trendView,
);

function render() {
  const state = readState();
  const { focus, hide, label, search } = state;
  const frames = update("frames", [focus, hide], () => new Filter(allStacks, state));
  const filter = update("filter", [frames, label], () => frames.withLabel(label));
  const slice = update(
    "slice",
    [filter, state.metric, state.time],
    () => new Slice(filter, allEvents, state),
  );
  const matches = update("matches", [search], () => (search ? matchSearch(search) : null));
  const wanted = /^\d+$/.test(state.fn) ? Number(state.fn) : -1;
  const selected = data.functions[wanted] || wanted === FOLDED ? wanted : -1;

  hideTooltip();
  update("facts", [slice], () => showFacts(slice, state));
  update("verdict", [slice], () => showVerdict(slice));
  update("chips", [slice, matches, !state.zoom, state.center && state.fn], () =>
    showChips(slice, state, matches),
  );
  byId("timeline").hidden = !slice.events;
  if (timelineView && slice.events) {
    const { theme } = document.documentElement.dataset;
    update("timeline", [filter, slice.metric, matches, state.span, theme], () =>
      timelineView.show(slice, matches),
    );
    timelineView.follow(slice);
  }
  update("trend", [filter], () => trendView?.follow(filter));
  update("table", [slice, state.sort, matches], () =>
    functionTable.show(slice, state.sort, matches),
  );
  update("mark", [functionTable.rows, selected], () => functionTable.mark(selected));
  const trend = slice.hasTrend ? trendView : null;
  const first = matches ? (functionTable.rows[0]?.fn ?? -1) : (trend?.first ?? hottestFunction(slice));
  const shown = selected < 0 ? first : selected;
  upperPicture.show(slice, state, shown, { selected, matches });
  update("details", [slice, shown, selected, matches], () => showDetails(slice, shown, state));
  const source = update("source", [slice, shown], () => new SourceView(slice, shown));
  const growing = trend?.growingLine(shown) ?? "";
  update("line", [source, state.line, growing], () => source.show(state.line, growing));
  document.body.dataset.drawn = "true";
  return { slice, shown };
}

function stepBack() {
  const { search, zoom, fn } = readState();
  if (search) navigate({ search: "" });
  else if (zoom) navigate({ zoom: "" });
  else if (fn) select(-1);
  else navigate({ time: "", span: "" });
}

/** @param {KeyboardEvent} event */
function onPageKey(event) {
  hideTooltip();
  if (isShortcut(event) || document.querySelector("dialog[open]")) return;
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.id === "search" && (event.key === "Enter" || event.key === "Escape")) {
    event.preventDefault();
    if (event.key === "Escape") navigate({ search: "" });
    functionTable.table.focus();
  }
  if (target.matches("input")) return;
  /** @type {Record<string, (page: ReturnType<typeof render>) => unknown>} */
  const actions = {
    "/": () => byId("search").focus(),
    "?": () => byId("keys").click(),
    Escape: stepBack,
    f: ({ shown }) => shown >= 0 && toggleRule("focus", String(shown)),
    h: ({ shown }) => shown >= 0 && toggleRule("hide", String(shown)),
    m: ({ slice }) =>
      navigate({ metric: data.metrics[(slice.metricIndex + 1) % data.metrics.length].name }),
    r: () => byId("timeline").focus(),
    t: () => byId("theme").click(),
    ...Object.fromEntries(TABS.map(({ view }, at) => [at + 1, () => showTab(view)])),
  };
  if (!(event.key in actions)) return;
  event.preventDefault();
  actions[event.key](render());
}

document.body.classList.toggle("has-times", timelineView !== null);
setUpHeader();
setUpTheme(render);
watchState(render);
window.addEventListener("keydown", onPageKey);
window.addEventListener("blur", hideTooltip);
window.addEventListener("scroll", hideTooltip, true);
window.addEventListener("resize", () => fitNames(document.body));
render();
