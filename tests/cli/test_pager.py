"""Long reports on a terminal go through a pager."""

import shlex

import pytest

from support import DATA, HOTARC, hotarc, need
from terminal import open_terminal  # noqa: F401 (a fixture)

MARKER = "sed s/^/paged:/"
CPU = f"{DATA}/gperftools/shop {DATA}/gperftools/cpu.prof"


def start(terminal, arguments, variables=f"PAGER='{MARKER}'", rows=60):
    stacks = "".join(f"main;größe{i} {i + 1}\n" for i in range(5000))
    (terminal.folder / "wide.folded").write_text(stacks)
    terminal.open(f"unset PAGER LESS; trap : INT; {variables} {shlex.quote(HOTARC)} {arguments};"
                  "echo status $?; read end", rows=rows)


@pytest.mark.parametrize("arguments, is_paged", [
    ("top -n 100 wide.folded", True), ("tree -n 0 wide.folded", True),
    ("diff -n 0 wide.folded --vs wide.folded wide.folded --sort name", True),
    ("top wide.folded", False), ("top -n 100 --no-pager wide.folded", False),
    ("top -n 100 --format csv wide.folded", False), ("top -n 100 wide.folded | cat", False),
    ("pprof --text wide.folded", False), (f"pprof --disasm=. {CPU}", False),
])
def test_what_is_paged(terminal, arguments, is_paged):
    start(terminal, arguments)
    assert ("paged:" in terminal.wait_for_last("status 0")) == is_paged


def test_record_is_not_paged(terminal):
    start(terminal, "record -- sh -c 'i=0; while [ $i -lt 99999 ]; do i=$((i+1)); done'", rows=4)
    assert "paged:" not in terminal.wait_for_last("status 0")


@pytest.mark.parametrize("variables", [
    "PAGER=", "PAGER=false HOTARC_PAGER=cat", "PAGER=false TERM=dumb", "PAGER='tail -n 9'",
])
def test_the_variables_choose_the_pager(terminal, variables):
    start(terminal, "top -n 100 wide.folded", variables)
    assert "größe4900" in terminal.wait_for_last("status 0")


def test_a_missing_pager_is_an_error(terminal):
    start(terminal, "top -n 0 wide.folded", "PAGER=no-such-pager")
    assert "--no-pager" in terminal.wait_for_last("status 1")


@pytest.mark.parametrize("variables", ["LC_ALL=C", "LESS=-iX"])
def test_less_shows_colours_and_outlives_an_interrupt(terminal, variables):
    need("less")
    start(terminal, "top -n 0 wide.folded", variables)
    screen = terminal.wait_for("größe4999", then=":")
    assert screen.startswith(hotarc("top", terminal.folder / "wide.folded").stdout.split("\n")[0])
    terminal.press("C-c")
    terminal.press_until("q", "status 0")


def test_the_shell_pages_too(terminal):
    start(terminal, "shell wide.folded")
    terminal.wait_for_last("(hotarc)")
    terminal.press("top 100", "Enter")
    terminal.wait_for("paged:", then="(hotarc)")
