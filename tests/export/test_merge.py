"""What `merge` keeps, and the outputs that it refuses."""

import gzip
import re
import struct
import subprocess

import pytest

from interchange import go_pprof
from support import DATA, HOTARC, compile_program, hotarc, top

CPU = DATA / "interchange" / "go-cpu.pb.gz"


def call_offsets(path):
    """By Go's pprof: each function's lines, counted from its start."""
    places = re.findall(r"(\S+) \S+:(\d+):\d+ s=(\d+)", go_pprof("-raw", path))
    return {(name, int(line) - int(start)) for name, line, start in places}


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_calls_keep_their_distance_from_the_start_of_a_function(case, tmp_path, order):
    inputs = [case("go-pgo-start-line") / f"{name}.pb.gz" for name in order]
    hotarc("merge", *inputs, "-o", tmp_path / "default.pgo")
    hotarc("merge", tmp_path / "default.pgo", "-o", tmp_path / "again")
    assert call_offsets(tmp_path / "default.pgo") == {("main.work", 3), ("main.leaf", 1),
                                                      ("main.main", 2)}
    assert (tmp_path / "again").read_bytes() == (tmp_path / "default.pgo").read_bytes()
    assert top(tmp_path / "again", "--metric=samples").row("main.work")["total"] == 100


def test_so_do_those_that_are_named_from_two_builds(tmp_path):
    for name, gap in ("old", ""), ("new", "\n" * 20):
        (tmp_path / name).mkdir()
        program = compile_program(tmp_path / name, gap + "int main(void) { return 0; }", "-no-pie")
        symbols = subprocess.check_output(["nm", program], text=True)
        address = int(re.search(r"(\w+) T main", symbols)[1], 16)
        (tmp_path / name / "cpu").write_bytes(
            struct.pack("<11Q", 0, 3, 0, 1000, 0, 10, 1, address, 0, 1, 0)
            + f"00401000-00402000 r-xp 00001000 00:00 0 {program}\n".encode())
    hotarc("merge", "old/cpu", "new/cpu", "-o", "both", cwd=tmp_path)
    assert call_offsets(tmp_path / "both") == {("main", 0)}


def test_fields_that_only_other_tools_use(case, tmp_path):
    source = case("proto-fields-kept") / "in.pb.gz"
    hotarc("merge", source, source, "-o", tmp_path / "out")
    raw = go_pprof("-raw", tmp_path / "out")
    assert "PeriodType: wallclock nanoseconds" in raw
    assert re.search(r"M=1 \[F\] leaf prog.c:21:7 ", raw)
    assert re.search(r"M=1 main prog.c:12:3 ", raw)
    assert "Doc: https://example.org/wallclock" in raw


def test_joined_profiles_are_called_that(case):
    message = hotarc(case("pprof-concatenated") / "both.pb.gz", status=1).stderr
    assert "a second profile is joined to the first" in message


def test_merging_again_does_not_double_the_sum(tmp_path):
    for name in "a", "b":
        (tmp_path / f"{name}.folded").write_text(f"main;{name} 1\n")
    hotarc("merge", "a.folded", "b.folded", "-o", "all.folded", cwd=tmp_path)
    (tmp_path / "link").symlink_to("all.folded")
    (tmp_path / "list").write_text("a.folded\nall.folded\n")
    for inputs in ["a.folded", "all.folded"], ["link"], ["--files-from", "list"]:
        assert "--add" in hotarc("merge", *inputs, "-o", "all.folded", cwd=tmp_path,
                                 status=2).stderr
    assert top(tmp_path / "all.folded").column() == {"a": 1, "b": 1}


def test_add_counts_the_output_once(tmp_path):
    total = tmp_path / "all.pb.gz"
    for count, more in (1, []), (2, []), (3, [total]):
        hotarc("merge", "--add", "-", *more, "-o", total, input="main;f 5\n")
        assert top(total).column() == {"f": 5 * count}


def test_additions_at_the_same_time_all_count(tmp_path):
    command = [HOTARC, "merge", "--add", CPU, "-o", tmp_path / "all"]
    assert [job.wait() for job in [subprocess.Popen(command) for _ in range(8)]] == [0] * 8
    assert top(tmp_path / "all")["total"] == pytest.approx(8 * top(CPU)["total"])


def test_add_loses_nothing_that_the_output_holds(tmp_path):
    total = tmp_path / "all"
    total.write_bytes(CPU.read_bytes())
    assert "filters" in hotarc("merge", "--add", CPU, "--focus=x", "-o", total, status=2).stderr
    hotarc("merge", "--add", CPU, status=2)
    assert total.read_bytes() == CPU.read_bytes()
    total.write_text("events: Ir Dr\nfn=f\n1 5 6\n")
    assert "holds the metric Dr" in hotarc("merge", "--add", "-", "-o", total, status=1,
                                           input="events: Ir\nfn=f\n1 5\n").stderr
    total.write_bytes(CPU.read_bytes()[:-9])
    hotarc("merge", "--add", "--keep-going", CPU, "-o", total, status=1)
    assert total.read_bytes() == CPU.read_bytes()[:-9]


@pytest.mark.parametrize("name", ["x.afdo", "x.profdata", "x.SVG", "x.html", "perf.data", "x.jfr",
                                  "x.cpuprofile.gz", "x.pb.zst"])
def test_a_name_for_another_format_is_refused(tmp_path, name):
    assert "--to" in hotarc("merge", CPU, "-o", tmp_path / name, status=2).stderr
    assert not (tmp_path / name).exists()
    hotarc("merge", CPU, "--to", "pprof", "-o", tmp_path / name)
    assert gzip.decompress((tmp_path / name).read_bytes())
