"""heaptrack's files, against what heaptrack_print says of them."""

import re
from collections import Counter

import pytest

from support import DATA, MIB, compile_program, hotarc, need, run, top

FOLDER = DATA / "heaptrack"
TEXT = (FOLDER / "store.txt").read_text()
METRICS = {"allocations": "alloc_objects", "leaked": "inuse_space", "peak": "peak_space"}
FUNCTIONS = ["main", "keep()", "spike()", "churn()", "stretch()"]


def peer_totals(folded):
    totals = Counter()
    for line in folded.read_text().splitlines():
        stack, value = line.rsplit(" ", 1)
        totals.update({name: int(value) for name in ["", *FUNCTIONS] if name in stack})
    return +totals


def our_totals(path, metric):
    result = top(path, "--metric", metric)
    totals = result.column("total")
    return {"": result["total"], **{name: totals[name] for name in FUNCTIONS if name in totals}}


@pytest.mark.parametrize("cost", METRICS)
def test_stored_files(cost):
    expected = peer_totals(FOLDER / "expected" / f"{cost}.folded")
    assert our_totals(FOLDER / "store.txt", METRICS[cost]) == expected
    assert top(FOLDER / "store.raw", "--metric", METRICS[cost])["total"] == expected[""]


def test_fresh_recordings_and_our_own_agree_with_heaptrack_print(tmp_path):
    program = compile_program(tmp_path, (FOLDER / "store.cc").read_text(), "-O1", compiler="g++",
                              suffix=".cc")
    run(need("heaptrack"), "-o", tmp_path / "named", program)
    run("heaptrack", "--raw", "-o", tmp_path / "unnamed", program)
    (named,), (raw,) = tmp_path.glob("named.*"), tmp_path.glob("unnamed.*")
    ours = tmp_path / "ours.pb.gz"
    hotarc("record", "--heap", "--sample-bytes", 1, "-o", ours, program)
    for cost, metric in METRICS.items():
        run("heaptrack_print", "--disable-builtin-suppressions", "--disable-embedded-suppressions",
            "--flamegraph-cost-type", cost, "-F", tmp_path / "folded", named)
        expected = peer_totals(tmp_path / "folded")
        assert our_totals(named, metric) == our_totals(raw, metric) == expected
        assert our_totals(ours, metric) == {**expected, "": expected["main"]}


def test_it_is_not_taken_for_folded_stacks(case, tmp_path):
    path = case("heaptrack-as-folded") / "run.zst"
    assert top(path).column() == {"keep": 3 * MIB}
    assert top(path, "--metric", "peak_space").column() == {"keep": 3 * MIB, "spike": 8 * MIB}
    assert top(path, "--metric", "alloc_objects")["total"] == 1004
    (tmp_path / "folded").write_text("v 10\nw 3\n")
    assert top(tmp_path / "folded").column() == {"v": 10, "w": 3}


def test_inlined_calls_are_innermost_first():
    result = top(FOLDER / "store.txt", "--by", "line")
    assert result["rows"][0]["name"].startswith("take") and result["rows"][0]["line"] == 9
    assert top(FOLDER / "store.txt", "--no-inlines").column()["keep()"] == 300000


@pytest.mark.parametrize("text", [
    "\ufeff\n" + TEXT.replace("\n", "\r\n"),
    TEXT.replace("X ./store\n", "X ./store 'first\na = 1\n+ 0'\n"),
    re.sub(r"(?m)^s \w+ ", "s ", TEXT).replace("v 10400 3", "v 10200 2"),
], ids=["windows", "command-of-several-lines", "format-2"])
def test_other_spellings(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    assert top(tmp_path / "file") == top(FOLDER / "store.txt")


@pytest.mark.parametrize("line", ["+ fff", "- 1", "t 1 fff", "t fff 0", "a 1 fff", "i 1 fff"])
def test_a_record_that_refers_to_nothing_is_an_error(tmp_path, line):
    (tmp_path / "file").write_text(TEXT.replace("+ 0\n", f"+ 0\n{line}\n", 1))
    number = TEXT.splitlines().index("+ 0") + 2
    assert f"line {number}:" in hotarc(tmp_path / "file", status=1).stderr
