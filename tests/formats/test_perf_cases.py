"""What perf's events and samples mean. Each case's make.sh states its right answer."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from pytest import approx

from perf_files import KERNEL, USER, Stream
from support import ROOT, compile_program, hotarc, need, run, top

sys.path.insert(0, str(ROOT / "tests" / "cases" / "lib"))
from perfdata import KERNEL_START, MILLISECOND, PID  # noqa: E402
from perfdata import Event, Flag, Mode, Program, Recording, Source, write_kallsyms  # noqa: E402


def metrics(path):
    message = hotarc(path, "--metric", "none", status=2).stderr
    return message.split("it has ")[1].splitlines()[0].split(", ")


def by_address(ours):
    return all("+0x" in name for name in ours.column())


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program.build(str(tmp_path_factory.mktemp("perf") / "prog"), "f", "g")


def record_events(path, program, *events):
    """The Nth event has one sample in f, with a period of 10**N."""
    recording = Recording(*events)
    recording.start(program)
    for number, event in enumerate(events):
        recording.sample(event, program.stack("f", "main"), 10 ** number)
    recording.write(path)
    return path


def test_kinds_of_core_are_one_metric(case):
    folder = case("perf-hybrid-cores")
    both = top(folder / "both.data")
    assert (both["metric"], both.column()) == ("cycles", {"heavy": 9_000_000, "light": 1_000_000})
    assert top(folder / "both.data", "--metric=samples")["total"] == 1000
    assert top(folder / "idle-atom.data")["total"] == 8_000_000
    assert top(folder / "both.data", "--label", "event=cpu_atom").column() == {
        "heavy": 1_000_000, "light": 1_000_000}
    assert "--label" in hotarc(folder / "both.data", "--metric=cpu_atom/cycles/P", status=2).stderr


def test_user_and_kernel_are_one_metric_unless_they_overlap(case):
    folder = case("perf-user-kernel-split")
    for name in "split.data", "overlap.data":
        assert top(name, "--debug-dir", "debug", cwd=folder).column() == {
            "compute": 3_000_000, "copy_pages": 7_000_000}
    assert list(top(folder / "split.data", "--label", "event=:k").column().values()) == [7_000_000]
    assert top(folder / "overlap.data", "--metric=cycles:u")["total"] == 3_000_000
    hotarc(folder / "split.data", "--metric=cycles:u", status=2)


@pytest.mark.parametrize("names, totals", [
    ("cpu_atom/cycles/u cpu_core/cycles/u cpu_atom/cycles/k cpu_core/cycles/k", {"cycles": 1111}),
    ("cpu_atom/cycles/u cpu_core/cycles/u cpu_atom/cycles/ cpu_core/cycles/",
     {"cycles": 1100, "cycles:u": 11}),
    ("cpu_atom/instructions/ cpu_core/instructions/ cpu_atom/cycles/ cpu_core/cycles/",
     {"cycles": 1100, "instructions": 11}),
    ("armv8_cortex_a53/cpu_cycles/ armv8_cortex_a72/cpu_cycles/", {"cycles": 11}),
    ("cycles cpu_core/cycles/", {"cycles": 1, "cpu_core/cycles/": 10}),
    ("cycles:G cycles:H", {"cycles": 11}),
    ("cycles cycles:P cpu-cycles", {"cycles": 1, "cycles:P": 10, "cpu-cycles": 100}),
    ("cycles cpu/cycles,cmask=2/", {"cycles": 1, "cycles/cmask=2/": 10}),
    ("cpu/event=0x3c,period=9/ cpu/event=0xc0/", {"cpu/event=0x3c/": 1, "cpu/event=0xc0/": 10}),
    ("page-faults/period=5/u instructions", {"instructions": 10, "page-faults": 1})])
def test_which_events_add_up(tmp_path, program, names, totals):
    data = record_events(tmp_path / "data", program, *map(Event, names.split()))
    script = "".join(f"p 1 1.5: {10 ** number} {name}:\n\t10 f (/x)\n\n"
                     for number, name in enumerate(names.split()))
    (tmp_path / "script").write_text(script)
    for path in data, tmp_path / "script":
        assert top(path)["metric"] == next(iter(totals))
        assert {name: top(path, "--metric", name)["total"] for name in totals} == totals
        assert len(set(metrics(path))) == len(metrics(path)) == 2 * len(totals)


def test_one_event_given_three_times_has_three_names(tmp_path, program):
    path = record_events(tmp_path / "data", program, *(Event("cycles", flags=Flag(bit))
                                                       for bit in (0, 1, 2)))
    assert [top(path, "--metric", name)["total"] for name in metrics(path)[1::2]] == [1, 10, 100]


def test_events_without_samples_do_not_count_toward_the_limit(tmp_path, program):
    events = [Event(f"syscalls:call{number}", Source.TRACEPOINT, number) for number in range(300)]
    recording = Recording(*events)
    recording.start(program)
    recording.sample(events[200], program.stack("f"), 1, times=7)
    recording.write(tmp_path / "data")
    ours = top(tmp_path / "data")
    assert (ours["metric"], ours["total"]) == ("syscalls:call200", 7)


def test_spellings_of_one_event_add_and_compare(case):
    files = sorted(case("perf-event-spellings").glob("*.data"))
    assert top(*files).column() == {"work": len(files) * 1_000_000}
    for path in files:
        assert top(path, "--base", files[0]).column() == {}


@pytest.mark.parametrize("name", ["tracepoint", "tracer", "dummy"])
def test_the_default_is_processor_time(case, name):
    ours = top(case("perf-trace-event-first") / f"{name}.data")
    assert (ours["metric"], ours.column(), ours.codes) == ("cpu", {"work": approx(0.5)}, [])


def test_another_machines_kernel_and_a_guests_stay_by_address(case):
    folder = case("perf-foreign-kernel")
    foreign = top(folder / "foreign.data")
    assert foreign["total"] == 1_000_000 and by_address(foreign)
    named = top("guest.data", "--debug-dir", "host", cwd=folder).column()
    assert named == {"host_work": 400_000, f"[guest.kernel]+{KERNEL_START + 0x2010:#x}": 600_000}


def test_this_machines_kernel_needs_no_build_id(tmp_path):
    listed = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    addresses = {line[2]: int(line[0], 16) for line in listed}
    if not addresses.get("_text"):
        pytest.skip("the kernel's addresses are hidden here")
    cycles, system = Event("cycles"), os.uname()
    for host, shift, is_named in (system.nodename, 0, True), ("other", 0, False), (
            system.nodename, 1 << 21, False):
        recording = Recording(cycles, host=host, release=system.release)
        recording.map_kernel(addresses["_text"] + shift)
        recording.sample(cycles, [addresses["vfs_read"] + shift + 8], 5, mode=Mode.KERNEL)
        recording.write(tmp_path / "data")
        assert (top(tmp_path / "data").column() == {"vfs_read": 5}) == is_named


def test_a_kernel_without_a_map_or_placed_by_stext(case, tmp_path):
    folder = case("perf-kernel-unmapped")
    ours = top(folder / "no-map.data", "--by", "module")
    assert ours.column() == {"[kernel.kallsyms]": 600_000, "prog": 400_000}
    assert ours.codes == ["no-symbols"]
    hotarc("merge", folder / "stext.data", "-o", tmp_path / "later")
    assert top("stext.data", "--debug-dir=debug", cwd=folder).column() == {"copy_pages": 1_000_000}
    assert "never_called" not in top(tmp_path / "later", "--debug-dir", folder / "debug").column()


@pytest.mark.parametrize("name", ["perf.data", "module-only.data"])
def test_a_modules_symbols_are_not_in_order(case, name):
    ours = top(name, "--debug-dir", "debug", cwd=case("perf-kallsyms-modules")).column()
    ours.pop("submit", None)
    assert ours == {"disk_read": 500_000, "disk_write": 300_000, "disk_flush": 200_000}


def test_a_module_that_has_moved_is_not_named(tmp_path):
    place, cycles = 0xFFFFFFFFC0100000, Event("cycles")
    recording = Recording(cycles)
    recording.map_kernel()
    recording.map_kernel_module("disk", place, 0x2000)
    recording.sample(cycles, [place + 16], 1, mode=Mode.KERNEL)
    recording.write(tmp_path / "data")
    for symbols in ([(place, "send [net]")],
                    [(place - 0x1000, "first [disk]"), (place, "second [disk]")]):
        write_kallsyms(tmp_path / "kallsyms", (KERNEL_START, "_text"), *symbols)
        assert by_address(top(tmp_path / "data", "--debug-dir", tmp_path))


def test_injected_jit_code_is_no_mismatch(case):
    files = list(case("perf-jitted-so").glob("*.data"))
    assert len(files) == 6
    for path in files:
        ours = top(path)
        assert (ours.column(), ours.codes) == ({"generated_loop": approx(0.5)}, [])


def test_the_precise_address_is_the_leaf(case):
    ours = top(case("perf-precise-ip") / "perf.data")
    assert ours.column() == {"lookup": 800_000, "scan": 200_000}
    assert ours.row("main")["total"] == 1_000_000


def test_also_if_the_chain_was_taken_in_the_kernel():
    stream = Stream()
    stream.mmap(1, 7, 0x1000, 0x1000, 0, b"/none/p")
    chain = KERNEL, -0x7000, USER, 0x1020, 0x1031
    stream.add(9, 2, stream.pack("QiiQQQ5q", 0x1010, 7, 7, 2, 1000, len(chain), *chain))
    folded = hotarc("convert", "-", "--to=folded", input=stream.data, text=False).stdout
    assert folded == b"p+0x30;p+0x10 1\n"


def test_each_thread_has_its_own_counters(case):
    path = case("perf-leader-sampling") / "perf.data"
    assert top(path).column() == approx({"first": 0.3, "second": 0.2, "third": 0.1})
    assert top(path, "--metric=page-faults")["total"] == 1200


def test_waits_are_in_the_raw_data(case):
    path = case("perf-off-cpu") / "perf.data"
    waits = top(path, "--metric=offcpu-time")
    assert waits.column() == approx({"wait_for_disk": 2, "wait_for_lock": 1})
    assert (waits["unit"], waits.row("main")["total"]) == ("seconds", approx(3))
    assert top(path)["total"] == approx(0.2)


def test_waits_that_perf_sums_up_have_no_time():
    text = ("p 1 5.000000: 10 cpu-clock:\n\t10 f (/x)\n\np 1 6.000000: 10 cpu-clock:\n\t10 f (/x)\n"
            "\np 1 18446744069.414584: 2000000000 offcpu-time:\n\t20 g (/x)\n")
    assert top("-", "--metric=offcpu-time", input=text).column() == {"g": 2}
    assert top("-", "--time=0.5..2", "--metric=samples", input=text)["total"] == 1
    hotarc("-", "--time=0.5..2", "--metric=offcpu-time", input=text, status=2)


@pytest.mark.parametrize("misc, is_lost", [(0, True), (0x8000, False)])
def test_what_a_filter_dropped_is_not_lost(misc, is_lost):
    stream = Stream()
    stream.sample(2, 7, USER, 0x1010)
    stream.add(13, misc, stream.pack("QiiQ", 50, 0, 0, 3))
    assert ("lost-samples" in top("-", input=stream.data, text=False).codes) == is_lost


def perf(*arguments, **options):
    result = run(need("perf"), *arguments, status=None, **options)
    if result.returncode and arguments[0] == "record":
        pytest.skip("perf cannot record here")
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_recording_that_compresses_a_thousandfold(tmp_path):
    shutil.copytree(ROOT / "tests" / "cases" / "perf-compressible", tmp_path / "case")
    shutil.copytree(ROOT / "tests" / "cases" / "lib", tmp_path / "lib")
    source = tmp_path / "case" / "prog.c"
    source.write_text(source.read_text().replace("BURN(5)", "BURN(0.5)"))
    if run("sh", "make.sh", cwd=tmp_path / "case", status=None).returncode:
        pytest.skip("perf cannot record here")
    ours = top(tmp_path / "case" / "perf.data")
    assert ours.row("spin")["total"] > 0.9 * ours["total"] > 0


SPIN = """volatile long sink;
__attribute__((noipa)) void FIRST(void) { for (long i = 0; i < 30000000; i++) sink += i; }
__attribute__((noipa)) void SECOND(void) { for (long i = 0; i < 30000000; i++) sink -= i; }
int main(void) { hot(); return 0; }
"""


@pytest.mark.parametrize("chains", [[], ["-g"]])
def test_a_program_that_was_rebuilt_since_a_recording_without_build_ids(tmp_path, chains):
    def build(first, second):
        return compile_program(tmp_path, SPIN, f"-DFIRST={first}", f"-DSECOND={second}")

    program = build("hot", "idle")
    data = perf("record", "-N", "-e", "cpu-clock:u", *chains, "-o", "-", program, text=False)
    assert "hot" in top("-", input=data, text=False).column()
    os.link(program, tmp_path / "original")  # or the new file might get its inode
    program.unlink()
    build("idle", "hot")
    ours = top("-", input=data, text=False)
    assert "idle" not in ours.column() and "binary-mismatch" in ours.codes
    assert "hot" in top("-", tmp_path / "original", input=data, text=False).column()


def test_or_one_whose_code_has_another_size(tmp_path, program):
    cycles = Event("cycles")
    for size, is_same in (0x1000, True), (0x3000, False):
        recording = Recording(cycles)
        recording.map_file(program.path, program.START + 0x1000, size, 0x1000, b"")
        recording.sample(cycles, program.stack("f"), 1, times=10)
        recording.write(tmp_path / "data")
        assert top(tmp_path / "data").codes == ([] if is_same else ["binary-mismatch"])


def test_flat_fields(case):
    need("perf")
    texts = list(case("perf-script-flat-fields").glob("*.txt"))
    assert len(texts) == 7
    for path in texts:
        for text in path.read_text(), re.sub(r"(?m)^ +", "", path.read_text()):
            ours = top("-", "--metric=samples", input=text)
            assert (ours.column(), ours.codes) == ({"heavy": 300, "light": 100}, []), text[:200]


def test_half_demangled_rust(case):
    need("perf")
    for name in "escaped.txt", "perf.data":
        assert top(case("perf-script-rust-escapes") / name).column() == approx(
            {"<shop::Cart<T> as shop::Priced>::total": 0.3, "shop::run::{{closure}}": 0.1})


THREADS = ["#1 worker", "# x", "dd", "cc1", "tmux: server", "kworker/0:1", "a 1.5: b", "pool 12",
           "[003]", "4100"]


@pytest.mark.parametrize("chains", [False, True])
@pytest.mark.parametrize("fields", [
    "comm,tid,time,period,event,ip,sym,dso", "comm,pid,tid,time,ip,sym,symoff,dso", "ip,sym",
    "comm,tid,period,event,ip,sym,dso", "comm,tid,ip,sym", "comm,ip,sym,dso", "comm,time,ip,sym",
    "comm,period,ip,sym", "tid,period,ip,sym", "comm,event,ip,sym,dso", "time,period,ip,sym",
    "comm,tid,misc,time,event,ip,sym,dso"])
def test_any_fields_and_thread_names_with_or_without_indentation(tmp_path, program, fields, chains):
    clock = Event("cpu-clock", Source.SOFTWARE)
    recording = Recording(clock)
    recording.start(program)
    for tid, name in enumerate(THREADS, PID + 1):
        recording.start_thread(tid)
        recording.name_thread(tid, name)
        recording.sample(clock, program.stack("f", "main"), MILLISECOND, tid=tid, times=2)
        recording.sample(clock, program.stack("g", "main"), 3 * MILLISECOND, tid=tid)
    recording.write(tmp_path / "data")
    text = perf("script", "--header", "-i", tmp_path / "data", "-F", fields, *["-G"] * (not chains))
    expected = {"f": 20, "g": 10, "main": 30} if chains else {"f": 20, "g": 10}
    for form in text, text.expandtabs(), re.sub(r"(?m)^[ \t]+", "", text):
        ours = top("-", "--metric=samples", input=form)
        assert (ours.column("total"), ours.codes) == (expected, [])
    if "period" in fields:
        assert list(top("-", input=text).column().values()) in ([30e6, 20e6], approx([0.03, 0.02]))
    if "comm,tid" in fields:
        names = {row["name"] for row in top("-", "--label-root=thread", input=text)["rows"]}
        assert all(any(row.endswith(name) for row in names) for name in THREADS), names


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phases")
    for name in "time-phases", "lib":
        shutil.copytree(ROOT / "tests" / "cases" / name, folder / name)
    if run("sh", "make.sh", cwd=folder / "time-phases", status=None).returncode:
        pytest.skip("perf cannot record here")
    data = folder / "time-phases" / "perf.data"
    (folder / "script").write_text(perf("script", "--ns", "-i", data))
    for name in "converted.pb.gz", "converted.json":
        hotarc("convert", data, "-o", folder / name)
    return data, folder / "script", folder / "converted.pb.gz", folder / "converted.json"


def test_the_phases_of_a_run(phases):
    """A loaded machine stretches the first phase, so the cut is made where the second begins."""
    samples = re.findall(r"(?s) (\d+\.\d+): (.*?)\n\n", phases[1].read_text())
    cut = next(float(time) for time, stack in samples if re.search(r" (serve|flush)\+", stack))
    cut = f"{cut - float(samples[0][0]) - 1e-5:.6f}"
    for path in phases:
        before, after = (top(path, "--time", part).column() for part in (f"..{cut}", f"{cut}.."))
        assert before["start_up"] == approx(0.3, rel=0.3) and "serve" not in before
        assert after["serve"] == approx(0.6, rel=0.3) and "start_up" not in after
        (flusher,) = [row for row in top(path, "--by", "thread")["rows"]
                      if "flusher" in row["name"]]
        assert flusher["self"] == approx(0.2, rel=0.3)


def test_ranges_agree_with_perf_report(phases):
    times = [int(seconds + part) for seconds, part in
             re.findall(r" (\d+)\.(\d{9}): ", phases[1].read_text())]
    for begin, end in (0.1, 0.25), (0.2, 1.2), (1.1, 100):
        edges = [times[0] + round(edge * 1e9) for edge in (begin, end)]
        theirs = perf("report", "-i", phases[0], "--stdio", "--no-children", "-g", "none", "-n",
                      "--sort", "sym", "--time", ",".join(f"{edge // 10**9}.{edge % 10**9:09}"
                                                          for edge in edges))
        counts = {name: int(count) for count, name in re.findall(r"% +(\d+) +\[.\] (\S+)", theirs)}
        for path in phases[:3]:
            ours = top(path, "--time", f"{begin}..{end}", "--metric=samples", "--no-inlines")
            assert ours["total"] == sum(counts.values()) > 0
            for name in "start_up", "serve", "flush":
                assert ours.column().get(name) == counts.get(name)


@pytest.mark.parametrize("chains", [[], ["-g"]])
def test_fields_around_the_frame_change_nothing(tmp_path, chains):
    program = compile_program(tmp_path, SPIN, "-DFIRST=hot", "-DSECOND=idle")
    data = tmp_path / "data"
    # With --show-round-events perf does not sort, so all records must come from one buffer.
    perf("record", "-N", "-e", "cpu-clock:u", "-d", "--user-regs=ax,ip", *chains, "--per-thread",
         "-o", data, program)
    plain = top("-", input=perf("script", "-i", data))
    assert plain.row("hot")["self"] > 0
    for field in "addr", "data_src", "uregs", "insn,+insnlen", "srccode":
        ours = top("-", input=perf("script", "-i", data, "--show-round-events", "-F", "+" + field))
        assert (ours.column(), ours.codes) == (plain.column(), plain.codes), field


@pytest.mark.parametrize("rest", [
    "               0 ffffffff81000010 idle+0x1 ([kernel.kallsyms])",
    " ffffffff81000010 idle+0x1 ([kernel.kallsyms]) 0x4010/0x4020/P/-/-/3  0x4000/0x4008/M/-/-/1 "])
def test_a_data_address_before_the_kernels_and_branches_after_it(rest):
    assert top("-", input=f"p 1 1.000000: 5 cycles: {rest}\n").column() == {"idle": 5}
