// What the flame graph and the report both do with names.

/**
 * The longest form of a name that fits, or else the start of the shortest.
 * @param {string[]} forms longest first
 * @param {number} room in characters
 */
export function fitName(forms, room) {
  if (room < 3) return "";
  return (
    forms.find((form) => form.length <= room) ?? `${forms[forms.length - 1].slice(0, room - 1)}…`
  );
}

/**
 * A search as a regular expression. Case matters only if it has a capital. One that is not valid,
 * such as `operator(`, is taken as plain text.
 * @param {string} query
 */
function searchPattern(query) {
  const flags = /[A-Z]/.test(query) ? "" : "i";
  try {
    return new RegExp(query, flags);
  } catch {
    return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  }
}

/**
 * Which names a search matches. It looks at templates and parameters only if nothing matches
 * without them: otherwise "alloc" would find every C++ function that takes a string.
 * @param {string} query
 * @param {{name: string, bare: string}[]} names
 */
export function matchNames(query, names) {
  const pattern = searchPattern(query);
  const matches = names.map(({ bare }) => bare !== "" && pattern.test(bare));
  return matches.includes(true)
    ? matches
    : names.map(({ name }) => name !== "" && pattern.test(name));
}
