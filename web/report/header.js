// The top of the page: what the profile is, what to beware of, and the controls.
import { BASE_LABEL, data } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { bytesOfBase64 } from "./events.js";
import { beforeAndAfter, count, percent, quantity } from "./format.js";
import { navigate } from "./state.js";

/** @typedef {import("./slice.js").Slice} Slice */
/** @typedef {import("./state.js").State} State */

const MAX_LABEL_CHOICES = 200;

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

function showNotices() {
  const losses = [
    data.foldedStacks > 0 &&
      `${count(data.foldedStacks)} thin stacks end in [folded], which filters and search cannot see into`,
    data.unlabelledStacks > 0 && `${count(data.unlabelledStacks)} stacks have lost their labels`,
    data.timeline?.thinned && "some samples were joined in time, which blurs the edges of a range",
  ];
  const notes = [
    data.estimatedStacks &&
      "This profile records calls, not stacks, so the flame graph and anything filtered are " +
        "estimates. Self costs are measured.",
    losses.some(Boolean) && `To keep this page small, ${losses.filter(Boolean).join("; ")}.`,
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
  const bytes = bytesOfBase64(byId("proto").textContent ?? "");
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/gzip" }));
  html("a", {
    href,
    download: `${data.title.replace(/[^\w.-]+/g, "_").slice(0, 80)}.pb.gz`,
  }).click();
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
  byId("search").addEventListener("input", () =>
    navigate({ search: control("search").value, fn: "", center: "", line: "" }, "search"),
  );
  byId("download").hidden = !byId("proto").textContent;
  if (data.downloadIsFolded) byId("download").title += " (by function, with thin stacks folded)";
  byId("download").addEventListener("click", download);
  byId("keys").addEventListener("click", () =>
    /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
  );
}

/**
 * The heaviest values of each label, with their shares.
 * @param {Slice} slice
 * @param {string} chosen
 */
function showLabels(slice, chosen) {
  const ofSet = new Float64Array(data.labelSets.length);
  const { stacks, events, range, metricIndex } = slice;
  const all = stacks.valuesOf(metricIndex);
  const values = events && range ? events.cut(all, metricIndex, range, -1).within : all;
  for (let row = 0; row < values.length; row++)
    if (stacks.labelsOfRow[row] >= 0) ofSet[stacks.labelsOfRow[row]] += Math.abs(values[row]);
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
          html("option", { value: label }, `${label} (${percent(weight, slice.scale)})`),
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
  const { name, unit, counter } = slice.metric;
  const { total, scale } = slice;
  const isNarrowed =
    (data.filtered || slice.filter.isActive) && slice.weight[0] < scale * (1 - 1e-6);
  const isShare = isNarrowed && !slice.isChange;
  const whole = slice.isChange
    ? beforeAndAfter(slice.value[0], slice.weight[0], unit)
    : quantity(slice.value[0], unit);
  const isCounted = counter >= 0 && counter !== slice.metricIndex && !slice.isChange;
  const samples = isCounted ? Math.round(slice.sumOf(counter)) : 0;
  const facts = [
    isShare
      ? ` of ${quantity(total, unit)} (${percent(slice.value[0], scale)}) ${name}`
      : ` ${name}`,
    (data.filtered || isNarrowed) && !isShare && "filtered",
    isCounted && `${count(samples)} ${samples === 1 ? "sample" : "samples"}`,
    data.heapPeriod > 0 && `estimated from one sample per ${quantity(data.heapPeriod, "bytes")}`,
    data.dropsWrappers && "wrappers charged to callers",
    data.trend && `from the first to the last of ${count(data.trend.dumps.length)} dumps`,
    data.profiles > 1 && !slice.isChange && !data.trend && `${count(data.profiles)} profiles`,
  ];
  fill(byId("facts"), html("b", {}, whole), facts.filter(Boolean).join(" · "));
  control("metric").value = name;
  showLabels(slice, state.label);
}
