// Regular expressions that take time in proportion to the text. The browser's own backtrack, and
// cannot be stopped: `.*a.*b.*c` on long C++ names would freeze the page.

/**
 * @typedef {(next: Step) => Step} Piece makes the steps that match it and then go on to `next`
 * @typedef {object} Step
 * @property {number} id
 * @property {Step[]} next
 * @property {RegExp} [takes] one character
 * @property {string} [needs] ^, $, \b or \B
 * @typedef {{steps: Step[], before: string, moves: (Position | null)[]}} Position
 */

const PATTERN_TOKENS = new RegExp(
  [
    String.raw`\\(?:x[\da-f]{2}|u[\da-f]{4}|c[a-z]|[^])`,
    String.raw`\[(?:\\[^]|[^\]\\])*\]`,
    String.raw`\((?:\?:|\?)?`,
    String.raw`(?:[*+?]|\{\d+(?:,\d*)?\})\??`,
    "[^]",
  ].join("|"),
  "gi",
);
const REPETITION = /^(?:[*+?]|\{(\d+)(,(\d*))?\})/;
const MAX_STEPS = 20000;
const MAX_POSITIONS = 20000;

class Automaton {
  /**
   * @param {string[]} tokens of a valid expression
   * @param {string} flags
   */
  constructor(tokens, flags) {
    this.tokens = tokens;
    this.flags = flags;
    this.stepCount = 0;
    this.goal = this.step([]);
    this.first = this.parseChoice()(this.goal);
    /** @type {Map<string, Position>} */
    this.positions = new Map();
  }

  /**
   * @param {Step[]} next
   * @param {Partial<Step>} condition
   * @returns {Step}
   */
  step(next, condition = {}) {
    if (this.stepCount > MAX_STEPS) throw new SyntaxError("too many repetitions");
    return { id: this.stepCount++, next, ...condition };
  }

  /** @returns {Piece} */
  parseChoice() {
    /** @type {Piece[][]} */
    const choices = [[]];
    for (let token; (token = this.tokens.shift()) && token !== ")";) {
      if (token === "|") choices.push([]);
      else choices[choices.length - 1].push(this.parseRepetition(this.parseAtom(token)));
    }
    return (next) =>
      this.step(choices.map((pieces) => pieces.reduceRight((rest, piece) => piece(rest), next)));
  }

  /**
   * @param {string} token
   * @returns {Piece}
   */
  parseAtom(token) {
    if (token[0] === "(") return this.parseChoice();
    const isPlace = /^(?:[$^]|\\[bB])$/.test(token);
    const condition = isPlace ? { needs: token } : { takes: new RegExp(token, this.flags) };
    return (next) => this.step([next], condition);
  }

  /**
   * @param {Piece} piece
   * @returns {Piece}
   */
  parseRepetition(piece) {
    const found = REPETITION.exec(this.tokens[0] ?? "");
    if (!found) return piece;
    this.tokens.shift();
    const least = Number(found[1] ?? found[0] === "+");
    const bounded = found[2] ? Number(found[3] || Infinity) : least;
    const most = found[1] ? bounded : found[0] === "?" ? 1 : Infinity;
    return (next) => {
      let start = most === Infinity ? this.step([next]) : next;
      if (most === Infinity) start.next.push(piece(start));
      else for (let more = least; more < most; more++) start = this.step([piece(start), next]);
      for (let done = 0; done < least; done++) start = piece(start);
      return start;
    };
  }

  /**
   * @param {Step[]} steps
   * @param {string} before a character of the same kind as the last; empty at the start
   */
  position(steps, before) {
    const key = before + steps.map(({ id }) => id).sort();
    if (this.positions.size > MAX_POSITIONS) this.positions.clear();
    if (!this.positions.has(key)) this.positions.set(key, { steps, before, moves: [] });
    return /** @type {Position} */ (this.positions.get(key));
  }

  /**
   * Where a character leads, or null if there is a match before it.
   * @param {Position} from
   * @param {string} character empty at the end
   */
  move({ steps, before }, character) {
    const isWord = /\w/.test(character);
    const isEdge = isWord !== (before === "a");
    /** @type {Record<string, boolean>} */
    const holds = { "^": !before, $: !character, "\\b": isEdge, "\\B": !isEdge };
    const reached = new Set([this.first, ...steps]);
    /** @type {Set<Step>} */
    const beyond = new Set();
    for (const { next, takes, needs } of reached) {
      if (takes?.test(character)) beyond.add(next[0]);
      if (!takes && (!needs || holds[needs])) next.forEach((step) => reached.add(step));
    }
    return reached.has(this.goal) ? null : this.position([...beyond], isWord ? "a" : " ");
  }

  /** @param {string} text */
  test(text) {
    /** @type {Position | null} */
    let at = this.position([], "");
    for (let index = 0; at && index <= text.length; index++) {
      const code = index < text.length ? text.charCodeAt(index) + 1 : 0;
      if (at.moves[code] === undefined) at.moves[code] = this.move(at, text.charAt(index));
      at = at.moves[code];
    }
    return !at;
  }
}

/**
 * Throws a SyntaxError if the expression is not valid. A leading (?i) ignores case.
 * @param {string} source
 * @returns {{test: (text: string) => boolean}}
 */
export function compilePattern(source) {
  const flags = source.startsWith("(?i)") ? "i" : "";
  const body = source.slice(flags ? 4 : 0);
  const native = new RegExp(body, flags);
  const tokens = body.match(PATTERN_TOKENS) ?? [];
  const looksAround = tokens.some((token) => /^(?:\(\?$|\\[1-9k])/.test(token));
  if (!tokens.some((token) => REPETITION.test(token))) return native;
  // Only backtracking does references and lookarounds. A leading .* would multiply its work.
  return looksAround
    ? new RegExp(body.replace(/^\.\*\??(?!.*\\[1-9k])/, ""), flags)
    : new Automaton([...tokens], flags);
}
