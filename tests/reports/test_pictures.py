"""flame and graph, read as XML and DOT. test_page.py has what needs a browser."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

from support import DATA, hotarc, need, run, top

SVG = "{http://www.w3.org/2000/svg}"
GMON = DATA / "gmon" / "x86_64-pie"
CALLS = [GMON / "calls", GMON / "gmon.out"]
SHOP = DATA / "gperftools" / "cpu.prof"
STACKS = "main;parse;lex 30\nmain;parse 10\nmain;run;lex 20\nmain;run;eval;eval 40\n"
ODD_NAMES = [b"</script><script>alert(1)</script>", b"]]>&amp<!--", b'say "hi" \\N \\',
             b"bell\x07\x1b[31m", b"bad\xff\xfe"]
ODD_SHOWN = ["</script><script>alert(1)</script>", "]]>&amp<!--", 'say "hi" \\N \\',
             "bell\\x07\\x1b[31m", "bad\\xff\\xfe"]
ODD_STACKS = b"".join(b"main;" + name + b" 10\n" for name in ODD_NAMES)


def folded(directory, text, name="stacks.folded"):
    path = directory / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def flame(*arguments):
    """The boxes by their path of names, such as "main;parse"; the root's is empty."""
    root = ET.fromstring(hotarc("flame", *arguments).stdout)
    boxes, path = {}, []
    for group in root.find(f"{SVG}g[@id='boxes']"):
        name, _, facts = group.find(SVG + "title").text.rpartition(" (")
        path[int(group.get("data-depth")):] = [name]
        rect = group.find(SVG + "rect")
        boxes[";".join(path[1:])] = {
            "facts": facts[:-1], "share": float(group.get("data-share")), "fill": rect.get("fill"),
            "label": group.find(SVG + "text").text,
            **{key: float(rect.get(key)) for key in ("x", "y", "width")}}
    return boxes


def shares(boxes):
    return {path: round(100 * box["share"]) for path, box in boxes.items()}


def test_boxes_are_as_wide_as_their_cost_and_stand_on_their_callers(tmp_path):
    boxes = flame(folded(tmp_path, STACKS))
    assert shares(boxes) == {"": 100, "main": 100, "main;parse": 40, "main;parse;lex": 30,
                             "main;run": 60, "main;run;eval": 40, "main;run;eval;eval": 40,
                             "main;run;lex": 20}
    assert boxes["main;run;lex"]["facts"] == "20, 20.0%"
    for path, box in list(boxes.items())[1:]:
        parent = boxes[path.rpartition(";")[0]]
        assert box["y"] < parent["y"]
        assert parent["x"] <= box["x"] < box["x"] + box["width"] < (
            parent["x"] + parent["width"] + 0.1)


def test_icicle_and_inverted_forms(tmp_path):
    stacks = folded(tmp_path, STACKS)
    icicle = flame(stacks, "--icicle")
    assert icicle[""]["y"] < icicle["main"]["y"] < icicle["main;run"]["y"]
    inverted = shares(flame(stacks, "--inverted"))
    assert [inverted[path] for path in ("lex", "lex;parse", "lex;run;main", "parse")] == [
        50, 30, 20, 10]


def test_thin_boxes_are_left_out_but_still_counted(tmp_path):
    stacks = folded(tmp_path, "main;big 999000\n" + "".join(f"main;f{i} 1\n" for i in range(1000)))
    assert list(flame(stacks)) == ["", "main", "main;big"]
    assert flame(stacks)["main"]["facts"] == "1,000,000, 100.0%"
    assert len(flame(stacks, "--min-width", "0.001")) == 1003
    assert "main;f7" in flame(stacks, "--focus", "^f7$")


def test_a_difference_shows_growth_shrinkage_and_what_is_gone(tmp_path):
    old = folded(tmp_path, "m;up 10\nm;down 40\nm;same 20\nm;gone 5\n", "old")
    new = folded(tmp_path, "m;up 30\nm;down 20\nm;same 20\nm;born 5\n", "new")
    boxes = flame(new, "--base", old)
    assert {path: box["facts"] for path, box in boxes.items() if ";" in path} == {
        "m;up": "10 → 30, +200.0%; +26.7% of the old total", "m;same": "20 → 20, 0.0%",
        "m;down": "40 → 20, -50.0%; -26.7% of the old total",
        "m;gone": "5 → 0, -100%; -6.7% of the old total",
        "m;born": "0 → 5, new; +6.7% of the old total"}
    warmth = {path: int(box["fill"][1:3], 16) - int(box["fill"][5:], 16)
              for path, box in boxes.items()}
    assert warmth["m;up"] > 50 and warmth["m;down"] < -50 and abs(warmth["m;same"]) < 5


def test_estimated_stacks_are_declared_and_keep_self_costs():
    assert "stacks are estimated" in hotarc("flame", *CALLS).stdout
    assert "stacks are estimated" not in hotarc("flame", SHOP).stdout
    table = top(*CALLS)
    leaves = {path: box["share"] * table["total"]
              for path, box in flame(*CALLS, "--inverted").items() if path and ";" not in path}
    assert leaves == pytest.approx(table.column())


def test_narrow_boxes_drop_parameters_and_scopes_first(tmp_path):
    name = "space::Table<int, long>::lookup(char const*, int) const"
    stacks = folded(tmp_path, f"a;{name} 6\nb;{name} 13\nc;{name} 81\n")
    assert [flame(stacks)[f"{caller};{name}"]["label"] for caller in "abc"] == [
        "lookup", "space::Table::lookup", "space::Table<…>::lookup(…) const"]


def test_odd_names_stay_text_in_a_flame_graph(tmp_path):
    assert set(flame(folded(tmp_path, ODD_STACKS))) == {
        "", "main", *(f"main;{name}" for name in ODD_SHOWN)}


@pytest.mark.parametrize("command", ["flame", "graph", "html"])
def test_very_deep_stacks_and_empty_views(tmp_path, command):
    deep = folded(tmp_path, ";".join(f"f{i % 5000}" for i in range(100000)) + " 7\n")
    assert "f0" in hotarc(command, deep).stdout
    empty = hotarc(command, folded(tmp_path, "main;unwanted 1\n"), "--focus", "absent").stdout
    assert "unwanted" not in empty


class Drawing:
    """A call graph as Graphviz understands it, with nodes known by the first line of their text."""

    def __init__(self, *arguments):
        graph = json.loads(run(need("dot"), "-Tjson0",
                               input=hotarc("graph", *arguments).stdout).stdout)
        objects = graph["objects"]
        names = [item["label"].split("\\n")[0] for item in objects]
        self.size = [float(side) for side in graph["bb"].split(",")[2:]]
        self.heading = graph["label"]
        self.nodes = {name: item for name, item in zip(names, objects) if "nodes" not in item}
        self.cycles = [{names[node] for node in item["nodes"]}
                       for item in objects if "nodes" in item]
        self.edges = {(names[edge["tail"]], names[edge["head"]]): edge
                      for edge in graph.get("edges", [])}


def test_graph_shows_costs_by_size_and_on_edges(tmp_path):
    drawing = Drawing(folded(tmp_path, STACKS))
    assert {pair: edge["label"].strip() for pair, edge in drawing.edges.items()} == {
        ("main", "parse"): "40", ("main", "run"): "60", ("parse", "lex"): "30",
        ("run", "lex"): "20", ("run", "eval"): "40", ("eval", "eval"): "40"}
    assert drawing.nodes["parse"]["label"] == "parse\\n40 (40.0%)\\nself 10"
    sizes = [float(drawing.nodes[name]["fontsize"]) for name in ("lex", "parse", "main")]
    assert sizes[0] > sizes[1] > sizes[2]
    assert drawing.nodes["main"]["fillcolor"] != drawing.nodes["parse"]["fillcolor"]


def test_graph_of_call_counts_groups_gprofs_cycles():
    drawing = Drawing(*CALLS)
    gprof = (GMON / "expected.txt").read_text()
    members = re.findall(r"^\[\d+\].* (\w+) <cycle (\d)>", gprof, re.M)
    expected = [sorted({name for name, cycle in members if cycle == number}) for number in "12"]
    assert sorted(map(sorted, drawing.cycles)) == sorted(expected)
    assert "1,000 calls" in drawing.nodes["cheap"]["label"]
    assert "176×" in drawing.edges["fib", "fib"]["label"]
    assert "estimated" in drawing.heading


def test_graph_groups_cycles_of_stacks(tmp_path):
    assert Drawing(folded(tmp_path, "main;a;b;a;c 5\n")).cycles == [{"a", "b"}]


def test_pruning_keeps_main_and_bridges_the_rest(tmp_path):
    chain = ";".join(f"pass{i}" for i in range(50))
    drawing = Drawing(folded(tmp_path, f"main;{chain};hot 70\nmain;{chain};x;warm 30\n"), "-n", "3")
    edges = {pair: (edge["label"].strip(), edge["style"]) for pair, edge in drawing.edges.items()}
    assert edges == {("main", "hot"): ("70", "dashed"), ("main", "warm"): ("30", "dashed")}


def test_pruned_call_counts_leave_no_box_adrift():
    drawing = Drawing(*CALLS, "-n", "4")
    called = {callee for caller, callee in drawing.edges if caller != callee}
    assert set(drawing.nodes) - called == {"main"}


def test_the_default_graph_of_a_large_profile_fits_a_laptop(tmp_path):
    stacks = "".join(f"main;a{i % 7};b{i % 31};c{i % 211};d{i % 997} {1 + 5000 // (i + 1)}\n"
                     for i in range(3000))
    width, height = Drawing(folded(tmp_path, stacks)).size
    assert width < 1600 and height < 1000


@pytest.mark.parametrize("extension, magic", [
    ("dot", b"digraph"), ("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"),
    ("ps", b"%!PS"), ("gif", b"GIF8")])
def test_the_extension_chooses_the_format(tmp_path, extension, magic):
    need("dot")
    hotarc("graph", *CALLS, "-o", tmp_path / f"calls.{extension}")
    assert (tmp_path / f"calls.{extension}").read_bytes().startswith(magic)


def test_without_graphviz(tmp_path):
    bare = {"PATH": str(tmp_path)}
    result = hotarc("graph", *CALLS, "-o", tmp_path / "calls.svg", env=bare, status=1)
    assert "install the package graphviz" in result.stderr
    assert not list(tmp_path.iterdir())
    assert hotarc("graph", *CALLS, env=bare).stdout.startswith("digraph")
    assert "lacks the call graph" in hotarc("html", *CALLS, env=bare).stderr


def test_odd_names_stay_text_in_a_graph(tmp_path):
    need("dot")
    root = ET.fromstring(hotarc("graph", folded(tmp_path, ODD_STACKS), "--format", "svg").stdout)
    labels = ["".join(text.text for text in list(group.iter(SVG + "text"))[:-1])
              for group in root.iter(SVG + "g") if group.get("class") == "node"]
    assert sorted(labels) == sorted(["main", *ODD_SHOWN])


@pytest.mark.parametrize("arguments, message", [
    (["graph", "-o", "calls.jpeg"], "end the name in"),
    (["graph", "--node-fraction", "7"], "from 0 to 1"),
    (["flame", "--width", "3"], "--width must be"),
    (["flame", "--mean"], "means do not add up"),
    (["html", "--open"], "name it with -o")])
def test_wrong_usage(tmp_path, arguments, message):
    assert message in hotarc(*arguments, SHOP, cwd=tmp_path, status=2).stderr


def test_a_huge_name_is_not_repeated_in_every_box(tmp_path):
    calls = "".join(f"fn=caller{n}\ncfn=(1)\ncalls=1 1\n1 1\n" for n in range(300))
    profile = tmp_path / "huge.callgrind"
    profile.write_text(
        f"# callgrind format\nevents: Ir\nfn=(1) a::{'b ' * 200000}c\n1 300\n{calls}")
    assert len(hotarc("flame", profile).stdout) < 1000000


def test_the_graph_breaks_names_between_words(tmp_path):
    profile = tmp_path / "names.folded"
    profile.write_text("main;shop::checksum(unsigned long, long) 9000\nmain;thin 1\n")
    dot = hotarc("graph", profile).stdout
    assert r"shop::checksum(\nunsigned long, long)" in dot
    assert "2 of 3 nodes" in dot and "dashed" not in dot


def test_sums_and_shares_are_not_shown_among_means():
    profile = DATA / "interchange" / "go-cpu.pb.gz"
    dot = hotarc("graph", profile, "--mean", "-n", "4").stdout
    bridges = [line for line in dot.splitlines() if "style=dashed" in line]
    assert bridges and all('label=" "' in line for line in bridges)
    rows = hotarc("peek", "main.main", profile, "--mean").stdout.splitlines()[2:]
    assert rows and "%" not in "".join(rows)
