// What `hotarc diff` says of a comparison. It is about the whole of it, whatever the page filters.
import { fitName } from "../names.js";
import { data, functionOfRow, functions } from "./data.js";
import { byId, fill, html, pressable } from "./dom.js";
import { imported, quantity, relativeChange, signed } from "./format.js";
import { select } from "./state.js";

const LONGEST_NAME_IN_SENTENCE = 70;

/** @param {import("./data.js").Diff} diff */
function judgementOf({ verdict, net, overall, noise }) {
  if (verdict === "regression") return { word: "Regression", tone: "worse" };
  if (overall.new !== 0 && [net, overall].some(({ high }) => high !== null && high < 0))
    return { word: "Improvement", tone: "better" };
  return { word: noise === "none" && !overall.change ? "No change" : "Inconclusive", tone: "" };
}

/**
 * @param {string} sentence
 * @param {(string | null)[]} names
 */
function withShortNames(sentence, names) {
  for (const name of names) {
    const label = functions.find((fn) => fn.name === name)?.label ?? name ?? "";
    if (name)
      sentence = sentence.replaceAll(name, () => fitName([label], LONGEST_NAME_IN_SENTENCE));
  }
  return sentence;
}

/** @param {import("./slice.js").Slice} slice */
export function showVerdict(slice) {
  const { diff } = data;
  if (!diff) return;
  const { overall, net, unit } = diff;
  /** @param {number} value */
  const amount = (value) => quantity(imported(value, unit), unit);
  /** @param {number} value */
  const change = (value) => signed(imported(value, unit), unit);
  /** @param {import("./data.js").Interval} interval */
  const bounds = ({ low, high }) =>
    low === null || high === null || low === high
      ? ""
      : `, 95% interval ${change(low)} to ${change(high)}`;
  const { word, tone } = judgementOf(diff);
  const isAdjusted = Math.abs(net.estimate - overall.change) > 0.005 * Math.abs(overall.old);
  const explanations = [
    ...diff.causes.map((cause) =>
      html(
        "span",
        { role: "link", ...pressable(() => select(functionOfRow(cause))) },
        withShortNames(cause.text, [cause.name, cause.caller]),
      ),
    ),
    ...diff.moves.map(({ text, from, to }) => withShortNames(text, [...from, ...to].slice(0, 8))),
  ];
  const element = byId("verdict");
  element.hidden = false;
  element.className = tone;
  fill(
    element,
    html(
      "p",
      {},
      html("strong", {}, word),
      `${slice.isFiltered ? "Without the filters, the" : "The"} total of ${diff.metric} went from `,
      `${amount(overall.old)} to ${amount(overall.new)}: `,
      html(
        "b",
        {},
        `${change(overall.change)} (${relativeChange(overall.change, overall.old) || "0%"})`,
      ),
      `${bounds(overall)}.`,
      isAdjusted && ` At equal machine speed it is ${change(net.estimate)}${bounds(net)}.`,
    ),
    html("p", {}, ...explanations.flatMap((part, at) => (at ? [" · ", part] : [part]))),
  );
}
