// Values as people read them, by the same rules as src/model/units.c and src/reports/pictures/palette.c.
import { data } from "./data.js";

/** @type {Record<string, [string, number][]>} */
const UNITS = {
  seconds: [
    ["ns", 1],
    ["µs", 1e3],
    ["ms", 1e6],
    ["s", 1e9],
  ],
  bytes: [
    ["B", 1],
    ["KiB", 2 ** 10],
    ["MiB", 2 ** 20],
    ["GiB", 2 ** 30],
    ["TiB", 2 ** 40],
  ],
};
const TICK_SPACING = 110;
const TICK_CHARACTER_WIDTH = 7;
const WHOLE_NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * As printf does it, which rounds an exact half to even.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const halves = value * 2 ** (decimals + 1);
  const isTie = Number.isInteger(halves) && halves % 2 !== 0;
  const scale = 10 ** decimals;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** @param {number} value */
export function count(value) {
  const isFraction = Math.abs(value) < 100 && Math.abs(value - Math.round(value)) > 0.005;
  return isFraction
    ? String(Number(value.toPrecision(3)))
    : WHOLE_NUMBERS.format(Math.round(value) + 0);
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function quantity(value, unit) {
  const units = UNITS[unit];
  if (!units || value === 0) return count(value);
  const chosen = data.fixedUnit?.unit === unit ? data.fixedUnit : null;
  const [symbol, size] = chosen
    ? [chosen.symbol, chosen.size]
    : (units.findLast(([, least]) => Math.abs(value) >= 0.9995 * least) ?? units[0]);
  const number = Math.abs(value / size);
  const decimals = chosen ? 2 : Number(number < 99.95) + Number(number < 9.995);
  return `${fixed(value / size, size === 1 ? 0 : decimals)} ${symbol}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
export const signed = (value, unit) => (value > 0 ? "+" : "") + quantity(value, unit);

/**
 * A value of the JSON reports, which have seconds.
 * @param {number} value
 * @param {string} unit
 */
export const imported = (value, unit) => (unit === "seconds" ? value * 1e9 : value);

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => (whole ? `${fixed((100 * part) / whole, 1)}%` : "-");

/**
 * @param {number} change
 * @param {number} before
 */
export function relativeChange(change, before) {
  if (!before) return change ? "new" : "";
  return (change > 0 ? "+" : "") + percent(change, before);
}

/**
 * "1.2 s → 1.5 s"
 * @param {number} change
 * @param {number} weight of both sides
 * @param {string} unit
 */
export function beforeAndAfter(change, weight, unit) {
  const before = (weight - change) / 2;
  const sides = `${quantity(before, unit)} → ${quantity(before + change, unit)}`;
  return `${sides} (${relativeChange(change, before) || "0%"})`;
}

/**
 * @param {number} change
 * @param {number} weight of both sides
 */
export function changeColor(change, weight) {
  const level = [0.02, 0.09, 0.2, 0.43].filter((step) => Math.abs(change) / weight >= step).length;
  return data.changeColors[(data.changeColors.length >> 1) + Math.sign(change) * level];
}

/**
 * The least of 1, 2, 5, 10 and so on that is no smaller.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * A moment of the run, in the seconds that --time takes.
 * @param {number} time
 * @param {number} grain how finely to tell it
 */
export function timeText(time, grain) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(grain) + 1e-9), 0), 9);
  return `${(time / 1e9).toFixed(decimals)} s`;
}

/**
 * The marks of an axis of time, with room for their text on the right.
 * @param {import("./events.js").Range} range
 * @param {number} width
 */
export function ticksOf({ begin, end }, width) {
  const pixel = (end - begin) / (width || 1);
  const step = roundStep(TICK_SPACING * pixel);
  const ticks = [];
  for (let time = Math.ceil(begin / step) * step; time < end; time += step)
    ticks.push({ x: (time - begin) / pixel, text: timeText(time, step) });
  return ticks.filter(({ x, text }) => x + TICK_CHARACTER_WIDTH * text.length < width);
}
