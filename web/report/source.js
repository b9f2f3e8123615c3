// A function's annotated source, and the instructions under one of its lines.
import { baseName, fitName } from "../names.js";
import { data, functionOf } from "./data.js";
import { barStyle, byId, emptyNote, fill, html, pressable } from "./dom.js";
import { count, quantity } from "./format.js";
import { instructionCosts, instructionsOf, lineKey, listingsOf, noCost } from "./lines.js";
import { navigate } from "./state.js";
import { highlight } from "./syntax.js";

/**
 * @typedef {import("./lines.js").Listing} Listing
 * @typedef {import("./lines.js").LineCost} LineCost
 */

const MAX_LISTED_LINES = 3000;
const LONGEST_HOST_NAME = 120;

/** @param {LineCost} cost */
const heatOf = ({ total, before }) => total - before;

/**
 * The lines to show: those with a cost, and those between whose text we have.
 * @param {Listing} listing
 */
function linesOf({ file, first, last, lines }) {
  const written = Object.keys(data.files[file]?.text ?? {}).map(Number);
  const between = written.filter((line) => line >= first && line <= last);
  const costliest = [...lines].sort((a, b) => Math.abs(heatOf(b[1])) - Math.abs(heatOf(a[1])));
  const shown = new Set([...costliest.map(([line]) => line), ...between]);
  return [...shown].slice(0, MAX_LISTED_LINES).sort((a, b) => a - b);
}

export class SourceView {
  /**
   * @param {import("./slice.js").Slice} slice
   * @param {number} fn
   */
  constructor(slice, fn) {
    this.slice = slice;
    this.fn = fn;
    this.listings = listingsOf(slice, fn);
    this.instructions = instructionsOf(fn);
    const lines = this.listings.flatMap(({ file, lines }) =>
      [...lines].map(([line, cost]) => ({ file, line, cost })),
    );
    this.largest = lines.reduce((most, { cost }) => Math.max(most, Math.abs(heatOf(cost))), 0);
    // In a comparison, the line that went the way the function did.
    const direction = Math.sign(slice.costOf.get(fn)?.total ?? 0) || 1;
    const [hottest] = lines
      .filter(({ cost }) => heatOf(cost))
      .sort(
        (a, b) =>
          Math.sign(b.line) - Math.sign(a.line) || direction * (heatOf(b.cost) - heatOf(a.cost)),
      );
    this.hottest = hottest ? lineKey(hottest.file, hottest.line) : "";
    this.hasCalls = lines.some(({ cost }) => cost.calls > 0);
    /** @type {string | null} */
    this.open = null;
  }

  get titles() {
    const mark = this.slice.isEstimated ? "~" : "";
    const costs = this.slice.isChange ? ["Old", "New", `${mark}Change`] : ["Self", `${mark}Total`];
    return this.hasCalls ? [...costs, "Calls"] : costs;
  }

  /**
   * @param {LineCost} cost
   * @param {boolean} isLine instructions are of the later side only
   */
  costCells(cost, isLine) {
    const { slice } = this;
    const { self, total, before, calls } = cost;
    /** @param {number} value */
    const plain = (value) => value !== 0 && quantity(value, slice.metric.unit);
    const change =
      isLine && Math.abs(total - before) > 1e-9 * total && slice.format(total - before);
    const texts = slice.isChange
      ? [plain(before), plain(total), change]
      : [plain(self), total === self ? plain(total) : slice.formatTotal(total)];
    if (this.hasCalls) texts.push(calls > 0 && `${count(calls)}×`);
    return texts.map((text) => html("td", { class: "amount" }, text));
  }

  /** @param {string} key */
  instructionRows(key) {
    const costOf = instructionCosts(this.slice);
    /** @type {Map<string, {heat: number, rows: HTMLElement[]}>} */
    const hosts = new Map();
    /** @type {(cost: LineCost, ...code: (Node | string)[]) => HTMLElement} */
    const row = (cost, ...code) =>
      html(
        "tr",
        { class: "instruction", style: !this.slice.isChange && barStyle(cost.total, this.largest) },
        ...this.costCells(cost, false),
        html("td"),
        html("td", { class: "code" }, ...code),
      );
    /** @param {string} text */
    const comment = (text) => html("span", { class: "comment" }, text);
    for (const { name, address, text, id } of this.instructions[key]) {
      const host = hosts.get(name) ?? { heat: 0, rows: [] };
      if (!host.rows.length && name !== functionOf(this.fn).name)
        host.rows.push(row(noCost(), comment(`inlined in ${fitName([name], LONGEST_HOST_NAME)}`)));
      host.heat += costOf(id).total;
      host.rows.push(row(costOf(id), comment(`${address}  `), text));
      hosts.set(name, host);
    }
    return [...hosts.values()].sort((a, b) => b.heat - a.heat).flatMap(({ rows }) => rows);
  }

  /**
   * @param {Listing} listing
   * @param {string} open
   */
  lineRows(listing, open) {
    return linesOf(listing).flatMap((line, at, lines) => {
      const key = lineKey(listing.file, line);
      const cost = listing.lines.get(line) ?? noCost();
      const text = data.files[listing.file]?.text[line];
      const opens = key in this.instructions;
      const toggle = () => {
        if (!getSelection()?.toString())
          navigate({ fn: String(this.fn), line: key === open ? "" : key });
      };
      const marks = [
        key === this.hottest && "hottest",
        at > 0 && line > lines[at - 1] + 1 && "after-gap",
        heatOf(cost) < 0 && "fall",
      ];
      const row = html(
        "tr",
        {
          class: ["line", ...marks.filter(Boolean)].join(" "),
          "data-line": key,
          style: barStyle(heatOf(cost), this.largest),
          ...(opens ? { "aria-expanded": String(key === open), ...pressable(toggle) } : {}),
        },
        ...this.costCells(cost, true),
        html("td", { class: "number" }, line > 0 && String(line)),
        line
          ? html("td", { class: "code" }, ...highlight(text ?? ""))
          : html("td", { class: "code comment" }, "no line information"),
      );
      return opens && key === open ? [row, ...this.instructionRows(key)] : [row];
    });
  }

  /** @param {Listing} listing */
  remarks(listing) {
    const file = data.files[listing.file];
    const lacksCode = !data.noSource && !Object.keys(this.instructions).length;
    const whyNoCode =
      data.whyNoCode[this.fn] ??
      (data.allCode ? "the program has none for these lines" : "left out to keep this page small");
    return [
      !data.allText &&
        file &&
        !file.problem &&
        !listing.last &&
        "source left out to keep this page small",
      linesOf(listing).length >= MAX_LISTED_LINES &&
        `only ${count(MAX_LISTED_LINES)} lines are shown`,
      data.noSource && "source was left out",
      file?.problem && `the source ${file.problem}`,
      lacksCode && `no instructions: ${whyNoCode}`,
    ].filter(Boolean);
  }

  /**
   * @param {Listing} listing
   * @param {string} open
   */
  table(listing, open) {
    const name = data.files[listing.file]?.name ?? "";
    const remarks = this.remarks(listing).join(" · ");
    const head = html(
      "tr",
      {},
      ...this.titles.map((title) => html("th", { class: "amount" }, title)),
      html("th"),
      html(
        "th",
        { class: "file", title: `${name}\n${remarks}`.trim() },
        name && `${baseName(name)} `,
        html("small", {}, remarks),
      ),
    );
    return html(
      "table",
      {},
      html("thead", {}, head),
      html("tbody", {}, ...this.lineRows(listing, open)),
    );
  }

  whyEmpty() {
    if (this.listings.length) return "There is no line information for this function.";
    if (data.allListings) return "No lines are listed for this one.";
    return "To stay small, this page lists only the costliest functions; `hotarc list` shows any.";
  }

  /**
   * Scrolls until the opened instructions can be seen, or else the costliest of them.
   * @param {HTMLElement} pane
   * @param {HTMLElement} line
   */
  revealInstructions(pane, line) {
    const rows = [...pane.querySelectorAll("tr.instruction")];
    /** @param {Element} row */
    const heat = (row) => Number(/** @type {HTMLElement} */ (row).style.getPropertyValue("--bar"));
    const costliest = rows.reduce((best, row) => (heat(row) > heat(best) ? row : best), rows[0]);
    for (const row of [rows.at(-1), line, costliest]) row?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {string} open the line whose instructions to show
   * @param {string} notable a line to start at, if not the hottest
   */
  show(open, notable) {
    const pane = byId("source");
    const focused =
      pane.contains(document.activeElement) && document.activeElement?.getAttribute("data-line");
    const { scrollTop } = pane;
    const listings = this.listings.filter(({ file, lines }) =>
      [...lines.keys()].some((line) => line || lineKey(file, 0) in this.instructions),
    );
    this.hottest = notable || this.hottest;
    fill(pane, ...listings.map((listing) => this.table(listing, open)));
    if (!listings.length) pane.append(emptyNote(this.whyEmpty()));
    /** @param {string} key */
    const rowOf = (key) => [...pane.querySelectorAll("tr")].find((row) => row.dataset.line === key);
    const opened = rowOf(open);
    const target = opened ?? rowOf(this.hottest);
    pane.scrollTop = this.open === null ? 0 : scrollTop;
    if (target && (this.open === null || this.open === open)) {
      const middle = pane.getBoundingClientRect().top + pane.clientHeight / 2;
      pane.scrollTop += target.getBoundingClientRect().top - middle;
    }
    if (opened && open !== this.open) this.revealInstructions(pane, opened);
    if (focused) rowOf(focused)?.focus({ preventScroll: true });
    this.open = open;
  }
}
