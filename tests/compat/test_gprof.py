"""`hotarc gprof` against real gprof's saved reports, and where it differs on purpose."""

import re
import shutil
import struct
from dataclasses import replace

import pytest

from gmon_files import Gmon, addresses, flat_rows, parse
from support import DATA, HOTARC, compile_program, hotarc, need, run, top

SAMPLES = DATA / "gmon"
PIE = SAMPLES / "x86_64-pie"
ENCODINGS = {"x86_64-nopie": "Q<", "x86_64-pie": "Q<", "aarch64": "Q<", "i686": "I<",
             "armhf-thumb": "I<", "powerpc": "I>", "s390x": "Q>"}

SAVED = {f"{target}/expected.txt": "-b calls" for target in ENCODINGS}
SAVED.update({f"{target}/expected-{layout}.txt": f"-b calls {layout}.out"
              for target in ["powerpc", "x86_64-nopie"] for layout in ["bsd", "bsd44"]})
SAVED.update({"x86_64-nopie/expected-twohist.txt": "-b calls twohist.out",
              "x86_64-nopie/expected-bb-counts.txt": "-b -l -C calls bb.out",
              "x86_64-nopie/expected-bb-annotated.txt": "-b -l -A -I .. calls bb.out",
              "x86_64-nopie/expected-bb-info.txt": "-i calls bb.out",
              "x86_64-pie/expected-sum.txt": "-b calls gmon.sum"})
SAVED.update({f"x86_64-pie/options/{name}.txt": f"-b {options} calls" for name, options in {
    "a": "-a", "e-driver": "-e driver", "f-is_even": "-f is_even", "i": "-i", "l": "-l",
    "inline": "--inline-file-names", "k-factor-expr": "-k factor/expr", "n-expr": "-n expr",
    "p-leaf": "-pleaf", "q-expr": "-qexpr", "upper-A": "-A -I ..", "upper-C": "-C",
    "upper-E-driver": "-E driver", "upper-F-is_even": "-F is_even", "upper-N-leaf": "-N leaf",
    "upper-P-leaf": "-Pleaf", "upper-Q-expr": "-Qexpr", "upper-T": "-T", "w60": "-w 60",
    "z": "-z"}.items()})
DIFFERENT = {"clones/expected.txt", "x86_64-pie/options/c.txt", "x86_64-pie/options/r.txt"}


def gprof(*arguments, cwd=PIE, **options):
    return hotarc("gprof", *arguments, cwd=cwd, **options)


def recorded(target="x86_64-pie"):
    return parse((SAMPLES / target / "gmon.out").read_bytes(), *ENCODINGS[target])


@pytest.fixture
def folder(tmp_path):
    """Holds the sample under gprof's default names."""
    shutil.copy(PIE / "calls", tmp_path / "a.out")
    shutil.copy(PIE / "gmon.out", tmp_path)
    return tmp_path


def test_every_saved_report_is_compared():
    assert {str(path.relative_to(SAMPLES)) for path in SAMPLES.rglob("*.txt")} \
        == set(SAVED) | DIFFERENT


@pytest.mark.parametrize("name", SAVED)
def test_saved_report(name):
    result = gprof(*SAVED[name].split(), cwd=SAMPLES / name.split("/")[0])
    assert (result.stdout, result.stderr) == ((SAMPLES / name).read_text(), "")


def test_link_option_file_and_pipe(folder):
    (folder / "gprof").symlink_to(HOTARC)
    (folder / "outer").write_text("@inner\n 'a.out'\n")
    (folder / "inner").write_text("--brief\n")
    output = run("./gprof", "@outer", "-", input=(PIE / "gmon.out").read_bytes(), text=False,
                 cwd=folder).stdout
    assert output == (PIE / "expected.txt").read_bytes()


def test_clones_keep_their_own_time():
    rows = flat_rows(gprof("-b", "clones", cwd=SAMPLES / "clones").stdout)
    assert "frame_dummy" not in rows
    assert rows["guarded.part.0"] == (0.07, 50) and rows["with_cold.cold"] == (0.05, None)
    assert rows["rare"] == (0, 20)
    only = gprof("-b", "-pguarded.part.0", "clones", cwd=SAMPLES / "clones").stdout
    assert list(flat_rows(only)) == ["guarded.part.0"]


@pytest.mark.parametrize("target", ENCODINGS)
def test_static_calls_reach_what_never_ran(target):
    output = gprof("-bcq", "calls", cwd=SAMPLES / target).stdout
    assert re.search(r" 0/124 +never_called \[", output)


def test_stub_samples_do_not_go_to_init(tmp_path):
    program = compile_program(tmp_path, 'int puts(const char *); int main() { puts("x"); }')
    stub = int(re.search(r"(\w+) <puts@plt>:", run("objdump", "-d", program).stdout)[1], 16)
    gmon = Gmon(stub & ~0xfff, (stub & ~0xfff) + 0x1000, [0] * 0x400)
    gmon.hit(stub + 4, 25)
    (tmp_path / "gmon.out").write_bytes(gmon.tagged())
    assert flat_rows(gprof("-b", program, cwd=tmp_path).stdout) == {"puts@plt": (0.25, None)}


def test_function_order_chains_the_busiest_arcs():
    names = gprof("-r", "calls").stdout.split()
    assert sorted(names) == sorted((PIE / "options" / "r.txt").read_text().split())
    assert abs(names.index("main") - names.index("cheap")) == 1
    assert abs(names.index("is_even") - names.index("is_odd")) == 1
    assert set(names[:10]) == set(flat_rows((PIE / "expected.txt").read_text()))


def test_file_order(folder):
    (folder / "map").write_text("cold.o:0000 T never_called\ndata.o:0000 D table\n"
                                "lib.a:hot.o:0000 T cheap\nlib.a:hot.o:0010 t leaf\n"
                                "cold.o:     U leaf\n")
    assert gprof("-R", "map", cwd=folder).stdout.split() == ["lib.a:hot.o", "cold.o", "data.o"]


def test_separate_files_and_search_path(folder):
    assert gprof("-yA", cwd=folder, env={"GPROF_PATH": f"/nowhere:{SAMPLES}"}).stdout == ""
    expected = (PIE / "options" / "upper-A.txt").read_text().split("\n", 1)[1]
    assert (folder / "calls.c-ann").read_text() == expected
    assert "calls.c was not found" in gprof("-A", cwd=folder).stderr


@pytest.mark.parametrize("layout", ["bsd", "4.4bsd", "solaris"])
@pytest.mark.parametrize("target", ENCODINGS)
def test_untagged_layouts(tmp_path, target, layout):
    gmon = recorded(target)
    if layout == "solaris":
        gmon.high = gmon.low + 4 * len(gmon.bins)
    (tmp_path / "tagged").write_bytes(gmon.tagged())
    (tmp_path / "untagged").write_bytes(gmon.untagged(layout))
    program = SAMPLES / target / "calls"
    reports = [gprof("-b", program, name, cwd=tmp_path).stdout for name in ["tagged", "untagged"]]
    assert reports[0] == reports[1]
    for given in [program], []:
        tables = [top(*given, name, cwd=tmp_path) for name in ["tagged", "untagged"]]
        assert tables[0]["rows"] == tables[1]["rows"]


def test_cut_bsd_file(folder):
    data = recorded().untagged("bsd")
    (folder / "gmon.out").write_bytes(data[:-5])
    assert "[truncated]" in gprof(cwd=folder).stderr
    (folder / "gmon.out").write_bytes(data[:1000])
    assert "ends inside the histogram" in gprof(cwd=folder, status=1).stderr


@pytest.mark.parametrize("layout", ["magic", "bsd", "4.4bsd"])
@pytest.mark.parametrize("target", ["x86_64-pie", "powerpc", "s390x", "i686"])
def test_real_gprof_reads_our_sum(tmp_path, target, layout):
    inputs = [SAMPLES / target / name for name in ["calls", "gmon.out", "gmon.out"]]
    assert gprof("-s", "-O", layout, *inputs, cwd=tmp_path).stdout == ""
    expected = run(need("gprof"), "-b", *inputs).stdout
    assert run("gprof", "-b", "-O", layout, inputs[0], tmp_path / "gmon.sum").stdout == expected
    assert gprof("-b", inputs[0], "gmon.sum", cwd=tmp_path).stdout == expected


def test_sum_keeps_blocks_and_can_replace_its_input(tmp_path):
    sample = SAMPLES / "x86_64-nopie"
    shutil.copy(sample / "bb.out", tmp_path / "gmon.sum")
    gprof("-s", sample / "calls", "gmon.sum", cwd=tmp_path)
    assert run(need("gprof"), "-blC", sample / "calls", tmp_path / "gmon.sum").stdout \
        == (sample / "expected-bb-counts.txt").read_text()


def test_sums_never_wrap(case):
    where = case("gmon-sum-wrap")
    right = {"hot": (800, 6_000_000_000), "warm": (200, 14)}
    assert flat_rows(gprof("-b", "prog", "a.gmon", "b.gmon", cwd=where).stdout) == right
    gprof("-s", "prog", "a.gmon", "b.gmon", cwd=where)
    assert flat_rows(gprof("-b", "prog", "gmon.sum", cwd=where).stdout) == right
    assert flat_rows(run(need("gprof"), "-b", "prog", "gmon.sum", cwd=where).stdout) == right


def test_bsd_sum_refuses_a_full_bin(folder):
    gmon = recorded()
    gmon.hit(addresses(folder / "a.out")["fib"], 40000)
    (folder / "gmon.out").write_bytes(gmon.untagged("bsd"))
    result = gprof("-sObsd", "a.out", "gmon.out", "gmon.out", cwd=folder, status=1)
    assert "65535" in result.stderr and not (folder / "gmon.sum").exists()


def test_different_rates_are_converted(folder):
    (folder / "fast.out").write_bytes(replace(recorded(), rate=200).tagged())
    result = gprof("-b", "a.out", "gmon.out", "fast.out", cwd=folder)
    assert "different rates" in result.stderr
    assert flat_rows(result.stdout)["fib"] == (0.45, 2)


@pytest.mark.parametrize("change, message", [
    ({"rate": 0}, "[rate-unknown]"), ({"bins": []}, "[no-samples]"),
    ({"bins": [0] * 64, "arcs": []}, "neither samples nor calls"),
    ({"arcs": [(1 << 40, 1 << 40, 1)]}, "[unmapped]")])
def test_thin_profiles_are_explained(folder, change, message):
    (folder / "gmon.out").write_bytes(replace(recorded(), **change).tagged())
    result = gprof("-b", cwd=folder)
    assert message in result.stderr and not re.search("nan|inf", result.stdout)


def test_overlapping_histograms(folder):
    def write(count):
        shapes = [Gmon(0, 0x5000, [1] + [0] * i).tagged()[20:] for i in range(count)]
        (folder / "gmon.out").write_bytes(recorded().tagged() + b"".join(shapes))

    write(8)
    assert " of 1.50 seconds" in gprof("-bT", "-p", cwd=folder).stdout
    write(100)
    assert "limit of 64" in gprof(cwd=folder, status=1).stderr


def test_symspec_without_a_match():
    result = gprof("-b", "-e", "nothing", "calls")
    assert "'nothing' matches no function" in result.stderr
    assert result.stdout == (PIE / "expected.txt").read_text()


@pytest.mark.parametrize("arguments, message", [
    ("-Y", "unknown option -Y"), ("--wide", "unknown option --wide"), ("-w", "needs a value"),
    ("-w x", "whole number"), ("-O prof", "hotarc prof"), ("-r -R map", "not both"),
    ("--demangle=x", "styles"), ("missing", "missing"), ("a.out missing", "missing"),
    ("gmon.out", "not an ELF or PE"), ("stripped", "no symbols"), ("@loop", "include each other"),
    ("-q a.out no-arcs", "no call counts"), ("-S loop", "symbol list"), ("-R loop", "nm -A"),
    ("a.out folded", "not one program's gmon.out"), ("-O magic a.out folded", "folded")])
def test_errors_exit_with_1(folder, arguments, message):
    run("strip", "-o", "stripped", "a.out", cwd=folder)
    (folder / "loop").write_text("@loop")
    (folder / "folded").write_text("main;leaf 3\n")
    (folder / "no-arcs").write_bytes(replace(recorded(), arcs=[]).tagged())
    result = gprof(*arguments.split(), cwd=folder, status=1)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@pytest.mark.parametrize("closed", [False, True], ids=["chain", "cycle"])
def test_a_million_calls_deep(folder, closed):
    depth = 1_000_000
    (folder / "symbols").write_text("".join(f"{8 * i:x} T f{i}\n" for i in range(depth + 1)))
    gmon = Gmon(0, 8 * depth, [0] * (depth - 1) + [100])
    arcs = b"".join(struct.pack("<BQQI", 1, 8 * i, 8 * ((i + 1) % depth), 1)
                    for i in range(depth - 1 + closed))
    (folder / "gmon.out").write_bytes(gmon.tagged() + arcs)
    graph = gprof("-b", "-S", "symbols", "-qf0", "-Qf1", cwd=folder, text=False).stdout[:1000]
    if closed:
        assert re.search(rb" 1 +f0 <cycle 1> \[", graph)
    else:
        assert re.search(rb"100\.0 +0\.00 +1\.00 +f0 \[1000000\]", graph)
