"""Making HTML reports, and reading their panes."""

import base64
import json
import re
from urllib.parse import urlencode

import pytest

from support import hotarc

ROW_HEIGHT = 20
UNITS = {"": 1, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1,
         "B": 1, "KiB": 2 ** 10, "MiB": 2 ** 20, "GiB": 2 ** 30}


def html(directory, *arguments, **options):
    hotarc("html", *arguments, "-o", directory / "report.html", **options)
    return directory / "report.html"


def shown(text):
    """Equals the values of JSON reports that round to an amount on the page."""
    amount = rf"\s*~?\+?(-?[\d.,]+)(?: ({'|'.join(filter(None, UNITS))})\b)?"
    digits, unit = re.match(amount, text or "0").groups("")
    last_place = 10 ** -len(digits.partition(".")[2]) if digits != "0" else 1e-12
    return pytest.approx(float(digits.replace(",", "")) * UNITS[unit],
                         abs=0.52 * last_place * UNITS[unit])


def go_to(page, **state):
    """Follows a link to another view of the open page."""
    page("evaluate", f"location.hash = {json.dumps(urlencode(state))}")
    page.settle()


def state_of(page):
    return page("evaluate", "Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")


def source_lines(page):
    """By line number, the texts of its amounts."""
    return dict(page.each("#source .line", """[Number(e.querySelector("td.number").textContent),
        [...e.querySelectorAll(".amount")].map(cell => cell.textContent)]"""))


def point(page, depth, share):
    """A place in the flame graph, whose boxes are in order of cost."""
    canvas = page.bounds(".flame canvas")
    return canvas["x"] + share * canvas["width"], canvas["y"] + (depth + 0.5) * ROW_HEIGHT


def box_at(page, depth, share):
    page("mouse.move", *point(page, depth, share))
    return page.text("#tooltip .name"), page.text("#tooltip b")


def table(page):
    """The visible rows in order, as their function's name and the text of the other cells."""
    return page.each("#functions .row", """[e.lastChild.title,
        ...[...e.children].slice(0, -1).map(cell => cell.firstChild?.textContent ?? "")]""")


def relatives(page, side):
    return dict(page.each(f"#{side} li", "[e.title, e.lastChild.textContent]"))


def choose(page, name):
    page("click", f"#functions td[title={json.dumps(name, ensure_ascii=False)}]")


def download(page, directory):
    """What the download button saves."""
    if page.kind == "chromium":
        page("download", "#download", str(directory / "saved.pb.gz"))
    else:  # Playwright does not see Firefox's downloads
        (directory / "saved.pb.gz").write_bytes(base64.b64decode(page.text("#proto")))
    return directory / "saved.pb.gz"
