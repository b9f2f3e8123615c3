import re
import shutil

import pytest

from browser import browser
from support import LIGHT, ROOT, SANITIZED, leave_out_peers, run

# Crafted inputs of great size, simulations, and a third round of every recording.
SLOW = re.compile(r"test_hostile_|test_diff_statistics|::.*\[root\b")


def pytest_runtest_setup(item):
    if LIGHT and SLOW.search(item.nodeid):
        pytest.skip("needs more time")


def pytest_terminal_summary(terminalreporter):
    """One line for all that the light tests leave out."""
    skipped = terminalreporter.stats.get("skipped", [])
    if LIGHT and skipped:
        terminalreporter.reportchars = "fE"
        needs = {report.longrepr[2].partition("needs ")[2] for report in skipped} - {""}
        terminalreporter.write_line(f"Left out {len(skipped)} tests, which need "
                                    f"{', '.join(sorted(needs))}. `./build.sh test-all` runs them.")


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    """`case(name)` builds and records a folder of tests/cases once, and returns where."""
    made = {}

    def make(name):
        if name not in made:
            leave_out_peers((ROOT / "tests" / "cases" / name / "make.sh").read_text())
            folder = tmp_path_factory.mktemp("case") / name
            shutil.copytree(ROOT / "tests" / "cases" / name, folder)
            shutil.copytree(ROOT / "tests" / "cases" / "lib", folder.parent / "lib")
            run("sh", "make.sh", cwd=folder)
            made[name] = folder
        return made[name]

    return make


# The sanitizers watch only the writing of a page, which is the same for any browser.
@pytest.fixture(scope="session", params=["chromium"] if SANITIZED else ["chromium", "firefox"])
def page(request):
    with browser(request.param) as opened:
        yield opened
