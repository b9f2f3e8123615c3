// Lets tests/browser.py drive Chromium or Firefox. Each input line is a JSON list of a method of
// Playwright's page, such as "mouse.click", and its arguments. Each output line has the result, and
// any errors or requests that the page has made since.
import { createInterface } from "node:readline";
import playwright from "playwright-core";

const [kind, executablePath] = process.argv.slice(2);
const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

// Playwright's `firefox` needs its own patched build. A stock one speaks WebDriver BiDi.
const browser = await (kind === "firefox"
  ? playwright._bidiFirefox.launch({ executablePath })
  : playwright.chromium.launch({ executablePath, args: CHROMIUM_FLAGS }));
const page = await (await browser.newContext({ offline: kind !== "firefox" })).newPage();
page.setDefaultTimeout(60000);

const faults = [];
let promptAnswer = "";
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => faults.push(`console: ${message.text()}`));
page.on("request", (request) => {
  const isOurs = request.isNavigationRequest() && request.url().startsWith("file:");
  if (!isOurs) faults.push(`request: ${request.url()}`);
});
page.on("dialog", (dialog) => {
  if (dialog.type() !== "prompt") faults.push(`dialog: ${dialog.message()}`);
  dialog.accept(promptAnswer);
});

const extras = {
  answerPrompts: (answer) => (promptAnswer = answer),
  async download(selector, path) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
    await download.saveAs(path);
  },
};

async function call(path, values) {
  if (path in extras) return extras[path](...values);
  const [first, second] = path.split(".");
  const result = await (second ? page[first][second](...values) : page[first](...values));
  return ["goto", "goBack", "reload", "screenshot"].includes(path) ? null : result;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [path, ...values] = JSON.parse(line);
  const result = await call(path, values).catch((error) => void faults.push(error.message));
  console.log(JSON.stringify({ result: result ?? null, faults: faults.splice(0) }));
}
await browser.close();
