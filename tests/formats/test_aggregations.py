"""The stacks that DTrace and bpftrace print."""

import re

import pytest

from interchange import parse_folded
from support import DATA, hotarc, top

DTRACE, BPFTRACE = (DATA / "viewers" / name for name in ("dtrace.txt", "bpftrace.txt"))


def stacks(text, *options):
    return parse_folded(hotarc("convert", "-", "--to=folded", *options, input=text).stdout)


@pytest.mark.parametrize("indented", [True, False])
def test_dtrace(indented):
    text = DTRACE.read_text() if indented else re.sub(r"(?m)^ +| +$", "", DTRACE.read_text())
    assert stacks(text) == {
        "0x7fff2a10;shop@0x401a2c": 2, "thread_start;idle": 10, "main;operator+(Price, Price)": 30,
        "main;Cart::load(char const*, int);__read;sys_syscall;read;copy_pages": 7}
    assert top("-", input=text).row("__read")["module"] == "libc.so.1"


def test_a_key_that_is_text_is_the_thread():
    assert top(DTRACE, "--by=thread").column() == {"shop": 39, "sched": 10}
    assert top(BPFTRACE, "--by=thread").column() == {"calls": 8}
    assert top(DTRACE).codes == top(BPFTRACE).codes == []


@pytest.mark.parametrize("text, expected", [
    ("\n  a`f\n  3\n\n  5\n\n  a`g+0x1\n  9\n", {"f": 3, "[no stack]": 5, "g": 9}),
    ("\n  41\n  a`f\n  3\n  42\n\n  a`f\n  4\n", {"f": 7}),
    ("\n  a`f\n  a`main\n  bash          3\n", {"main;f": 3}),
    ("\n  a`f\n  a`main\n\n  genunix`read\n  unix`trap\n  3\n", {"main;f;trap;read": 3}),
    ("\n  libjvm.so`run\n  java/lang/Thread.run()V\n  0x12\n  3\n",
     {"0x12;java/lang/Thread.run()V;run": 3}),
    ("\n  a`_$LT$T$u20$as$u20$a..B$GT$::f::h0123456789abcdef+0x3\n  1\n", {"<T as a::B>::f": 1}),
    ("\n  a`a::f::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef (.llvm.12)+0x3\n"
     "  a`<T as a::B>::g::h0123456789abcdef\n  1\n", {"<T as a::B>::g;a::f::{{closure}}": 1}),
    ("\n  a`f\n\n  value  ----- Distribution ----- count\n  1 |     0\n  2 |@@@  3\n  4 |@    1\n",
     {"f": 4})])
def test_dtrace_layouts(text, expected):
    assert stacks(text) == expected and top("-", input=text).codes == []


@pytest.mark.parametrize("metric, total", [("samples", 8), ("perf", 8), ("sizes", 8),
                                           ("loops", 380_000), ("stats", 380_000)])
def test_each_map_of_bpftrace_is_a_metric(metric, total):
    ours = top(BPFTRACE, "--metric", metric)
    assert ours["total"] == total
    assert ours.row("parse")["total"] == (6 if total == 8 else 180_000)


@pytest.mark.parametrize("text, expected", [
    ("@[\n  read+9\n  asm_exc+1\n, \n  f+2\n  main+3\n, a b]: 3\n@[, , a]: 2\n",
     {"main;f;asm_exc;read": 3, "[no stack]": 2}),
    ("@[\n  f+2\n  main+3\n,\n  read+9\n  entry_SYSCALL_64+1\n]: 3\n",
     {"main;f;entry_SYSCALL_64;read": 3}),
    ("^C@[\n  [inlined] add@a.c:3\n  operator[](int)+2@a.c:9\n]: 1\n", {"operator[](int);add": 1}),
    ("@[\nffffffff81000010\n]: 1\n@[\n\tffffffff81000010 idle+4\n]: 2\n",
     {"0xffffffff81000010": 1, "idle": 2}),
    ("@n: 4\n@s[\n  f+1\n]: { .count = 2, .average = 3, .total = 6 }\n", {"f": 6})])
def test_bpftrace_layouts(text, expected):
    assert stacks(text) == expected and top("-", input=text).codes == []


@pytest.mark.parametrize("text, code", [
    ("@[\n f+1\n]: 1\nLost 9 events\n", "lost-samples"),
    ("@[\n f+1\n]: 1\n@[\n g+1\n", "truncated"),
    ("dtrace: 9 aggregation drops on CPU 0\n\n a`f\n 1\n", "lost-samples"),
    ("\n a`f\n 1\n\n a`g\n", "truncated")])
def test_losses(text, code):
    ours = top("-", input=text)
    assert (ours.column(), ours.codes) == ({"f": 1}, [code])
