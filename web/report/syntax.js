// Just enough colouring to make a line of C, C++, Go, Rust or the like easy to scan.
import { html } from "./dom.js";

const KEYWORDS = `
  auto bool break case catch char class const constexpr continue def default defer delete do
  double else enum false float fn for func function goto if impl inline int let long loop match
  mut namespace new nullptr operator pub range return short sizeof static struct switch template
  this throw true try typedef typename unsigned using var virtual void volatile while`
  .trim()
  .replace(/\s+/g, "|");

const TOKEN_KINDS = ["comment", "string", "keyword", "number"];
const TOKENS = new RegExp(
  [
    String.raw`(//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$))`,
    String.raw`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
    String.raw`\b(${KEYWORDS})\b`,
    String.raw`\b(\d[\w.]*)`,
  ].join("|"),
  "g",
);

/** @param {string} line */
export function highlight(line) {
  const pieces = [];
  let done = 0;
  for (const match of line.matchAll(TOKENS)) {
    const kind = TOKEN_KINDS[match.slice(1).findIndex(Boolean)];
    pieces.push(line.slice(done, match.index), html("span", { class: kind }, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, line.slice(done)];
}
