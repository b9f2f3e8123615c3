"""perf.data and perf script, against perf's own reports."""

import collections
import random
import re
import shutil
import struct

import pytest
from pytest import approx

from perf_files import KERNEL, USER, Stream
from support import DATA, compile_program, hotarc, need, report, run, top

SAMPLES = DATA / "interchange"
SHOP = [DATA / "gperftools" / name for name in ("shop", "shop-nopie", "shop-lld", "libmix.so")]
OURS = {path.name for path in SHOP}


def plain(name):
    """perf prints no parameters."""
    return re.sub(r"(?<!operator)(?<!^)\((?!anonymous).*\)( const)?$", "",
                  name.replace("operator()", "operator@")).replace("operator@", "operator()")


def perf_counts(text, modules):
    """(module, function) -> samples, of the first event in `perf report -n`."""
    counts = collections.Counter()
    first_event = text.split("# Samples:")[1]
    for count, module, name in re.findall(r"% +(\d+) .*? (\S+) +\[[.k]\] (.*\S)", first_event):
        if module in modules:
            counts[module, name] += int(count)
    return counts


def our_counts(modules, *arguments):
    counts = collections.Counter()
    for row in top(*arguments, "--metric", "samples", "--no-inlines", "--keep-clones")["rows"]:
        if row["module"] in modules and row["self"]:
            counts[row["module"], plain(row["name"])] += row["self"]
    return counts


@pytest.mark.parametrize("name, expected", [
    ("perf.data", "perf"), ("perf-flat.data", "perf-flat"), ("perf-two.data", "perf-two"),
    ("perf-zstd.data", "perf-zstd"), ("perf.script", "perf"), ("perf-flat.script", "perf-flat"),
    ("perf-pidtid.script", "perf"), ("perf-srcline.script", "perf"),
])
def test_stored_samples_agree_with_perf_report(name, expected):
    theirs = perf_counts((SAMPLES / "expected" / f"{expected}.report.txt").read_text(), OURS)
    assert len(theirs) > 5
    assert our_counts(OURS, SAMPLES / name, *SHOP) == theirs


@pytest.mark.parametrize("data, script", [
    ("perf-pipe.data", "expected/perf-pipe.script"), ("perf-two.data", "perf-two.script"),
    ("perf.data", "perf.script"),
])
def test_data_and_script_agree(data, script):
    metrics = ["cpu-clock:u"] + ["page-faults"] * ("two" in data)
    for metric in metrics:
        ours, theirs = (top(SAMPLES / name, *SHOP, "--metric", metric) for name in (data, script))
        assert ours["total"] == theirs["total"] > 0
    assert our_counts(OURS, SAMPLES / data, *SHOP) == our_counts(OURS, SAMPLES / script)


def test_the_period_sum_is_that_of_stackcollapse():
    assert top(SAMPLES / "perf.data")["total"] == approx(0.929648125)


@pytest.mark.parametrize("name", ["perf.data", "perf.script", "perf-pidtid.script"])
def test_threads_are_labels(name):
    text = (SAMPLES / "expected" / "perf.report.txt").read_text()
    expected = sum(map(int, re.findall(r"% +(\d+)  shop clerk 1", text)))
    ours = top(SAMPLES / name, *SHOP, "--metric", "samples", "--label", "thread=^shop clerk 1$")
    assert sum(ours.column().values()) == expected > 0


def test_stored_snapshots_unwind_as_perf_does():
    ours = top(SAMPLES / "perf-dwarf.data", *SHOP, "--metric", "samples")
    samples = (SAMPLES / "perf-dwarf.script").read_text().split("\n\n")
    for name, shown in [("run_cpu()", "run_cpu"), ("porter(void*)", "porter"), ("main", "main")]:
        assert ours.row(name)["total"] == sum(f" {shown}+" in sample for sample in samples) > 0


@pytest.mark.parametrize("text, leaf, value", [
    ("a b 1 12 [003] 1.5: 7 cycles:ppp:\n\t10 f(int)+0x1 (/x y (deleted))\n\t20 main (/x)",
     "f(int)", 7),
    ("dd 12 1.5: sched:sched_switch: prev=dd\n\tffffffff81 schedule ([kernel.kallsyms])\n\n",
     "schedule", 1),
    ("prog 123 cycles:\n    10 f (/x)\n    20 main (/x)\n", "f", 1),
    ("prog -1/-1 1.5: 3 cycles:\n\t1f [unknown] (/lib/x.so)\n", "x.so+0x1f", 3),
    ("   dd 12 1.5: 3 cycles: 4010a0 f+0x1 (/x)\n   dd 12 1.6: 4 cycles: 4010a0 f+0x1 (/x)\n",
     "f", 7),
    ("\n\t     10 f\n\t     20 main\n\n\t     10 f\n\t     20 main\n", "f", 2),
    ("p 12 1.5: 3 cycles:\n\t10 inner+0x1 (inlined)\n\t10 f+0x1 (/x)\n", "inner", 3),
])
def test_script_dialects(text, leaf, value):
    ours = top("-", input=text)
    assert ours.column() == {leaf: value}
    assert "skipped-lines" not in ours.codes


def test_a_tracepoint_before_the_clock_keeps_its_name():
    text = "dd 12 1.5: sched:sched_switch:\n\t10 f (/x)\n\ndd 12 1.6: 9 cpu-clock:\n\t20 g (/x)\n"
    assert top("-", "--metric", "samples", input=text).column() == {"g": 1}
    assert top("-", "--metric", "sched:sched_switch_samples", input=text).column() == {"f": 1}


@pytest.mark.parametrize("ending, expected, is_cut", [
    ("p 12 1.", {"f": 3, "g": 4}, True), ("\t20 ma", {"f": 3}, True),
    ("\t20 main (/x)", {"f": 3, "g": 4}, False)])
def test_a_script_that_is_cut_inside_a_line(ending, expected, is_cut):
    ours = top("-", input="p 12 1.5: 3 cycles:\n\t10 f (/x)\n\n"
                          "p 12 1.6: 4 cycles:\n\t10 g (/x)\n" + ending)
    assert (ours.column(), "truncated" in ours.codes) == (expected, is_cut)


def test_stray_lines_are_counted():
    text = "Warning: check IO overload!\n" + (SAMPLES / "perf.script").read_text()
    ours = top("-", input=text.replace("\n", "\r\n"))
    assert ours["total"] == approx(0.929648125) and ours.codes == ["skipped-lines"]


@pytest.mark.parametrize("order", "<>")
def test_remaps_forks_and_losses_in_time_order(order):
    stream = Stream(order)
    stream.sample(40, 7, USER, 0x2010)
    stream.sample(40, 7, USER, 0x3010)
    stream.sample(40, 8, USER, 0x2020)
    stream.add(200, 0, bytes(24))
    stream.mmap(30, 7, 0x2000, 0x1000, 0, b"/none/new.so")
    stream.fork(20, 8, 7)
    stream.mmap(10, 7, 0x1000, 0x3000, 0, b"/none/old.so")
    stream.lost(50, 5)
    result = hotarc("-", "--format", "csv", "--metric", "samples", input=stream.data, text=False)
    assert set(re.findall(rb"^(\w+\.so\+0x\w+),", result.stdout, re.M)) == {
        b"new.so+0x10", b"old.so+0x2010", b"old.so+0x1020"}
    assert b"lost 5 samples" in result.stderr and b"[lost-samples]" in result.stderr


def test_each_mapping_hides_what_it_overlaps_in_its_own_process_only():
    stream, chance, expected = Stream(), random.Random(1), collections.Counter()
    owners = {pid: {} for pid in range(1, 6)}
    for n in range(400):
        pid, parent = chance.sample(sorted(owners), 2)
        if chance.random() < 0.2:
            stream.fork(n, pid, parent)
            owners[pid] = dict(owners[parent])
        first, size = chance.randrange(1, 300), chance.randrange(1, 40)
        stream.mmap(n, pid, first, size, 0, b"/none/m%d.so" % n)
        owners[pid].update({first + at: f"m{n}.so+{at:#x}" for at in range(size)})
        for sampled in pid, parent:
            for address in chance.sample(sorted(owners[sampled]), min(9, len(owners[sampled]))):
                stream.sample(n, sampled, USER, address)
                expected[owners[sampled][address]] += 1
    assert top("-", "--metric", "samples", input=stream.data, text=False).column() == expected


def test_a_jit_with_very_many_mappings_and_overlapping_names(tmp_path):
    """Quadratic work on either would take minutes."""
    count, stream = 150_000, Stream()
    for n in range(1, count + 1):
        stream.mmap(1, 7, n << 12, 0x1000, 0, b"//anon")
        stream.sample(2, 7, USER, n << 12)
    (tmp_path / "perf.data").write_bytes(stream.data)
    (tmp_path / "perf-7.map").write_text("0 ffffffff old\n" * count + "0 ffffffff new\n")
    assert top(tmp_path / "perf.data", "--metric", "samples", timeout=60).column() == {"new": count}


def test_a_program_with_so_in_its_path_is_still_the_program():
    stream = Stream()
    stream.mmap(1, 7, 0x1000, 0x1000, 0, b"/none/v2.solid/eq.solver")
    stream.mmap(1, 7, 0x2000, 0x1000, 0, b"/none/plugin")
    stream.sample(2, 7, USER, 0x1010)
    assert hotarc("-", input=stream.data, text=False).stdout.startswith(b"eq.solver ")


def test_a_chain_through_code_without_frame_pointers_is_called_out():
    stream = Stream()
    stream.mmap(1, 7, 0x1000, 0x1000, 0, b"/none/lib.so")
    stream.sample(2, 7, USER, 0x1010, 0x400001)
    result = hotarc("-", input=stream.data, text=False)
    assert b"-fno-omit-frame-pointer" in result.stderr and b"[unmapped 0x4" in result.stdout


def test_jit_and_kernel_names(tmp_path):
    stream = Stream()
    stream.mmap(1, -1, 0x9000, 0x1000, 0x9000, b"[kernel.kallsyms]_text", misc=1)
    stream.mmap(1, 7, 0x1000, 0x1000, 0, b"//anon")
    stream.sample(2, 7, KERNEL, 0x9110, USER, 0x1010, 0x1040)
    (tmp_path / "perf.data").write_bytes(stream.data)
    (tmp_path / "perf-7.map").write_text("1000 20 old\n1000 20 JS:*hot a.js:1\n1020 20 caller\n")
    (tmp_path / "kallsyms").write_text("5000 T _text\n5100 t do_read\n5200 T next\n")
    traces = report("callgraph", tmp_path / "perf.data", "--debug-dir", tmp_path)
    assert [edge["name"] for edge in traces.row("do_read")["callers"]] == ["JS:*hot a.js:1"]
    assert [edge["name"] for edge in traces.row("JS:*hot a.js:1")["callers"]] == ["caller"]


def test_a_killed_recording_keeps_its_samples(tmp_path):
    data = bytearray((SAMPLES / "perf.data").read_bytes())
    offset, size = struct.unpack_from("<QQ", data, 40)
    struct.pack_into("<Q", data, 48, 0)
    (tmp_path / "perf.data").write_bytes(data[:offset + size])
    ours = top(tmp_path / "perf.data", *SHOP)
    assert ours["total"] == approx(0.929648125) and "truncated" in ours.codes


WORK = r"""
#include <fcntl.h>
#include <unistd.h>
#include <sys/wait.h>
#define NI __attribute__((noipa))
volatile long sink;
NI void spin(long n) { while (n--) sink += n; }
NI void left(void) { spin(40000000); sink++; }
NI void right(void) { spin(20000000); sink++; }
NI void reader(void) {
    static char space[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 1500; i++) sink += read(fd, space, sizeof space);
}
int main(void) { if (!fork()) { right(); _exit(0); } left(); reader(); wait(0); return 0; }
"""


def record(folder, *options, flags=()):
    perf = need("perf")
    program = compile_program(folder, WORK, "-O1", *flags)
    data = folder / "perf.data"
    result = run(perf, "record", "-N", "--no-bpf-event", "-F", "997", "-o", data, *options, "--",
                 program, status=None)
    if result.returncode:
        pytest.skip("perf cannot record here: " + " ".join(result.stderr.split()[:12]))
    return data


def perf_report(data):
    return run(shutil.which("perf"), "report", "-i", data, "--stdio", "--no-children", "-g",
               "none", "-n", "--no-inline", "--sort", "comm,dso,sym").stdout


@pytest.mark.parametrize("options", [[], ["-g"], ["-g", "-z"], ["--call-graph", "dwarf"]])
def test_fresh_recordings_agree_with_perf_report(tmp_path, options):
    data = record(tmp_path, "-e", "cpu-clock:u", *options)
    assert our_counts({"prog"}, data) == perf_counts(perf_report(data), {"prog"}) != {}


def test_dwarf_unwinding_without_frame_pointers(tmp_path):
    data = record(tmp_path, "-e", "cpu-clock:u", "--call-graph", "dwarf",
                  flags=["-fomit-frame-pointer"])
    graph = report("callgraph", data, "--metric", "samples")
    callers = {edge["name"]: edge["total"] for edge in graph.row("spin")["callers"]}
    assert set(callers) == {"left", "right"} and sum(callers.values()) == graph.row("spin")["self"]
    assert graph.row("main")["total"] >= graph.row("spin")["self"]


def test_kernel_frames_agree_with_perf_report(tmp_path):
    data = record(tmp_path, "-e", "cpu-clock", "-g")
    kernel = {"[kernel.kallsyms]"}
    theirs = perf_counts(perf_report(data), kernel)
    if not theirs or any(name.startswith("0x") for _, name in theirs):
        pytest.skip("the kernel's samples or symbols cannot be had here")
    hottest, count = theirs.most_common(1)[0]
    ours = our_counts(kernel, data)
    assert (ours[hottest], sum(ours.values())) == (count, sum(theirs.values()))


def test_an_arm_recording_unwinds_through_signed_return_addresses():
    folder = DATA / "aarch64"
    folded = hotarc("convert", folder / "perf.data", folder / "signed", "--to", "folded",
                    "--metric", "samples").stdout
    assert folded == "_start;outer 1\n_start;outer;middle;inner 17\n"
