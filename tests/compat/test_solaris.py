"""The Solaris formats, `hotarc prof` and `hotarc solaris-gprof`. Every profile is synthesized."""

import re
import shutil
import struct
from types import SimpleNamespace

import pytest

from support import DATA, compile_program, hotarc, report, run, top

SAMPLES = DATA / "solaris"
V64, OLD32 = SAMPLES / "v64le", SAMPLES / "old32le"
# These have tests of their own; the real tool's -D and -a are wrong in them.
APART = "gprof-upper-D.txt", "gprof-a.txt", "prof-gs.stderr.txt"
EXPECTED = sorted(path for path in SAMPLES.glob("*/expected/*.txt") if path.name not in APART)


def command_for(path):
    tool, *words = path.stem.split("-")
    if tool == "prof":
        return ["prof", *[f"-{word}" for word in words[:1]],
                *(["-m", "dlopen.out"] if "dlopen" in words else []), "calls"]
    if words == ["ldprofile"]:
        operands = ["libdemo.so", next(path.parents[1].glob("*.profile*")).name]
    elif words == ["dlopen"]:
        operands = ["calls", "dlopen.out"]
    else:
        words = words[1:] if words[:1] == ["upper"] else words
        operands = [*[f"-{word}" for word in words[:1]], *words[1:], "calls", "gmon.out",
                    *(["small.out"] if words == ["s"] else [])]
    return ["solaris-gprof", "-b", *operands]


def copy_of(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / folder.name, copy_function=shutil.copyfile)


def gprof(*arguments, **options):
    return hotarc("solaris-gprof", "-b", *arguments, **options)


def flat(result):
    """(self seconds, calls) by name, added up over modules."""
    rows = {}
    for line in result.stdout.split("\f")[1].split("name    \n")[1].splitlines():
        name = line[52:].split()[0]
        seconds, calls = rows.get(name, (0, 0))
        rows[name] = round(seconds + float(line[17:25]), 2), calls + int(line[26:34].strip() or 0)
    return rows


def addresses(program):
    lines = [line.split() for line in run("nm", "--defined-only", program).stdout.splitlines()]
    return {name: int(address, 16) for address, _, name in lines}


def thing(kind, *words, tail=b""):
    body = struct.pack(f"<{len(words)}Q", *words) + tail
    return struct.pack("<IIQ", kind, 1, 16 + len(body)) + body


def samples(*pcs):
    return thing(1, 32, len(pcs), *pcs)


def calls(*arcs):
    words = []
    for number, arc in enumerate(arcs, 1):
        words += [24 + 48 * number if number < len(arcs) else 0, 0, *arc, 0]
    return thing(2, 24 if arcs else 0, *words)


def loaded(path, start):
    return thing(3, 24, 0, 56, start, start + 0x2018, tail=str(path).encode().ljust(512, b"\0"))


def versioned(folder, *objects, minor=0):
    path = folder / "made.out"
    path.write_bytes(struct.pack("<IHHQ", 0x50524F46, 1, minor, 16) + b"".join(objects))
    return path


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parts[-3]}/{path.stem}")
def test_output_is_that_of_the_real_tool(path, tmp_path):
    folder = copy_of(path.parents[1], tmp_path)
    assert hotarc(*command_for(path), cwd=folder).stdout == path.read_text()


def test_the_old_summary_goes_to_standard_error():
    expected = (OLD32 / "expected" / "prof-gs.stderr.txt").read_text()
    assert hotarc("prof", "-gs", "calls", cwd=OLD32).stderr == expected


def test_without_statics_a_library_keeps_its_other_samples():
    """The real tool loses plug_a's 2 samples, which prof counts, along with the static's before."""
    expected = (V64 / "expected" / "gprof-a.txt").read_text()
    ours = gprof("-a", "calls", cwd=V64)
    assert flat(ours) == {**flat(SimpleNamespace(stdout=expected)), "plug_a": (0.02, 40)}
    arcs = r"\d+[/+]\d+ +\w+"
    assert sorted(re.findall(arcs, ours.stdout)) == sorted(re.findall(arcs, expected))


def test_prof_says_that_it_skips_callers():
    assert "one caller per function" in hotarc("prof", "-m", "gmon.out", "calls", cwd=V64).stderr


def test_the_last_sort_option_wins():
    result = hotarc("prof", "-gnc", "calls", cwd=V64)
    assert result.stdout == (V64 / "expected" / "prof-gc.txt").read_text()
    assert "-c overrides -n" in result.stderr


def test_an_old_sum_is_the_real_tools(tmp_path):
    folder = copy_of(OLD32, tmp_path)
    gprof("-s", "calls", "gmon.out", "small.out", cwd=folder)
    assert (folder / "gmon.sum").read_bytes() == (OLD32 / "expected" / "gmon.sum").read_bytes()


@pytest.mark.parametrize("name, files", [
    ("v64le", "calls gmon.out small.out"), ("v64le", "calls dlopen.out gmon.out"),
    ("v64be", "calls gmon.out gmon.out"), ("old32be", "calls gmon.out gmon.out"),
    ("old64le", "calls gmon.out gmon.out"), ("old64le", "libdemo.so libdemo.so.profilex")])
def test_a_sum_reads_back(name, files, tmp_path):
    folder = copy_of(SAMPLES / name, tmp_path)
    program, *profiles = files.split()
    direct = gprof("-s", program, *profiles, cwd=folder).stdout
    again = gprof(program, "gmon.sum", cwd=folder).stdout
    assert sorted(again.splitlines()) == sorted(direct.splitlines())
    ours, parts = top(program, "gmon.sum", cwd=folder), top(program, *profiles, cwd=folder)
    assert ours.column("calls") == parts.column("calls")
    assert ours["total"] == pytest.approx(parts["total"])


def test_an_old_sum_never_wraps(tmp_path):
    data = bytearray((OLD32 / "gmon.out").read_bytes())
    struct.pack_into("<H", data, 200, 40000)
    (tmp_path / "big").write_bytes(data)
    result = gprof("-s", OLD32 / "calls", "big", "big", cwd=tmp_path, status=74)
    assert "80000 samples" in result.stderr and not (tmp_path / "gmon.sum").exists()


@pytest.mark.parametrize("source", [V64, OLD32], ids=["versioned", "old"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_difference_is_true(source, order, tmp_path):
    folder = copy_of(source, tmp_path)
    files = ["gmon.out", "small.out"][::order]
    first, second = (flat(gprof("calls", name, cwd=folder)) for name in files)
    difference = flat(gprof("-D", "calls", *files, cwd=folder))
    for name in {*first, *second}:
        (a, a_calls), (b, b_calls) = first.get(name, (0, 0)), second.get(name, (0, 0))
        seconds, count = difference.get(name, (0, 0))
        assert seconds == pytest.approx(max(a - b, 0), abs=0.011), name
        # main calls leaf 25 and 30 times, and each pair stops at zero by itself.
        assert count == max(a_calls - b_calls, 0) + (5 if name == "leaf" else 0), name
    assert flat(gprof("calls", "gmon.sum", cwd=folder)) == difference
    assert flat(gprof("-D", "calls", "gmon.out", "gmon.out", cwd=folder)) == {}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*mon.out")),
                         ids=lambda path: "/".join(path.parts[-2:]))
def test_our_own_commands_with_and_without_the_program(path, tmp_path):
    rows = top(path, path.parent / "calls")
    assert (rows.row("cheap")["calls"], rows.row("is_even")["calls"]) == (1000, 74)
    assert rows.row("fib")["self"] == pytest.approx(0.35)
    assert top(shutil.copy(path, tmp_path))["total"] == pytest.approx(rows["total"])
    assert report("callgraph", path, path.parent / "calls")["total"] == rows["total"]


def test_libraries_that_replace_each_other_keep_their_own_counts():
    rows = top(V64 / "dlopen.out")["rows"]
    assert {row["module"]: row["calls"] for row in rows if row["name"] == "leaf"} == {
        "calls": 124, "liba.so": 80, "libb.so": 18}


def test_a_library_loaded_again_unloads_a_later_one(tmp_path):
    first, second = 0x7f0000000000, 0x7f1000000000
    plug = addresses(V64 / "liba.so")["plug_a"]
    path = versioned(tmp_path, loaded(V64 / "liba.so", first), loaded(V64 / "libb.so", second),
                     samples(first + plug, second + plug), thing(0xffffffff, 7),
                     loaded(V64 / "liba.so", second), samples(second + plug, first + plug), calls())
    assert flat(gprof(V64 / "calls", path)) == {"plug_a": (0.02, 0), "plug_b": (0.01, 0)}


def test_a_missing_library_is_a_warning(tmp_path):
    result = gprof(V64 / "calls", shutil.copy(V64 / "gmon.out", tmp_path), cwd=tmp_path)
    assert "cannot find liba.so" in result.stderr and flat(result)["cheap"] == (0, 1000)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("word, padding", [("I", 0), ("I", 4), ("Q", 0)])
def test_linker_profiles_in_every_layout(order, word, padding, tmp_path):
    outside = 2 ** (8 * struct.calcsize(word)) - 1
    body = bytes(padding) + struct.pack(order + "4H", 0, 7, 0, 0)
    body += struct.pack(order + f"2{word}II" * 2, outside, 4, 5, 0, 0, 0, 0, 0)
    size = 48 + struct.calcsize(word) + len(body)
    header = struct.pack(f"{order}II24x{word}4I", 0xffffffff, 1 + (word == "Q"), 16, 8, size, 1, 2)
    (tmp_path / "libx.so.profile").write_bytes(header + body)
    rows = top(tmp_path / "libx.so.profile")
    assert rows.column() == {"libx.so+0x7": 0.07}
    assert list(rows.column("calls").values()) == [5]


@pytest.mark.parametrize("order", "<>")
def test_an_old_mon_out_of_64_bits_adds_a_functions_slots(order, tmp_path):
    program = SAMPLES / ("v64le" if order == "<" else "v64be") / "calls"
    fib = addresses(program)["fib"]
    low = fib // 8 * 8
    (tmp_path / "mon.out").write_bytes(
        struct.pack(f"{order}9Q4H", low, low + 32, 3, fib + 4, 10, fib + 8, 3, 0, 0, 0, 0, 26, 0))
    line = hotarc("prof", "-h", program, cwd=tmp_path).stdout
    assert line == " 100.0    0.26    0.26      13     20.0     fib\n"
    assert top(tmp_path / "mon.out")["total"] == 0.26


def test_a_recursive_root_stays_in_the_graph(tmp_path):
    at = addresses(V64 / "calls")
    path = versioned(tmp_path, samples(at["leaf"]),
                     calls((at["fib"] + 9, at["fib"], 4), (at["fib"] + 9, at["leaf"], 2 ** 33)))
    graph = gprof(V64 / "calls", path).stdout.split("\f")[0]
    assert re.findall(r"^\[\d+\].* (\w+) \[", graph, re.M) == ["leaf", "fib"]
    assert str(2 ** 33) in hotarc("prof", "-g", "-m", path, V64 / "calls").stdout


def test_demangling_and_aliases(tmp_path):
    program = compile_program(tmp_path, """
        namespace zoo { int feed(int n) { return n + 1; } }
        extern "C" int also(int) __attribute__((alias("_ZN3zoo4feedEi")));
        extern "C" void mcount() {}
        int main() { return zoo::feed(0); }""", "-no-pie", compiler="g++", suffix=".cc")
    at = addresses(program)
    feed = at["also"]
    path = versioned(tmp_path, samples(feed), calls((at["main"] + 4, feed, 1)))
    run("objcopy", "-N", "also", program, tmp_path / "single")
    assert hotarc("prof", "-C", "-m", path, tmp_path / "single").stdout.endswith("zoo::feed(int)\n")
    assert re.search(r"zoo::feed\(int\) \[\d\]\n +\[_ZN3zoo4feedEi\]\n",
                     gprof("-C", tmp_path / "single", path).stdout)
    (tmp_path / "mon.out").write_bytes(struct.pack("<7Q16H", feed, feed + 64, 2, feed + 4, 6, 0, 0,
                                                   *[0] * 16))
    rows = hotarc("prof", "-hC", program, cwd=tmp_path).stdout.splitlines()
    assert [(int(row[22:30]), set(row[44:].split(", "))) for row in rows] == [
        (6, {"also", "zoo::feed(int)"}), (6, {"mcount"})]


def test_static_calls_on_sparc(tmp_path):
    """A big-endian program with SPARC's machine number, and SPARC's calls put in one function."""
    data = bytearray((SAMPLES / "v64be" / "calls").read_bytes())
    at = addresses(SAMPLES / "v64be" / "calls")
    direct = 0x40000000 | (at["never_called"] - at["cheap"]) // 4
    struct.pack_into(">H", data, 18, 43)
    struct.pack_into(">3I", data, at["cheap"] & 0xffff, direct, 0x01000000, 0x9fc04000)
    (tmp_path / "sparc").write_bytes(data)
    graph = gprof("-c", tmp_path / "sparc", SAMPLES / "v64be" / "gmon.out").stdout
    entry = re.search(r"^\[.* cheap \[\d+\]\n([^-]*)", graph, re.M).group(1)
    assert sorted(re.findall(r" 0/0 +(\S+)", entry)) == ["(*)", "never_called"]


@pytest.mark.parametrize("objects, message", [
    ([samples()], "without a call graph"),
    ([calls()], "without a buffer"),
    ([thing(9, 0)], "unknown object type 9"),
    ([struct.pack("<IIQ", 1, 1, 0)], "smaller than its own header"),
    ([thing(1, 32, 2 ** 61)], "more samples than it holds"),
    ([thing(2, 24, 24, 0, 1, 2, 3, 0)], "form a loop"),
    ([thing(2, 24, 0, 24, 1, 2, 3, 0)], "form a loop"),
    ([thing(2, 800)], "outside its object"),
    ([thing(3, 24, 0, 999, 1, 2)], "path is missing"),
    ([samples(1, 2)[:-8]], "ends inside an object"),
    ([samples(), calls((1, 2, 2 ** 63), (1, 2, 2 ** 63))], "overflow")])
def test_damaged_versioned_files(objects, message, tmp_path):
    assert message in gprof(V64 / "calls", versioned(tmp_path, *objects), status=65).stderr


def test_newer_versions_and_cut_files(tmp_path):
    newer = versioned(tmp_path, samples(), calls(), minor=1)
    assert "version 1.1" in hotarc("top", newer, status=1).stderr
    assert "truncated" in top(versioned(tmp_path, samples(8), calls(), samples(8)[:-1])).codes


@pytest.mark.parametrize("command, status, message", [
    ("prof -q", 2, "unknown option -q"), ("prof -m", 2, "-m needs a value"),
    ("prof", 1, "a.out"), ("prof mon.out", 3, "mon.out"), ("prof -m calls calls", 2, "calls"),
    ("solaris-gprof -n x", 64, "whole number"), ("solaris-gprof calls absent", 66, "absent"),
    ("solaris-gprof calls malformed.sum", 65, "add the original files"),
    ("solaris-gprof calls gmon.out ../old64le/gmon.out", 65, "cannot be added"),
    ("solaris-gprof -e absent calls", 0, "no function is named 'absent'")])
def test_messages_and_exit_statuses(command, status, message):
    assert message in hotarc(*command.split(), cwd=V64, status=status).stderr


def test_explanations_come_before_their_reports():
    graph, profile = hotarc("solaris-gprof", "calls", cwd=V64).stdout.split("\f")[:2]
    brief_graph, brief_profile = gprof("calls", cwd=V64).stdout.split("\f")[:2]
    assert "How to read" in graph and graph.endswith(brief_graph)
    assert "How to read" in profile and profile.endswith(brief_profile)
