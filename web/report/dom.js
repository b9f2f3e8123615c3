// Making elements. Text from a profile only ever becomes a text node or an attribute's value.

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
