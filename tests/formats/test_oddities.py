"""Files as collectors really leave them. Each case's make.sh states its right answer."""

import struct

import pytest
from pytest import approx

from support import DATA, MIB, hotarc, need, report, run, top


def test_callgrind_names_may_all_come_first(case):
    ours = top(case("callgrind-long-name-table") / "names.out")
    assert (ours["total"], ours.row("f1")["total"], ours.codes) == (3000, 3000, [])
    assert ours.column() == {f"f{number}": 10 for number in range(1, 301)}


def test_a_callgrind_summary_is_the_total(case):
    ours = top(case("callgrind-total-over-100") / "stated.out")
    assert (ours["total"], ours.row("main")["total"], ours.codes) == (1000, 1000, [])
    assert ours.column() == {"query": 600, "render": 200, "main": 100, "[unlisted]": 100}


def test_but_not_xdebugs_peak_of_memory():
    text = "events: Time_(10ns) Memory_(bytes)\nfn=f\n1 5 32\nsummary: 5 400000\n"
    assert top("-", "--metric=Memory", input=text)["total"] == 32


def test_no_callgrind_total_is_above_the_whole_without_a_warning(case):
    ours = top(case("callgrind-total-over-100") / "unstated.out")
    assert (ours["total"], ours.codes) == (1000, ["excess-cost"])


def test_a_callgrind_name_that_is_defined_late_or_never():
    text = "events: Ir\nfl=(4)\nfn=(3)\n1 5\nfn=(1)\n1 7\nfn=(1) late\n2 1\n"
    ours = top("-", input=text)
    assert (ours.column(), ours.codes) == ({"[unnamed 3]": 5, "late": 8}, ["skipped-lines"])
    assert "first line 2" in ours["warnings"][0]["message"]


@pytest.mark.parametrize("text", [
    "events: Ir\nfl=file:///my%20app/caf%C3%A9.js\nfn=f\n1 5\n",
    "main;f (file://localhost/my%20app/caf%c3%a9.js:3) 5\n",
    '{"nodes": [{"id": 1, "callFrame": {"functionName": "f", '
    '"url": "file:///my%20app/caf%C3%A9.js"}}], "samples": [1]}',
    '{"shared": {"frames": [{"name": "f", "file": "file:///my%20app/caf%C3%A9.js"}]}, '
    '"profiles": [{"type": "sampled", "samples": [[0]], "weights": [1]}]}'])
def test_file_urls_are_paths(text):
    assert top("-", input=text)["rows"][0]["file"] == "/my app/café.js"


def test_an_input_may_be_a_file_url(tmp_path):
    (tmp_path / "100% a").write_text("main;f 3\n")
    assert top((tmp_path / "100% a").as_uri()).column() == {"f": 3}


def test_a_forked_child_repeats_its_parents_samples(case):
    ours = top(case("cpu-fork-two-dumps") / "cpu.prof")
    totals = ours.column("total")
    assert totals["before_fork"] == approx(0.3, abs=0.12) and ours.codes == []
    assert totals["after_fork"] == approx(0.6, abs=0.2)


HEADER = struct.pack("<5Q", 0, 3, 0, 1000, 0)
ENDING = struct.pack("<3Q", 0, 1, 0) + b"1000-2000 r-xp 0 00:00 1 /none/p\n"


def records(*pairs):
    return b"".join(struct.pack("<3Q", count, 1, 0x1000 + place) for place, count in pairs)


def cpu_counts(*parts):
    ours = top("-", "--metric=samples", input=b"".join(parts), text=False)
    assert ours.codes == ["binary-missing"]
    return ours.column()


def test_dumps_in_any_order_and_of_other_runs():
    child = HEADER + records((1, 30)) + ENDING
    parent = HEADER + records((2, 60), (1, 10), (1, 21)) + ENDING
    for order in (child, parent), (parent, child), (child, child, parent):
        assert cpu_counts(*order) == {"p+0x1": 31, "p+0x2": 60}
    other = HEADER + records((3, 5), (1, 1)) + ENDING
    assert cpu_counts(parent, other) == {"p+0x1": 32, "p+0x2": 60, "p+0x3": 5}


def test_a_fork_after_the_profilers_buffer_was_written():
    """The buffer holds 2**18 words, the header among them."""
    full = ((1 << 18) - 5) // 3
    assert cpu_counts(HEADER, records((1, 1)) * full, records((2, 10), (3, 4)), ENDING,
                      records((2, 10), (4, 7), (3, 6)), ENDING) == {
        "p+0x1": full, "p+0x2": 10, "p+0x3": 6, "p+0x4": 7}


@pytest.mark.parametrize("build", ["near", "far"])
def test_an_inlined_call_to_mcount(case, tmp_path, build):
    need("clang")
    folder = case("gmon-inlined-mcount")
    graph = report("callgraph", folder / build, folder / f"{build}.gmon")
    assert (graph.row("work")["calls"], graph.row("step")["calls"]) == (500, 500_000)
    assert [edge["name"] for edge in graph.row("step")["callers"]] == ["work"]
    assert "binary-mismatch" not in graph.codes
    run("strip", "-g", "-o", tmp_path / "bare", folder / build)
    assert top(tmp_path / "bare", folder / f"{build}.gmon").column("calls") == {"work": 500}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("trailer", ["", "\n", "\n\n# runtime.MemStats\n# Alloc = 1\n"])
def test_a_go_heap_is_scaled_whatever_its_ending(case, end, trailer):
    text = (case("go-heap-no-trailer") / "go.heap").read_text().rstrip() + trailer
    ours = top("-", input=text.replace("\n", end).encode(), text=False)
    assert ours["total"] == approx(2_934_765, abs=2) and "truncated" not in ours.codes


@pytest.mark.parametrize("name", ["totals.heap", "empty.heap"])
def test_a_heap_without_stacks_says_so(case, name):
    ours = top(case("heap-no-stacks") / name)
    assert (ours.column(), ours.codes) == ({"[no stack]": 40 * MIB}, ["no-stacks"])


def test_so_does_jemallocs():
    text = "heap_v2/1\n  t*: 4: 4096 [0: 0]\n\nMAPPED_LIBRARIES:\n1000-2000 r-xp 0 00:00 1 /p\n"
    ours = top("-", input=text)
    assert (ours["total"], ours.codes) == (4096, ["no-stacks"])
    assert "stacks are missing for 4.00 KiB" in hotarc("-", input=text).stderr


def test_jemallocs_fragmentation_lines_are_not_damage():
    text = (DATA / "gperftools" / "jemalloc.2.heap").read_text().replace("/usr/lib/", "/not/lib/")
    newer = text.replace("\n@", "\n  f: 12345 100 112 7 0 1\n@").replace(
        "\nMAPPED_LIBRARIES:", "frag_util: 0 7 112 28672 256 1 3 400 2\n\nMAPPED_LIBRARIES:")
    assert top("-", input=newer) == top("-", input=text)
