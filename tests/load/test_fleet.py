"""Merging many profiles."""

import random
from collections import Counter

import pytest

from interchange import encode, known_costs, random_samples, write
from support import DATA, HOTARC, SANITIZED, hotarc, need, run, top

SAMPLES = DATA / "interchange"


def merge(*arguments, **options):
    return hotarc("merge", *arguments, text=False, **options).stdout


def listing(folder, paths):
    (folder / "list").write_text("".join(f"{path}\n" for path in paths))
    return ["--files-from", folder / "list"]


@pytest.mark.parametrize("seed", range(6))
def test_any_grouping_gives_the_same_bytes(tmp_path, seed):
    rng = random.Random(seed)
    hosts = [random_samples(rng, rng.randrange(9)) for _ in range(10)]
    paths = [write(tmp_path / str(number), samples, rng=rng, strings=[(13, f"host {number}")])
             for number, samples in enumerate(hosts)]
    at_once = merge(*paths)
    while len(paths) > 1:
        rng.shuffle(paths)
        count = rng.randrange(2, 5)
        hotarc("merge", "--add", *paths[1:count], "-o", paths[0])
        del paths[1:count]
    assert paths[0].read_bytes() == at_once
    assert {(row["name"], row["module"], row["file"]): (row["self"], row["total"])
            for row in top(paths[0], "--metric=samples")["rows"]} == {
        function[:3]: values for function, values in known_costs(sum(hosts, [])).items()}


def test_columns_are_matched_by_name(tmp_path):
    samples = random_samples(random.Random(0), 0)
    first = write(tmp_path / "first", samples)
    swapped = [sample._replace(values=sample.values[::-1]) for sample in samples]
    second = write(tmp_path / "second", swapped,
                   metrics=[("cpu", "nanoseconds"), ("samples", "count")])
    assert merge(first, second) == merge(second, first)
    assert top(first, second, "--metric=samples")["total"] == 2 * sum(
        sample.values[0] for sample in samples)


def test_unlike_profiles_are_refused_with_both_named(tmp_path):
    result = hotarc("merge", SAMPLES / "go-cpu.pb.gz", SAMPLES / "go-heap.1.pb.gz", "--keep-going",
                    "-o", tmp_path / "out", status=1)
    for word in "go-cpu.pb.gz", "cpu)", "go-heap.1.pb.gz", "inuse_space":
        assert word in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture
def damaged(tmp_path):
    """100 hosts of one sample each. Number 41 is cut, 42 is empty and 77 is missing."""
    whole = (SAMPLES / "go-cpu.pb.gz").read_bytes()
    for number in set(range(100)) - {77}:
        (tmp_path / f"host{number}").write_bytes(
            {41: whole[:500], 42: b""}.get(number, f"main;f{number} 1\n".encode()))
    return listing(tmp_path, [tmp_path / f"host{number}" for number in range(100)])


@pytest.mark.parametrize("jobs", [1, 8])
def test_the_first_damaged_file_stops_the_merge(tmp_path, damaged, jobs):
    (tmp_path / "out").write_text("old")
    result = hotarc("merge", *damaged, f"-j{jobs}", "-o", tmp_path / "out", status=1)
    (line,) = result.stderr.splitlines()
    assert "host41: " in line and (tmp_path / "out").read_text() == "old"


def test_keep_going_names_each_file_left_out(tmp_path, damaged):
    report = top(*damaged, "--keep-going", "-j8")
    assert (report["total"], report.codes) == (97, ["skipped-file"] * 3)
    for number, warning in zip([41, 42, 77], report["warnings"]):
        assert f"host{number}: " in warning["message"]
    hotarc("merge", *damaged, "--keep-going", "--strict", "-o", tmp_path / "out", status=1)
    result = hotarc("top", "host41", "host42", "--keep-going", cwd=tmp_path, status=1)
    assert "none of the 2 profiles" in result.stderr


def test_a_fault_of_every_host_is_not_repeated_for_each(tmp_path):
    for number in range(50):
        (tmp_path / str(number)).write_text("main;f 1\nstray\n")
    report = top(*tmp_path.iterdir())
    assert Counter(report.codes) == {"skipped-lines": 21}
    assert "30 more" in report["warnings"][-1]["message"]


@pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory")
@pytest.mark.parametrize("contents", [
    encode(random_samples(random.Random(0))),
    b"events: Ir\n" + b"".join(b"fn=f%d\n1 1\ncfn=g\ncalls=1 1\n2 1\n" % n for n in range(100))],
    ids=["stacks", "arcs"])
def test_memory_does_not_grow_with_the_number_of_files(tmp_path, contents):
    (tmp_path / "p").write_bytes(contents)
    peaks = []
    for count in 500, 10_000:
        result = run(need("time"), "-f%M", HOTARC, "merge", *listing(tmp_path, ["p"] * count),
                     "-j2", "-o", "out", cwd=tmp_path)
        peaks.append(int(result.stderr.split()[-1]))
        assert top(tmp_path / "out")["total"] == pytest.approx(count * top(tmp_path / "p")["total"])
    assert peaks[1] < peaks[0] + 8 * 1024
