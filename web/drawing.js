// The script in the SVG of a call graph.
import { makeMovable } from "./pan_and_zoom.js";

makeMovable(/** @type {SVGSVGElement} */ (document.querySelector("svg")));
