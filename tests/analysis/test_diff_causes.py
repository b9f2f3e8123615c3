"""What a comparison says has changed, on profiles whose change is known by construction."""

import pytest

from simulation import write_folded
from support import hotarc, need, report
from timed import CPU, write_timed


@pytest.fixture
def builds(case):
    need("valgrind")
    folder = case("diff-moved-cost")
    return lambda name: (folder / "old.callgrind", folder / f"{name}.callgrind", "--fail-over=2%")


def moves(result):
    return [(move["kind"], move["from"], move["to"]) for move in result["moves"]]


def causes(result):
    return [(cause["caller"], cause["name"]) for cause in result["causes"]]


def test_cost_that_only_moved_passes(builds):
    renamed, inlined = report("diff", *builds("renamed")), report("diff", *builds("inlined"))
    assert moves(renamed) == [("renamed", ["parse"], ["parse_request"])]
    assert moves(inlined) == [("inlined", ["parse"], ["handle", "audit"])]
    for result in renamed, inlined:
        assert result["verdict"] == "pass" and result.row("parse")["moved"]
        assert not result["causes"] and not result.row("reply")["moved"]
        assert not [name for name in result.column("change") if name.startswith("0x")]


def test_more_calls_are_laid_to_the_caller(builds):
    sentence = "handle calls parse 200,000 times, was 100,000"
    result = report("diff", *builds("twice"), status=3)
    assert result["reason"].startswith(sentence) and causes(result) == [("handle", "parse")]
    assert (result.row("parse")["old_calls"], result.row("parse")["new_calls"]) == (200000, 300000)
    handle = result.row("handle")
    growth = handle["change"] + result.row("parse")["change"]
    assert handle["new_total"] - handle["old_total"] == growth
    assert result["basis"] == "recorded"
    assert "regression: " + sentence in hotarc("diff", *builds("twice"), status=3).stdout
    assert "`handle` calls `parse` 200,000 times, was 100,000" in hotarc(
        "diff", *builds("twice"), "--format=markdown", status=3).stdout


@pytest.mark.parametrize("build, option, status", [
    ("twice", "--focus=^audit$", 0), ("twice", "--ignore=^handle$", 0),
    ("twice", "--focus=^handle$", 3), ("renamed", "--focus=^parse$", 4),
    ("twice", "--focus=no_such_function", 4)])
def test_a_filter_chooses_what_is_judged(builds, build, option, status):
    hotarc("diff", *builds(build), option, status=status)


def write_calls(path, self_costs, calls):
    """A callgrind file of an acyclic program. `self_costs` is per call; `calls` has caller, callee
    and calls per call, callers first."""
    entries, totals = {"main": 1}, dict(self_costs)
    for caller, callee, count in calls:
        entries[callee] = entries.get(callee, 0) + entries[caller] * count
    for caller, callee, count in reversed(calls):
        totals[caller] += count * totals[callee]
    lines = ["events: Ir"] + [f"fn={name}\n0 {self_costs[name] * n}" for name, n in entries.items()]
    lines += [f"fn={caller}\ncfn={callee}\ncalls={entries[caller] * count} 0\n"
              f"0 {entries[caller] * count * totals[callee]}" for caller, callee, count in calls]
    path.write_text("\n".join(lines) + "\n")
    return path


SELF = {"main": 10, "handle": 5, "serve": 5, "audit": 5, "parse": 2, "lex": 30, "copy": 20,
        "log": 9}
CALLS = [("main", "handle", 100), ("main", "audit", 100), ("handle", "parse", 1),
         ("audit", "parse", 1), ("parse", "lex", 4), ("lex", "copy", 2)]


def changed(index, count):
    return [call[:2] + (count,) if i == index else call for i, call in enumerate(CALLS)]


@pytest.mark.parametrize("costs, calls, reason", [
    (SELF, changed(2, 2), "handle calls parse 200 times, was 100 (+28,200)"),
    (SELF, changed(0, 150), "main calls handle 150 times, was 100"),
    (SELF, changed(5, 3), "lex calls copy 2,400 times, was 1,600"),
    ({**SELF, "lex": 40}, CALLS, "lex grew by 8,000 in its own code"),
    (SELF, CALLS[:3] + [("handle", "log", 3)] + CALLS[3:] + [("log", "copy", 1)],
     "handle calls log 300 times, was 0 (+8,700)"),
    (SELF, [tuple({"handle": "serve"}.get(word, word) for word in call) for call in changed(2, 2)],
     "serve (formerly handle) calls parse 200 times, was 100"),
], ids=["middle", "top", "leaf", "own code", "new callee", "renamed caller"])
def test_growth_is_followed_up_the_calls(tmp_path, costs, calls, reason):
    result = report("diff", write_calls(tmp_path / "old", SELF, CALLS),
                    write_calls(tmp_path / "new", costs, calls), "--fail-over=2%", status=3)
    assert result["reason"].startswith(reason) and len(result["causes"]) == 1


@pytest.mark.parametrize("new_costs, kind", [
    ({"parse_request": 2}, "renamed"), ({"parse_head": 1, "parse_body": 1}, "split")])
def test_the_order_of_a_files_calls_hides_no_move(tmp_path, new_costs, kind):
    """Both callers are equally costly, and each file lists another one first."""
    def build(name, callers, costs):
        calls = [("main", caller, 100) for caller in callers]
        calls += [(caller, callee, 1) for caller in callers for callee in costs]
        return write_calls(tmp_path / name, {"main": 10, "handle": 5, "audit": 5, **costs}, calls)

    result = report("diff", build("old", ["handle", "audit"], {"parse": 2}),
                    build("new", ["audit", "handle"], new_costs))
    assert [(kind, old, set(new)) for kind, old, new in moves(result)] == [
        (kind, ["parse"], set(new_costs))]


def test_a_part_has_its_recorded_total_whatever_happens_outside_it(tmp_path):
    """Each helper is too light to be divided between its callers, and the heavier one changes."""
    helpers = [f"helper{i}" for i in range(200)]
    costs = {"main": 10 ** 8, "handle": 1, "audit": 1, "shared": 1, **dict.fromkeys(helpers, 1)}

    def build(name, audits):
        calls = [("main", "handle", 100), ("main", "audit", audits), ("handle", "shared", 1),
                 ("audit", "shared", 1)] + [("shared", helper, 1) for helper in helpers]
        return write_calls(tmp_path / name, costs, calls)

    result = report("diff", build("old", 150), build("new", 50), "--focus=^handle$",
                    "--fail-over=0.1%")
    assert (result["overall"]["old"], result["overall"]["new"]) == pytest.approx((20200, 20200))


STACKS = {"handle;parse;lex": 4000, "handle;parse;copy": 3000, "handle;reply": 9000,
          "audit;parse;lex": 4000, "audit;parse;copy": 3000, "idle": 30000}


def compare_stacks(folder, new, *options):
    return report("diff", write_folded(folder / "old", STACKS), write_folded(folder / "new", new),
                  *options, status=None)


@pytest.mark.parametrize("part, cause", [
    ("handle;parse", ("handle", "parse")), ("handle", ("main", "handle")),
    ("lex", ("parse", "lex")), ("parse", (None, "parse")), ("reply", ("handle", "reply"))])
def test_without_counts_growth_is_followed_by_its_costs(tmp_path, part, cause):
    new = {stack: count * (2 if part in stack else 1) for stack, count in STACKS.items()}
    result = compare_stacks(tmp_path, new, "--fail-over=2%")
    assert (result["verdict"], causes(result)) == ("regression", [cause])
    assert result["reason"].startswith("parse, under handle,") == (part == "handle;parse")


@pytest.mark.parametrize("new, move", [
    ({"handle;reply": 0, "handle;head": 5000, "handle;body": 4000},
     ("split", ["reply"], ["head", "body"])),
    ({"handle;reply": 4000, "handle;reply;body": 5000}, ("split", ["reply"], ["body"])),
    ({"handle;reply": 0, "handle": 9000}, ("inlined", ["reply"], ["handle"])),
    ({**{stack: 0 for stack in STACKS if "parse" in stack}, "handle;parse;scan": 7000,
      "audit;parse;scan": 7000}, ("merged", ["lex", "copy"], ["scan"])),
])
def test_moves_are_named(tmp_path, new, move):
    result = compare_stacks(tmp_path, {**STACKS, **new})
    assert (moves(result), result["causes"]) == ([move], [])


def test_a_rename_is_found_though_another_caller_became_the_costliest(tmp_path):
    old = write_folded(tmp_path / "old", {"handle;parse": 5050, "audit;parse": 4950, "idle": 9000})
    new = write_folded(tmp_path / "new", {"handle;scan": 4950, "audit;scan": 5050, "idle": 9000})
    assert moves(report("diff", old, new)) == [("renamed", ["parse"], ["scan"])]


def test_sorting_by_total_lists_callers_without_self_cost(tmp_path):
    result = compare_stacks(tmp_path, {**STACKS, "handle;reply": 19000}, "--sort=total")
    assert [(row["name"], row["old_total"], row["new_total"]) for row in result["rows"][:3]] == [
        ("handle", 16000, 26000), ("main", 53000, 63000), ("reply", 9000, 19000)]
    assert result.row("reply")["old_calls"] is None


def test_a_program_may_wait_for_nothing(tmp_path):
    runs = [write_timed(tmp_path / "run", [(0, 1, ("main",), CPU, 10 ** 6)], 10 ** 9)] * 2
    result = report("diff", *runs, "--vs", *runs, "--metric=wait", "--fail-over=2%")
    assert (result["verdict"], result["total"]) == ("pass", 0)


def test_an_inconclusive_verdict_points_to_exact_counts(tmp_path):
    result = compare_stacks(tmp_path, STACKS, "--fail-over=0.1%")
    assert result["verdict"] == "inconclusive" and "record --callgrind" in result["reason"]
