"""tree, traces and labels, against profiles made by construction and Go's pprof."""

import csv
import re

import pytest

from support import DATA, hotarc, need, report, run, top

GO_CPU = DATA / "interchange" / "go-cpu.pb.gz"
GMON = DATA / "gmon" / "i686" / "calls", DATA / "gmon" / "i686" / "gmon.out"


@pytest.fixture
def folded(tmp_path):
    path = tmp_path / "a.folded"
    path.write_text("main;parse;lex;read 400\nmain;parse;emit 200\nmain;emit 300\nmain;tiny 1\n"
                    "main;walk;walk;walk 99\n")
    return path


def paths(tree):
    """Each branch's (self, total) by its path."""
    names = []
    for row in tree["rows"]:
        above = "" if row["parent"] is None else names[row["parent"]] + ";"
        names.append(above + row["name"])
    return {name: (row["self"], row["total"]) for name, row in zip(names, tree["rows"])}


def test_the_tree_as_drawn(folded):
    lines = hotarc("tree", folded).stdout.splitlines()
    start = lines[2].index("main")
    assert [line[start:] for line in lines[2:-1]] == [
        "main +1 more", "├─ parse", "│  ├─ lex", "│  │  ↳ read", "│  └─ emit", "├─ emit", "└─ walk",
        "   ↳ walk", "   ↳ walk"]
    assert "1 thinner branch" in lines[-1]
    assert "tiny" in hotarc("tree", folded, "-n", 0).stdout


def test_tree_values(folded):
    tree = paths(report("tree", folded))
    assert tree["main"] == (0, 1000) and tree["main;parse"] == (0, 600)
    assert tree["main;parse;emit"] == (200, 200) and tree["main;tiny"] == (1, 1)
    inverted = paths(report("tree", folded, "--inverted", "--min-percent", 25))
    assert {name: total for name, (_, total) in inverted.items()} == {
        "emit": 500, "emit;main": 300, "read": 400, "read;lex": 400, "read;lex;parse": 400,
        "read;lex;parse;main": 400}
    assert list(paths(report("tree", folded, "-n", 2))) == ["main", "main;parse"]


def test_traces_are_added_up_after_filtering(folded):
    text = hotarc("traces", folded, "--hide", "parse", "--format", "csv").stdout
    assert [(row["stack"], row["value"]) for row in csv.DictReader(text.splitlines())] == [
        ("main;emit", "500"), ("main;lex;read", "400"), ("main;walk;walk;walk", "99"),
        ("main;tiny", "1")]
    assert re.search(r"99 +9.9% +walk ×3\n +main\n", hotarc("traces", folded).stdout)


def test_call_counts_give_estimated_stacks():
    flat = top(*GMON)
    for command, field in ("tree", "self"), ("traces", "value"):
        estimate = report(command, *GMON)
        assert estimate["basis"] == "estimated" and "Estimated" in hotarc(command, *GMON).stdout
        assert sum(row[field] for row in estimate["rows"]) == pytest.approx(flat["total"])
    assert "No sample has a label" in hotarc("labels", *GMON).stdout


def test_labels_agree_with_go():
    text = run(need("go"), "tool", "pprof", "-tags", "-sample_index=samples", GO_CPU, timeout=900)
    expected, key = {}, None
    for line in text.stdout.splitlines():
        if heading := re.match(r" *(\S+): Total", line):
            key = heading[1]
        elif row := re.match(r" *([\d.]+) +\(.*\): (.*)", line):
            expected[key, row[2]] = float(row[1])
    rows = report("labels", GO_CPU, "--metric", "samples")["rows"]
    assert {(row["key"], row["value"]): row["total"] for row in rows} == expected != {}

    by_label = dict.fromkeys(expected, 0)
    for trace in report("traces", GO_CPU, "--metric", "samples")["rows"]:
        for label in trace["labels"]:
            by_label[label["key"], label["value"]] += trace["value"]
    assert by_label == expected


@pytest.mark.parametrize("command", ["tree", "traces"])
@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_a_very_deep_stack(tmp_path, command, form):
    path = tmp_path / "deep.folded"
    path.write_text(";".join(f"f{level % 7}" for level in range(100000)) + " 1\n")
    output = hotarc(command, path, "-n", 0, "--format", form).stdout
    assert output.replace('"symbol": "f6', "").count("f6") == 100000 // 7
    assert len(output) < 20 << 20


def test_means_are_taken_after_adding_up():
    """Blocks of 100, 100 and 400 bytes in one function, and one of 50 in another."""
    dump = ("--- symbol\nbinary=prog\n0x0f big\n0x1f small\n0x2f main\n---\n--- heap\n"
            "heap profile: 4: 650 [4: 650] @ heapprofile\n2: 200 [2: 200] @ 0x10 0x30\n"
            "1: 400 [1: 400] @ 0x10 0x30\n1: 50 [1: 50] @ 0x20 0x30\n")
    means = {"main": 650 / 4, "big": 200, "small": 50}
    for command in "top", "tree":
        assert report(command, "-", "--mean", input=dump).column("total") == means
    traces = report("traces", "-", "--mean", input=dump)["rows"]
    assert [row["value"] for row in traces] == [400, 100, 50]
    labels = report("labels", "-", "--mean", input=dump)["rows"]
    assert [(row["value"], row["total"]) for row in labels] == [(400, 400), (100, 100), (50, 50)]
