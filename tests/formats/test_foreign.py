"""What hotarc does not read, it names; and it takes nothing for folded stacks by chance."""

import cProfile
import io
import json
import lzma
import pstats
import tarfile

import pytest

from support import DATA, hotarc, need, run, top


def refusal(path):
    (line,) = hotarc(path, status=1).stderr.splitlines()
    return line


@pytest.mark.parametrize("data, what", [
    (b"FLR\0\0\2\0\1" + bytes(60), "Java Flight Recorder"), (lzma.compress(b"a;b 1\n"), "xz"),
    (b"Nettrace\x14\0\0\0!FastSerialization.1", "dotnet-trace convert"),
    (b"Weight\tSelf Weight\t\tSymbol Name\n9 ms\t0 s\t \tapp 1\n", "Instruments"),
    (b"Function Stack,CPU Time:Self,Module\nTotal,0.0,a\n", "VTune"),
    (b"desc: (none)\ncmd: ./a\ntime_unit: i\n#-----------\nsnapshot=0\n", "Massif"),
    (b"Attaching 1 probe...\n@[bash]: 3\n@[cat]: 4\n", "kstack"),
    (b"# TYPE a_total counter\na_total 3\nb_total 4\n", "Prometheus"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"),
    ({"meta": {"version": 27}, "threads": [{"samples": {"schema": {}, "data": []}}]}, "Gecko"),
    ({"head": {"callFrame": {"functionName": ""}, "selfSize": 0}, "samples": []}, "heap profile"),
    ({"snapshot": {"meta": {}}, "nodes": [1, 2]}, "heap snapshot")])
def test_files(tmp_path, data, what):
    (tmp_path / "in").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    assert what in refusal(tmp_path / "in")


@pytest.mark.parametrize("name, what", [
    ("interchange/expected/perf.report.txt", "`perf report`"),
    ("interchange/expected/go-cpu.top.txt", "pprof's text"),
    ("interchange/expected/callgrind.annotate.txt", "callgrind_annotate"),
    ("viewers/expected/uftrace.report.txt", "uftrace dump")])
def test_the_reports_of_other_tools(name, what):
    assert what in refusal(DATA / name)


@pytest.mark.parametrize("options", [[], ["-b"], ["-q"], ["-b", "-q"]])
def test_gprofs_report(tmp_path, options):
    folder = DATA / "gmon" / "x86_64-pie"
    (tmp_path / "in").write_text(run(need("gprof"), *options, "calls", cwd=folder).stdout)
    assert "gprof's text report; give hotarc the program and gmon.out" in refusal(tmp_path / "in")


def test_pythons_profiles_and_archives(tmp_path):
    cProfile.run("sorted(range(9))", str(tmp_path / "binary"))
    text = io.StringIO()
    pstats.Stats(str(tmp_path / "binary"), stream=text).print_stats()
    (tmp_path / "text").write_text(text.getvalue())
    assert "cProfile" in refusal(tmp_path / "binary") and "cProfile" in refusal(tmp_path / "text")
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        archive.add(DATA / "interchange" / "perf.script", "perf.script")
    assert "tar archive" in refusal(tmp_path / "all.tgz")


@pytest.mark.parametrize("entry, what", [
    ("form.template", "Instruments"), ("r000hs.vtune", "VTune"), ("task.txt", "uftrace"),
    ("notes", "Is a directory")])
def test_folders(tmp_path, entry, what):
    (tmp_path / entry).touch()
    assert what in refusal(tmp_path)


@pytest.mark.parametrize("text", [
    "nr_free_pages 1204\nnr_inactive_anon 9\nnr_active_anon 88\n", "a 1.5\nb 2.5\nc 3.5\n",
    "alice\t30\nbob\t25\n", "1;2;3 4\n5;6;7 8\n", "started; waiting for port 80\ndone; status 0\n",
    "2024-01-05;10:00 12\n2024-01-06;10:00 14\n", "x = 1; y = 2\nz = 3; w = 4\n"])
def test_lines_that_merely_end_in_numbers(text):
    assert "not a profile" in hotarc("-", input=text, status=1).stderr


def test_stacks_of_one_frame_need_another_sign(tmp_path):
    text = "walk 3\nadd 2\nzero 1\n"
    assert "--input-format folded" in hotarc("-", input=text, status=1).stderr
    (tmp_path / "a.folded").write_text(text)
    assert top(tmp_path / "a.folded")["total"] == top("-", input=text + "main 0\n")["total"] == 6
    ours = hotarc("convert", tmp_path / "a.folded", "--to=folded").stdout
    assert top("-", input=ours)["total"] == 6
    assert top("-", input="main; walk 3\nmain; add 2\n").column() == {"walk": 3, "add": 2}
