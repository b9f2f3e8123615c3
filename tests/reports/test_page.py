"""The HTML report and the flame graph's script, driven in a browser as a reader would."""

import os
import re

import pytest

from interchange import Frame, Function, Sample, write
from pages import (ROW_HEIGHT, box_at, choose, download, go_to, html, point, relatives, state_of,
                   table)
from support import DATA, compile_program, hotarc, need, report, run, top
from test_pictures import CALLS, ODD_SHOWN, ODD_STACKS, STACKS, folded

GO = DATA / "interchange" / "go-cpu.pb.gz"
HEAP = DATA / "gperftools" / "tcmalloc.0002.heap"


@pytest.fixture(scope="module")
def simple(tmp_path_factory):
    directory = tmp_path_factory.mktemp("simple")
    return html(directory, folded(directory, STACKS))


def rows_of_top(*arguments):
    """What `top` prints for people, in the form of table()."""
    lines = hotarc("top", "-n", "0", *arguments).stdout.splitlines()[2:]
    amount = r"(-?[\d.,]+(?: \w+)?) +(?:-?[\d.]+%)"
    rows = []
    for row, line in zip(top(*arguments)["rows"], lines):
        cells = re.match(rf" *{amount}\D+?{amount}", line).groups()
        rows.append([row["name"], *cells])
    return rows


@pytest.mark.parametrize("inputs, metric", [
    ([DATA / "gperftools" / "cpu.prof"], "cpu"), (CALLS, "cpu"), ([GO], "samples"),
    ([HEAP], "alloc_space"), ([DATA / "interchange" / "callgrind.out"], None)])
def test_the_table_equals_top(page, tmp_path, inputs, metric):
    page.open(html(tmp_path, *inputs), height=1600)
    if metric:
        page("selectOption", "#metric", metric)
    expected = rows_of_top(*inputs, *(["--metric", metric] if metric else []))
    costly = [row for row in expected if row[1] != "0"][:25]
    assert costly and sorted(row[:3] for row in table(page)[:len(costly)]) == sorted(costly)
    assert page.each("#functions table", "e.ariaRowCount") == [str(len(expected) + 1)]


def test_zoom_back_and_links(page, simple):
    page.open(simple)
    assert box_at(page, 2, 0.3) == ("run", "60 (60.0%)")
    assert box_at(page, 2, 0.9) == ("parse", "40 (40.0%)")
    page("mouse.dblclick", *point(page, 2, 0.9))
    assert box_at(page, 3, 0.1) == ("lex", "30 (30.0%)")
    link = page("evaluate", "location.hash")
    page("goBack")
    page.settle()
    assert box_at(page, 3, 0.15) == ("eval", "40 (40.0%)")
    page.open(simple, link[1:])
    assert box_at(page, 2, 0.1)[0] == page.text("#summary .name") == "parse"
    page("click", "#unzoom")
    assert box_at(page, 2, 0.1)[0] == "run"


def test_selection_is_shared(page, simple):
    need("dot")
    page.open(simple)
    page("mouse.click", *point(page, 3, 0.5))
    assert page.texts("#functions [aria-selected=true] .name") == ["lex"]
    assert relatives(page, "callers") == {"parse": "30", "run": "20"}
    page("click", "#callers li[title=run]")
    assert relatives(page, "callees") == {"eval": "40", "lex": "20"}
    page("click", "button[data-view=graph]")
    assert page.texts(".node.selected text")[0] == "run"
    page("click", ".node:has-text('parse')")
    assert page.texts("#functions [aria-selected=true] .name") == ["parse"]


def test_inverted_and_sandwich(page, simple):
    page.open(simple, "view=inverted")
    assert [box_at(page, 1, 0.1), box_at(page, 2, 0.4)] == [
        ("lex", "50 (50.0%)"), ("run", "20 (20.0%)")]
    choose(page, "run")
    page("click", "button[data-view=sandwich]")
    page.settle()
    above, below = page.each("canvas", "e.getBoundingClientRect().toJSON()")
    page("mouse.move", above["x"] + 50, above["bottom"] - 1.5 * ROW_HEIGHT)
    assert page.text("#tooltip .name") == "main"
    page("mouse.move", below["right"] - 50, below["y"] + 1.5 * ROW_HEIGHT)
    assert (page.text("#tooltip .name"), page.text("#tooltip b")) == ("lex", "20 (20.0%)")


def test_search_and_sorting(page, simple):
    page.open(simple)
    page("fill", "#search", "^(lex|parse)$")
    assert page.text("#matched b") == "60.0%"
    assert [row[0] for row in table(page)] == ["lex", "parse"]
    page("fill", "#search", "eval(")
    assert page.text("#matched b") == "0.0%"
    page("fill", "#search", "")
    page("click", "th.total button")
    assert [row[2] for row in table(page)] == ["100", "60", "50", "40", "40"]
    page("click", "th.name button")
    page("click", "th.name button")
    assert [row[0] for row in table(page)] == ["run", "parse", "main", "lex", "eval"]


def test_search_ignores_case_only_if_it_must(page, tmp_path):
    page.open(html(tmp_path, folded(tmp_path, "Lexer 3\nlex 1\nParser 4\n")))
    page("fill", "#search", "lex")
    assert page.text("#matched b") == "12.5%"
    page("fill", "#search", "pars")
    page("click", "#matched button")
    assert state_of(page) == {"focus": "/(?i)pars"} and table(page) == [["Parser", "4", "4"]]


def test_filters_equal_the_command_lines(page, tmp_path):
    page.open(html(tmp_path, GO), height=1600)
    label = page.each("#label optgroup option", "e.value")[0]
    page("selectOption", "#label", label)
    assert sorted(table(page)) == sorted(rows_of_top(GO, "--label", label))
    page("selectOption", "#label", "")
    choose(page, "main.spin")
    page("click", "#focus")
    choose(page, "main.step")
    page("click", "#hide")
    filters = ["--focus", r"^main\.spin$", "--hide", r"^main\.step$", "--metric", "samples"]
    page("keyboard.press", "m")
    assert sorted(table(page)) == sorted(rows_of_top(GO, *filters))
    choose(page, "main.descend")
    row = report("callgraph", GO, *filters).row("main.descend")
    for side in ("callers", "callees"):
        assert relatives(page, side) == {call["name"]: str(call["total"]) for call in row[side]}


def test_keyboard(page, simple):
    page.open(simple)
    page("focus", ".flame")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page("keyboard.press", key)
    assert page.text("#summary .name") == box_at(page, 2, 0.1)[0] == "parse"
    page("keyboard.press", "Escape")
    assert box_at(page, 2, 0.2)[0] == "run"
    page("keyboard.type", "/ev\n")
    page("keyboard.press", "ArrowDown")
    page("keyboard.press", "f")
    assert page.text("#facts").startswith("40 of 100")


def test_the_theme_is_remembered(page, simple):
    def background():
        return page.each("body", "getComputedStyle(e).backgroundColor")[0]

    page.open(simple)
    page("keyboard.press", "t")
    page.open(simple)
    assert background() == "rgb(20, 23, 28)"
    page("keyboard.press", "t")
    assert background() == "rgb(255, 255, 255)"
    if page.kind == "chromium":  # Firefox cannot be told the system's theme
        page.open(simple, theme="dark")
        assert background() == "rgb(20, 23, 28)"


def test_keys_act_on_what_the_search_found(page, simple):
    page.open(simple)
    choose(page, "lex")
    page("keyboard.type", "/pars\nh")
    assert page.texts("#chips .name") == ["parse"]


def test_a_menu_does_not_swallow_the_keys(page, tmp_path):
    page.open(html(tmp_path, GO))
    page("focus", "#label")
    page("keyboard.type", "2f")
    assert state_of(page).keys() == {"view", "focus"}


@pytest.mark.parametrize("keys", ["ArrowDown ArrowDown", "/ e v"])
def test_back_does_not_leave_the_page(page, simple, keys):
    page.open(simple)
    page("focus", "#functions table")
    for key in keys.split():
        page("keyboard.press", key)
    assert state_of(page)
    page("evaluate", "new Promise(done => (onhashchange = () => done()) && history.back())")
    assert not state_of(page) and len(table(page)) == 5


def test_a_tooltip_goes_with_its_box(page, simple):
    page.open(simple)
    for change in lambda: page("keyboard.press", "3"), lambda: go_to(page, hide="/main"):
        go_to(page, view="flame")
        assert box_at(page, 1, 0.4) == box_at(page, 1, 0.5)
        assert page.each("#tooltip", "e.hidden") == [False]
        change()
        assert page.each("#tooltip", "e.hidden") == [True]


def test_a_click_in_the_sandwich_selects(page, simple):
    page.open(simple, "view=sandwich")
    choose(page, "run")
    page.settle()
    below = page.each("canvas", "e.getBoundingClientRect().toJSON()")[1]
    place = below["x"] + 50, below["y"] + 1.5 * ROW_HEIGHT
    page("mouse.click", *place)
    assert page.texts("#functions [aria-selected=true] .name") == ["eval"]
    page("mouse.click", *place)
    assert page.texts("#unzoom")
    page("click", "#recenter")
    assert page.each(".sandwich", "e.ariaLabel") == ["Callers and callees of eval"]


def test_the_flame_graph_fits_each_metric(page, tmp_path):
    stack = tuple((Frame(Function(f"f{n}", "prog", "a.c", 1), n + 1),) for n in range(15))
    samples = [Sample(stack[:1], [], (1, 0)), Sample(stack, [], (0, 1))]
    page.open(html(tmp_path, write(tmp_path / "a.pb.gz", samples), "--metric", "samples"))
    heights = []
    for _ in range(3):
        heights.append(page.bounds("#picture")["height"])
        page("keyboard.press", "m")
    assert heights[0] == heights[2] < 16 * ROW_HEIGHT <= heights[1]


def test_the_call_graph_zooms_and_moves_under_the_pointer(page, simple):
    def middle():
        box = page.bounds(".node")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    need("dot")
    page.open(simple, "view=graph")
    (x, y), width = map(round, middle()), page.bounds(".node")["width"]
    page("mouse.move", x, y)
    page("mouse.wheel", 0, -120)
    page("waitForFunction",
         f"document.querySelector('.node').getBoundingClientRect().width > {width * 1.1}")
    assert middle() == pytest.approx((x, y), abs=2)
    page("mouse.down")
    page("mouse.move", x + 30, y + 40)
    page("mouse.move", x + 60, y + 40)
    page("mouse.up")
    assert middle() == pytest.approx((x + 60, y + 40), abs=2) and "fn" not in state_of(page)
    page("click", ".zoomer button:has-text('Fit')")
    center = page.bounds(".sheet .graph")["x"] + page.bounds(".sheet .graph")["width"] / 2
    page("click", ".zoomer button:has-text('+')")
    whole = page.bounds(".sheet .graph")
    assert whole["x"] + whole["width"] / 2 == pytest.approx(center, abs=3)


def test_a_narrow_window_does_not_scroll_sideways(page, tmp_path):
    page.open(html(tmp_path, GO), "search=main", width=380, height=700)
    assert page.each("html", "e.scrollWidth - e.clientWidth") == [0]


def test_a_mangled_link_still_opens(page, simple):
    page.open(simple, "view=x&metric=y&fn=99&zoom=7.z&sort=-q&focus=%2F(%0A-4&line=%22&hide=%")
    assert page.each("body", "e.dataset.drawn") == ["true"]


PROGRAM = """#include <stdlib.h>
void *volatile kept;
__attribute__((noinline)) void fill(void)
{
    kept = malloc(1000);
""" + "    /* nothing happens here */\n" * 150 + """\
    kept = malloc(9000000); /* </script> secret */
}
int main(void) { fill(); return 0; }
"""


def test_source_opens_at_the_hottest_line(page, tmp_path):
    compile_program(tmp_path, PROGRAM, "-O0", "-Wl,--no-as-needed", "-ltcmalloc")
    run("./prog", cwd=tmp_path, env={"HEAPPROFILE": "dump"})
    dump = tmp_path / "dump.0001.heap"
    result = hotarc("html", dump, "-o", tmp_path / "report.html")
    assert "embeds source code" in result.stderr
    page.open(tmp_path / "report.html", width=900, height=600)
    assert page.texts(".hottest td") == [
        "8.58 MiB", "8.58 MiB", "156", "    kept = malloc(9000000); /* </script> secret */"]
    pane, line = page.bounds("#source"), page.bounds(".hottest")
    assert pane["y"] < line["y"] < line["bottom"] <= pane["bottom"]
    page("click", ".hottest")
    (costly,) = [row for row in page.texts(".instruction") if "MiB" in row]
    assert re.search(r"\b(call|bl)", costly)
    (opened,) = [row for row in page.each(".instruction", """e.textContent.includes("MiB") &&
        e.getBoundingClientRect().toJSON()""") if row]
    assert pane["y"] < opened["y"] < opened["bottom"] <= 600.5

    result = hotarc("html", dump, "--no-source")
    assert "secret" not in result.stdout and "embeds" not in result.stderr
    page.open(html(tmp_path, dump, "--no-source"))
    assert page.texts(".hottest td") == ["8.58 MiB", "8.58 MiB", "156", ""]


def test_the_page_says_what_its_limits_left_out(page, tmp_path):
    # 40 functions of 300 long lines pass 2 MiB; 1,000 more pass the number of listings.
    (tmp_path / "a.c").write_text(("x" * 400 + "\n") * 12000)
    profile = tmp_path / "many.callgrind"
    profile.write_text(f"# callgrind format\nevents: Ir\nfl={tmp_path}/a.c\n" + "".join(
        f"fn=f{n}_\n{n % 40 * 300 + 1} {5000 - n}\n{n % 40 * 300 + 300} 1\n" for n in range(1040)))
    assert "lacks the source" in hotarc("html", profile, "-o", "report.html", cwd=tmp_path).stderr
    page.open(tmp_path / "report.html")
    assert page.text(".hottest .code") == "x" * 300 + "…"
    for name, words in ("f39_", "source left out"), ("f1039_", "only the costliest functions"):
        page("fill", "#search", f"^{name}")
        choose(page, name)
        page.settle()
        assert words in page.text("#source")


def test_controls_stay_readable_in_a_narrow_window(page, tmp_path):
    page.open(html(tmp_path, HEAP), width=400)
    assert min(page.each("#controls select, #search", "e.offsetWidth")) >= 100


def test_warnings_and_estimates_are_on_the_page(page, tmp_path):
    cut = tmp_path / "cut.prof"
    cut.write_bytes((DATA / "gperftools" / "cpu.prof").read_bytes()[:2000])
    page.open(html(tmp_path, cut))
    warnings = top(cut)["warnings"]
    assert warnings and page.texts(".warning") == [f"Warning {w['message']}" for w in warnings]
    page.open(html(tmp_path, *CALLS))
    assert "estimates" in page.text("#notices")


def test_the_download_is_the_profile(page, tmp_path):
    page.open(html(tmp_path, GO))
    assert top(download(page, tmp_path), "--by", "line")["rows"] == top(GO, "--by", "line")["rows"]


def test_odd_names_stay_text(page, tmp_path):
    stacks = folded(tmp_path, ODD_STACKS)
    page.open(html(tmp_path, stacks, "--title", "</title><b>x"))
    assert page("title") == "</title><b>x · hotarc"
    assert sorted(page.texts("#functions td .name")) == sorted(["main", *ODD_SHOWN])
    assert sorted(box_at(page, 2, share / 10)[0] for share in (1, 3, 5, 7, 9)) == sorted(ODD_SHOWN)
    page("keyboard.press", "4")
    assert len(page.texts("script")) == 3


def test_odd_file_names_stay_text(page, tmp_path):
    profile = tmp_path / "callgrind.out"
    profile.write_bytes(b'# callgrind format\nevents: Ir\n'
                        b'fl=<!--<script>"\\\x07\xff.c\nfn=f\n3 10\n')
    page.open(html(tmp_path, profile))
    assert page.text("#source .file").startswith('<!--<script>"\\\\x07\\xff.c')


def test_a_profile_with_nothing_in_view_opens(page, tmp_path):
    page.open(html(tmp_path, GO, "--focus", "absent"))
    for key in "1234":
        page("keyboard.press", key)
    assert page.text("#functions .empty") == "Nothing has a cost here."


def test_a_large_profile_is_folded_with_exact_totals(page, tmp_path):
    lines = (f"main;a{i % 53};b{i % 59};c{i % 61};d;leaf{i % 4} {1 + i % 4}\n"
             for i in range(120000))
    stacks = folded(tmp_path, "".join(lines))
    page.open(html(tmp_path, stacks))
    assert "[folded]" in page.text("#notices") and not page.texts("#unseen")
    assert table(page)[:4] == rows_of_top(stacks)[:4]
    assert box_at(page, 1, 0.5) == ("main", "300,000 (100.0%)")
    page("keyboard.press", "2")
    assert box_at(page, 1, 0.95) == ("leaf0", "30,000 (10.0%)")
    # Every stack has d, so what the page misses is just what it says that it cannot see.
    go_to(page, focus="/^d$")
    seen = float(re.search(r"([\d.]+)%", page.text("#facts"))[1])
    unseen = float(re.search(r"([\d.]+)%", page.text("#unseen"))[1])
    assert unseen > 1 and seen + unseen == pytest.approx(100, abs=0.11)


def test_the_thinnest_of_very_many_functions_are_one(page, tmp_path):
    lines = (f"main;f{i}_{'x' * 1000} {1 + (i < 100)}\n" for i in range(10000))
    path = html(tmp_path, folded(tmp_path, "".join(lines) + "main;hot 9900\n"))
    assert path.stat().st_size < 5e6
    page.open(path)
    joined = int(re.search(r"The (\d+) thinnest functions", page.text("body"))[1])
    assert 5000 < joined < 9900
    assert [row[:2] for row in table(page)[:2]] == [["hot", "9,900"],
                                                    ["[thinner functions]", f"{joined:,}"]]
    assert box_at(page, 1, 0.5) == ("main", "20,000 (100.0%)")
    assert top(download(page, tmp_path))["total"] == 20000


def test_a_very_deep_stack_draws(page, tmp_path):
    deep = folded(tmp_path, ";".join(f"f{i % 50}" for i in range(100000)) + " 7\n")
    page.open(html(tmp_path, deep), "hide=%2F%5Ef1%24")
    assert box_at(page, 2, 0.5) == ("f2", "7 (100.0%)")


def test_open_starts_the_browser(tmp_path):
    os.mkfifo(tmp_path / "seen")
    viewer = tmp_path / "viewer"
    viewer.write_text('#!/bin/sh\nexec >/dev/null 2>&1\necho "$1" >seen\n')
    viewer.chmod(0o755)
    hotarc("html", GO, "-o", "report.html", "--open", cwd=tmp_path, env={"BROWSER": str(viewer)})
    assert (tmp_path / "seen").read_text() == f"{(tmp_path / 'report.html').resolve()}\n"


def test_the_svg_zooms_and_searches(page, tmp_path):
    hotarc("flame", folded(tmp_path, STACKS), "-o", tmp_path / "flame.svg")
    page.open(tmp_path / "flame.svg")

    def widths():
        return page.each("#boxes g:not([display=none])",
                         "[e.lastChild.textContent, e.children[1].getBBox().width]")

    whole = widths()[0][1]
    page("click", "#boxes g:has(title:text('parse ('))")
    assert page.text("#details") == "parse (40, 40.0%)"
    assert [(name, round(width / whole, 2)) for name, width in widths()] == [
        ("all", 1), ("main", 1), ("parse", 1), ("lex", 0.75)]
    page("click", "#reset")
    assert len(widths()) == 8
    page("answerPrompts", "^(eval|lex)")
    page("click", "#search")
    assert page.text("#matched").endswith("90.0%")
    assert len(page.texts(".match")) == 4


def test_the_svg_of_pprof_zooms_and_moves(page, tmp_path):
    def view_box():
        return [float(number) for number in
                page.each("svg", "e.getAttribute('viewBox')")[0].split()]

    need("dot")
    (tmp_path / "calls.svg").write_text(hotarc("pprof", "--svg", folded(tmp_path, STACKS)).stdout)
    page.open(tmp_path / "calls.svg")
    whole = view_box()
    page("mouse.move", 700, 400)
    page("mouse.wheel", 0, 100)
    page.settle()
    zoomed = view_box()
    assert zoomed[2] == pytest.approx(1.2 * whole[2], rel=1e-3)
    page("mouse.down")
    page("mouse.move", 800, 400)
    page("mouse.up")
    assert view_box()[0] < zoomed[0]


@pytest.mark.parametrize("options", [[], ["--icicle"]])
def test_a_tall_svg_opens_at_its_root_with_its_controls(page, tmp_path, options):
    deep = ";".join(f"f{n}" for n in range(200))
    old = folded(tmp_path, f"{deep} 1\nf0;g 50\n", "old")
    hotarc("flame", folded(tmp_path, f"{deep} 2\nf0;g 90\n"), "--base", old, *options,
           "-o", tmp_path / "flame.svg")
    page.open(tmp_path / "flame.svg", width=900, height=600)
    page.settle()
    header, footer, root = (page.bounds(part) for part in ("#header", "#footer", "#boxes g"))
    assert -1 < header["y"] < header["bottom"] <= root["y"] < footer["y"] < footer["bottom"] < 601
    assert "less" in page.text("#footer") and "Search" in page.text("#header")


def test_the_svg_of_a_graph_fits_the_window_and_names_everything(page, tmp_path):
    need("dot")
    names = ["f(A&&, B const&)", "g(&amp, &lt)", "h\\N\\", *(f"wide{n}" for n in range(20))]
    hotarc("graph", folded(tmp_path, "".join(f"main;{name} 1\n" for name in names)),
           "-o", tmp_path / "graph.svg")
    page.open(tmp_path / "graph.svg", width=900, height=600)
    whole = page.bounds(".graph")
    assert -1 < whole["x"] < whole["right"] < 901 and -1 < whole["y"] < whole["bottom"] < 601
    assert set(page.each(".node a", "e.getAttribute('xlink:title')")) == {"main", *names}
