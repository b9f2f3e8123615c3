"""How soon the HTML report of a million samples answers a drag over its timeline."""

import json
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from run import HOTARC
from workloads import BENCH, output_of, prepare

BROWSERS = {"chromium": "chromium", "firefox": "firefox-esr"}
VIEWS = {"Flame graph": "flame", "Inverted": "inverted", "Sandwich": "sandwich",
         "Call graph": "graph", "Flame chart": "chart"}
DRAGS = 9
# A task that is queued from a frame's callback runs once that frame has been drawn.
TIME_NEXT_RELEASE = """void (window.redrawn = new Promise((done) =>
    addEventListener("pointerup", () => {
        const start = performance.now();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }, { capture: true, once: true })))"""


class Browser:
    def __init__(self, driver: "subprocess.Popen[str]") -> None:
        self.driver = driver

    def __call__(self, *call: object) -> Any:
        assert self.driver.stdout
        print(json.dumps(call), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        if answer["faults"]:
            sys.exit("\n".join(answer["faults"]))
        return answer["result"]


def drag(page: Browser, rng: random.Random) -> float:
    axis = page("evaluate", "document.getElementById('axis').getBoundingClientRect().toJSON()")
    for share, action in (rng.uniform(0, 0.45), "down"), (rng.uniform(0.55, 0.9), "up"):
        page("mouse.move", round(axis["x"] + share * axis["width"]), round(axis["bottom"]) + 9)
        if action == "up":
            page("evaluate", TIME_NEXT_RELEASE)
        page(f"mouse.{action}")
    return float(page("evaluate", "redrawn"))


def click_thread(page: Browser, track: int) -> float:
    page("evaluate", TIME_NEXT_RELEASE)
    page("click", f".track >> nth={track}")
    return float(page("evaluate", "redrawn"))


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ms ({max(times):.0f})"


def check_answer(page: Browser, folder: Path) -> None:
    time = page("evaluate", "new URLSearchParams(location.hash.slice(1)).get('time')")
    report = output_of(HOTARC, "top", "cpu.pb.gz", "--metric", "samples", "--time", time,
                       "--format", "json", cwd=folder)
    expected = f"{json.loads(report)['total']:,} samples"
    if expected not in (facts := page("textContent", "#facts")):
        sys.exit(f"the page says {facts}, but {time} has {expected}")


def open_report(page: Browser, folder: Path) -> str:
    page("goto", (folder / "report.html").as_uri())
    return f"{page('evaluate', 'performance.now()') / 1000:.1f} s"


def measure_views(page: Browser, folder: Path) -> list[str]:
    page("setViewportSize", {"width": 1280, "height": 800})
    cells = [open_report(page, folder)]
    for view in VIEWS.values():
        page("click", f"#tabs [data-view={view}]")
        rng = random.Random(1)
        cells.append(summary([drag(page, rng) for _ in range(DRAGS)]))
    check_answer(page, folder)
    page("click", "#tabs [data-view=flame]")
    times = [click_thread(page, track) for track in range(1, 6)]
    return [*cells, summary(times)]


def write_report(workload: str, profile: str) -> Path:
    folder = prepare(BENCH.parent / "build" / "bench", workload)
    output_of(HOTARC, "html", profile, "-o", "report.html", cwd=folder)
    print(f"The report of {workload} has {(folder / 'report.html').stat().st_size / 1e6:.1f} MB.\n")
    return folder


def main() -> None:
    folder = write_report("timed", "cpu.pb.gz")
    large = [write_report("addresses", "cpu.prof"), write_report("functions", "stacks.folded")]
    columns = ["Browser", "Opening", *VIEWS, "A thread", *(f"Opening {it.name}" for it in large)]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for kind, name in BROWSERS.items():
        if not (program := shutil.which(name)):
            print(f"| {kind} | not run |")
            continue
        command = ["node", str(BENCH.parent / "tests" / "browser_driver.js"), kind, program]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              encoding="utf-8") as driver:
            page = Browser(driver)
            cells = [*measure_views(page, folder), *(open_report(page, it) for it in large)]
            print(f"| {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
