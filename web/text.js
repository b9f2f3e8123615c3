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
export function searchPattern(query) {
  const flags = /[A-Z]/.test(query) ? "" : "i";
  try {
    return new RegExp(query, flags);
  } catch {
    return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  }
}
