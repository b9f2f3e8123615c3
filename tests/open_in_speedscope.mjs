// Usage: node open_in_speedscope.mjs CHROMIUM FILE...
// Opens each file in the speedscope viewer, has the viewer save what it understood, and prints
// that as one line of JSON: the self cost of each name.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, ...files] = process.argv.slice(2);
const viewer = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });

for (const file of files) {
  const page = await browser.newPage({ offline: true, viewport: { width: 640, height: 400 } });
  page.setDefaultTimeout(120000);
  await page.goto(viewer.href);
  await page.setInputFiles("input[type=file]", file);
  await page.getByText("Left Heavy").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export").click()]);
  const { shared, profiles } = JSON.parse(readFileSync(await download.path(), "utf8"));
  const costs = {};
  const open = [];
  let now = 0;
  for (const { type, frame, at } of profiles[0].events) {
    if (open.length && at > now) costs[open.at(-1)] = (costs[open.at(-1)] ?? 0) + at - now;
    now = at;
    if (type === "O") open.push(shared.frames[frame].name);
    else open.pop();
  }
  console.log(JSON.stringify(costs));
  await page.close();
}
await browser.close();
