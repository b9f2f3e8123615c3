// The forms of a name, and what a user's text selects, by the rules of src/analysis/view's
// name_forms.c and selector.c.
import { compilePattern } from "./automaton.js";

/** @typedef {{name: string, forms: string[], file?: string, module?: string}} Nameable */

const LONGEST_PARSED_NAME = 65536;
/** An operator's name, whose brackets open nothing; an arrow; a word; or one character. */
const NAME_TOKENS = /operator(?!\w)(?:\(\)| |[-<>=+*/%&|^!~,[\]]*)|->|\w+|[^]/g;
const [NO_FIT, CUT_FIT, WHOLE_FIT] = [0, 1, 2];

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * The longest form of a name that fits, or else both ends of the shortest.
 * @param {string[]} forms longest first
 * @param {number} room in characters
 */
export function fitName(forms, room) {
  if (room < 3) return "";
  const whole = forms.find((form) => form.length <= room);
  if (whole !== undefined) return whole;
  const shortest = forms[forms.length - 1];
  const head = Math.floor(room / 3);
  const cut = `${shortest.slice(0, head)}…${shortest.slice(head + 1 - Math.floor(room))}`;
  return cut.replace(/[\ud800-\udbff]?…[\udc00-\udfff]?/g, "…");
}

/**
 * A name's tokens, with each pair of brackets and its contents as one. `kind` is the bracket of a
 * list of templates or parameters.
 * @param {string} name
 */
function partsOf(name) {
  /** @type {{text: string, kind: string}[]} */
  const parts = [];
  let [depth, start, inName] = [0, 0, false];
  for (const { 0: token, index } of name.matchAll(NAME_TOKENS)) {
    const last = parts[parts.length - 1];
    const opens = "<({[".includes(token);
    if (depth) {
      last.text += token;
      depth += Number(opens) - Number(">)}]".includes(token));
      continue;
    }
    const isAttached = index > 0 && !(inName ? ":." : ":. ").includes(name[index - 1]);
    parts.push({ text: token, kind: opens && isAttached ? token : "" });
    depth = Number(opens);
    inName ||= /^operator(?!\w)/.test(token) || (token === "(" && isAttached);
    if (token === " " && !inName && index < name.lastIndexOf("(") && !name.startsWith("0x"))
      start = parts.length;
  }
  return parts.slice(start);
}

/**
 * Without its return type, and with "…" for the lists that start with one of `dropped`.
 * @param {ReturnType<typeof partsOf>} parts
 * @param {string} dropped
 */
const shortened = (parts, dropped) =>
  parts
    .map(({ text, kind }) =>
      kind && dropped.includes(kind) && text !== "()" ? { "<": "<…>", "(": "(…)" }[kind] : text,
    )
    .join("");

/** @type {Map<string, string>} */
const properNames = new Map();

/** @param {string} name */
function afterReturnType(name) {
  if (name.length > LONGEST_PARSED_NAME || !name.includes(">(") || name.includes(" thunk to "))
    return name;
  if (!properNames.has(name)) properNames.set(name, shortened(partsOf(name), ""));
  return properNames.get(name) ?? name;
}

/**
 * @param {string} wanted
 * @param {string} shown
 */
function fitOf(wanted, shown) {
  if (wanted === shown) return WHOLE_FIT;
  for (let cut = -1; (cut = wanted.indexOf("…", cut + 1)) >= 0;) {
    const hasEnds = shown.startsWith(wanted.slice(0, cut)) && shown.endsWith(wanted.slice(cut + 1));
    if (hasEnds && shown.length >= wanted.length) return CUT_FIT;
  }
  return NO_FIT;
}

/**
 * Every way in which a report may print a function.
 * @param {Nameable} fn
 * @param {boolean} qualified also with what tells equal names apart
 */
function printedForms({ name, forms, file, module }, qualified) {
  const parts = name.length > LONGEST_PARSED_NAME ? null : partsOf(name);
  const plain = [name, ...(parts ? ["<(", "<", "("].map((lists) => shortened(parts, lists)) : [])];
  const files = qualified && file ? ["", ` (${baseName(file)})`, ` (${file})`] : [""];
  const ends = files.flatMap((end) => (qualified && module ? [end, `${end} [${module}]`] : [end]));
  return [
    ...forms,
    afterReturnType(name),
    ...plain.flatMap((form) => ends.map((end) => form + end)),
  ];
}

/**
 * What a text is a printed name of, or null if there is nothing.
 * @param {string} wanted
 * @param {Nameable[]} functions
 * @param {string[]} places
 */
function findNamed(wanted, functions, places) {
  const word = /^[(<[]?(\w*)/.exec(wanted)?.[1] ?? "";
  /** @param {string[]} forms */
  const bestOf = (forms) => Math.max(...forms.map((form) => fitOf(wanted, form)));
  const ofNames = functions.map((fn) =>
    fn.name && fn.name.includes(word) ? bestOf(printedForms(fn, /[)\]]$/.test(wanted))) : NO_FIT,
  );
  const ofPlaces = places.map((place) => bestOf([place, baseName(place), `[${place}]`]));
  const best = [WHOLE_FIT, CUT_FIT].find((fit) => ofNames.includes(fit) || ofPlaces.includes(fit));
  if (!best) return null;
  return { names: ofNames.map((fit) => fit === best), places: ofPlaces.map((fit) => fit === best) };
}

/** @param {string} text */
const undecorated = (text) =>
  text
    .replace(/ \(inlined\)$/, "")
    .replace(/ \S*#\d+$/, "")
    .replace(/ \S*:\d+$/, "")
    .replace(/^0x\S* /, "");

/** @param {string} text */
const escapePattern = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * The pattern that `source` is. One that is not valid, such as `operator(`, is plain text.
 * @param {string} source
 */
function patternOf(source) {
  try {
    return { source, pattern: compilePattern(source) };
  } catch {
    return { source: escapePattern(source), pattern: compilePattern(escapePattern(source)) };
  }
}

/**
 * Which functions, and which files or modules, a text selects, as in --focus. `rule` is the text
 * as the command line would need it.
 * @param {string} text
 * @param {Nameable[]} functions
 * @param {string[]} places
 */
export function selectNames(text, functions, places) {
  const hasPatternCharacters = /[\\^$.|?*+()[\]{}…]/.test(text);
  const mayBeName = hasPatternCharacters || /[: ]/.test(text);
  /** @param {string} wanted */
  const find = (wanted) => (mayBeName && wanted ? findNamed(wanted, functions, places) : null);
  const named = find(text) ?? (undecorated(text) === text ? null : find(undecorated(text)));
  if (named && hasPatternCharacters) return { rule: text, ...named };

  const { source, pattern } = patternOf(text);
  /** @param {string} name */
  const matchesName = (name) => {
    const proper = afterReturnType(name);
    if (pattern.test(proper)) return true;
    return proper !== name && pattern.test(name) && !pattern.test(name.slice(0, -proper.length));
  };
  /** @param {string} place */
  const matchesPlace = (place) =>
    pattern.test(baseName(place)) || (text.includes("/") && pattern.test(place));
  return {
    rule: source,
    names: functions.map(({ name }, at) => named?.names[at] || (name !== "" && matchesName(name))),
    places: places.map((place, at) => named?.places[at] || matchesPlace(place)),
  };
}

/**
 * The same for a search, which ignores case if it would otherwise find nothing.
 * @type {typeof selectNames}
 */
export function searchNames(text, functions, places) {
  const exact = selectNames(text, functions, places);
  if (exact.names.includes(true) || exact.places.includes(true) || /^\(\?i\)|[A-Z]/.test(text))
    return exact;
  return selectNames(`(?i)${exact.rule}`, functions, places);
}
