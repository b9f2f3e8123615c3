"""The HTML report of a comparison, and of a series."""

import pytest

from interchange import Frame, Function, Sample, write
from pages import box_at, download, go_to, html, relatives, shown, source_lines, table
from support import report, top
from test_pictures import folded


def test_a_comparison_equals_diff(page, tmp_path):
    old = [folded(tmp_path, f"m;up {1000 + i}\nm;down 400\nm;flat {500 + 9 * i}\n", f"old{i}")
           for i in (0, 2, 4)]
    new = [folded(tmp_path, f"m;up {2000 + i}\nm;down 100\nm;flat {503 + 9 * i}\n", f"new{i}")
           for i in (0, 4)]
    page.open(html(tmp_path, *old, "--vs", *new), width=1600)
    verdicts = {row["name"]: "yes" if row["significant"] else "no"
                for row in report("diff", *old, "--vs", *new)["rows"]}
    assert verdicts["up"] == "yes" and verdicts["flat"] == "no"
    assert table(page) == [["up", "1,002", "2,002", "+1,000", "yes", "+1,000"],
                           ["down", "400", "100", "-300", verdicts["down"], "-300"],
                           ["flat", "518", "521", "+3", "no", "+3"],
                           ["m", "0", "0", "0", "", "+703"]]
    assert box_at(page, 2, 0.1) == ("up", "1,002 → 2,002 (+99.8%), +52.1% of the old total")
    page.open(html(tmp_path, new[0], "--base", old[0]))
    assert box_at(page, 2, 0.99) == ("down", "400 → 100 (-75.0%), -15.8% of the old total")


def test_the_verdict_leads_and_outlasts_filters(page, tmp_path):
    def run(name, number, scale):
        """The total is steady, but each function is too noisy to be sure of."""
        stacks = [f"main;handle;f{n} {round(scale * (40 + 60 * ((n + number) % 2)))}\n"
                  for n in range(20)]
        return folded(tmp_path, "".join(stacks) + f"main;idle {100 + number}\n", f"{name}{number}")

    sides = [*(run("old", n, 1) for n in range(3)), "--vs", *(run("new", n, 1.5) for n in range(3))]
    diff = report("diff", *sides, "--fail-over", "2%", status=3)
    page.open(html(tmp_path, *sides))
    assert {row[4] for row in table(page)} <= {"no", ""}
    for state in {}, {"focus": "/^f1"}, {"hide": "/^f1"}:
        go_to(page, **state)
        verdict = page.text("#verdict")
        low, high = verdict.split("interval ")[1].split(" to ")[:2]
        assert verdict.startswith("Regression")
        assert ("Without the filters" in verdict) == bool(state)
        assert [diff["overall"]["low"], diff["overall"]["high"]] == [shown(low), shown(high[:4])]
        assert all(cause["text"] in verdict for cause in diff["causes"])
    verdicts = {row[0]: row[4] for row in table(page)}
    assert verdicts["f2"] == "no" and verdicts["handle"] == "?"
    page.open(html(tmp_path, *sides[4:], "--vs", *sides[:3]))
    assert page.text("#verdict strong") == "Improvement"


def test_no_figure_of_a_change_is_cut_off(page, tmp_path):
    old = write(tmp_path / "old.pb.gz", work(10, [(1, "a", 900)]))
    small = Sample(((Frame(Function("f", "prog", "a.c", 1), 1),),), [], (1, 10700000))
    new = write(tmp_path / "new.pb.gz", [*work(10, [(1, "a", 2900)]), small])
    for width in 1280, 900:
        page.open(html(tmp_path, new, "--base", old), width=width)
        assert not any(page.each("#functions :is(th, .amount)", "e.scrollWidth > e.clientWidth"))


def work(start, costs):
    function = Function("work", "prog", "a.c", start)
    return [Sample(((Frame(function, start + line),),), [("job", job)], (cost, cost * 10 ** 6))
            for line, job, cost in costs]


@pytest.mark.parametrize("how", ["--vs", "--base"])
def test_source_opens_at_the_line_that_changed(page, tmp_path, how):
    old = write(tmp_path / "old.pb.gz", work(10, [(1, "a", 900), (2, "a", 10), (3, "b", 40)]))
    new = write(tmp_path / "new.pb.gz", work(10, [(1, "a", 900), (2, "a", 70), (2, "b", 5)]))
    inputs = [old, "--vs", new] if how == "--vs" else [new, "--base", old]
    page.open(html(tmp_path, *inputs, "--metric", "samples"))
    assert page.texts("#source th.amount") == ["Old", "New", "Change"]
    assert source_lines(page) == {11: ["900", "900", ""], 12: ["10", "75", "+65"],
                                  13: ["40", "", "-40"]}
    assert page.text(".hottest td.number") == "12"
    go_to(page, label="job=b")
    assert source_lines(page) == {11: ["", "", ""], 12: ["", "5", "+5"], 13: ["40", "", "-40"]}
    assert page.text(".hottest td.number") == "13"


def dump(directory, number):
    """`keep` holds much for a cache, on line 2, and leaks a little for requests, on line 3."""
    def sample(size, *frames):
        stack = tuple((Frame(Function(name, "prog", "a.c", 1), line),) for name, line in frames)
        return Sample(stack, [], (size,))

    samples = [sample(90000 * min(number, 2), ("keep", 2), ("cache", 20), ("main", 40)),
               sample(1000 * number, ("keep", 3), ("request", 30), ("main", 41)),
               sample(500 * (number == 4), ("burst", 50), ("main", 42)),
               *(sample((10 + n) * number, (f"leak{n}", 60), ("main", 43)) for n in range(9))]
    return write(directory / f"dump.{number:04}.pb.gz", samples, metrics=[("held", "count")])


def test_a_series_opens_on_its_leaks(page, tmp_path):
    dumps = [dump(tmp_path, number) for number in range(1, 13)]
    page.open(html(tmp_path, "--trend", *dumps))
    rows = report("trend", *dumps)["rows"]
    assert sum(row["leak"] for row in rows) == 10
    assert page.each(".trend li", "[e.title, e.querySelector('.tag').textContent]") == [
        [row["name"], row["shape"]] for row in rows]
    page("click", ".trend li[title=leak0] .course")
    assert "leak0\ndump.0004.pb.gz: 40" in page.texts(".series title")
    assert page.text("#summary .name") == "leak0"

    page("click", ".trend li[title=keep] .course")
    assert page.texts(".stack .frame") == ["keepa.c:3", "requesta.c:30", "maina.c:41"]
    assert page.text(".hottest td.number") == "3"
    assert source_lines(page)[3] == ["1,000", "12,000", "+11,000"]
    assert relatives(page, "callers")["request"] == "+11,000"
    page("click", ".frame[title=main]")
    assert page.text(".hottest td.number") == "41" and len(page.texts(".stack .frame")) == 3
    assert top(download(page, tmp_path)).column() == top(dumps[-1]).column()


def test_the_chart_of_a_series_is_not_shown_for_another_metric(page, tmp_path):
    dumps = [write(tmp_path / f"{n}.pb.gz", work(1, [(1, "a", n)])) for n in range(1, 6)]
    page.open(html(tmp_path, "--trend", *dumps))
    assert page.texts("#tabs [aria-selected=true]") == ["Trend"]
    page("keyboard.press", "m")
    assert page.texts("#tabs [aria-selected=true]") == ["Flame graph"]


@pytest.mark.parametrize("kind, rule", [("focus", "request|burst"), ("hide", "keep|leak[1-8]")])
def test_the_chart_of_a_series_follows_the_filters(page, tmp_path, kind, rule):
    dumps = [dump(tmp_path, number) for number in range(1, 9)]
    page.open(html(tmp_path, "--trend", *dumps))
    go_to(page, **{kind: f"/{rule}"})
    charted = {}
    for title in page.texts(".series title"):
        charted.setdefault(title.split("\n")[0], []).append(shown(title.split(": ")[1]))
    assert {row["name"]: row["values"] for row in report("trend", *dumps, f"--{kind}", rule)["rows"]
            } == charted
