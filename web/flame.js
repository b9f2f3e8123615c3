// Zoom and search for the SVG that src/reports/pictures/flame.c draws. Its boxes are in depth-first order.
import { fitName, searchNames } from "./names.js";

const MARGIN = 16;
const FRAME_HEIGHT = 70;
const LABEL_INSET = 4;
const CHARACTER_WIDTH = 6.7;

/** @param {string} id */
const part = (id) => /** @type {Element} */ (document.getElementById(id));

const boxes = [...part("boxes").children].map((group) => {
  const [title, rect, text] = group.children;
  const tooltip = title.textContent ?? "";
  const name = tooltip.slice(0, tooltip.lastIndexOf(" ("));
  const [depth, start, share] = ["depth", "start", "share"].map((key) =>
    Number(group.getAttribute(`data-${key}`)),
  );
  const forms = [0, 1, 2]
    .map((form) => group.getAttribute(`data-label${form}`) ?? (form ? "" : name))
    .filter(Boolean);
  return { group, rect, text, tooltip, name, forms, depth, start, share };
});
const picture = document.documentElement;
const fillsWindow = window.self === window.top;
let zoomed = 0;
let query = "";

/**
 * @param {{rect: Element, text: Element, forms: string[]}} box
 * @param {number} x
 * @param {number} width
 */
function place(box, x, width) {
  box.rect.setAttribute("x", String(x));
  box.rect.setAttribute("width", String(width > 3 ? width - 1 : width));
  const label = fitName(box.forms, (width - 2 * LABEL_INSET) / CHARACTER_WIDTH);
  if (label === "" && !box.text.firstChild) return; // most boxes, and text is slow to lay out
  box.text.setAttribute("x", String(x + LABEL_INSET));
  if (box.text.textContent !== label) box.text.textContent = label;
}

/** @param {number} index of the box that is to fill the width */
function zoom(index) {
  zoomed = index;
  const target = boxes[index];
  const span = Number(picture.getAttribute("width")) - 2 * MARGIN;
  let end = index + 1;
  while (end < boxes.length && boxes[end].depth > target.depth) end++;
  let depth = target?.depth;
  for (let at = boxes.length - 1; at >= 0; at--) {
    const box = boxes[at];
    const isInside = at >= index && at < end;
    const isOuter = at < index && box.depth < depth;
    if (isOuter) {
      depth = box.depth;
      place(box, MARGIN, span);
    } else if (isInside) {
      const scale = span / target.share;
      place(box, MARGIN + (box.start - target.start) * scale, box.share * scale);
    }
    box.group.classList.toggle("outer", isOuter);
    box.group.setAttribute("display", isInside || isOuter ? "inline" : "none");
  }
  part("reset").textContent = index ? "Reset zoom" : "";
}

/** @param {string} wanted */
function search(wanted) {
  query = wanted;
  const found = query ? searchNames(query, boxes, []).names : [];
  let share = 0;
  let countedDepth = Infinity; // a match inside another is not counted again
  for (const [at, box] of boxes.entries()) {
    if (box.depth <= countedDepth) countedDepth = Infinity;
    const matches = query !== "" && box.depth > 0 && found[at];
    box.group.classList.toggle("match", matches);
    if (matches && countedDepth === Infinity) {
      share += box.share;
      countedDepth = box.depth;
    }
  }
  part("boxes").classList.toggle("searching", query !== "");
  part("matched").textContent = query && `${query} matches ${(100 * share).toFixed(1)}%`;
}

function askForSearch() {
  search(prompt("Search for a name or a regular expression", query) ?? query);
}

function fitWindow() {
  const width = Math.max(window.innerWidth - MARGIN, 400);
  picture.setAttribute("width", String(width));
  picture.removeAttribute("viewBox");
  for (const corner of document.querySelectorAll(".corner"))
    corner.setAttribute("transform", `translate(${width - MARGIN})`);
  zoom(zoomed);
  pinFrame();
}

/** Keeps the header and the footer in view while a tall graph scrolls between them. */
function pinFrame() {
  const below = Number(picture.getAttribute("height")) - scrollY - innerHeight;
  part("header").setAttribute("transform", `translate(0 ${scrollY})`);
  part("footer").setAttribute("transform", `translate(0 ${-Math.max(below, 0)})`);
}

/** @param {number} index */
function zoomAndReveal(index) {
  zoom(index);
  const y = Number(boxes[index]?.rect.getAttribute("y") ?? 0);
  if (fillsWindow && (y < scrollY + FRAME_HEIGHT || y > scrollY + innerHeight - FRAME_HEIGHT))
    scrollTo(0, y - innerHeight / 2);
}

/** @param {Event} event */
function boxOf(event) {
  const group = /** @type {Element} */ (event.target).parentNode;
  return boxes.findIndex((box) => box.group === group);
}

part("boxes").addEventListener("click", (event) => zoom(Math.max(boxOf(event), 0)));
part("boxes").addEventListener("mouseover", (event) => {
  part("details").textContent = boxes[boxOf(event)]?.tooltip ?? "";
});
part("reset").addEventListener("click", () => zoomAndReveal(0));
part("search").addEventListener("click", askForSearch);
part("search").textContent = "Search";
window.addEventListener("keydown", (event) => {
  if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    askForSearch();
  } else if (event.key === "Escape") {
    search("");
    zoomAndReveal(0);
  }
});
if (fillsWindow) {
  window.addEventListener("resize", fitWindow);
  window.addEventListener("scroll", pinFrame);
  window.addEventListener("load", () => zoomAndReveal(0));
  fitWindow();
}
