"""Compares `hotarc gprof` with the installed gprof on seeded random programs."""

import os
import random
import re
from itertools import zip_longest

import pytest

from gmon_files import Gmon, addresses, parse
from support import DATA, HOTARC, ROOT, hotarc, need, run, top

SEEDS = range(int(os.environ.get("HOTARC_GPROF_SEEDS", 6)))


def write_program(folder, rng):
    """Functions in three files that call each other at random until their fuel runs out."""
    names = [rng.choice(["f", "_g", "__h", "a_rather_long_name_"]) + str(i)
             for i in range(rng.randint(6, 40))]
    files = {name: rng.choice(["m.c", "z.c", "a.c"]) for name in names}
    statics = {name for name in names if rng.random() < 0.3}
    backward = rng.choice([0.05, 0.15, 0.4])
    sources = {file: "extern int fuel;\n" for file in ["m.c", "z.c", "a.c"]}
    for file in sources:
        visible = [name for name in names if name not in statics or files[name] == file]
        sources[file] += "".join(f"{'static ' * (name in statics)}void {name}(int);\n"
                                 for name in visible)
        for name in [name for name in names if files[name] == file]:
            allowed = [callee for callee in visible
                       if names.index(callee) > names.index(name) or rng.random() < backward]
            calls = "".join(f"    for (int i = 0; i < {rng.randint(1, 3)}; i++)"
                            + rng.choice(" \n") + f"{rng.choice(allowed)}(depth - 1);\n"
                            for _ in range(rng.randint(0, 4) if allowed else 0))
            sources[file] += (f"void {name}(int depth)\n{{\n    if (depth < 0 || fuel-- < 0)\n"
                              f"        return;\n{calls}}}\n")
    roots = [name for name in names if name not in statics and rng.random() < 0.4]
    sources["m.c"] += ("int fuel;\nint main(void)\n{\n"
                       + "".join(f"    fuel = 500; {name}(6);\n" for name in roots) + "}\n")
    for file, text in sources.items():
        (folder / file).write_text(text)
    run("gcc", "-pg", rng.choice(["-gdwarf-4", "-gdwarf-5"]), rng.choice(["-pie", "-no-pie"]),
        "-fPIE", *sources, cwd=folder)
    return names


def record(folder, rng, names):
    """The arcs are real. The samples are made up, so that there are many, with ties."""
    run("./a.out", cwd=folder)
    places = addresses(folder / "a.out")
    recorded = (folder / "gmon.out").read_bytes()
    for file in ["gmon.out", "more.out"]:
        gmon = parse(recorded)
        gmon.bins = [0] * len(gmon.bins)
        for _ in range(rng.choice([3, 30, 300])):
            gmon.hit(places[rng.choice(names)] + rng.randrange(30), rng.choice([1, 1, 2, 50]))
        (folder / file).write_bytes(gmon.tagged())
    (folder / "bsd.out").write_bytes(gmon.untagged(rng.choice(["bsd", "4.4bsd"])))
    starts = {places[name] + rng.randrange(60) for name in rng.choices(names, k=40)}
    gmon.blocks = [(start, rng.choice([0, 1, 1, 7, 123456])) for start in sorted(starts)]
    (folder / "blocks.out").write_bytes(gmon.tagged())
    (folder / "symbols").write_text(run("nm", "a.out", cwd=folder).stdout)
    return gmon


OPTION_SETS = """
-b | -z | -a | -D | -T | -T -z | -l | -l -z | -l -T | -L | -w 132 | -w 1 | -B | -i -p
-p | -q | -P | -Q | -pX | -PX | -pX -pY -q | -qX | -QX | -qX -QY | -e X | -E X | -f X | -F X
-e X -f Y | -E X -F Y | -n X | -N X | -n X -N Y -z | -pz.c | -Qa.c: | -qFILE:X | -l -pm.c:LINE
-k FROM/TO | -qFROM/TO | -Q/TO | -k z.c/ | --inline-file-names | --inline-file-names -L -T
--no-demangle --graph=X --flat-profile | -C | -CX | -ZX | -l -C | -A | -A -z -t 3 | -AX | -JX
-A -m 20 | -l -A -x | -p -q -C -A | -S symbols | -s -p | a.out gmon.out more.out
a.out bsd.out | -i a.out bsd.out blocks.out | -l -C a.out blocks.out blocks.out
-l -A a.out blocks.out | -l -A -x -m 2 a.out blocks.out
"""


def compare(folder, options, peer="gprof"):
    expected = run(need(peer), "-b", *options, cwd=folder)
    actual = hotarc("gprof", "-b", *options, cwd=folder)
    # Of a function that was never called, these two say nothing.
    assert expected.stdout or options[0][:2] in ("-A", "-C"), options
    differences = [pair for pair in zip_longest(actual.stdout.split("\n"),
                                                expected.stdout.split("\n")) if pair[0] != pair[1]]
    assert differences[:3] == [], options


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(tmp_path, seed):
    rng = random.Random(seed)
    names = write_program(tmp_path, rng)
    gmon = record(tmp_path, rng, names)
    starts = sorted((start, name) for name, start in addresses(tmp_path / "a.out").items())
    for options in re.split(r"\||\n", OPTION_SETS.strip()):
        ends = [max(row for row in starts if row[0] <= end)[1] for end in rng.choice(gmon.arcs)[:2]]
        name = rng.choice(names)
        file = next(path.name for path in sorted(tmp_path.glob("*.c"))
                    if f"void {name}(int depth)" in path.read_text())
        lines = (tmp_path / "m.c").read_text().splitlines()
        words = {"X": name, "Y": rng.choice(names), "FROM": ends[0], "TO": ends[1], "FILE": file,
                 "LINE": str(len(lines) - 1)}
        compare(tmp_path, re.sub("|".join(words), lambda word: words[word[0]], options).split())


def test_cpp_names(tmp_path):
    (tmp_path / "a.cc").write_text("""
        #include <map>
        #include <string>
        namespace { int hidden(int x) { return x + 1; } }
        static int local(const std::string &s) { return hidden(s.size()); }
        int main() {
            std::map<std::string, int> m;
            for (int i = 0; i < 50; i++)
                m[std::to_string(i)] = local("x");
        }""")
    # Under DWARF 5, gprof 2.40 puts the first header's functions in the wrong file.
    run("g++", "-gdwarf-4", "-pg", "a.cc", cwd=tmp_path)
    run("./a.out", cwd=tmp_path)
    gmon = parse((tmp_path / "gmon.out").read_bytes())
    first = addresses(tmp_path / "a.out")["_start"] - gmon.low
    gmon.bins = [i % 7 if i > first / 3 else 0 for i in range(len(gmon.bins))]
    (tmp_path / "gmon.out").write_bytes(gmon.tagged())
    for options in ["", "-z", "-T", "--no-demangle", "--demangle=gnu-v3", "-l", "-C"]:
        compare(tmp_path, options.split())


def test_optimized_program(tmp_path):
    """Inlined calls name their lines. Clones are kept away, since there gprof is wrong."""
    run("gcc", "-O2", "-g", "-pg", "-fno-partial-inlining", "-fno-ipa-sra", "-fno-ipa-cp",
        "-fno-reorder-blocks-and-partition", ROOT / "examples" / "wordcount.c", cwd=tmp_path)
    places = addresses(tmp_path / "a.out")
    gmon = Gmon(0, places["etext"] + 3 & ~3, [0] * ((places["etext"] + 3) // 4))
    for address in range(min(places["main"], places["_start"]) + 8, places["_fini"]):
        gmon.hit(address, address % 3)
    (tmp_path / "gmon.out").write_bytes(gmon.tagged())
    for options in ["", "-l", "-l -z", "-l -L"]:
        compare(tmp_path, options.split())


def test_counts_around_symbols_without_a_file(tmp_path):
    """Optimization puts main before the start-up code, which has no line numbers."""
    write_program(tmp_path, random.Random(3))
    run("gcc", "-O2", "-g", "-pg", "-fno-inline", "-fno-ipa-sra", "-fno-ipa-cp", "-fno-ipa-icf",
        "-fno-partial-inlining", "-fno-reorder-blocks-and-partition", "m.c", "z.c", "a.c",
        cwd=tmp_path)
    run("./a.out", cwd=tmp_path)
    for options in ["-C", "-C -z", "-l -C", "-l -A -x"]:
        compare(tmp_path, options.split())


def test_static_calls(tmp_path):
    """gprof's -c misses most calls, so it is given what objdump finds, as arcs with no calls."""
    rng = random.Random(1)
    gmon = record(tmp_path, rng, write_program(tmp_path, rng))
    gmon.blocks = []
    (tmp_path / "gmon.out").write_bytes(gmon.tagged())
    code = run(need("objdump"), "-d", "a.out", cwd=tmp_path).stdout
    calls = re.findall(r"^ *(\w+):.*\s(?:call|bl)\s+(\w+) <\w+>$", code, re.MULTILINE)
    gmon.arcs += [(int(site, 16), int(callee, 16), 0) for site, callee in calls]
    (tmp_path / "found.out").write_bytes(gmon.tagged())
    expected = run(need("gprof"), "-bz", "a.out", "found.out", cwd=tmp_path).stdout
    assert " 0/" in expected
    assert hotarc("gprof", "-bzc", cwd=tmp_path).stdout == expected


@pytest.mark.parametrize("target, word", [("x86_64", "Q"), ("i686", "I")])
def test_mingw(tmp_path, target, word):
    """The program is real; its profile is made up, as Windows would write it."""
    tools = f"{target}-w64-mingw32-"
    run(need(tools + "gcc"), "-pg", "-o", "calls.exe", DATA / "gmon" / "calls.c", cwd=tmp_path)
    places = {name[word == "I":]: address
              for name, address in addresses(tmp_path / "calls.exe", tools + "nm").items()}
    low = places["leaf"] & ~0xfff
    gmon = Gmon(low, low + 0x2000, [0] * 0x800, word=word)
    for name, ticks in [("leaf", 30), ("fib", 50), ("is_odd", 20)]:
        gmon.hit(places[name] + 24, ticks)
    gmon.arcs = [(places[caller] + 32, places[callee] + 12, count) for caller, callee, count in [
        ("main", "driver", 1), ("main", "fib", 1), ("driver", "leaf", 10), ("is_odd", "leaf", 20),
        ("driver", "is_odd", 1), ("is_odd", "is_even", 5), ("is_even", "is_odd", 4)]]
    (tmp_path / "clean.out").write_bytes(gmon.untagged("4.4bsd"))
    (tmp_path / "gmon.out").write_bytes(gmon.untagged("4.4bsd", garbage=0x7ffd))

    # MinGW's gprof gives the calls of a static function to the global before it.
    run(tools + "gcc", "-pg", "-Dstatic=", "-o", "all.exe", DATA / "gmon" / "calls.c", cwd=tmp_path)
    expected = run(tools + "gprof", "-b", "all.exe", "clean.out", cwd=tmp_path).stdout
    assert hotarc("gprof", "-b", "calls.exe", cwd=tmp_path).stdout == expected
    hottest = top("calls.exe", "gmon.out", cwd=tmp_path)
    assert hottest.column() == pytest.approx({"fib": 0.5, "leaf": 0.3, "is_odd": 0.2})
    assert hottest.row("leaf")["calls"] == 30
    assert hottest.row("driver")["total"] == pytest.approx(0.5)
    assert "binary-mismatch" not in hottest.codes
    assert max(top("gmon.out", cwd=tmp_path).column("calls").values()) == 30
    for command in ["callgraph", "tree", "flame", "peek leaf", "disasm ^leaf$", "info",
                    "merge --to folded -o -"]:
        output = hotarc(*command.split(), "calls.exe", "gmon.out", cwd=tmp_path).stdout
        assert ("calls.exe" if command == "info" else "leaf") in output, command


@pytest.mark.parametrize("options", [[], ["-b"]])
def test_gprof2dot_draws_the_same_graph(options):
    folder = DATA / "gmon" / "x86_64-pie"
    reports = [run(*tool, *options, "calls", cwd=folder).stdout
               for tool in ([HOTARC, "gprof"], [need("gprof")])]
    ours, theirs = [run(need("gprof2dot"), "-f", "prof", input=text).stdout for text in reports]
    assert "is_even" in ours and ours == theirs
