// Making elements. Text from a profile only ever becomes a text node or an attribute's value.
import { fitName } from "../names.js";

/** @typedef {Node | string | null | false} Child */
/**
 * @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes
 */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes = {}, ...children) =>
  furnish(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} color */
export const swatch = (color) => html("i", { class: "swatch", style: `background:${color}` });

/** @param {{x: number, text: string}} tick of an axis */
export const tickSpan = ({ x, text }) => html("span", { style: `left:${x}px` }, text);

/**
 * A name that fitNames() cuts in the middle if there is no room for it.
 * @param {string} name
 */
export const nameSpan = (name) => html("span", { class: "name", "data-name": name }, name);

/** @param {Element} parent */
export function fitNames(parent) {
  const spans = [...parent.querySelectorAll("[data-name]")];
  const names = spans.map((span) => span.getAttribute("data-name") ?? "");
  /** @param {string[]} texts */
  const setTexts = (texts) =>
    spans.forEach((span, at) => span.textContent !== texts[at] && (span.textContent = texts[at]));
  setTexts(names);
  // All are measured before any changes, or each would cost a layout.
  const shares = spans.map(({ clientWidth, scrollWidth }) =>
    scrollWidth > clientWidth ? (clientWidth - 1) / scrollWidth : 1,
  );
  setTexts(
    names.map((name, at) => (shares[at] < 1 && fitName([name], name.length * shares[at])) || name),
  );
}

/**
 * Sizes a canvas for the screen's density, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function penOf(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

export const hideTooltip = () => (byId("tooltip").hidden = true);

/**
 * Shows the tooltip beside the pointer.
 * @param {MouseEvent} event
 */
export function placeTooltip({ clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.hidden = false;
  const left = Math.max(Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 8), 8);
  const isLow = clientY + tooltip.offsetHeight + 24 > innerHeight;
  tooltip.style.translate = `${left}px ${clientY + (isLow ? -tooltip.offsetHeight - 12 : 18)}px`;
}

/** @param {KeyboardEvent} event */
export const isShortcut = (event) => event.altKey || event.ctrlKey || event.metaKey;

/** @param {string} text */
export const emptyNote = (text) => html("p", { class: "empty" }, text);

/**
 * A style that sets how far a bar reaches.
 * @param {number} part
 * @param {number} whole
 */
export const barStyle = (part, whole) => `--bar:${whole ? Math.min(Math.abs(part / whole), 1) : 0}`;

/**
 * Lets Enter and Space stand for a click.
 * @param {() => void} action
 * @returns {Attributes}
 */
export const pressable = (action) => ({
  tabindex: 0,
  onclick: action,
  onkeydown: (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  },
});
