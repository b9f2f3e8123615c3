"""Chrome traces: Clang's, uftrace's and those of DevTools."""

import collections
import json
import random
import re

import pytest
from pytest import approx

from interchange import parse_folded
from support import DATA, hotarc, need, run, top

SAMPLES = DATA / "viewers"


def span(name, start, length, **more):
    return {"ph": "X", "name": name, "ts": start, "dur": length, "pid": 1, "tid": 1, **more}


def edge(phase, time, name=None, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1, **more}


def microseconds(events, *options):
    text = events if isinstance(events, str) else json.dumps(events)
    folded = parse_folded(hotarc("convert", "-", "--to=folded", *options, input=text).stdout)
    return {stack: value / 1000 for stack, value in folded.items()}


def test_uftrace_agrees_with_its_report():
    path = SAMPLES / "uftrace.json"
    rows = re.findall(r"([\d.]+) (.s) +([\d.]+) (.s) +(\d+)  (.*)",
                      (SAMPLES / "expected" / "uftrace.report.txt").read_text())
    ours, calls, scale = top(path), top(path, "--metric=calls"), {"ms": 1e-3, "us": 1e-6}
    assert len(rows) == len(ours["rows"]) > 10 and ours.codes == []
    for total, total_unit, own, own_unit, count, name in rows:
        assert ours.row(name)["total"] == approx(float(total) * scale[total_unit], rel=1e-3)
        assert ours.row(name)["self"] == approx(float(own) * scale[own_unit], rel=1e-3)
        assert calls.row(name)["self"] == int(count)
    threads = top(path, "--by=thread").column()
    assert [name.split()[0] for name in threads] == ["calls", "calls"]
    assert min(threads.values()) == approx(ours.row("worker")["total"])


def test_clang_agrees_with_its_own_totals(tmp_path):
    (tmp_path / "a.cc").write_text("#include <utility>\ntemplate <int N> int f() { return N; }\n"
                                   "int g() { return f<1>() + std::move(2); }\n")
    run(need("clang++"), "-ftime-trace", "-ftime-trace-granularity=0", "-c", "a.cc", cwd=tmp_path)
    events = json.loads((tmp_path / "a.json").read_text())["traceEvents"]
    totals = {event["name"][6:]: event["dur"] for event in events if "Total " in event["name"]}
    counts = collections.Counter(event["name"] for event in events)
    ours = top(tmp_path / "a.json")
    assert ours["total"] * 1e6 == approx(totals["ExecuteCompiler"], abs=2)
    for phase in "Source", "Frontend", "Backend", "InstantiateFunction":  # each span is rounded
        assert ours.row(phase)["total"] * 1e6 == approx(totals[phase], abs=counts[phase] + 1)
    assert ours.row("f<1>")["total"] > 0
    assert len(top(tmp_path / "a.json", "--by=thread")["rows"]) == 1
    assert set(top(tmp_path / "a.json", "--no-inlines").column()) <= set(totals)


def test_clang_19_writes_sources_as_asynchronous_spans():
    events = [edge("b", 20, "Source", id=0, args={"detail": "in.h"}), edge("e", 30, "Source", id=0),
              edge("b", 10, "Source", id=0, args={"detail": "a.h"}), edge("e", 50, "Source", id=0),
              edge("b", 0, "fetch", id=1), edge("e", 70, "fetch", id=1),
              span("Frontend", 0, 60), span("ExecuteCompiler", 0, 60),
              span("Total Source", 0, 40, tid=2, args={"count": 1, "avg ms": 0})]
    assert microseconds(events) == {"ExecuteCompiler;Frontend": 20,
                                    "ExecuteCompiler;Frontend;Source;a.h": 30,
                                    "ExecuteCompiler;Frontend;Source;a.h;Source;in.h": 10}


@pytest.mark.parametrize("seed", range(6))
def test_each_moment_belongs_to_the_spans_that_cover_it(seed):
    """They overlap freely, and come in any order."""
    rng = random.Random(seed)
    starts = rng.sample(range(200), 30)
    events = [span(f"s{start}", start, rng.randrange(1, 60), tid=start % 2) for start in starts]
    origin, expected, cut = min(starts), collections.Counter(), collections.Counter()
    for tid in 0, 1:
        for now in range(260):
            stack = [event["name"] for event in sorted(events, key=lambda event: event["ts"])
                     if event["tid"] == tid and 0 <= now - event["ts"] < event["dur"]]
            if stack:
                expected[";".join(stack)] += 1
                cut[";".join(stack)] += 50 <= now - origin < 120
    assert microseconds(events) == expected
    assert microseconds(events, "--time=50us..120us") == +cut


def test_edges_in_any_order_and_without_their_partners():
    events = [edge("E", 30), edge("B", "10", "inner"), edge("E", 0), edge("B", 5, "outer"),
              span("whole", 40, 10), edge("i", 99, "instant"), edge("C", 99, "counter")]
    assert microseconds(events) == {"outer": 15, "outer;inner": 20, "outer;whole": 10}
    notes = hotarc("-", input=json.dumps(events)).stderr
    assert "never end" in notes and "never began" in notes


@pytest.mark.parametrize("start, end, codes", [
    ("[", "", []), ("[", ",\n", []), ("[\n", ",\n]\n", []), ('{"traceEvents": [', ",]}", []),
    ("[", ', {"ph": "X", "na', ["truncated"]), ('{"traceEvents": [', "", ["truncated"])])
def test_a_trace_that_was_never_closed(start, end, codes):
    ours = top("-", input=start + json.dumps(span("f", 0, 1e6)) + end)
    assert (ours.column(), ours.codes) == ({"f": 1}, codes)


def test_damage_in_the_middle_is_an_error():
    text = json.dumps([span("f", 0, 1), span("g", 2, 1)]).replace("}, {", "},\n? {")
    assert "line 2, column 1: bad JSON" in hotarc("-", input=text, status=1).stderr


def test_threads_and_processes_have_their_names():
    events = [span("f", 0, 3e6, pid=5, tid=6), span("f", 0, 1e6, pid="GPU", tid="stream 7"),
              edge("M", 0, "thread_name", pid=5, tid=6, args={"name": "io"}),
              edge("M", 0, "process_name", pid=5, tid=0, args={"name": "app"})]
    text = json.dumps(events)
    assert top("-", "--by=thread", input=text).column() == {"io (6)": 3, "stream 7": 1}
    assert top("-", "--by=process", input=text).column() == {"app (5)": 3, "GPU": 1}


@pytest.mark.parametrize("name", ["array.json", "object.json"])
def test_a_profile_in_pieces(case, name):
    path = case("chrome-trace-misdetected") / name
    assert top(path).column() == approx({"parse": 0.03, "render": 0.07})
    assert top(path, "--metric=samples").column() == {"parse": 30, "render": 70}
    assert top(path, "--time=..31ms").column() == approx({"parse": 0.03})
    assert list(top(path, "--by=thread").column()) == ["thread (8)"]


def test_samples_and_spans_are_not_added():
    path = SAMPLES / "devtools.json"
    assert top(path)["metric"] == "cpu"
    assert top(path, "--metric=samples").column() == {"f": 3, "[no stack]": 1}
    assert top(path, "--metric=wall")["total"] == approx(6080.5e-6)


def test_hermes():
    trace = {"traceEvents": [], "samples": [{"ts": str(n), "sf": 2, "weight": "2"} for n in (1, 9)],
             "stackFrames": {"2": {"name": "leaf", "parent": 1}, "1": {"name": "global"}}}
    assert top("-", input=json.dumps(trace)).column("total") == {"global": 4, "leaf": 4}


def test_two_profilers_of_one_thread_count_once(tmp_path):
    script = "function busy() { for (const end = Date.now() + 150; Date.now() < end;); } busy()"
    (tmp_path / "a.js").write_text(script)
    run(need("node"), "--trace-event-categories=disabled-by-default-v8.cpu_profiler", "--cpu-prof",
        "--trace-event-file-pattern=trace", "--cpu-prof-name=alone", "a.js", cwd=tmp_path)
    traced, alone = (top(tmp_path / name).row("busy")["total"] for name in ("trace", "alone"))
    assert traced == approx(alone, rel=0.4)
