// The top of the page: what the profile is, what to beware of, the controls and the active filters.
import { BASE_LABEL, data, functionOf } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { beforeAndAfter, count, percent, quantity } from "./format.js";
import { SAMPLE_HEAD } from "./stacks.js";
import { navigate, readState, rulesOf, toggleRule } from "./state.js";

/** @typedef {import("./slice.js").Slice} Slice */
/** @typedef {import("./state.js").State} State */

const MAX_LABEL_CHOICES = 200;

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

function showNotices() {
  const notes = [
    data.estimatedStacks &&
      "This profile records calls, not stacks, so the flame graph and anything filtered are " +
        "estimates. Self costs are measured.",
    data.foldedStacks > 0 &&
      `To keep this page small, ${count(data.foldedStacks)} thin stacks end in [folded]. ` +
        "Totals are exact, and so is the table until you filter it; filters and search cannot " +
        "see the folded frames.",
    data.unlabelledStacks > 0 &&
      `The ${count(data.unlabelledStacks)} thinnest stacks have lost their labels, so a label ` +
        "filter misses them; --label on the command line does not.",
    data.remark,
  ];
  fill(
    byId("notices"),
    ...data.warnings.map((message) =>
      html("li", { class: "warning" }, html("b", {}, "Warning "), message),
    ),
    ...notes.map((note) => (note ? html("li", {}, note) : null)),
  );
}

function download() {
  const bytes = Uint8Array.from(atob(byId("proto").textContent ?? ""), (character) =>
    character.charCodeAt(0),
  );
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/gzip" }));
  html("a", {
    href,
    download: `${data.title.replace(/[^\w.-]+/g, "_").slice(0, 80)}.pb.gz`,
  }).click();
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  window.dispatchEvent(new Event("hashchange"));
}

export function setUpHeader() {
  byId("title").textContent = data.title;
  showNotices();
  fill(byId("metric"), ...data.metrics.map(({ name }) => html("option", { value: name }, name)));
  byId("metric").hidden = data.metrics.length < 2;
  byId("metric").addEventListener("change", () => navigate({ metric: control("metric").value }));
  byId("label").addEventListener("change", () =>
    navigate({ label: control("label").value, zoom: "" }),
  );
  // Typing a search is one step in the history.
  byId("search").addEventListener("input", () => {
    const search = control("search").value;
    navigate({ search }, search !== "" && readState().search !== "");
  });
  byId("download").hidden = !byId("proto").textContent;
  if (data.downloadIsFolded) byId("download").title += " (by function, with thin stacks folded)";
  byId("download").addEventListener("click", download);
  byId("theme").addEventListener("click", switchTheme);
  byId("keys").addEventListener("click", () =>
    /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
  );

  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => {
    document.documentElement.dataset.theme = prefersDark.matches ? "light" : "dark";
    switchTheme();
  };
  prefersDark.addEventListener("change", followSystem);
  followSystem();
}

/**
 * The heaviest values of each label, with their shares.
 * @param {Slice} slice
 * @param {string} chosen
 */
function showLabels(slice, chosen) {
  const ofSet = new Float64Array(data.labelSets.length);
  for (let at = 0; at < data.samples.length; at += slice.stacks.sampleSize) {
    ofSet[data.samples[at + 2]] += Math.abs(data.samples[at + SAMPLE_HEAD + slice.metricIndex]);
  }
  /** @type {Map<string, Map<string, number>>} */
  const keys = new Map();
  data.labelSets.forEach((labels, set) => {
    for (const label of labels.filter((text) => text !== BASE_LABEL)) {
      const key = label.split("=")[0];
      const weights = keys.get(key) ?? new Map();
      keys.set(key, weights.set(label, (weights.get(label) ?? 0) + ofSet[set]));
    }
  });
  const groups = [...keys].slice(0, MAX_LABEL_CHOICES).map(([key, weights]) =>
    html(
      "optgroup",
      { label: key },
      ...[...weights]
        .sort((a, b) => b[1] - a[1])
        .filter(([label], at) => at < MAX_LABEL_CHOICES || label === chosen)
        .map(([label, weight]) =>
          html("option", { value: label }, `${label} (${percent(weight, slice.metric.scale)})`),
        ),
    ),
  );
  fill(byId("label"), html("option", { value: "" }, "all samples"), ...groups);
  byId("label").hidden = !groups.length;
  control("label").value = chosen;
}

/**
 * @param {Slice} slice
 * @param {State} state
 */
export function showFacts(slice, state) {
  const { name, unit, total, scale } = slice.metric;
  const isNarrowed = slice.weight[0] < scale * (1 - 1e-9);
  const whole = slice.isChange
    ? beforeAndAfter(slice.value[0], slice.weight[0], unit)
    : quantity(slice.value[0], unit);
  const samples = data.metrics.find(
    (metric) => metric.name === "samples" && metric !== slice.metric,
  );
  const facts = [
    isNarrowed && !slice.isChange
      ? ` of ${quantity(total, unit)} (${percent(slice.value[0], scale)}) ${name}`
      : ` ${name}`,
    (data.filtered || isNarrowed) && "filtered",
    samples && !slice.isChange && `${count(Math.round(samples.total))} samples`,
    data.heapPeriod > 0 && `estimated from one sample per ${quantity(data.heapPeriod, "bytes")}`,
    data.dropsWrappers && "wrappers charged to callers",
    data.profiles > 1 && !slice.isChange && !data.trend && `${count(data.profiles)} profiles`,
  ];
  fill(byId("facts"), html("b", {}, whole), facts.filter(Boolean).join(" · "));
  control("metric").value = name;
  showLabels(slice, state.label);
}

/**
 * @param {Slice} slice
 * @param {State} state
 * @param {Uint8Array | null} matches
 */
export function showChips(slice, state, matches) {
  if (control("search").value !== state.search) control("search").value = state.search;
  /** @param {"focus" | "hide"} kind */
  const ruleChips = (kind) =>
    rulesOf(state[kind]).map((rule) =>
      html(
        "button",
        { class: "chip", title: "Remove this filter", onclick: () => toggleRule(kind, rule) },
        `${kind} `,
        html(
          "span",
          { class: "name" },
          rule.startsWith("/") ? `${rule}/` : functionOf(Number(rule)).label,
        ),
        " ×",
      ),
    );
  /** @param {"focus" | "hide"} kind */
  const searchButton = (kind) =>
    html("button", { onclick: () => toggleRule(kind, `/${state.search}`) }, kind);
  const matchCount = slice.costs.filter(({ fn }) => matches?.[fn]).length;
  fill(
    byId("chips"),
    state.zoom !== "" &&
      html(
        "button",
        { id: "unzoom", class: "chip", onclick: () => navigate({ zoom: "" }) },
        "zoomed ×",
      ),
    ...ruleChips("focus"),
    ...ruleChips("hide"),
    matches &&
      html(
        "span",
        { id: "matched", class: "chip", role: "status" },
        `${count(matchCount)} ${matchCount === 1 ? "match" : "matches"}, `,
        data.foldedStacks > 0 && "at least ",
        html("b", {}, percent(slice.weightOf(matches), slice.metric.scale)),
        ...(matchCount ? [searchButton("focus"), searchButton("hide")] : []),
      ),
  );
}
