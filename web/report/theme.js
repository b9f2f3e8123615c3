// Light or dark: as the reader last chose in any report, or else as the system is.
import { byId } from "./dom.js";

const THEME_KEY = "hotarc-theme";

/**
 * A browser can be set to refuse storage; the choice then lasts as long as the page.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {() => void} redraw */
export function setUpTheme(redraw) {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const ofSystem = () => (prefersDark.matches ? "dark" : "light");
  const follow = () => (dataset.theme = withStorage((it) => it.getItem(THEME_KEY)) || ofSystem());
  follow();
  prefersDark.addEventListener("change", () => follow() && redraw());
  byId("theme").addEventListener("click", () => {
    const theme = (dataset.theme = dataset.theme === "dark" ? "light" : "dark");
    withStorage((it) =>
      theme === ofSystem() ? it.removeItem(THEME_KEY) : it.setItem(THEME_KEY, theme),
    );
    redraw();
  });
}
