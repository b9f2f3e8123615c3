import shutil

import pytest

from browser import browser
from support import ROOT, SANITIZED, run


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    """`case(name)` builds and records a folder of tests/cases once, and returns where."""
    made = {}

    def make(name):
        if name not in made:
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
