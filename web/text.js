// What the flame graph and the report both do with names.

/**
 * Shortens a name in the middle, since both of its ends say something.
 * @param {string} name
 * @param {number} room in characters
 */
export function fitName(name, room) {
  if (room < 3) return "";
  if (name.length <= room) return name;
  const kept = Math.floor(room) - 1;
  const head = kept >> 1;
  return `${name.slice(0, head)}…${name.slice(head - kept)}`;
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
