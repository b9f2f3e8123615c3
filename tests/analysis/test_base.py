"""--base joins two builds as diff does, and gives shares of the old total."""

import re

import pytest

from simulation import write_folded
from support import MIB, hotarc, need, report, top


@pytest.fixture
def heaps(case):
    folder = case("diff-two-folders")
    return folder / "new.heap", "--base", folder / "old.heap"


@pytest.fixture
def counted(case):
    need("valgrind")
    folder = case("diff-moved-cost")
    return folder / "old.callgrind", folder / "twice.callgrind"


@pytest.mark.parametrize("options", [[], ["--drop-negative"]])
def test_a_static_function_of_two_folders_is_one_row(heaps, options):
    result = top(*heaps, *options)
    assert [(row["name"], row["self"]) for row in result["rows"] if row["self"]] == [("grow", MIB)]
    assert (result["total"], result["base_total"]) == (MIB, 2 * MIB)
    assert result.column() == report("diff", heaps[2], heaps[0]).column("change")


@pytest.mark.parametrize("command, pattern", [
    (["top"], r"1\.00 MiB +50\.0% .* grow"), (["tree"], r"50\.0% .* grow"),
    (["callgraph"], r"1\.00 MiB +50\.0% +grow"), (["list", "grow"], r"self 1\.00 MiB \(50\.0%\)"),
    (["graph"], r"grow\\n\+1\.00 MiB \(50\.0%\)"),
    (["flame"], r"grow \(1\.00 MiB → 2\.00 MiB, \+100\.0%; \+50\.0% of the old total\)"),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_every_report_has_one_join_and_the_old_total(heaps, command, pattern):
    assert len(re.findall(pattern, hotarc(*command, *heaps).stdout)) == 1


def test_a_change_of_nothing_but_growth_is_still_of_the_old_total(tmp_path):
    old = write_folded(tmp_path / "old", {"a": 100, "b": 300})
    new = write_folded(tmp_path / "new", {"a": 200, "b": 300})
    assert re.search(r"100 +25\.0% .* a\n", hotarc("top", new, "--base", old).stdout)


def test_calls_are_subtracted(counted, tmp_path):
    old, twice = counted
    assert top(twice, "--base", old).row("parse")["calls"] == 100000
    hotarc("merge", old, "--base", twice, "-o", tmp_path / "saved")
    for inputs in [old, "--base", twice], [tmp_path / "saved"]:
        parse = report("callgraph", *inputs).row("parse")
        assert parse["calls"] == -100000
        assert {caller["name"]: caller["calls"] for caller in parse["callers"]} == {
            "handle": -100000, "audit": 0}
    assert "+100,000×" in hotarc("graph", twice, "--base", old).stdout


def test_each_sides_costs_go_to_its_own_callers(counted):
    old, twice = counted
    assert top(twice, "--base", old, "--focus", "^audit$").column() == {}
    assert top(twice, "--base", old, "--focus", "^handle$").row("parse")["self"] == pytest.approx(
        top(twice).row("parse")["self"] - top(old).row("parse")["self"])
    assert "style=dashed" not in hotarc("graph", twice, "--base", old).stdout
