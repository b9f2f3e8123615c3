"""top and callgraph on the first four formats, against peers' output and known programs."""

import csv
import io
import math
import re
import struct

import pytest
from pytest import approx

from support import DATA, MIB, compile_program, hotarc, report, run, top

GMON = DATA / "gmon"
SHOP = DATA / "gperftools"
TARGETS = ["x86_64-pie", "x86_64-nopie", "i686", "aarch64", "armhf-thumb", "powerpc", "s390x"]
CALLS = [GMON / "x86_64-pie" / "calls", GMON / "x86_64-pie" / "gmon.out"]
ROTATE = "shop::rotate(unsigned long)"


def gprof_flat(path):
    """name -> (self seconds, calls) from real gprof's flat profile."""
    rows = [line.split() for line in path.read_text().split("\f")[0].splitlines()[5:]]
    return {row[-1]: (float(row[2]), int(row[3]) if len(row) == 7 else None) for row in rows}


@pytest.mark.parametrize("target", TARGETS)
def test_gmon_agrees_with_gprof(target):
    ours = top(GMON / target / "gmon.out", GMON / target / "calls")
    assert (ours["unit"], ours["basis"]) == ("seconds", "estimated")
    expected = gprof_flat(GMON / target / "expected.txt")
    assert len(expected) >= 9
    for name, (seconds, calls) in expected.items():
        assert ours.row(name)["self"] == approx(seconds, abs=0.011), name
        assert ours.row(name)["calls"] == calls, name
    assert sum(ours.column().values()) == approx(ours["total"])


@pytest.mark.parametrize("target", TARGETS)
def test_gmon_callers_are_those_in_the_source(target):
    graph = report("callgraph", GMON / target / "calls", GMON / target / "gmon.out")
    callers = {caller["name"]: caller["calls"] for caller in graph.row("leaf")["callers"]}
    assert callers == {"is_odd": 64, "main": 25, "expr": 25, "driver": 10}
    assert graph.row("fib")["recursive_calls"] == 176
    assert graph.row("is_even")["cycle"] == graph.row("is_odd")["cycle"]
    assert graph.row("expr")["cycle"] == graph.row("term")["cycle"] != graph.row("is_odd")["cycle"]
    assert graph.row("main")["total"] == approx(graph["total"], abs=0.021)


@pytest.mark.parametrize("target", TARGETS)
def test_gmon_needs_no_program_to_be_parsed(target):
    alone = hotarc("--format", "csv", "-", input=(GMON / target / "gmon.out").read_bytes(),
                   text=False, cwd="/")
    seconds = sum(float(row["self"]) for row in csv.DictReader(io.StringIO(alone.stdout.decode())))
    expected = sum(row[0] for row in gprof_flat(GMON / target / "expected.txt").values())
    assert seconds == approx(expected, abs=0.03)
    assert b"binary-missing" in alone.stderr


def test_propagation_agrees_with_gprof():
    graph = report("callgraph", *CALLS)
    entries = re.findall(r"^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +[\d+]* +(\w+)",
                         (GMON / "x86_64-pie" / "expected.txt").read_text(), re.M)
    assert len(entries) >= 10
    for own, children, name in entries:
        if not name.isdigit():
            assert graph.row(name)["total"] == approx(float(own) + float(children), abs=0.011)
    assert [(cycle["calls"], cycle["recursive_calls"]) for cycle in graph["cycles"]] == [
        (5, 70), (16, 122)]


def test_estimated_stacks_keep_self_and_outside_totals():
    plain, filtered = top(*CALLS), top(*CALLS, "--ignore", "no_such_function")
    assert filtered.column() == approx(plain.column())
    assert filtered.column("calls") == plain.column("calls")
    for name in "main", "driver", "leaf", "fib":
        assert filtered.row(name)["total"] == approx(plain.row(name)["total"])


def test_case_gmon_caller_cost(case):
    folder = case("gmon-caller-cost")
    counted = report("callgraph", "prog", "gmon.out", cwd=folder)
    assert counted["basis"] == "estimated"
    assert {caller["name"]: caller["calls"] for caller in counted.row("fill")["callers"]} == {
        "keystrokes": 999, "bulk_load": 1}
    assert "estimated" in hotarc("prog", "gmon.out", cwd=folder).stdout
    sampled = top("cpu.prof", cwd=folder)
    assert sampled["basis"] == "measured"
    assert sampled.row("bulk_load")["total"] > 0.85 * sampled["total"]


def test_case_cpu_common_caller(case):
    ours = top("cpu.prof", cwd=case("cpu-common-caller"))
    for name in "main", "service", "batch":
        assert ours.row(name)["total"] == approx(ours.row("spin")["self"])
    assert ours.row("spin")["self"] > 0.9 * ours["total"]


def test_case_heap_jemalloc_basic(case):
    heap = case("heap-jemalloc-basic") / "je.heap"
    space, objects = top(heap), top(heap, "--metric", "inuse_objects")
    assert (space.row("keep_big")["self"], space.row("keep_small")["self"]) == (3 * MIB, MIB)
    assert (objects.row("keep_big")["self"], objects.row("keep_small")["self"]) == (3, 16)
    assert space["warnings"] == []


@pytest.mark.parametrize("allocator", ["je", "tc"])
def test_case_heap_aslr_merge(case, allocator):
    first, second = (case("heap-aslr-merge") / f"{allocator}{n}.heap" for n in (1, 2))
    both = top(first, second)
    assert (both.row("keep_big")["self"], both.row("keep_small")["self"]) == (6 * MIB, 2 * MIB)
    assert top(first, "--base", second)["rows"] == []


def go_top(name):
    """name -> (flat, cum) from Go's pprof, for values in bytes."""
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(\S+)",
                      (SHOP / "expected" / name).read_text(), re.M)
    return {row[2]: (int(row[0]), int(row[1])) for row in rows}


def test_exact_heap_agrees_with_go_pprof():
    ours, theirs = top(SHOP / "tcmalloc.0002.heap"), go_top("tcmalloc.0002.top.go.txt")
    assert ours.row("label()")["self"] == theirs["label"][0] == 5000000
    assert ours.row("main")["total"] == theirs["main"][1]


def test_sampled_heaps_agree_with_the_perl_tools():
    for heap, expected in [("sampled.heap", "sampled.show_bytes.pprof.txt"),
                           ("jemalloc.2.heap", "jemalloc.2.show_bytes.jeprof.txt")]:
        total = int((SHOP / "expected" / expected).read_text().split()[1])
        assert top(SHOP / heap)["total"] == approx(total, abs=1)


@pytest.mark.parametrize("name, program", [("cpu", "shop"), ("cpu-nopie", "shop-nopie"),
                                           ("cpu-lld", "shop-lld")])
def test_cpu_layouts_agree_with_go_pprof(name, program):
    text = (SHOP / "expected" / f"{name}.top.go.txt").read_text()
    ours = top(SHOP / f"{name}.prof")
    for function, name in ("rotate", ROTATE), ("checksum", "shop::checksum(unsigned long, long)"):
        value, unit = re.search(rf"^ *([\d.]+)(m?s) .* {function} ", text, re.M).groups()
        assert ours.row(name)["self"] == approx(float(value) / (1000 if unit == "ms" else 1))
    assert ours.row(ROTATE)["module"] == program


RECURSIVE = r"""
#include <stdlib.h>
void *volatile held;
static inline __attribute__((always_inline)) void inner(void) { held = malloc(1000); }
__attribute__((noipa)) void descend(int n) { if (n) descend(n - 1); else inner(); held = 0; }
__attribute__((noipa)) void other(void) { held = malloc(300); }
int main(void) { descend(5); other(); return 0; }
"""


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    program = compile_program(folder, RECURSIVE, "-O1", "-ltcmalloc")
    run(program, env={"HEAPPROFILE": str(folder / "run")})
    return folder / "run.0001.heap"


def test_recursion_counts_once_and_inlined_code_has_its_own_row(heap):
    ours = top(heap)
    assert ours.column() == {"inner": 1000, "other": 300}
    assert (ours.row("descend")["total"], ours.row("main")["total"]) == (1000, 1300)
    callees = report("peek", "^descend$", heap).row("descend")["callees"]
    assert {(edge["name"], edge["total"], edge["inlined"]) for edge in callees} == {
        ("descend", 1000, False), ("inner", 1000, True)}


@pytest.mark.parametrize("options, expected", [
    (["--focus", "descend"], {"inner": 1000}),
    (["--ignore", "descend"], {"other": 300}),
    (["--hide", "inner|other"], {"descend": 1000, "main": 300}),
    (["--show", "^main$"], {"main": 1300}),
    (["--show-from", "descend"], {"inner": 1000}),
    (["--prune-from", "descend"], {"descend": 1000, "other": 300}),
    (["--no-inlines"], {"descend": 1000, "other": 300}),
    (["--by", "line"], {"inner prog.c:4": 1000, "other prog.c:6": 300}),
    (["--by", "module"], {"prog": 1300}),
    (["--metric", "alloc_objects"], {"inner": 1, "other": 1}),
    (["-n", "1"], {"inner": 1000}),
])
def test_views(heap, options, expected):
    assert top(heap, *options).column() == expected


def test_sort_orders():
    def names(key):
        return [row["name"] for row in top(*CALLS, "--sort", key)["rows"]]
    assert names("name") == sorted(names("name"))
    assert (names("self")[0], names("total")[0], names("calls")[0]) == ("is_even", "main", "cheap")


def test_sampling_error_is_that_of_a_count():
    row = top(*CALLS, "--error").row("fib")
    assert row["error"] == approx(1.96 * math.sqrt(30) * 0.01)


def test_a_cut_file_gives_its_whole_records(tmp_path):
    words = [0, 3, 0, 1000, 0, 7, 1, 0x1000, 5, 2, 0x2000]
    (tmp_path / "cut.prof").write_bytes(struct.pack(f"<{len(words)}Q", *words))
    ours = top(tmp_path / "cut.prof")
    assert ours["total"] == approx(0.007) and "truncated" in ours.codes
    hotarc(tmp_path / "cut.prof", "--strict", status=1)

    (tmp_path / "gmon.out").write_bytes(CALLS[1].read_bytes()[:-5])
    ours = top(CALLS[0], tmp_path / "gmon.out")
    assert ours["total"] == approx(1.42) and ours.codes == ["truncated"]


def test_unlike_profiles_are_not_added():
    message = hotarc(SHOP / "cpu.prof", SHOP / "sampled.heap", status=1).stderr
    assert "cpu.prof" in message and "sampled.heap" in message and "inuse_space" in message
