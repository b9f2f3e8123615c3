// A function's annotated source, and the instructions under one of its lines.
import { data, functionOf } from "./data.js";
import { barStyle, byId, emptyNote, fill, html, pressable } from "./dom.js";
import { baseName, count, quantity } from "./format.js";
import { navigate } from "./state.js";
import { highlight } from "./syntax.js";

/** @typedef {import("./data.js").Span} Span */

const MAX_LISTED_LINES = 3000;

/**
 * The lines to show: those with a cost, and those between whose text we have.
 * @param {Span} span
 */
function linesOf(span) {
  const written = Object.keys(data.files[span.file]?.text ?? {}).map(Number);
  const between = written.filter((line) => line >= span.first && line <= span.last);
  const costliest = span.lines.toSorted((a, b) => Math.abs(b[2]) - Math.abs(a[2]));
  const lines = new Set([...costliest.map(([line]) => line), ...between]);
  return [...lines].slice(0, MAX_LISTED_LINES).sort((a, b) => a - b);
}

/**
 * A function's instructions by "FILE.LINE", each as its body and place in that.
 * @param {number} fn
 */
function instructionsByLine(fn) {
  /** @type {Record<string, number[][]>} */
  const found = {};
  data.code.forEach(({ name, instructions }, body) => {
    const isOwn = name === functionOf(fn).name;
    instructions.forEach(([, , file, line, hostFile, hostLine], at) => {
      const isInlined = hostFile !== undefined;
      const keys = new Set([
        (isOwn || isInlined) && `${file}.${line}`,
        isOwn && isInlined && `${hostFile}.${hostLine}`,
      ]);
      for (const key of keys) if (key) (found[key] ??= []).push([body, at]);
    });
  });
  return found;
}

export class SourceView {
  /**
   * @param {import("./slice.js").Slice} slice
   * @param {number} fn
   */
  constructor(slice, fn) {
    this.slice = slice;
    this.fn = fn;
    this.spans = data.listings[slice.metricIndex].filter((span) => span.fn === fn);
    this.instructions = instructionsByLine(fn);
    this.largest = 0;
    this.hottest = "";
    for (const span of this.spans) {
      for (const [line, , total] of span.lines) {
        if (Math.abs(total) > this.largest && (line || !this.hottest))
          this.hottest = `${span.file}.${line}`;
        this.largest = Math.max(this.largest, Math.abs(total));
      }
    }
    this.hasCalls = this.spans.some((span) => span.lines.some(([, , , calls]) => calls > 0));
    this.wasShown = false;
  }

  /**
   * @param {number} self
   * @param {number} total
   * @param {number} calls
   */
  costCells(self, total, calls) {
    /** @param {number} value */
    const cell = (value) =>
      html("td", { class: "amount" }, value !== 0 && quantity(value, this.slice.metric.unit));
    return [
      cell(self),
      cell(total),
      this.hasCalls && html("td", { class: "amount" }, calls > 0 && `${count(calls)}×`),
    ];
  }

  /** @param {string} key */
  instructionRows(key) {
    const costs = new Map(
      (data.codeCosts[this.slice.metricIndex] ?? []).map(([body, at, ...cost]) => [
        `${body}.${at}`,
        cost,
      ]),
    );
    /** @type {Map<number, number[]>} */
    const bodies = new Map();
    for (const [body, at] of this.instructions[key]) {
      if (!bodies.has(body)) bodies.set(body, []);
      bodies.get(body)?.push(at);
    }
    /** @param {[number, number[]]} entry */
    const heat = ([body, places]) =>
      places.reduce((sum, at) => sum + (costs.get(`${body}.${at}`)?.[1] ?? 0), 0);
    return [...bodies]
      .sort((a, b) => heat(b) - heat(a))
      .flatMap(([body, places]) => {
        const { name, instructions } = data.code[body];
        const rows = places.map((at) => {
          const [self, total] = costs.get(`${body}.${at}`) ?? [0, 0];
          return html(
            "tr",
            { class: "instruction", style: barStyle(total, this.largest) },
            ...this.costCells(self, total, 0),
            html("td"),
            html(
              "td",
              { class: "code" },
              html("span", { class: "comment" }, `${instructions[at][0]}  `),
              instructions[at][1],
            ),
          );
        });
        const isElsewhere = name !== functionOf(this.fn).name;
        const heading = html(
          "tr",
          { class: "instruction" },
          ...this.costCells(0, 0, 0),
          html("td"),
          html("td", { class: "code comment" }, `inlined in ${name}`),
        );
        return isElsewhere ? [heading, ...rows] : rows;
      });
  }

  /**
   * @param {Span} span
   * @param {string} open
   */
  spanRows(span, open) {
    const costs = new Map(span.lines.map(([line, ...cost]) => [line, cost]));
    return linesOf(span).flatMap((line, at, lines) => {
      const key = `${span.file}.${line}`;
      const [self, total, calls] = costs.get(line) ?? [0, 0, 0];
      const text = data.files[span.file]?.text[line];
      const isAfterGap = at > 0 && line > lines[at - 1] + 1;
      const opens = key in this.instructions;
      const toggle = () => {
        if (!getSelection()?.toString())
          navigate({ fn: String(this.fn), line: key === open ? "" : key });
      };
      const row = html(
        "tr",
        {
          class: `line ${key === this.hottest ? "hottest" : ""} ${isAfterGap ? "after-gap" : ""}`,
          "data-line": key,
          style: barStyle(total, this.largest),
          ...(opens ? { "aria-expanded": String(key === open), ...pressable(toggle) } : {}),
        },
        ...this.costCells(self, total, calls),
        html("td", { class: "number" }, line > 0 && String(line)),
        line
          ? html("td", { class: "code" }, ...highlight(text ?? ""))
          : html("td", { class: "code comment" }, "no line information"),
      );
      return opens && key === open ? [row, ...this.instructionRows(key)] : [row];
    });
  }

  /**
   * @param {Span} span
   * @param {string} open
   */
  spanTable(span, open) {
    const file = data.files[span.file];
    const lineCount = linesOf(span).length;
    const isTextCut = !data.allText && file && !file.problem && span.last === 0;
    const isCodeCut = !data.allCode && !Object.keys(this.instructions).length;
    const remarks = [
      isTextCut && "source left out to keep this page small",
      isCodeCut && "instructions left out to keep this page small",
      lineCount >= MAX_LISTED_LINES && `only ${count(MAX_LISTED_LINES)} lines are shown`,
      data.noSource && "source was left out",
      file?.problem && `the source ${file.problem}`,
      this.slice.isChange && "costs of the new side",
      this.slice.isFiltered && "costs without this page's filters",
    ];
    return html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          html("th", { class: "amount" }, "Self"),
          html("th", { class: "amount" }, "Total"),
          this.hasCalls && html("th", { class: "amount" }, "Calls"),
          html("th"),
          html(
            "th",
            { class: "file", title: file?.name ?? null },
            baseName(file?.name ?? ""),
            html("small", {}, remarks.filter(Boolean).join(" · ")),
          ),
        ),
      ),
      html("tbody", {}, ...this.spanRows(span, open)),
    );
  }

  whyEmpty() {
    if (this.spans.length) return "There is no line information for this function.";
    if (data.allListings) return "No lines are listed for this one.";
    return "To stay small, this page lists only the costliest functions; `hotarc list` shows any.";
  }

  /** @param {string} open the line whose instructions to show */
  show(open) {
    const pane = byId("source");
    const focused =
      pane.contains(document.activeElement) && document.activeElement?.getAttribute("data-line");
    const { scrollTop } = pane;
    const spans = this.spans.filter((span) =>
      span.lines.some(([line]) => line || `${span.file}.0` in this.instructions),
    );
    fill(pane, ...spans.map((span) => this.spanTable(span, open)));
    if (!spans.length) pane.append(emptyNote(this.whyEmpty()));
    /** @param {string} key */
    const rowOf = (key) => [...pane.querySelectorAll("tr")].find((row) => row.dataset.line === key);
    pane.scrollTop = this.wasShown ? scrollTop : 0;
    const target = rowOf(open) ?? rowOf(this.hottest);
    if (target && !this.wasShown) {
      pane.scrollTop =
        target.getBoundingClientRect().top -
        pane.getBoundingClientRect().top -
        pane.clientHeight / 2;
    }
    if (focused) rowOf(focused)?.focus({ preventScroll: true });
    this.wasShown = true;
  }
}
