"""A page in a headless browser. A console message, script error or request fails the test."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from support import ROOT, missing, need


class Page:
    def __init__(self, driver, kind):
        self.kind = kind
        self.driver = driver

    def __call__(self, method, *arguments):
        """Calls a method of Playwright's page, as in `page("mouse.click", 10, 20)`."""
        print(json.dumps([method, *arguments]), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert not answer["faults"], answer["faults"]
        return answer["result"]

    def open(self, path, fragment="", width=1400, height=900, theme="light"):
        self("goto", "about:blank")
        self("setViewportSize", {"width": width, "height": height})
        self("emulateMedia", {"colorScheme": theme})
        self("goto", f"{path.as_uri()}#{fragment}")
        self.settle()

    def settle(self):
        """Waits for the events and drawing that the last action set off."""
        self("evaluate",
             "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def each(self, selector, expression):
        """A JavaScript expression of `e`, for each matching element."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self("evaluate", f"{elements}.map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def bounds(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")[0]


@contextmanager
def browser(kind):
    """`kind` is "chromium" or "firefox"."""
    if not (ROOT / "node_modules" / "playwright-core").exists():
        missing("playwright-core (npm install)")
    program = shutil.which("firefox-esr") if kind == "firefox" else None
    command = [need("node"), ROOT / "tests" / "browser_driver.js", kind, program or need(kind)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as driver:
        yield Page(driver, kind)
