"""--time, --by thread and `timeline`, on made-up recordings whose every event is known."""

import random
import re
from collections import Counter

import pytest
from pytest import approx

from support import DATA, hotarc, report, top
from timed import CPU, WAIT, write_timed

MS = 1_000_000
UNTIMED = DATA / "written" / "0.1.0.pb.gz"


def work(thread, stack, begin, end):
    return [(time * MS, thread, tuple(stack.split()), CPU, MS) for time in range(begin, end)]


def wait(thread, stack, begin, end):
    return [(begin * MS, thread, tuple(stack.split()), WAIT, (end - begin) * MS)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A start-up, a pause, and steady work with a second thread at first. A third only waits."""
    events = (work(0, "main start_up", 0, 300) + wait(0, "main pause", 300, 1000)
              + work(0, "main serve", 1000, 2000) + work(1, "flush", 1000, 1400)
              + wait(2, "idle", 0, 2000))
    return write_timed(tmp_path_factory.mktemp("time") / "run.pb.gz", events, 2000 * MS)


@pytest.mark.parametrize("span, expected", [
    ("..0.8", {"start_up": 0.3}),
    ("0.8..", {"serve": 1, "flush": 0.4}),
    ("250ms..1.1s", {"start_up": 0.05, "serve": 0.1, "flush": 0.1}),
    ("1500000us..1min", {"serve": 0.5}),
])
def test_a_range_holds_what_ran_in_it(run, span, expected):
    assert top(run, "--time", span).column() == approx(expected)
    samples = top(run, "--time", span, "--metric", "samples").column()
    assert samples == {name: round(1000 * time) for name, time in expected.items()}


def test_a_wait_is_split_at_the_edge(run):
    assert top(run, "--time", "0.2..0.5", "--metric", "wait").column() == approx(
        {"pause": 0.2, "idle": 0.3})
    assert top(run, "--time", "0.2..0.5", "--metric", "wall").row("main")["total"] == approx(0.3)


@pytest.mark.parametrize("seed", range(5))
def test_any_range_and_any_step_agree_with_the_events(tmp_path, seed):
    rng = random.Random(seed)
    events = [(rng.randrange(900) * MS, rng.randrange(3), ("main", rng.choice("abc")),
               rng.choice([CPU, WAIT]), rng.randrange(1, 100) * MS) for _ in range(300)]
    path = write_timed(tmp_path / "p.pb.gz", events, 1000 * MS)

    def wall(begin, end):
        sums = Counter()
        for time, _, stack, metric, weight in events:
            overlap = min(time + weight, end * MS) - max(time, begin * MS)
            starts_inside = begin * MS <= time < end * MS
            sums[stack[-1]] += (max(overlap, 0) if metric == WAIT else weight * starts_inside) / 1e9
        return sums

    begin, step = rng.randrange(500), rng.randrange(20, 100)
    span = ["--metric", "wall", "--time", f"{begin}ms..{begin + 5 * step}ms"]
    assert top(path, *span).column() == approx(dict(wall(begin, begin + 5 * step)), rel=1e-6)
    timeline = report("timeline", path, *span, "--by", "function", "--step", f"{step}ms")
    assert (timeline["start"], timeline["step"]) == approx((begin / 1000, step / 1000))
    for name in "abc":
        assert timeline.row(name)["values"] == approx(
            [wall(begin + i * step, begin + (i + 1) * step)[name] for i in range(5)], rel=1e-6)


@pytest.mark.parametrize("command", ["top", "callgraph", "tree", "traces", "flame", "html",
                                     "timeline", "convert --to folded"])
def test_every_report_takes_a_range(run, command):
    body = hotarc(*command.split(), run, "--time", "1.5..").stdout
    assert "start_up" in hotarc(*command.split(), run).stdout or command == "html"
    assert "serve" in body or command == "html"
    assert "start_up" not in body


def test_two_phases_are_cut_out_and_compared(run, tmp_path):
    for name, span in ("a", "1..1.4"), ("b", "1.4..1.8"):
        hotarc("merge", run, "--time", span, "-o", tmp_path / f"{name}.pb.gz")
    change = report("diff", tmp_path / "a.pb.gz", "--vs", tmp_path / "b.pb.gz")
    assert change.row("flush")["old"] == approx(0.4) and change.row("flush")["new"] == 0
    assert top(tmp_path / "a.pb.gz", "--time", "..0.1").column() == approx(
        {"serve": 0.1, "flush": 0.1})


def test_the_shell_cuts_and_uncuts(run):
    lines = hotarc("shell", run, input="time=..0.8\ntop\nunset time\ntop\ntimeline\n").stdout
    assert re.findall(r"(\S+ m?s) total", lines) == ["300 ms", "1.70 s", "1.70 s"]


def test_a_sum_lays_runs_over_each_other_in_any_order(run, tmp_path):
    other = write_timed(tmp_path / "other.pb.gz", work(5, "main other", 100, 400), 400 * MS)
    hotarc("merge", run, other, "-o", tmp_path / "one.pb.gz")
    hotarc("merge", other, run, "-o", tmp_path / "two.pb.gz")
    assert (tmp_path / "one.pb.gz").read_bytes() == (tmp_path / "two.pb.gz").read_bytes()
    assert top(tmp_path / "one.pb.gz", "--time", "..0.2").column() == approx(
        {"start_up": 0.2, "other": 0.1})


@pytest.mark.parametrize("arguments", [["top", "--time", "1..2"], ["timeline"]])
def test_a_profile_without_times_says_which_have_them(arguments):
    message = hotarc(*arguments, UNTIMED, status=1).stderr
    assert UNTIMED.name in message and "perf.data" in message and "hotarc record" in message


@pytest.mark.parametrize("span", ["3", "2..1", "a..b", "1MiB..", "-1..2"])
def test_what_is_no_range_is_refused(run, span):
    assert span in hotarc("top", run, f"--time={span}", status=2).stderr


def test_threads_have_cpu_beside_waiting(run):
    def times(*arguments):
        return {row["name"]: (row["cpu"], row["wait"]) for row in top(run, *arguments)["rows"]}

    assert times("--by", "thread") == {
        "worker-0 (1000)": (1.3, 0.7), "worker-1 (1001)": (0.4, 0), "worker-2 (1002)": (0, 2)}
    assert times("--by", "pool") == {"worker-*": (1.7, 2.7)}
    assert times("--by", "thread", "--focus", "pause") == {"worker-0 (1000)": (0, 0.7)}
    assert re.search(r"1.30 s .* 700 ms +worker-0", hotarc("top", run, "--by", "thread").stdout)
    assert "which process" in hotarc("top", run, "--by", "process", status=1).stderr
    assert "which thread" in hotarc("top", UNTIMED, "--by", "thread", status=1).stderr


def test_the_timeline_gives_each_phases_range(run):
    timeline = report("timeline", run)
    assert [(phase["start"], phase["end"], phase["waiting"] or phase["hottest"])
            for phase in timeline["phases"]] == [
        (0, 0.3, "start_up"), (0.3, 1, "pause"), (1, 1.4, "flush"), (1.4, 2, "serve")]
    assert sum(timeline.row("worker-1 (1001)")["values"]) == approx(0.4)
    text = hotarc("timeline", run, "--step", "100ms").stdout
    assert "███·······██████████" in text and "·" * 20 in text
    assert re.search(r"1\.4\.\.2 .* serve", text)


@pytest.mark.parametrize("seed", range(5))
def test_chance_makes_no_phase_but_a_stall_does(tmp_path, seed):
    rng = random.Random(seed)
    events = [(time * MS, 0, ("main", rng.choice("aaabbc")), CPU, MS)
              for time in range(10_000) if not 6130 <= time < 6330 and rng.random() < 0.6]
    path = write_timed(tmp_path / "p.pb.gz", events + wait(0, "main sync", 6130, 6330), 10_000 * MS)
    before, stall, after = report("timeline", path)["phases"]
    assert (before["hottest"], stall["waiting"], after["hottest"]) == ("a", "sync", "a")
    assert (stall["start"], stall["end"]) == approx((6.13, 6.33), abs=0.05)


def test_a_thousand_threads_fit_a_screen(tmp_path):
    events = [event for thread in range(1000) for event in work(thread, "f", thread, thread + 2)]
    text = hotarc("timeline", write_timed(tmp_path / "p.pb.gz", events, 1001 * MS)).stdout
    assert re.search(r"980 more .* 1.96 s", text) and len(text.splitlines()) < 35
    assert max(map(len, text.splitlines())) <= 100


def test_a_saved_timeline_still_opens():
    path = DATA / "written" / "timeline-0.2.0.pb.gz"
    assert top(path, "--time", "..0.9").column()["start_up"] == approx(0.3, rel=0.1)
    assert top(path, "--by", "pool").row("flusher")["cpu"] == approx(0.2, rel=0.1)
