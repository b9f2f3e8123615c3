"""Every report on very deep stacks, very long texts and texts that look like markup."""

import csv
import io
import json
import os
import re
import xml.dom.minidom

import pytest

from browser import browser
from interchange import Frame, Function, Sample, write
from support import capped, compile_program, hotarc, need, report, run
from synthetic import every_instruction, symbols, write_gmon

DEPTH = 100_000


def commands(*lines):
    return pytest.mark.parametrize("command", [line.split() for line in lines], ids=" ".join)


def output_of(command, profile, directory):
    """`diff` and `trend` get the profile twice."""
    inputs = [profile] * (2 if command[0] in ("diff", "trend") else 1)
    if command[0] == "pprof":
        return hotarc(*command, *inputs, text=False, preexec_fn=capped(seconds=30)).stdout
    hotarc(*command, *inputs, "-j", "2", "-o", directory / "out", preexec_fn=capped(seconds=30),
           errors="replace")
    return (directory / "out").read_bytes()


def deep_profile(directory, distinct):
    path = directory / "deep.folded"
    path.write_text(";".join(f"f{level % distinct}" for level in range(DEPTH)) + " 7\n")
    return path


@pytest.mark.parametrize("distinct", [1, DEPTH])
@commands("tree -n 0", "tree -n 0 --inverted", "tree --format csv", "traces --format json",
          "traces --format csv", "callgraph --format json", "labels", "diff", "trend --format json",
          "graph -n 0", "pprof --text", "pprof --text --stacks", "pprof --collapsed", "pprof --dot",
          "pprof --callgrind", "pprof --raw")
def test_a_deep_stack_gives_output_in_proportion(tmp_path, command, distinct):
    assert 0 < len(output_of(command, deep_profile(tmp_path, distinct), tmp_path)) < 400 * DEPTH


@pytest.mark.parametrize("distinct", [1, 40_000])
def test_a_deep_stack_in_a_browser(tmp_path, distinct):
    """With many more names, the page would join the thinnest functions."""
    profile = deep_profile(tmp_path, distinct)
    hotarc("html", profile, "-o", tmp_path / "deep.html")
    leaf = f"f{(DEPTH - 1) % distinct}"
    with browser("chromium") as page:
        for view in "inverted", "sandwich", "flame&focus=/f":
            page.open(tmp_path / "deep.html", f"view={view}")
            assert page.text("#summary h2 .name") == leaf
            assert page.texts("#summary .facts b") == ["7 (100.0%)"] * 2
        page("evaluate", "document.querySelector('.flame').scrollTop = 1e9")
        page.settle()
        canvas = page.bounds(".flame canvas")
        page("mouse.dblclick", canvas["x"] + 50, canvas["bottom"] - 10)
        page.settle()
        assert page("evaluate", "location.hash.split('.').length") == DEPTH
        assert page.texts("#unzoom")


@pytest.fixture(scope="module", params=["a::b ", "\u0301", "\x01"],
                ids=["words", "accents", "controls"])
def long_texts(request, tmp_path_factory):
    """A name, a path, a label and a metric of 128 KiB, which 400 rows refer to."""
    long = "n" + request.param * ((128 << 10) // len(request.param.encode()))
    big = (Frame(Function(long, "prog", "big.c", 1), 1),)
    samples = []
    for number in range(400):
        small = (Frame(Function(f"f{number}", "prog", long, 1), 1),)
        samples.append(Sample((big, small), [("job", long), ("n", number + 1)], (1, 1)))
    path = tmp_path_factory.mktemp("long") / "long.pb.gz"
    return write(path, samples, metrics=[("samples", "count"), (long, "count")])


@commands("top -n 0", "callgraph -n 0", "tree -n 0", "traces -n 0", "labels -n 0", "diff -n 0",
          "trend -n 0", "flame", "html", "merge --to pprof", "pprof --callgrind")
def test_a_long_text_is_not_repeated_whole(tmp_path, command, long_texts):
    assert 0 < len(output_of(command, long_texts, tmp_path)) < 30 << 20


@commands("graph", "pprof --dot")
def test_graphviz_takes_long_texts(tmp_path, command, long_texts):
    drawn = run(need("dot"), "-Tsvg", input=output_of(command, long_texts, tmp_path), text=False)
    assert drawn.stderr == b"" and b"(100.0%)" in drawn.stdout


def test_names_that_differ_only_inside_the_cut_stay_apart():
    start = "é" * 3000
    stacks = f"{start}a{start} 2\n{start}b{start} 1\n"
    names = [line.split("%")[-1].strip() for line in hotarc("-", input=stacks).stdout.splitlines()]
    assert names[2:] == [f"{start[:500]}…{start[:500]}{number}" for number in ("", " #2")]
    assert report("top", "-", input=stacks).column() == {
        f"{start}a{start}": 2, f"{start}b{start}": 1}


def test_graphviz_takes_a_huge_value():
    dot = hotarc("pprof", "--dot", "-", input="a;b 1e40\n").stdout
    assert ">1e+40<" in run(need("dot"), "-Tsvg", input=dot).stdout


def test_large_counts_keep_their_columns():
    stacks = "main;f 12345678901\nmain 22345678901\n"
    assert "22,345,678,901  34,691,357,802 100.0%  main" in hotarc("callgraph", "-",
                                                                   input=stacks).stdout
    *_, leaf, caller = hotarc("traces", "-", input=stacks).stdout.splitlines()
    assert leaf.index("f") == caller.index("main")


ODD = "=X\x1b[2J\x07\x9b\u202e</script><img src=x>&lt;\"\\N\\l|`"
CONTROLS = re.compile("[\0-\x08\x0b\r-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def odd_texts(tmp_path_factory):
    functions = [Function(ODD + end, ODD.replace("/", ""), ODD + end, 1) for end in "ab"]
    stack = tuple((Frame(function, 2),) for function in functions)
    return write(tmp_path_factory.mktemp("odd") / "=\x1b[2J<img>.pb.gz",
                 [Sample(stack, [(ODD, ODD), (ODD + "n", 3)], (5,))],
                 metrics=[(ODD, ODD)], strings=[(13, ODD)])


def check_is_text(command, output):
    text = output.decode()
    assert "X" in text and not CONTROLS.search(text)
    if "json" in command or "speedscope" in command:
        json.loads(text)
    elif "csv" in command:
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    elif command[0] == "html":
        assert text.count("</script>") == 3
    elif command[0] in ("flame", "graph") or "--dot" in command:
        svg = text if command[0] == "flame" else run(need("dot"), "-Tsvg", input=text).stdout
        picture = xml.dom.minidom.parseString(svg)
        shown = "".join(part.data for element in picture.getElementsByTagName("text")
                        for part in element.childNodes)
        assert not picture.getElementsByTagName("img") and "\\x1b[2J" in shown


@commands(*(f"{name} --format {form}" for form in ("text", "json", "csv")
            for name in ("top", "top --by line", "top --by module", "callgraph", "tree", "traces",
                         "labels", "list .", "diff", "trend")),
          "diff --format markdown", "info", "info --format json", "flame", "graph", "html",
          *(f"merge --to {form}" for form in ("folded", "callgrind", "speedscope")),
          *(f"pprof --{mode}" for mode in ("text", "text --lines --stacks", "collapsed",
                                           "callgrind", "dot")))
def test_texts_from_a_profile_stay_text(tmp_path, command, odd_texts):
    check_is_text(command, output_of(command, odd_texts, tmp_path))


@pytest.fixture(scope="module")
def odd_program(tmp_path_factory):
    """A program with odd text in its symbols and its source, and profiles of it."""
    directory = tmp_path_factory.mktemp("program")
    source = f"int oddX(int n) {{ return n * 3; }} /* {ODD} */\nint main() {{ return oddX(1); }}\n"
    program = compile_program(directory, source, name="=p\x1b[2J")
    at = symbols(program)
    profile = every_instruction(program, "oddX", "main")
    write_gmon(directory / "gmon.out", at["oddX"] & ~1, (at["main"] & ~1) + 16,
               {at["oddX"] + 4: 5}, [(at["main"] + 8, at["oddX"] + 4, 1)])
    program.write_bytes(program.read_bytes().replace(b"oddX", b"=\x1b\x07X"))
    return program, profile


@commands(*(f"{name} . --format {form}" for name in ("list", "disasm")
            for form in ("text", "json", "csv")),
          "html", "pprof --list=.", "pprof --disasm=.", "gprof", "gprof -T", "gprof -l -L",
          "gprof -A", "gprof -C", "gprof -r")
def test_texts_from_a_program_stay_text(command, odd_program):
    program, profile = odd_program
    profile = program.parent / "gmon.out" if command[0] == "gprof" else profile
    check_is_text(command, hotarc(*command, program, profile, text=False).stdout)


def test_a_csv_stack_is_not_held_in_memory(tmp_path):
    """400 MB of output, from one long name that calls itself."""
    frame = (Frame(Function("n" * 100_000, "prog", "a.c", 1), 1),)
    path = write(tmp_path / "deep.pb.gz", [Sample((frame,) * 4000, [], (1, 1))])
    hotarc("traces", "--format", "csv", path, "-j", "1", "-o", os.devnull, preexec_fn=capped(256))
