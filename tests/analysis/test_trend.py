import csv
import io
import os
import random

import pytest

from simulation import write_dumps
from support import DATA, MIB, hotarc, report

TRIALS = int(os.environ.get("HOTARC_TRIALS", "100"))


def megabytes(*values):
    return [value * MIB for value in values]


def shapes(result):
    return {row["name"]: row["shape"] for row in result["rows"]}


CLIMB = megabytes(*range(1, 12))
FILL = megabytes(2, 10, 20, 30, 40, 40, 40, 40, 40, 40, 40)


def test_exact_courses_are_told_apart(tmp_path):
    expected = {
        "climb": ("leak", CLIMB),
        "bursts": ("leak", megabytes(0, 0, 3, 3, 3, 6, 6, 6, 9, 9, 9)),
        "late_start": ("leak", megabytes(5, 5, 5, 5, 5, 5, 6, 7, 8, 9, 10)),
        "ragged_climb": ("leak", megabytes(10, 14, 13, 17, 16, 20, 19, 23, 22, 26, 25)),
        "fill": ("levels off", FILL),
        "slow_fill": ("levels off", megabytes(1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 8)),
        "saturating": ("levels off", megabytes(*(32 - 32 / 2 ** i for i in range(11)))),
        "one_step": ("levels off", megabytes(1, 1, 1, 9, 9, 9, 9, 9, 9, 9, 9)),
        "last_step": ("rising", megabytes(4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 9)),
        "swings": ("steady", megabytes(37, 43, 38, 42, 40, 37, 43, 39, 41, 38, 43)),
        "sawtooth": ("steady", megabytes(1, 5, 9, 1, 5, 9, 1, 5, 9, 1, 5)),
        "constant": ("steady", megabytes(*[8] * 11)),
        "drains": ("shrinks", CLIMB[::-1]),
    }
    result = report("trend", *write_dumps(
        tmp_path, {f"{name};main": values for name, (_, values) in expected.items()}))
    assert shapes(result) == {name: shape for name, (shape, _) in expected.items()}
    assert [row["leak"] for row in result["rows"]] == [True] * 4 + [False] * 9
    assert result.row("climb")["growth"] == pytest.approx(MIB)
    assert result.row("climb")["values"] == CLIMB
    assert [frame["name"] for frame in result.row("climb")["stack"]] == ["climb", "main"]


def test_sampling_error_is_allowed_for(tmp_path):
    rng = random.Random(1)
    series = {"leak;main": CLIMB, "cache;main": megabytes(*[40] * 11), "fill;main": FILL}
    results = [report("trend", *write_dumps(tmp_path, series, rng, kept={"leak;main"}))
               for _ in range(TRIALS)]
    leaks = {name: sum(result.row(name)["leak"] for result in results) / TRIALS
             for name in ("leak", "cache", "fill")}
    print(leaks)
    assert leaks["leak"] >= 0.95 and leaks["cache"] <= 0.01 and leaks["fill"] <= 0.03


def test_a_cache_that_happens_to_swing_upward_is_no_leak(tmp_path):
    for number, size in enumerate((37, 38, 40, 41, 42, 43)):
        samples = 2 * size
        (tmp_path / f"j.7.{number}.i{number}.heap").write_text(
            f"heap_v2/524288\n@ 0x1000\n  t*: {samples}: {samples * 1024} [0: 0]\n"
            "\nMAPPED_LIBRARIES:\n")
    (row,) = report("trend", tmp_path)["rows"]
    assert row["values"][0] == pytest.approx(37 * MIB, rel=0.01) and not row["leak"]


def test_a_leak_is_found_behind_a_wrapper_that_a_cache_also_uses(tmp_path):
    cache = megabytes(50, 30, 55, 35, 60, 25, 50, 30, 55, 35, 40)
    dumps = write_dumps(tmp_path, {"wrap;cache;main": cache, "wrap;handle;main": CLIMB})
    row = report("trend", *dumps).row("wrap")
    assert row["leak"] and row["stack"][1]["name"] == "handle"
    assert shapes(report("trend", *dumps, "--hide", "wrap")) == {"handle": "leak",
                                                                 "cache": "steady"}


def leak_rate(folder, values, kept=False):
    """Of many functions whose memory takes this course, each sampled by itself."""
    series = {f"f{number};caller{number}": values for number in range(5 * TRIALS)}
    dumps = write_dumps(folder, series, random.Random(2), kept=set(series) if kept else ())
    return sum(row["leak"] for row in report("trend", *dumps)["rows"]) / len(series)


@pytest.mark.parametrize("count", range(6, 11))
def test_a_cache_that_is_full_by_halfway_is_seldom_a_leak(tmp_path, count):
    caches = [leak_rate(tmp_path, megabytes(*(size * min(1, (i + 0.2) / (count // 2))
                                              for i in range(count)))) for size in (5, 10, 20, 40)]
    leaks = [leak_rate(tmp_path, megabytes(*(1 + size * i / (count - 1) for i in range(count))),
                       kept=True) for size in (10, 40)]
    print(count, caches, leaks)
    assert max(caches) <= 0.05 and min(leaks[count == 6:]) >= 0.9


def test_a_leak_over_several_stacks_is_found_beside_a_noisy_cache(tmp_path):
    rng = random.Random(3)
    leak = {f"xmalloc;{name};handle;main": megabytes(*(0.4 * i for i in range(11)))
            for name in "abcde"}
    found = {True: 0, False: 0}
    for leaks in [True, False] * (TRIALS // 4):
        cache = {f"xmalloc;{name};refresh;main": megabytes(*(rng.uniform(100, 200) for _ in CLIMB))
                 for name in "axyz"}
        dumps = write_dumps(tmp_path, {**cache, **(leak if leaks else {})}, rng, kept=leak)
        (row,) = report("trend", *dumps)["rows"]
        found[leaks] += row["leak"] and (not leaks or "handle" in str(row["stack"]))
    print(found)
    assert found[True] >= 0.95 * (TRIALS // 4) and found[False] <= 0.04 * (TRIALS // 4)


def test_the_part_that_leaks_has_its_own_figures(tmp_path):
    cache = megabytes(500, 300, 550, 350, 600, 250, 500, 300, 450, 150, 200)
    dumps = write_dumps(tmp_path, {"wrap;cache;main": cache, "wrap;a;handle;main": CLIMB,
                                   "wrap;b;handle;main": CLIMB})
    part = report("trend", *dumps).row("wrap")["part"]
    assert (part["name"], part["values"]) == ("handle", [2 * value for value in CLIMB])
    assert "wrap, under handle, grows by 2.00 MiB a dump" in hotarc("trend", *dumps).stdout
    (row,) = csv.DictReader(io.StringIO(hotarc("trend", *dumps, "--format", "csv").stdout))
    assert (row["name"], row[str(dumps[0])]) == ("wrap", str(502 * MIB))


def test_memory_that_changes_hands_is_no_leak(tmp_path):
    dumps = write_dumps(tmp_path, {"wrap;new;main": CLIMB, "wrap;old;main": CLIMB[::-1]})
    assert shapes(report("trend", *dumps)) == {"wrap": "steady"}


def test_a_leak_over_many_functions_is_charged_to_their_caller(tmp_path):
    leak = {f"f{number};handle;main": megabytes(*(0.1 * i for i in range(11)))
            for number in range(20)}
    dumps = write_dumps(tmp_path, {**leak, "cache;main": megabytes(*[400] * 11)}, random.Random(4),
                        kept=leak)
    (row,) = [row for row in report("trend", *dumps)["rows"] if row["leak"]]
    assert (row["name"], row["with_callees"]) == ("handle", True)
    assert row["values"][-1] == pytest.approx(20 * MIB, rel=0.5)


def test_dumps_are_put_in_the_order_of_their_numbers(tmp_path):
    dumps = write_dumps(tmp_path, {"climb;main": CLIMB})
    assert report("trend", *sorted(dumps)).row("climb")["values"] == CLIMB
    kinds = ["i0", "m0", "i1", "u0", "i2", "i3", "i4", "i5", "m1", "i6", "f"]
    renamed = [dump.rename(tmp_path / f"jeprof.99.{number}.{kind}.heap")
               for number, (dump, kind) in enumerate(zip(dumps, kinds))]
    assert report("trend", *sorted(renamed)).row("climb")["values"] == CLIMB
    assert report("trend", tmp_path).row("climb")["values"] == CLIMB


def test_names_without_a_sequence_keep_the_order_given(tmp_path):
    dumps = write_dumps(tmp_path, {"climb;main": CLIMB[:3]})
    names = [dump.rename(tmp_path / name) for dump, name in zip(dumps, ("start", "noon", "end"))]
    assert report("trend", *names).row("climb")["values"] == CLIMB[:3]


def test_text_and_csv(tmp_path):
    dumps = write_dumps(tmp_path, {"climb;serve;main": CLIMB, "fill;main": FILL})
    lines = hotarc("trend", *dumps).stdout.splitlines()
    assert lines[3].split() == ["1.00", "MiB", "11.0", "MiB", "+1.00", "MiB", "▂▂▃▄▄▅▅▆▇▇█", "leak",
                                "climb", "app.go:7"]
    assert [line.split()[0] for line in lines[-3:]] == ["climb", "serve", "main"]
    first, second = csv.DictReader(io.StringIO(hotarc("trend", *dumps, "--format", "csv").stdout))
    assert (first["leak"], first[str(dumps[1])], second["leak"]) == ("true", str(2 * MIB), "false")


def test_allocation_totals_are_never_called_a_leak():
    folder = DATA / "gperftools"
    arguments = [folder / "shop", *folder.glob("tcmalloc.*.heap"), "--metric", "alloc_space"]
    result = report("trend", *arguments)
    assert result["rows"][0]["growth"] > 0 and not any(row["leak"] for row in result["rows"])
    assert "inuse_space" in hotarc("trend", *arguments).stderr


def test_mistakes_are_explained(tmp_path):
    dumps = write_dumps(tmp_path, {"climb;main": CLIMB[:4]})
    assert "at least two" in hotarc("trend", dumps[0], status=2).stderr
    (tmp_path / "app.5.heap").write_bytes(b"\x01\x02 rubbish")
    assert "app.5.heap" in hotarc("trend", tmp_path, status=1).stderr
    assert len(report("trend", tmp_path, "--keep-going")["dumps"]) == 4
    two = [dumps[0].rename(tmp_path / "j.1.0.f.heap"), dumps[1].rename(tmp_path / "j.2.0.f.heap")]
    assert "different processes" in hotarc("trend", *two).stderr
    assert "trend" not in hotarc("top", *two).stderr


def test_top_says_when_it_adds_dumps_of_one_process(tmp_path):
    dumps = write_dumps(tmp_path, {"climb;main": CLIMB[:2]})
    assert "hotarc trend" in hotarc("top", *dumps).stderr
    assert "trend" not in hotarc("top", dumps[0]).stderr
