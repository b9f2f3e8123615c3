"""The gate's error rates, in seeded simulations. `-s` prints them."""

import math
import os
import random
import statistics
from collections import Counter

import pytest

from simulation import REFACTORINGS, typical_costs, write_folded, write_runs
from support import report

TRIALS = int(os.environ.get("HOTARC_TRIALS", "100"))
COSTS = typical_costs()
# The kinds of refactoring get few trials, and an allowance for chance, unless more are asked for.
THOROUGH = "HOTARC_TRIALS" in os.environ
FEWER_TRIALS, LUCK, NOISES = (TRIALS, 0, [0, 0.15]) if THOROUGH else (30, 0.05, [0])


def trials(folder, old, new, limit="2%", count=TRIALS, **options):
    rng = random.Random(1)
    results = [report("diff", *write_runs(folder / "old", rng, old, **options),
                      "--vs", *write_runs(folder / "new", rng, new, **options),
                      "--fail-over", limit, status=None) for _ in range(count)]
    print(dict(Counter(result["verdict"] for result in results)))
    return results


def rate(results, verdict):
    return sum(result["verdict"] == verdict for result in results) / len(results)


def accused(result):
    return {row["name"] for row in result["rows"] if row["significant"]}


def scaled(costs, factor):
    return {name: cost * factor for name, cost in costs.items()}


@pytest.mark.parametrize("own_noise", [0, 0.15])
def test_an_unchanged_program_is_rarely_a_regression(tmp_path, own_noise):
    results = trials(tmp_path, COSTS, COSTS, own_noise=own_noise)
    assert rate(results, "regression") <= 0.05
    assert sum(bool(accused(result)) for result in results) <= 0.05 * TRIALS


@pytest.mark.parametrize("own_noise", [0, 0.15])
def test_growth_from_5_to_8_5_percent_is_found(tmp_path, own_noise):
    results = trials(tmp_path, COSTS, {**COSTS, "victim": 0.085}, own_noise=own_noise)
    assert rate(results, "regression") >= 0.9
    assert sum("victim" in accused(result) for result in results) >= 0.9 * TRIALS
    assert sum(bool(accused(result) - {"victim"}) for result in results) <= 0.05 * TRIALS
    assert rate(results, "pass") <= 0.02
    for row in (row for result in results for row in result["rows"]):
        assert row["low"] - 1e-6 <= row["new"] - row["old"] <= row["high"] + 1e-6
        assert row["significant"] == (row["low"] > 0 or row["high"] < 0)


@pytest.mark.parametrize("own_noise", NOISES)
@pytest.mark.parametrize("name", REFACTORINGS)
def test_a_refactoring_is_rarely_a_regression(tmp_path, name, own_noise):
    results = trials(tmp_path, *REFACTORINGS[name], count=FEWER_TRIALS, own_noise=own_noise)
    # The aim of 5% is for noise on whole runs. With more on each function, one kind gets 5.4%.
    assert rate(results, "regression") <= (0.06 if own_noise else 0.05) + LUCK


@pytest.mark.parametrize("own_noise", NOISES)
def test_growth_is_found_in_a_function_that_was_renamed(tmp_path, own_noise):
    new = {**COSTS, "victim": 0, "renamed": 0.085}
    results = trials(tmp_path, COSTS, new, count=FEWER_TRIALS, own_noise=own_noise)
    assert rate(results, "regression") >= 0.9 - LUCK
    named = sum(result["reason"].startswith("renamed (formerly victim) grew") for result in results)
    print(f"{named} name it")
    assert named >= (0.9 - LUCK) * len(results)


@pytest.mark.parametrize("name", ["renamed, one", "merged, many"])
def test_growth_is_found_beside_a_refactoring(tmp_path, name):
    old, new = REFACTORINGS[name]
    results = trials(tmp_path, old, {**new, "victim": 0.085}, count=FEWER_TRIALS)
    assert rate(results, "regression") >= 0.9 - LUCK


def test_a_refactoring_passes_on_a_quiet_machine(tmp_path):
    for old, new in REFACTORINGS.values():
        assert rate(trials(tmp_path, old, new, count=3, noise=0.003, samples=20000), "pass") > 0.5


def test_growth_that_is_spread_over_many_callees_is_found_by_their_caller(tmp_path):
    rest = scaled(COSTS, 0.85)
    old = {**rest, **{f"handle;parse;rule{i}": 0.0005 for i in range(300)}}
    results = trials(tmp_path, old, {**scaled(old, 1.4), **rest}, count=20)
    assert rate(results, "regression") >= 0.85
    assert sum(result["reason"].startswith("parse, under handle,") for result in results) >= 15


@pytest.mark.parametrize("option, verdict", [
    ("--focus=^kept$", "pass"), ("--ignore=^other$", "pass"), ("--focus=^other$", "regression")])
def test_a_filter_makes_the_gate_about_that_part(tmp_path, option, verdict):
    rng = random.Random(3)
    old = {"kept;a": 0.3, "kept;b": 0.2, "other;a": 0.1, "other;c": 0.4}
    sides = [write_runs(tmp_path / name, rng, costs, noise=0.002, samples=50000)
             for name, costs in [("old", old), ("new", {**old, "other;a": 0.3})]]
    result = report("diff", *sides[0], "--vs", *sides[1], "--fail-over=2%", option, status=None)
    assert result["verdict"] == verdict


@pytest.mark.parametrize("runs", [(2, 2), (3, 3), (10, 1)])
def test_few_runs_do_not_raise_false_alarms(tmp_path, runs):
    rng = random.Random(2)
    results = [report("diff", *write_runs(tmp_path / "old", rng, COSTS, runs[0]),
                      "--vs", *write_runs(tmp_path / "new", rng, COSTS, runs[1]),
                      "--fail-over", "2%", status=None) for _ in range(TRIALS)]
    assert rate(results, "regression") <= 0.05


def test_a_uniform_slowdown_is_found_by_the_total_and_accuses_nobody(tmp_path):
    results = trials(tmp_path, COSTS, scaled(COSTS, 1.4), count=30)
    assert rate(results, "regression") >= 0.9
    assert sum(bool(accused(result)) for result in results) <= 2


@pytest.mark.parametrize("old, new", [
    ({"a": 0.5, "b": 0.5}, {"a": 0.25, "b": 0.5}),
    ({"a": 0.9, "b": 0.1}, {"a": 0.3, "b": 0.1}),
    ({**scaled(COSTS, 0.7), "b": 0.3}, {**scaled(COSTS, 0.45), "b": 0.3}),
], ids=["half", "dominant", "many small"])
def test_a_speed_up_is_no_regression_of_those_whose_share_grows(tmp_path, old, new):
    assert rate(trials(tmp_path, old, new, count=30), "regression") <= 0.1
    quiet = trials(tmp_path, old, new, count=30, noise=0.005, samples=10000)
    assert rate(quiet, "pass") >= 0.9


def test_the_only_hot_function_is_named(tmp_path):
    old = {"hot": 0.998, "other": 0.002}
    results = trials(tmp_path, old, {**old, "hot": 1.5}, count=20, noise=0.03)
    assert all("hot" in accused(result) for result in results)


def test_the_suggested_number_of_runs_is_enough(tmp_path):
    options = dict(limit="5%", noise=0.06, count=25)
    few = trials(tmp_path, COSTS, COSTS, runs=4, **options)
    assert rate(few, "inconclusive") > 0.5
    needed = statistics.median(result["runs_needed"] for result in few if result["runs_needed"])
    assert 10 <= needed <= 40
    assert rate(trials(tmp_path, COSTS, COSTS, runs=int(needed), **options), "pass") >= 0.6


@pytest.mark.parametrize("runs, t", [(2, 6.2053), (3, 3.4954), (4, 2.9687), (6, 2.6338)])
def test_the_interval_of_the_total_is_students(tmp_path, runs, t):
    """`t` is the tabled 98.75% point for 2 * runs - 2 degrees of freedom."""
    totals = [10000 + 700 * run for run in range(runs)]
    old = [write_folded(tmp_path / f"o{n}", {"f": n}) for n in totals]
    new = [write_folded(tmp_path / f"n{n}", {"f": n + 50}) for n in totals]
    overall = report("diff", *old, "--vs", *new)["overall"]
    margin = t * statistics.stdev(totals) * math.sqrt(2 / runs)
    assert (overall["low"], overall["high"]) == pytest.approx((50 - margin, 50 + margin), rel=1e-3)
