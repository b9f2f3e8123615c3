"""A name as printed selects its function."""

import html
import os
import pty
import re
import subprocess
import termios

import pytest

from support import HOTARC, hotarc, report, top

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
NAMES = [
    "worker(int)", "worker(long)", "workerint", "Vec::operator[](unsigned long)",
    "Vec::operator+(Vec const&) const", "Vec::operator+=(Vec const&)", "Vec::operator-(int)",
    f"{STRING} quote<int>(int, {STRING} const&)", f"{STRING} quote<long>(long, {STRING} const&)",
    f"void std::swap<{STRING} >({STRING}&, {STRING}&)",
    f"Table<{STRING} >::find({STRING} const&) const::{{lambda(int)#1}}::operator()(int) const",
    "main.(*Server).run", "main.(*Server).run.func1", "odd\x07name+",
    "a_very_long_name_" * 6 + "one", "a_very_long_name_" * 6 + "two",
    "<alloc::vec::Vec<T,A> as core::ops::index::Index<I>>::index_with_a_long_name",
    "non-virtual thunk to Shape<int>::area<int>(int)",
]
STACKS = "".join(f"main;{name} {1000 - at}\n" for at, name in enumerate(NAMES))


def selected(text, option="--focus", stacks=STACKS):
    return set(top("-", option, text, input=stacks).column())


def on_terminal(columns, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (100, columns))
    with subprocess.Popen([HOTARC, *map(str, arguments)], stdout=theirs, stdin=subprocess.DEVNULL,
                          env={**os.environ, "PAGER": "cat", "COLUMNS": str(columns)}):
        os.close(theirs)
        with open(ours, encoding="utf-8") as screen:
            return [screen.readline() for _ in range(2 + len(NAMES))]


@pytest.mark.parametrize("name", NAMES)
def test_a_full_name_selects_itself(name):
    assert selected(name) == selected(f"^{re.escape(name)}$") == {name}
    assert [row["name"] for row in report("peek", name, "-", input=STACKS)["rows"]] == [name]


@pytest.mark.parametrize("columns", [70, 300])
def test_every_name_in_a_table_selects_its_function(tmp_path, columns):
    (tmp_path / "stacks").write_text(STACKS)
    lines = on_terminal(columns, "top", "--color", "never", "-n", len(NAMES), tmp_path / "stacks")
    start = lines[1].index("function")
    shown = [line[start:].rstrip() for line in lines[2:2 + len(NAMES)]]
    assert any("…" in text for text in shown)
    assert [selected(text) for text in shown] == [{name} for name in NAMES]


def test_every_label_of_a_flame_graph_selects_its_function():
    boxes = re.findall(r"<title>(.*?) \(\d.*<text[^>]*>(.+)</text>",
                       hotarc("flame", "-", "--width", 2500, input=STACKS).stdout)
    labels = {html.unescape(name): html.unescape(label) for name, label in boxes}
    for name in NAMES:
        assert name in selected(labels[name.replace("\x07", "\\x07")])


@pytest.mark.parametrize("text, names", [
    ("operator[]", NAMES[3:4]), ("operator+", NAMES[4:5]), ("Vec::operator+", NAMES[4:5]),
    ("quote<…>(…)", NAMES[7:9]), ("worker", NAMES[:3]), ("worker.*", NAMES[:3]),
    ("^std::", NAMES[9:10]), ("^std::.*", NAMES[9:10]), ("^quote", NAMES[7:9]),
    ("^void std::swap", NAMES[9:10]), ("thunk", NAMES[-1:]), (r"main\.\(\*Server", NAMES[11:13]),
    ("worker(int) (inlined)", NAMES[:1]), ("0x1234 worker(int) a.cc:12", NAMES[:1])])
def test_what_is_a_name_and_what_a_pattern(text, names):
    assert selected(text) == set(names)


def test_equal_names_are_told_apart_as_they_are_printed():
    profile = ("# callgrind format\nevents: Ir\nob=libstdc++.so.6\nfl=/a/x.c\nfn=step\n1 5\n"
               "ob=prog\nfl=/a/y.c\nfn=step\n1 3\n")
    shown = re.findall(r"step.*", hotarc("top", "-", input=profile).stdout)
    totals = [top("-", "--focus", text.split("  ")[0], input=profile).column() for text in shown]
    assert totals == [{"step": 5}, {"step": 3}]
    assert top("-", "--focus", "libstdc++.so.6", input=profile).column() == {"step": 5}


def test_json_has_the_symbol():
    stacks = "main;_Z6workeri 3\nmain;ns::f(int) 2\n"
    symbols = {"worker(int)": "_Z6workeri", "ns::f(int)": None, "main": "main"}
    for command in "top", "tree", "callgraph":
        rows = report(command, "-", input=stacks)["rows"]
        assert {row["name"]: row["symbol"] for row in rows} == symbols
