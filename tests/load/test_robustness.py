"""Cut, huge and hostile inputs, and outputs that fail."""

import csv
import gzip
import io
import json
import os
import random
import resource
import signal
import struct
import subprocess
import xml.dom.minidom
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from gmon_files import Gmon
from support import DATA, HOTARC, ROOT, SANITIZED, capped, hotarc, need, run, top

FUZZ = Path(HOTARC).parent / "fuzz"

# Text with nothing to mark its end: a cut between records leaves a valid, smaller profile.
OPEN_ENDED = ["interchange/perf.folded", "interchange/perf.script", "interchange/perf-flat.script",
              "gperftools/cpu.raw", "gperftools/threadz.txt", "gperftools/java.heap",
              "gperftools/contention.prof", "interchange/go-mutex.legacy",
              "heaptrack/store.txt", "heaptrack/store.raw",
              "viewers/dtrace.txt", "viewers/bpftrace.txt",
              "interchange/perf-pipe.data", "solaris/old32le/mon.out"]
FRAMED = ["gmon/x86_64-pie/gmon.out", "gmon/powerpc/gmon.out", "gmon/x86_64-nopie/bsd44.out",
          "gmon/x86_64-nopie/bsd.out", "ldprofile/x86_64/libdemo.so.1.profile",
          "solaris/v64le/gmon.out", "solaris/old32le/libdemo.so.profile", "gperftools/cpu.prof",
          "gperftools/cpu-be32.prof", "gperftools/tcmalloc.0002.heap", "gperftools/sampled.heap",
          "gperftools/jemalloc.2.heap", "interchange/go-heap.legacy",
          "interchange/go-goroutine.legacy", "interchange/go-cpu.pb.gz", "interchange/perf.data",
          "interchange/perf-zstd.data", "interchange/callgrind-instr.out",
          "interchange/node.cpuprofile", "interchange/small.speedscope.json",
          "viewers/samply.json", "viewers/uftrace.json"]


@pytest.mark.parametrize("sample", FRAMED + OPEN_ENDED)
def test_a_cut_sample_gives_an_error_or_a_marked_result(tmp_path, sample):
    # Without the system's libraries, whose debug files would take most of the time.
    data = (DATA / sample).read_bytes().replace(b"/usr/lib/", b"/not/lib/")
    path = tmp_path / "cut"
    path.write_bytes(data)
    whole = top(path)
    lengths = random.Random(sample).sample(range(len(data)), 20) + [1, 9, 21, len(data) - 1]
    for length in lengths:
        path.write_bytes(data[:length])
        result = hotarc("--format", "json", path, status=None, errors="replace")
        if result.returncode:
            assert result.returncode == 1 and "error: " + str(path) in result.stderr, length
            continue
        partial = json.loads(result.stdout)
        assert sum(row["self"] for row in partial["rows"]) == approx(partial["total"])
        marked = {"truncated", "skipped-lines"} & {item["code"] for item in partial["warnings"]}
        assert marked or sample in OPEN_ENDED or partial["total"] == approx(whole["total"]), length


@pytest.mark.parametrize("folder", sorted((ROOT / "tests" / "fuzz" / "inputs").glob("*")),
                         ids=lambda folder: folder.name)
def test_what_fuzzing_found_stays_fixed(folder):
    result = run(FUZZ, folder.name, *folder.iterdir(), cwd=DATA, errors="replace")
    assert "runtime error" not in result.stderr


REPORTS = [["top"], ["callgraph", "-n", "0"], ["peek", "f"], ["tree"], ["tree", "--format", "json"],
           ["traces"], ["flame"], ["flame", "--inverted"], ["graph"], ["html"], ["info"],
           *(["merge", "--to", form] for form in ("pprof", "folded", "callgrind", "speedscope"))]


@pytest.mark.parametrize("distinct", [3, 100_000])
@pytest.mark.parametrize("command", REPORTS, ids=" ".join)
def test_a_stack_100000_deep(tmp_path, command, distinct):
    deep = tmp_path / "deep.folded"
    deep.write_text(";".join(f"f{level % distinct}" for level in range(100_000)) + " 7\n")
    hotarc(*command, deep, "-j", "2", "-o", tmp_path / "out", preexec_fn=capped())
    assert 0 < (tmp_path / "out").stat().st_size < 100 << 20
    if command[0] == "merge":
        assert top(tmp_path / "out", "-n", "1")["total"] == 7


@pytest.mark.parametrize("command", REPORTS, ids=" ".join)
def test_a_profile_with_no_cost(tmp_path, command):
    result = hotarc(*command, "-", "-o", tmp_path / "out", input="main;f 0\n",
                    status=1 if command[0] == "peek" else 0)
    assert "[no-samples]" in result.stderr
    assert (tmp_path / "out").exists() == (command[0] != "peek")


def test_small_files_cannot_ask_for_much_memory(tmp_path):
    claims = {
        "gmon": b"gmon" + struct.pack("<I12xBQQII15sc", 1, 0, 0, 1 << 40, 2**32 - 1, 100,
                                      b"seconds", b"s"),
        "cpu": struct.pack("<7Q", 0, 3, 0, 1000, 0, 1, 1 << 60),
        "perf": b"PERFILE2" + struct.pack("<12Q", 104, 1 << 50, 104, 1 << 60, *[1 << 60] * 8),
        "json": b'{"nodes": ' + b"[" * 100_000,
    }
    for name, data in claims.items():
        (tmp_path / name).write_bytes(data)
        message = hotarc(tmp_path / name, status=1, preexec_fn=capped(256, 10)).stderr
        assert name in message and "out of memory" not in message


@pytest.mark.parametrize("tool", ["gzip", "zstd"])
def test_decompression_has_a_limit(tool):
    bomb = run(need(tool), input=b"a;b 1\n" * (4 << 20), text=False).stdout
    assert b"--max-size" in hotarc("-", "--max-size", "1M", input=bomb, text=False, status=1).stderr
    assert b"4,194,304" in hotarc("-", "--max-size", "25M", input=bomb, text=False).stdout


@pytest.mark.skipif(SANITIZED, reason="the budget follows a cap on memory")
@pytest.mark.parametrize("tool", ["gzip", "zstd"])
def test_a_small_file_that_expands_hugely_is_refused_in_little_memory(tool):
    piece = run(need(tool), input=bytes(32 << 20), text=False).stdout
    start = run(need(tool), input=b"heap_v2/1\n", text=False).stdout
    result = hotarc("-", input=start + piece * 128, text=False, status=1,
                    preexec_fn=capped(128, 20))
    assert b"standard input: decompresses to more than" in result.stderr
    assert b"--max-size" in result.stderr


def test_zstd_with_a_long_window():
    packed = run(need("zstd"), "--long=31", input=b"a;b 7\n", text=False).stdout
    assert b"--max-size" in hotarc("-", input=packed, text=False, status=1).stderr
    assert b"7 total" in hotarc("-", "--max-size", "2G", input=packed, text=False).stdout


@pytest.mark.parametrize("damage, cause", [(lambda data: data[:-5], "cut short"),
                                           (lambda data: data[:-8] + bytes(8), "damaged"),
                                           (lambda data: data + b"garbage", "damaged")])
def test_bad_gzip_says_what_is_wrong(damage, cause):
    data = damage(gzip.compress(b"a;b 1\n"))
    assert cause in hotarc("-", input=data, text=False, status=1).stderr.decode()


def test_a_program_through_a_pipe_is_explained():
    program = (DATA / "gmon" / "i686" / "calls").read_bytes()
    assert b"plain file" in hotarc("-", input=program, text=False, status=1).stderr


def test_a_large_plain_file_names_the_flag():
    assert "--max-size" in hotarc("-", "--max-size", "1K", input="a 1\n" * 999, status=1).stderr


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs more than the cap")
def test_a_program_that_does_not_fit_in_memory_is_not_called_stripped(tmp_path):
    with open(tmp_path / "calls", "wb") as program:
        program.write((DATA / "gmon" / "x86_64-pie" / "calls").read_bytes())
        program.truncate(1 << 30)
    message = hotarc(tmp_path / "calls", DATA / "gmon" / "x86_64-pie" / "gmon.out", status=1,
                     preexec_fn=capped(256, 10)).stderr
    assert "calls: there is not enough memory" in message and "ulimit -v" in message


def test_sums_that_lose_digits_say_so():
    assert top("-", input=f"a {2**62}\nb {2**62 + 1}\n").codes == ["saturated"]
    assert "overflow" in hotarc("-", input="a 1e308\na 1e308\n", status=1).stderr


HOSTILE = ["</script><img src=x>", '"quoted" \\ \'back\'', "\x1b[31mred\x07", "=SUM(A1)",
           "$(touch x)`y`", "bad\udcff\udcc0"]


@pytest.fixture
def hostile(tmp_path):
    path = tmp_path / "names.folded"
    path.write_text("".join(f"main;{name} 5\n" for name in HOSTILE), "utf-8", "surrogateescape")
    return path


@pytest.mark.parametrize("command", [["top"], ["callgraph"], ["tree"], ["traces"], ["graph"],
                                     ["flame"], ["html"], ["top", "--format", "csv"],
                                     ["merge", "--to", "speedscope"], ["pprof", "--text"]],
                         ids=" ".join)
def test_names_stay_text(hostile, command):
    text = hotarc(*command, hostile, text=False).stdout.decode()  # valid UTF-8
    assert "\x1b" not in text and "\x07" not in text and "red" in text
    if command == ["flame"]:
        assert not xml.dom.minidom.parseString(text).getElementsByTagName("img")
    if command == ["html"]:
        assert "</script><img" not in text
    if command == ["graph"]:
        assert "&lt;/script&gt;" in run(need("dot"), "-Tsvg", input=text).stdout
    if "csv" in command:
        assert "'=SUM(A1)" in [row[0] for row in csv.reader(io.StringIO(text))]


def test_json_keeps_names_whole(hostile):
    assert set(top(hostile).column()) == set(HOSTILE[:-1]) | {"bad\\xff\\xc0"}


def test_a_path_in_a_profile_may_be_a_pipe_or_device(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in tmp_path / "pipe", "/dev/zero":
        heap = ("heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x1010\n"
                f"MAPPED_LIBRARIES:\n1000-2000 r-xp 0 00:00 1 {path}\n")
        assert list(top("-", input=heap, timeout=20).column()) == [f"{Path(path).name}+0xf"]
        listing = f"events: Ir\nfl={path}\nfn=f\n1 5\n"
        assert hotarc("list", "f", "-", input=listing, timeout=20, status=None).returncode in (0, 1)


def test_the_locale_changes_nothing(tmp_path):
    if run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8",
           status=None).returncode:
        pytest.skip("cannot build a German locale")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    for command in ["top", "--sort", "name"], ["top", "--format", "json"], ["flame"]:
        arguments = [*command, DATA / "interchange" / "go-cpu.pb.gz"]
        assert hotarc(*arguments, env=german).stdout == hotarc(*arguments,
                                                               env={"LC_ALL": "C"}).stdout


def wide_profile(path):
    path.write_text("".join(f"main;function_{number} 1\n" for number in range(50_000)))
    return path


def test_a_full_disk_keeps_the_old_file(tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    profile = wide_profile(tmp_path / "wide.folded")
    before = profile.read_text()
    result = hotarc("merge", "--add", "-", "-o", profile, input="a;b 1\n", status=1,
                    preexec_fn=small_disk)
    assert "cannot write" in result.stderr
    assert profile.read_text() == before and os.listdir(tmp_path) == ["wide.folded"]


def test_a_closed_pipe_is_a_quiet_failure(tmp_path):
    command = [HOTARC, "-n", "0", wide_profile(tmp_path / "wide.folded")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() != 0


def test_an_interruption_keeps_the_old_file(tmp_path):
    """A stand-in for Graphviz sends the signal, so that it comes while the output is pending."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "dot").write_text('#!/bin/sh\nkill -INT "$PPID"\n')
    (tmp_path / "bin" / "dot").chmod(0o755)
    (tmp_path / "graph.svg").write_text("old")
    hotarc("graph", "-", "-o", tmp_path / "graph.svg", input="a;b 1\n", status=-signal.SIGINT,
           env={"PATH": str(tmp_path / "bin")},
           preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (tmp_path / "graph.svg").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["bin", "graph.svg"]


def test_only_its_feature_fails_without_an_optional_library(tmp_path):
    for name in "capstone.so.4", "capstone.so.5", "curl.so.4", "curl-gnutls.so.4":
        (tmp_path / f"lib{name}").write_text("not a library")
    bare = {"LD_LIBRARY_PATH": str(tmp_path), "PATH": str(tmp_path)}
    sample = [DATA / "gmon" / "i686" / name for name in ("calls", "gmon.out")]
    assert "is_even" in hotarc("html", *sample, env=bare).stdout
    assert "libcapstone" in hotarc("disasm", "leaf", *sample, env=bare, status=1).stderr
    assert "graphviz" in hotarc("graph", *sample, "-o", tmp_path / "g.png", env=bare,
                                status=1).stderr
    assert "libcurl" in hotarc("http://127.0.0.1:1/pprof/heap", env=bare, status=1).stderr


def test_gzip_members_and_utf16_read_as_the_plain_text():
    text = "main;f 3\r\nmain;g 4"
    for data in [gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
                 text.encode("utf-16"), b"\xfe\xff" + text.encode("utf-16-be"),
                 text.encode("utf-8-sig")]:
        assert hotarc("-", input=data, text=False).stdout.decode() == hotarc("-", input=text).stdout


def test_a_file_that_ends_before_its_stated_size_is_an_error():
    """Files in sysfs claim to fill a page, which is how a shrinking file looks to a reader."""
    path = Path("/sys/devices/system/cpu/online")
    if not path.exists():
        pytest.skip("there is no sysfs here")
    assert "shrank while being read" in hotarc(path, status=1).stderr


def test_threads_change_nothing_in_a_large_profile(tmp_path):
    generator = random.Random(1)
    own, inclusive, lines = Counter(), Counter(), []
    for _ in range(40_000):
        stack = [f"f{generator.randrange(50)}" for _ in range(generator.randrange(30))]
        value = generator.randrange(1, 100)
        own[stack[-1] if stack else "[no stack]"] += value
        inclusive.update(dict.fromkeys(stack or ["[no stack]"], value))
        lines.append(f"{';'.join(stack)} {value}\n")
    lines.sort(key=lambda line: line[0] == " ")  # an empty stack makes the reader wait
    (tmp_path / "large.folded").write_text("".join(lines))
    for jobs in 1, 4:
        ours = top(tmp_path / "large.folded", "-j", jobs)
        assert (ours.column(), ours.column("total")) == (own, inclusive)


@pytest.mark.parametrize("path", sorted((DATA / "written").glob("[0-9]*")), ids=lambda p: p.name)
def test_what_a_release_wrote_still_opens(path):
    """Go's pprof gives the original 145 samples, 24 of them in rotate."""
    ours = top(path)
    assert ours.row("shop::rotate(unsigned long)")["self"] / ours["total"] == approx(24 / 145)
    assert ours["total"] in (145, approx(1.45)) and ours.codes == []


def test_huge_counts_do_not_make_a_huge_gmon_file(tmp_path):
    def convert(calls, **options):
        gmon = Gmon(0x1000, 0x1100, [1] * 64, [(0x1010, 0x1080, calls)])
        (tmp_path / "mon").write_bytes(gmon.untagged("solaris"))
        return hotarc("merge", "--to", "gmon", "--input-format", "solaris-gmon", tmp_path / "mon",
                      "-o", tmp_path / "out", preexec_fn=capped(128, 10), **options)
    assert "limit of 1000000 extra records" in convert(1 << 57, status=1).stderr
    convert(1 << 40)
    assert sum(row["calls"] or 0 for row in top(tmp_path / "out")["rows"]) == 1 << 40
