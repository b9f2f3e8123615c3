"""The formats of gperftools, jemalloc, Go's text pages and Java agents, through hotarc's commands.

Expected values are Go pprof's, from the samples' `expected` folders, or known by construction.
"""

import gzip
import math
import re
import shutil
import struct

import pytest

from support import DATA, MIB, hotarc, need, report, run, top

SAMPLES = DATA / "gperftools"
GO = DATA / "interchange"
SCRAMBLE = "scramble(unsigned long, long)"
# Link-time addresses inside shop's scramble() and run_cpu(), from expected/cpu.frames.txt.
IN_SCRAMBLE, IN_RUN_CPU = 0x1603, 0x1AB9


def cpu_profile(records, tail="", version=0, period=10000, trailer=(0, 1, 0)):
    words = [0, 3, version, period, 0]
    for count, stack in records:
        words += [count, len(stack), *stack]
    return struct.pack(f"<{len(words) + len(trailer)}Q", *words, *trailer) + tail.encode()


@pytest.fixture
def write(tmp_path):
    def write_file(contents, name="profile"):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path
    return write_file


def go_totals(path):
    """The sum of each column in the output of Go's `pprof -raw`."""
    lines = path.read_text().split("Samples:\n")[1].split("Locations")[0].splitlines()
    names = [column.split("/")[0] for column in lines[0].split()]
    rows = [line.split(":")[0].split() for line in lines[1:] if re.match(r" +\d", line)]
    return {name: sum(int(row[i]) for row in rows) for i, name in enumerate(names)}, len(rows)


@pytest.mark.parametrize("profile, expected", [
    (GO / "go-heap.legacy", GO / "expected/go-heap.legacy.raw.txt"),
    (GO / "go-mutex.legacy", GO / "expected/go-mutex.legacy.raw.txt"),
    (GO / "go-goroutine.legacy", GO / "expected/go-goroutine.legacy.raw.txt"),
    (SAMPLES / "java.heap", SAMPLES / "expected/java.raw.go.txt"),
    (SAMPLES / "threadz.txt", SAMPLES / "expected/threadz.raw.go.txt"),
], ids=lambda path: path.name)
def test_totals_are_those_of_go_pprof(profile, expected):
    totals, records = go_totals(expected)
    for metric, total in totals.items():
        ours = top("--metric", metric, profile)["total"] * (1e9 if metric == "delay" else 1)
        assert total - 0.01 <= ours < total + records  # Go truncates each record


def test_go_text_profiles_carry_their_own_names():
    heap = top(GO / "go-heap.legacy")
    assert heap["rows"][0]["name"] == "main.keep"
    assert heap["rows"][0]["file"] == "example.org/gowork/main.go"
    assert heap.codes == []
    lines = top("--by", "line", GO / "go-mutex.legacy")
    assert lines.row("main.contend.func1 main.go:69")["total"] == pytest.approx(0.179109286)


def test_goroutine_labels_can_be_filtered(write):
    path = write('goroutine profile: total 5\n'
                 '3 @ 0x11 0x21\n# labels: {"tenant":"a \\"b\\"", "zone":"x"}\n'
                 '#\t0x10\tmain.wait+0x10\t/a b/m.go:3\n#\t0x20\tmain.main+0x5\tm.go:9\n\n'
                 '2 @ 0x21\n#\t0x20\tmain.main+0x5\tm.go:9\n\n')
    assert top(path).column() == {"main.wait": 3, "main.main": 2}
    assert top(path).row("main.wait")["file"] == "/a b/m.go"
    assert top("--label", 'tenant=a "b"', path).column() == {"main.wait": 3}


@pytest.mark.parametrize("name", ["cpu-be64", "cpu-le32", "cpu-be32"])
def test_every_encoding(name):
    result = top("--metric", "samples", SAMPLES / "shop-nopie", SAMPLES / f"{name}.prof")
    assert result["total"] == 149
    assert result.row("clerk(void*)")["total"] == 56


BASE = 0x7000_0000_0000
LINUX = f"{BASE + 0x1000:x}-{BASE + 0x2000:x} r-xp 00001000 08:01 7 "
WHOLE = f"{BASE:x}-{BASE + 0x3000:x}"
MAPS = {
    "linux": LINUX + "{dir}/shop",
    "deleted": LINUX + "{dir}/shop (deleted)",
    "spaces": LINUX + "{dir}/my shop",
    "logged": "I0102 03:04:05.6 heap.cc:12] " + LINUX + "{dir}/shop",
    "build": "build={dir}\n" + LINUX + "$build/shop",
    "variable": "root={dir}\nname=shop\n" + LINUX + "$root/$name",
    "brief": f"  {WHOLE}: {{dir}}/shop",
    "brief-offset": f"{BASE + 0x1000:x}-{BASE + 0x2000:x}: r-xp {{dir}}/shop (@1000)",
    "freebsd": f"{BASE:#x} {BASE + 0x3000:#x} 3 0 0xc1 r-x 1 0 0x1000 COW NC vnode {{dir}}/shop"
               " NCH -1",
    "huge-page": f"{BASE + 0x1000:x}-{BASE + 0x1800:x} r-xp 00000000 00:0f 9 /anon_hugepage"
                 f" (deleted)\n{BASE + 0x1800:x}-{BASE + 0x2000:x} r-xp 00001800 08:01 7"
                 " {dir}/shop",
}


@pytest.mark.parametrize("form", MAPS)
def test_every_form_of_memory_map(form, write, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("shop", "my shop"):
        shutil.copy(SAMPLES / "shop", folder / name)
    stack = [BASE + IN_SCRAMBLE, BASE + IN_RUN_CPU + 1]
    result = top(write(cpu_profile([(50, stack)], MAPS[form].format(dir=folder) + "\n")))
    assert result.column("total") == {SCRAMBLE: 0.5, "run_cpu()": 0.5}
    assert "skipped-lines" not in result.codes


def test_brief_map_line_with_a_build_id(write):
    path = write(cpu_profile([(50, [BASE + 5])], f"{WHOLE}: /bin/demo (@0) 0123abcd0123abcd\n"))
    assert "0123abcd0123abcd" in hotarc("info", path).stdout
    assert top(path).column() == {"demo+0x5": 0.5}


def test_without_a_map_a_fixed_program_is_still_named(write):
    whole = (SAMPLES / "cpu-nopie.prof").read_bytes()
    end = whole.index(struct.pack("<3Q", 0, 1, 0)) + 24
    result = top("--metric", "samples", SAMPLES / "shop-nopie", write(whole[:end]))
    assert result.row("clerk(void*)")["total"] == 56
    assert "unmapped" in result.codes


@pytest.mark.parametrize("tag, size", [
    ("heapprofile", 100000),
    ("growth", 100000),
    ("fragmentationz", 100000),
    ("heap/1048576", 524288),
    ("heap", 131072),
    ("heap_v2/524288", 100000 / -math.expm1(-100000 / 524288)),
    ("heapz_v2/1", 100000),
])
def test_heap_sampling_is_undone(tag, size, write):
    record = "1: 100000 [1: 100000] @"
    path = write(f"heap profile: {record} {tag}\n{record} 0x1001 0x2001\n"
                 "MAPPED_LIBRARIES:\n")
    assert top(path)["total"] == pytest.approx(size)


def test_heap_records_are_labelled_with_their_object_size():
    result = top("--label", "bytes=200kb:300kb", SAMPLES / "tcmalloc.0002.heap")
    assert result.column() == {"mix::make_page(unsigned long)": 8 * MIB}


def test_the_collectors_warning_is_passed_on():
    errors = hotarc("top", SAMPLES / "sampling-off.heap").stderr
    assert "because the application was run with heap sampling turned off" in errors


def test_contention():
    path = SAMPLES / "contention.prof"
    assert top(path).column() == {"checkout()": 6, "restock()": 0.5}
    assert top("--metric", "contentions", path).column() == {"checkout()": 600, "restock()": 500}
    assert top("--mean", path).column() == {"checkout()": 0.01, "restock()": 0.001}


def test_oldest_contention_has_no_counts_rate_or_map_heading(write):
    caller = BASE + IN_RUN_CPU + 1
    result = top(write(f"--- Stacks:\ndiscarded samples = 4\n2800000000 @ {caller:#x}\n"
                       f"slow release of a lock\n{LINUX}{SAMPLES}/shop\n"))
    assert result.column() == {"run_cpu()": pytest.approx(1)}
    assert result.codes == ["lost-samples", "rate-unknown"]


JAVA_NAMES = ("0x3 a.B.f (B.java:10)\n0x4 a.B.main (B.java:-1)\n0x5 memcpy (/lib/libc.so)\n"
              "0x6 GC\n0x7 some generated stub/JIT code\n")


def test_java_cpu(write):
    records = [(10, [3, 3, 4]), (20, [5, 3, 4]), (30, [6]), (40, [7, 4])]
    path = write(cpu_profile(records, JAVA_NAMES, version=1))
    assert top(path).column() == {"a.B.f": 0.1, "memcpy": 0.2, "GC": 0.3, "STUB": 0.4}
    assert top(path).codes == []
    assert top("--by", "line", path).row("a.B.f B.java:10")["total"] == 0.3


def test_java_contention(write):
    path = write("--- contentionz 1 ---\nformat = java\nresolution = microseconds\n"
                 "sampling period = 100\nms since reset = 6019923\n 2000 3 @ 0x3 0x4\n\n"
                 + JAVA_NAMES)
    assert top(path).column() == {"a.B.f": 0.2}
    assert top("--metric", "contentions", path).column() == {"a.B.f": 300}
    assert top(path).codes == []


def test_thread_dump(write):
    stack = f"  PC: {BASE + IN_SCRAMBLE:#x}: scramble+0x23\n  {BASE + IN_RUN_CPU + 1:#x}\n"
    result = top(write(f"--- Thread 7f01 (name: a/1) stack: ---\n{stack}"
                       "--- Thread 7f02 (name: b/2) stack: ---\n  [same as previous thread]\n"
                       f"---- no stack trace for 2 threads ----\n  0x5\n"
                       f"--- Memory map: ---\n{LINUX}{SAMPLES}/shop\n"))
    assert result.column("total") == {SCRAMBLE: 2, "run_cpu()": 2}


def test_remote_symbolized_files():
    cpu = top("--metric", "samples", SAMPLES / "remote-cpu.pprof.raw")
    assert cpu.column() == {"f1(int)": 3, "f2(int)": 2}
    assert cpu.column("total") == {"f1(int)": 3, "f2(int)": 5, "f3(int)": 2}
    heap = top(SAMPLES / "remote-heap.jeprof.raw")
    assert heap.column("total") == {"f1(int)": MIB, "f2(int)": MIB, "f3(int)": MIB}
    assert heap.codes == []


def test_pprofs_remote_heap_and_jeprofs_adjusted_leaf(write):
    heap = (SAMPLES / "remote-heap.jeprof.raw").read_bytes().replace(b"--- heap", b"--- profile")
    assert top(write(heap)).column() == {"f1(int)": MIB}
    table = b"--- symbol\nbinary=x\n0x1000 leaf\n0x2000 outer--inner\n---\n--- profile\n"
    result = top(write(table + cpu_profile([(100, [0x1001, 0x2001])])))
    assert result.column("total") == {"leaf": 1, "inner": 1, "outer": 1}


def test_local_symbolized_file_keeps_namesakes_apart():
    result = top(SAMPLES / "cpu.raw")
    assert [row["self"] for row in result["rows"] if row["name"] == SCRAMBLE] == [39, 10]
    assert result.codes == []
    assert top(SAMPLES / "names.raw").row("Foo::operator--(int)")["self"] == 100


@pytest.mark.parametrize("name", ["cpu.raw", "contention.prof", "jemalloc.2.heap", "java.heap"])
def test_compressed(name, write):
    plain = top(SAMPLES / name)["total"]
    data = (SAMPLES / name).read_bytes()
    assert top(write(gzip.compress(data)))["total"] == plain
    assert top(write(run(need("zstd"), input=data, text=False).stdout))["total"] == plain


@pytest.mark.parametrize("path, size", [
    (SAMPLES / "cpu.prof", 1500),
    (SAMPLES / "cpu.prof", 8400),
    (SAMPLES / "cpu.raw", 5300),
    (SAMPLES / "tcmalloc.0002.heap", 600),
    (SAMPLES / "jemalloc.2.heap", 900),
    (SAMPLES / "contention.prof", 230),
    (SAMPLES / "java.heap", 66),
    (GO / "go-heap.legacy", 5200),
], ids=lambda value: getattr(value, "name", value))
def test_a_cut_file_keeps_its_whole_records(path, size, write):
    result = top(write(path.read_bytes()[:size]))
    assert 0 < result["total"] <= top(path)["total"]
    assert "truncated" in result.codes


@pytest.mark.parametrize("contents, message", [
    ("--- symbol\nbinary=x\n0x1 f\n", "line 3: the file ends before the profile"),
    ("--- symbol\n---\n--- profile\n<html>", "after line 3: not a profile"),
    ("--- symbol\n---\n--- profile\n--- symbol\n---\nx", "after line 3: not a profile"),
    ("heap profile: 1: 2 [1: 2] @ tea\n", "line 1: unknown kind of heap profile 'tea'"),
    ("--- contention:\nresolution = ells\n", "line 2: 'ells' is not a unit of time"),
    ("goroutine profile: total 9\n", "line 1: the file ends before its last records"),
])
def test_bad_input_names_the_place(contents, message, write):
    path = write(contents)
    assert f"{path}: {message}" in hotarc("top", path, status=1).stderr


def test_a_very_deep_stack_with_many_threads(write):
    stack = " ".join(f"{0x1000 + i % 50:#x}" for i in range(100_000))
    threads = "".join(f"  t{i}: 1: 64 [0: 0]\n" for i in range(50))
    path = write(f"heap_v2/1\n@ {stack}\n{threads}\nMAPPED_LIBRARIES:\n")
    assert report("top", path)["total"] == 50 * 64
    for mode in ("--text", "--dot", "--callgrind", "--collapsed"):
        assert "3200" in hotarc("jeprof", "--show_bytes", mode, path).stdout
