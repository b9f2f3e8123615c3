import csv
import io

import pytest

from simulation import write_folded
from support import DATA, HOTARC, MIB, compile_program, hotarc, report, run, top


def changes(result):
    return {row["name"]: (row["old"], row["new"]) for row in result["rows"]}


@pytest.fixture
def heaps(case):
    folder = case("heap-diff-percent")
    return folder / "before.heap", "--vs", folder / "after.heap"


def test_percentages_are_of_the_functions_own_old_value(heaps):
    result = report("diff", *heaps)
    assert changes(result) == {"cache": (MIB, 2 * MIB), "steady": (8 * MIB, 8 * MIB),
                               "retired": (MIB, 0), "fresh": (0, MIB)}
    assert (result["verdict"], result["noise"]) == (None, "none")
    assert result.column("share") == {"cache": 10, "retired": -10, "fresh": 10}
    for row in result["rows"]:
        assert row["low"] == row["high"] == row["new"] - row["old"]
        assert row["significant"] == (row["name"] != "steady")
    lines = {line.split()[-1]: line.split() for line in hotarc("diff", *heaps).stdout.splitlines()}
    for name, percent in [("(total)", "+10.0%"), ("cache", "+100.0%"), ("steady", "0.0%"),
                          ("retired", "gone"), ("fresh", "new")]:
        assert percent in lines[name]


def test_the_gate_on_exact_profiles(heaps):
    before, _, after = heaps
    assert report("diff", *heaps, "--fail-over", "9.9%", status=3)["verdict"] == "regression"
    assert report("diff", *heaps, "--fail-over", "10%")["verdict"] == "pass"
    assert report("diff", before, before, "--fail-over", "0")["verdict"] == "pass"
    # The total shrinks, though one function is new.
    assert "the total changed by -9.1%" in hotarc("diff", after, before, "--fail-over=2").stdout
    assert report("diff", *heaps, "--focus", "steady", "--fail-over", "2%")["verdict"] == "pass"


def test_a_closed_pipe_does_not_change_the_verdict(heaps):
    script = 'trap "" PIPE; set -o pipefail; { sleep 0.2; "$@"; } | true'
    run("bash", "-c", script, "-", HOTARC, "diff", *heaps, "--fail-over", "2%", status=3)


def test_csv_and_markdown(heaps):
    rows = list(csv.DictReader(io.StringIO(hotarc("diff", *heaps, "--format", "csv").stdout)))
    assert [(row["name"], row["percent"]) for row in rows] == [
        ("cache", "100"), ("fresh", ""), ("retired", "-100"), ("steady", "0")]
    text = hotarc("diff", *heaps, "--format", "markdown", "--fail-over", "2%", status=3).stdout
    assert text.startswith("**❌ Regression:** `cache` grew by 1.00 MiB")
    assert "| `cache` | 1.00 MiB | 2.00 MiB | **+1.00 MiB** | +100.0% | +10.0% | ▲ |" in text


def test_names_cannot_break_out_of_markdown(tmp_path):
    old = write_folded(tmp_path / "old", {"f": 1000})
    new = write_folded(tmp_path / "new", {"f": 1000, "a|b`<img>@team\x1b": 900})
    text = hotarc("diff", old, new, "--format", "markdown", "--fail-over", "2%", status=3).stdout
    assert "| `` a\\|b`<img>@team\\x1b `` |" in text and "\x1b" not in text


MAIN = """#include <stdlib.h>
void *volatile held;
void other(void);
%s
static __attribute__((noipa)) void helper(void) { held = malloc(%d << 20); }
static __attribute__((noinline)) void cloned(int size, int unused) { held = malloc(size); }
int main(int argc, char **argv) { helper(); other(); cloned(4 << 20, argc); return 0; }
"""
OTHER = """#include <stdlib.h>
extern void *volatile held;
static __attribute__((noipa)) void helper(void) { held = malloc(2 << 20); }
void other(void) { helper(); }
"""


def record_exactly(folder, name, padding, size, level):
    folder.mkdir(exist_ok=True)
    (folder / "other.c").write_text(OTHER)
    built = compile_program(folder, MAIN % (padding, size), "other.c", level, "-ltcmalloc")
    program = built.rename(folder / name)
    run(program, env={"HEAPPROFILE": str(folder / "out")})
    return program, folder / "out.0001.heap"


def test_builds_are_joined_by_function(tmp_path):
    """Another folder, another program name, moved lines, and a clone in only one of them."""
    _, old = record_exactly(tmp_path / "v1", "app-1.0", "", 1, "-O0")
    program, new = record_exactly(tmp_path / "v2", "app-2.0", "\n" * 20, 3, "-O2")
    assert "cloned.constprop" in run("nm", program).stdout
    for by, count in [("function", 3), ("line", 3), ("file", 2), ("module", 1)]:
        rows = report("diff", old, "--vs", new, "--by", by)["rows"]
        assert [row["new"] - row["old"] for row in rows] == [2 * MIB] + [0] * (count - 1), by
    first = report("diff", old, "--vs", new)["rows"][0]
    assert (first["name"], first["file"]) == ("helper", str(tmp_path / "v2" / "prog.c"))


def test_each_side_is_named_from_its_own_program(tmp_path):
    """Both were recorded at one path, where the old program no longer is."""
    program, profile = record_exactly(tmp_path, "app", "", 1, "-O0")
    old = [program.rename(tmp_path / "app.old"), profile.rename(tmp_path / "old.heap")]
    _, new = record_exactly(tmp_path, "app", "void pad(void) { held = 0; other(); }", 3, "-O2")
    result = report("diff", *old, "--vs", new)
    assert [(row["name"], row["change"]) for row in result["rows"]] == [
        ("helper", 2 * MIB), ("cloned", 0), ("helper", 0)]


def test_unnamed_code_of_two_builds_is_compared_as_a_whole(tmp_path):
    old = record_exactly(tmp_path / "v1", "app", "", 1, "-O0")
    new = record_exactly(tmp_path / "v2", "app", "", 1, "-O2")
    run("strip", old[0], new[0])
    result = report("diff", old[1], "--vs", new[1], "--fail-over", "2%")
    assert changes(result) == {"[app]": (7 * MIB, 7 * MIB)}


@pytest.mark.parametrize("stripped", [False, True])
def test_recordings_of_two_builds_are_joined(tmp_path, stripped):
    for version, size, level in [("v1", 1, "-O0"), ("v2", 3, "-O2")]:
        folder = tmp_path / version
        folder.mkdir()
        (folder / "other.c").write_text(OTHER)
        program = compile_program(folder, MAIN % ("", size), "other.c", level, *["-s"] * stripped)
        hotarc("record", "--heap", "--sample-bytes", 1, "-o", tmp_path / f"{version}.pb.gz",
               program.rename(folder / version))
    result = report("diff", tmp_path / "v1.pb.gz", tmp_path / "v2.pb.gz")
    assert [(row["name"], row["change"]) for row in result["rows"] if row["change"]] == [
        ("[v2]" if stripped else "helper", 2 * MIB)]
    assert len([row for row in result["rows"] if row["name"] == "helper"]) == (0 if stripped else 2)


@pytest.mark.parametrize("inputs", [
    ["gmon/x86_64-pie/calls", "gmon/x86_64-pie/gmon.out"],
    ["gperftools/shop", "gperftools/libmix.so", "gperftools/cpu.prof"],
    ["interchange/go-cpu.pb.gz"], ["interchange/perf.folded"], ["interchange/go-mutex.pb.gz"],
], ids=lambda inputs: inputs[-1])
def test_values_are_tops_and_nothing_differs_from_itself(inputs):
    paths = [DATA / name for name in inputs]
    result = report("diff", *paths, paths[-1], "--vs", paths[-1])
    assert result.column("old") == pytest.approx(top(*paths).column("self"))
    assert result.column("new") == pytest.approx(result.column("old"))
    assert not any(row["significant"] for row in result["rows"])


def test_one_run_a_side_says_that_noise_is_understated(tmp_path):
    old = write_folded(tmp_path / "old", {"a": 1000, "b": 100, "c": 900})
    new = write_folded(tmp_path / "new", {"a": 1030, "b": 300, "c": 880})
    assert "understates" in hotarc("diff", old, "--vs", new).stdout
    assert [row["significant"] for row in report("diff", old, new)["rows"]] == [True, False, False]
    result = report("diff", old, old, "--fail-over", "2%", status=4)
    assert result["verdict"] == "inconclusive" and result["runs_needed"] > 1


def test_mistakes_are_explained(heaps, tmp_path):
    before = heaps[0]
    assert "--vs" in hotarc("diff", before, status=2).stderr
    assert "2%" in hotarc("diff", *heaps, "--fail-over", "0.02", status=2).stderr
    assert "percentage" in hotarc("diff", *heaps, "--fail-over", "lots", status=2).stderr
    assert "no files" in hotarc("diff", tmp_path, "--vs", before, status=1).stderr
    cpu = DATA / "interchange" / "go-cpu.pb.gz"
    assert "cannot be compared" in hotarc("diff", before, "--vs", cpu, status=1).stderr
