"""Times and threads, through speedscope's format."""

import json
import random

import pytest
from pytest import approx

from support import DATA, ROOT, hotarc, missing, need, run, top


def script(event, seed=0):
    """Two threads with a sample each millisecond; the second pauses from 1 s to 2 s."""
    rng = random.Random(seed)
    return "".join(f"{name} 7/{tid} {100 + tick / 1000 + rng.random() / 1e5:.9f}: 1000000 "
                   f"{event}:\n\t10 {'early' if tick < 1500 else 'late'} (/a)\n"
                   f"\t20 {name} (/a)\n\n"
                   for tick in range(3000) for tid, name in ((7, "serve"), (8, "flush"))
                   if tid == 7 or not 1000 <= tick < 2000)


def written(*arguments, **options):
    return hotarc("convert", "--to=speedscope", *arguments, **options).stdout


@pytest.mark.parametrize("event, kind", [("cpu-clock", "evented"), ("cycles", "sampled")])
def test_ranges_and_threads_survive(event, kind):
    text = script(event)
    saved = written("-", input=text)
    assert [(part["name"], part["type"]) for part in json.loads(saved)["profiles"]] == [
        ("serve (7)", kind), ("flush (8)", kind)]
    for options in [], ["--by=thread"], ["--by=process"]:
        assert top("-", *options, input=saved).column() == top("-", *options, input=text).column()
    for part in "..0.5", "0.9..1.6", "1.2..1.9", "2.5..":
        assert top("-", "--time", part, input=saved).column("total") == approx(
            top("-", "--time", part, input=text).column("total"), rel=0.025)


def test_the_viewer_gets_one_bar_for_each_stretch_of_work():
    flush = json.loads(written("-", input=script("cpu-clock")))["profiles"][1]
    assert [(event["type"], round(event["at"] / 1e9, 2)) for event in flush["events"]] == [
        (kind, time) for kind, time in zip("OCOC", range(4)) for _ in range(2)]


def test_runs_that_overlap_keep_their_times(tmp_path):
    for seed in 0, 1:
        (tmp_path / str(seed)).write_text(script("cpu-clock", seed))
    saved = written("0", "1", cwd=tmp_path)
    assert saved == written("1", "0", cwd=tmp_path)
    assert top("-", "--time=..1.25", input=saved).column() == approx({"early": 4.5}, rel=0.01)


@pytest.mark.parametrize("name", ["interchange/node.cpuprofile", "viewers/uftrace.json"])
def test_what_lasts_is_kept_exactly(name):
    saved = written(DATA / name)
    for options in [], ["--time=1ms..80ms"]:
        ours, theirs = (sorted(row["self"] for row in top(path, *options, input=saved)["rows"])
                        for path in ("-", DATA / name))
        assert ours == approx(theirs, abs=2e-8)


def test_summed_stacks_get_no_times():
    saved = written(DATA / "interchange" / "go-cpu.pb.gz")
    assert "no times" in hotarc("-", "--time=0..1", input=saved, status=None).stderr


def test_the_viewer_opens_both_kinds(tmp_path):
    if not (ROOT / "node_modules" / "speedscope").exists():
        missing("speedscope")
    paths = [tmp_path / f"{event}.speedscope.json" for event in ("cpu-clock", "cycles")]
    for path in paths:
        path.write_text(written("-", input=script(path.name.split(".")[0])))
    shown = run(need("node"), ROOT / "tests" / "open_in_speedscope.mjs", need("chromium"), *paths)
    assert [json.loads(line) for line in shown.stdout.splitlines()] == [
        {"early": 1.5e9, "late": 1.5e9}] * 2
