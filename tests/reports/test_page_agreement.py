"""Every number on the page equals the command line's under the same filters."""

import random
import re

import pytest

from interchange import random_samples, write
from pages import choose, go_to, html, shown, source_lines, state_of, table
from support import DATA, hotarc, need, report, run, top
from test_selecting import NAMES, STACKS
from test_pictures import CALLS, folded
from timed import CPU, WAIT, write_timed

TEMPLATES = """#include <cstdlib>
#include <string>
#include <vector>
void *volatile kept;
template <class T> inline __attribute__((always_inline)) void grab(int count)
{
    kept = malloc(count * sizeof(T));
    kept = nullptr;
}
__attribute__((noinline)) void few() { grab<char>(131072); }
__attribute__((noinline)) void many() { grab<double>(1000000); }
__attribute__((noinline)) void words(int depth)
{
    auto *list = new std::vector<std::string>;
    for (int i = 0; i < 500; i++)
        list->push_back(std::string(100 + depth, 'x'));
    if (depth)
        words(depth - 1);
    kept = list;
}
int main() { few(); many(); words(3); few(); }
"""


@pytest.fixture(scope="module", params=["../x.cc", "./x.cc"])
def templates(request, tmp_path_factory):
    """A heap profile of a program that was compiled by a roundabout path."""
    folder = tmp_path_factory.mktemp("templates") / "build"
    folder.mkdir()
    (folder / request.param).write_text(TEMPLATES)
    run("g++", "-g", "-O2", "-o", "prog", request.param, "-Wl,--no-as-needed", "-ltcmalloc",
        cwd=folder)
    run("./prog", cwd=folder, env={"HEAPPROFILE": "dump"})
    return folder / "dump.0001.heap"


def random_run(path, rng):
    names = ["parse", "eval", "lock", "read", "put(int)"]
    events = []
    for thread in range(3):
        time = 0
        while time < 10 ** 9:
            metric = rng.choice([CPU, CPU, CPU, WAIT])
            weight = 10 ** 7 if metric == CPU else rng.randrange(1, 90000) * 1000
            events.append((time, thread, ("main", *rng.choices(names, k=2)), metric, weight))
            time += weight
    return write_timed(path, events, 11 * 10 ** 8)


def random_rule(rng, rows):
    row = rng.choice(rows)
    name = row["name"]
    return rng.choice([name, f"^{re.escape(name)}$", re.escape(name[:2]), "e.*[a-m]$",
                       (row["file"] or name).split("/")[-1], row["module"] or name])


def random_filters(page, rng, rows):
    """As the page's state, and as options."""
    metrics = page.each("#metric option", "e.value")
    state = {"metric": rng.choice(metrics)}
    options = ["--metric", state["metric"]]
    for kind in "focus", "hide":
        if rng.random() < 0.55:
            state[kind] = "/" + random_rule(rng, rows)
            options += [f"--{kind}", state[kind][1:]]
    labels = [label for label in page.each("#label optgroup option", "e.value")
              if not re.search(r"=\d.*[B ]", label)]
    if labels and rng.random() < 0.5:
        state["label"] = rng.choice(labels)
        key, value = state["label"].split("=")
        options += ["--label", state["label"] if value.isdigit() else f"{key}=^{value}$"]
    if page.each("#timeline", "e.hidden") == [False] and rng.random() < 0.8:
        state["time"] = f"{rng.randrange(500) / 1000}..{rng.randrange(600, 1200) / 1000}"
        options += ["--time", state["time"]]
    return state, options


def calls_text(row):
    recursive = f"+{row['recursive_calls']:,}" if row.get("recursive_calls") else ""
    return "" if row["calls"] is None else f"{row['calls']:,}{recursive}"


def assert_same(expected, found):
    """Rows in any order, whose amounts equal when rounded."""
    rest = list(found)
    for row in expected:
        assert row in rest, found
        rest.remove(row)
    assert not rest


def check_heading(page, arguments, graph):
    facts = page.text("#facts")
    assert sum(row["self"] for row in graph["rows"]) == shown(facts)
    assert " of " not in facts or graph["total"] == shown(facts.split(" of ")[1])
    for count in re.findall(r"· ([\d,]+) samples?\b", facts):
        assert sum(top(*arguments, "--metric", "samples").column().values()) == shown(count)


def check_table(page, graph):
    assert_same([[row["name"], row["self"], row["total"], calls_text(row)]
                 for row in graph["rows"]],
                [[name, shown(own), shown(total), "".join(calls)]
                 for name, own, total, *calls in table(page)])


def check_relatives(page, row):
    for side in "callers", "callees":
        found = page.each(f"#{side} li", """[e.title, e.querySelector(".amount")?.textContent,
            e.querySelector("small")?.textContent.slice(0, -1) ?? ""]""")
        assert_same([[call["name"], call["total"], calls_text(call)] for call in row[side]
                     if call["name"] != "[outside]"],
                    [[name, shown(cost), calls] for name, cost, calls in found])


def check_lines(page, arguments, row):
    if len(page.texts("#source table")) != 1:
        return
    # A pattern would spare a heap's wrappers, so the lines are those of `top`.
    lines = {line.get("line", 0): line for line in top(*arguments, "--by", "line")["rows"]
             if re.fullmatch(re.escape(row["name"]) + r"( \S+:\d+)?", line["name"])}
    for number, (own, total, *_) in source_lines(page).items():
        line = lines.pop(number, {"self": 0, "total": 0})
        assert line["self"] == shown(own)
        assert line["total"] == shown(total)
    assert not [line for line in lines.values() if line["total"]]


def check_graph(page, graph):
    for name, texts in page.each(".node", """[e.querySelector("a").getAttribute("xlink:title"),
            [...e.querySelectorAll("text")].map(text => text.textContent)]"""):
        costs = [[row["total"], row["self"]] for row in graph["rows"] if row["name"] == name]
        own = [at for at, text in enumerate(texts) if text.startswith("self ")]
        assert not own or [shown(texts[own[0] - 1]), shown(texts[own[0]][5:])] in costs


def check_agreement(page, directory, inputs, seed, rounds=8):
    rng = random.Random(seed)
    everything = top(*inputs)["rows"]
    names = [row["name"] for row in everything]
    page.open(html(directory, *inputs), width=1600, height=4000)
    for _ in range(rounds):
        state, options = random_filters(page, rng, everything)
        print(state)
        go_to(page, view="graph", **state)
        graph = report("callgraph", *inputs, *options)
        check_heading(page, [*inputs, *options], graph)
        check_table(page, graph)
        check_graph(page, graph)
        rows = [row for row in graph["rows"] if names.count(row["name"]) == 1]
        if rows:
            row = rng.choice(rows[:8])
            choose(page, row["name"])
            check_relatives(page, row)
            check_lines(page, [*inputs, *options], row)


@pytest.mark.parametrize("inputs", [
    CALLS, [DATA / "interchange" / "go-cpu.pb.gz"], [DATA / "gperftools" / "cpu.prof"]],
    ids=["gmon", "go", "gperftools"])
def test_recordings_agree(page, tmp_path, inputs):
    check_agreement(page, tmp_path, inputs, page.kind)


def test_random_stacks_agree(page, tmp_path):
    profile = write(tmp_path / "a.pb.gz", random_samples(random.Random(1)))
    check_agreement(page, tmp_path, [profile], page.kind)


@pytest.mark.parametrize("rows", ["line", "file"])
def test_filters_match_functions_whatever_the_rows_are(page, tmp_path, rows):
    profile = write(tmp_path / "a.pb.gz", random_samples(random.Random(1)))
    page.open(html(tmp_path, profile, "--by", rows), width=1600, height=2400)
    for kind, rule in ("hide", "^helper$"), ("focus", "put(int)"), ("hide", "libx"):
        go_to(page, **{kind: f"/{rule}"})
        check_table(page, top(profile, "--by", rows, f"--{kind}", rule))


def test_a_comparison_agrees(page, tmp_path):
    rng = random.Random(page.kind)
    old, new = (write(tmp_path / name, random_samples(rng)) for name in ("old.pb.gz", "new.pb.gz"))
    page.open(html(tmp_path, new, "--base", old), width=1600, height=1600)
    everything = top(new)["rows"]
    for _ in range(5):
        state, options = random_filters(page, rng, everything)
        go_to(page, **state)
        assert_same([[row["name"], row["self"], row["total"]]
                     for row in top(new, "--base", old, *options)["rows"]],
                    [[name, shown(own), shown(total)] for name, _, _, own, total in table(page)])
        sides = [sum(row["self"] for row in top(side, *options)["rows"]) for side in (old, new)]
        assert sides == [shown(text) for text in page.text("#facts b").split("→")]


def test_ranges_of_time_agree(page, tmp_path):
    check_agreement(page, tmp_path, [random_run(tmp_path / "a.pb.gz", random.Random(2))], page.kind)


def test_a_range_of_a_filtered_report_keeps_its_total(page, tmp_path):
    inputs = [random_run(tmp_path / "a.pb.gz", random.Random(2)), "--focus", "parse"]
    page.open(html(tmp_path, *inputs), "metric=samples&time=0.2..0.7")
    expected = top(*inputs, "--metric", "samples", "--time", "0.2..0.7")
    assert [sum(expected.column().values()), expected["total"]] == [
        shown(text) for text in page.text("#facts").split(" of ")]


def test_each_metric_of_recorded_calls_agrees(page, tmp_path):
    profile = folded(tmp_path, "# callgrind format\nevents: Ir Dr\nfl=a.c\nfn=main\n1 1 1\n"
                     "cfn=a\ncalls=1 10\n2 91 11\ncfn=b\ncalls=3 20\n3 11 91\n"
                     "fn=a\n10 1 1\ncfn=leaf\ncalls=5 30\n11 90 10\n"
                     "fn=b\n20 1 1\ncfn=leaf\ncalls=7 30\n21 10 90\nfn=leaf\n30 100 100\n")
    check_agreement(page, tmp_path, [profile], page.kind)


@pytest.mark.parametrize("templates", ["../x.cc"], indirect=True)
def test_a_heap_with_wrappers_agrees(page, tmp_path, templates):
    check_agreement(page, tmp_path, [templates], page.kind, rounds=4)


def test_a_line_opens_its_own_instructions(page, tmp_path, templates):
    page.open(html(tmp_path, templates))
    for name, size, host in ("char", "256 KiB", "few()"), ("double", "7.63 MiB", "many()"):
        choose(page, f"void grab<{name}>(int)")
        page("click", ".hottest")
        assert page.texts(".hottest .amount") == [size, size]
        assert [text for text in page.texts(".instruction .amount") if text] == [size, size]
        assert [text for text in page.texts(".instruction") if "inlined" in text] == [
            f"inlined in {host}"]
    assert len(page.texts(".instruction")) > 2
    go_to(page, focus="/few", **state_of(page))
    assert not any(page.texts("#source td.amount")) and page.texts(".instruction")


def test_the_page_says_why_it_has_no_instructions(page, tmp_path):
    page.open(html(tmp_path, write(tmp_path / "a.pb.gz", random_samples(random.Random(1)))))
    assert "no instructions: the program was not found" in page.text("#source .file")


def test_estimates_are_marked_everywhere(page, tmp_path):
    page.open(html(tmp_path, *CALLS))
    for state in {}, {"hide": "/^main$"}:
        go_to(page, **state)
        choose(page, "factor")
        amounts = page.texts("#relatives .amount") + page.texts("#summary .facts b")[1:2]
        assert len(amounts) > 1 and all(text.startswith("~") for text in amounts)
        assert "~Total" in page.texts("#source th") and "~Total" in page.texts("#functions th")


def test_arrows_follow_the_filters(page, tmp_path):
    need("dot")
    # Of these many functions the graph leaves out those that only pass their cost on.
    stacks = "".join(f"main;via{n};work{n} {100 + n}\nmain;other;via{n};work{n} 70\n"
                     for n in range(20))
    page.open(html(tmp_path, folded(tmp_path, stacks + "main;other 500\n")), "view=graph")
    places = page.each(".node", "e.getBBox().x")
    go_to(page, view="graph", focus="/other")
    arrows = page.each(".edge:not(.faded)", "[e.id[0], e.querySelector('text').textContent.trim()]")
    assert {tuple(arrow) for arrow in arrows} >= {("e", "1,900"), ("b", "70")}
    assert {cost for _, cost in arrows} == {"1,900", "70"}
    assert page.each(".node", "e.getBBox().x") == pytest.approx(places, abs=10)


@pytest.mark.parametrize("command", ["html", "flame"])
def test_a_search_selects_what_a_filter_does(page, tmp_path, command):
    stacks = folded(tmp_path, STACKS)
    path = tmp_path / ("page.html" if command == "html" else "flame.svg")
    hotarc(command, stacks, "-o", path)
    page.open(path, width=1000, height=1600)
    labels = page.texts("#functions td .name" if command == "html" else "#boxes text")
    for text in [*NAMES[:8], *filter(lambda label: "…" in label, labels), "operator[]", "operator+",
                 "quote<…>(int, std::__cxx11::ba…> const&)", "^std::",
                 "^void std::swap", "Table::find", r"^\w{3}\b|(?:_name){2,}_t", r"\(l.*\)$"]:
        expected = {name.replace("\x07", "\\x07")
                    for name in top(stacks, "--focus", text).column()}
        if command == "html":
            go_to(page, search=text)
            found = {row[0] for row in table(page)}
        else:
            page("answerPrompts", text)
            page("click", "#search")
            found = {title.rpartition(" (")[0] for title in page.texts(".match title")}
        assert found == expected, text


def test_no_pattern_freezes_the_page(page, tmp_path):
    """With backtracking, each of these would take years."""
    name = "f<" + "std::string, " * 2000 + ">(int)"
    page.open(html(tmp_path, folded(tmp_path, f"{name} 1\n{'a' * 200}! 3\n")))
    for text, share in (".*std.*string.*std.*foo", 0), ("^(a+)+$", 0), (".*std.*string.*int", 25):
        go_to(page, search=text)
        assert page.text("#matched b") == f"{share}.0%"
