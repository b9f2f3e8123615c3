"""Files of a few kilobytes that are within the limit on size, but would take gigabytes to read."""

import json

import pytest

from gmon_files import Gmon
from interchange import field, message
from perf_files import Stream
from support import SANITIZED, capped, hotarc, need, report, run, top

MILLION = 1_000_000


def zstd(data):
    return run(need("zstd"), input=data, text=False).stdout


def write(folder, data):
    (folder / "profile").write_bytes(zstd(data))
    return folder / "profile"


def callgrind(lines, events=1):
    return (b"events:" + b"".join(b" e%d" % n for n in range(events)) + b"\nfn=f\n"
            + b"+1 1\n" * lines)


def gmon(bins):
    return Gmon(0, 4 * bins, [1] * bins)


def speedscope(samples):
    return (b'{"shared": {"frames": [{"name": "f"}]}, "profiles": [{"type": "sampled", "samples": ['
            + b"[0]," * (samples - 1) + b'[0]], "weights": [' + b"1," * (samples - 1) + b"1]}]}")


def perf_with_packed(records, piece=1000):
    stream, packed = Stream(), zstd(records)
    for start in range(0, len(packed), piece):
        stream.add(81, 0, packed[start:start + piece])
    return stream.data


def tree_after_padding():
    nodes = [{"id": n, "parent": n - 1, "hitCount": 1, "functionName": "f"} for n in range(30_000)]
    return json.dumps({"nodes": nodes}).encode() + b" " * 25 * MILLION


BOMBS = {
    "callgrind lines": lambda: callgrind(5 * MILLION),
    "callgrind events": lambda: callgrind(MILLION, events=64),
    "callgrind calls": lambda: callgrind(1) + b"cfn=g\n" + b"calls=1 +1\n+2 1\n" * 2 * MILLION,
    "gmon bins": lambda: gmon(4 * MILLION).tagged(),
    "bsd bins": lambda: gmon(4 * MILLION).untagged("4.4bsd"),
    "gmon arcs": lambda: gmon(1).tagged() + (b"\1" + bytes(20)) * 5 * MILLION,
    "json threads": lambda: speedscope(1)[:-2] + b",{}" * 8 * MILLION + b"]}",
    "json tree": tree_after_padding,
    "proto strings": lambda: field(1, message(1, 0)) + field(6, b"") * 20 * MILLION,
    "proto zeros": lambda: field(1, message(1, 0)) + field(6, b"") + field(13, bytes(99 * MILLION)),
    "perf records": lambda: Stream().data + b"\3\0\0\0\0\0\x08\0" * 12 * MILLION,
    "perf -z records": lambda: perf_with_packed(b"\3\0\0\0\0\0\x08\0" * 12 * MILLION),
    "folded frames": lambda: b"a;" * 50 * MILLION + b"a 1\n",
}


@pytest.mark.skipif(SANITIZED, reason="the budget follows a cap on memory")
@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_cannot_stand_for_gigabytes(tmp_path, name):
    result = hotarc(write(tmp_path, BOMBS[name]()), "-j", "1", status=1,
                    preexec_fn=capped(768, 30))
    assert "profile: it unfolds into more than" in result.stderr


def test_a_file_that_compresses_well_is_not_refused_for_that(tmp_path):
    assert top(write(tmp_path, speedscope(1_500_000)))["total"] == 1_500_000


def test_the_flag_lifts_the_budget(tmp_path):
    threads = "".join(f"t{n}: 1: 8 [0: 0]\n" for n in range(1200))
    path = write(tmp_path, f"heap_v2/1\n@{' 1' * 300_000}\n{threads}MAPPED_LIBRARIES:\n".encode())
    assert "lift that with --max-size" in hotarc(path, status=1).stderr
    assert len(report("labels", path, "--max-size", "1G")["rows"]) == 1200


@pytest.mark.skipif(SANITIZED, reason="the sanitizer checks the whole line at each memrchr()")
def test_what_hotarc_writes_opens_however_well_it_compresses(tmp_path):
    depths = range(MILLION, MILLION + 70)
    folded = b"".join(b"a;" * depth + b"a 1\n" for depth in depths)
    hotarc("merge", "-", "-o", tmp_path / "deep.pb.gz", input=folded, text=False)
    assert top(tmp_path / "deep.pb.gz")["total"] == len(depths)


def test_a_histogram_of_zeros_costs_nothing(tmp_path):
    sparse = Gmon(0, 120 * MILLION, [0] * 30 * MILLION)
    sparse.hit(4000, 7)
    assert top(write(tmp_path, sparse.tagged()), "--metric", "samples")["total"] == 7


def test_perfs_own_compression_has_a_limit(tmp_path):
    stream = Stream()
    piece = zstd(b"\x63\0\0\0\0\0\0\x80".ljust(1 << 15, b"\0") * 1024)
    for _ in range(128):
        stream.add(81, 0, piece)
    result = hotarc("-", "--max-size", "200M", input=stream.data, text=False, status=1,
                    preexec_fn=capped(128, 20))
    assert b"its compressed records: decompresses to more than" in result.stderr


def test_perfs_compressed_records_are_one_stream(tmp_path):
    samples = Stream()
    del samples.parts[:]
    for time in range(500):
        samples.sample(time, 7, 0x1000 + time)
    (tmp_path / "perf.data").write_bytes(perf_with_packed(samples.data, piece=40))
    assert top(tmp_path / "perf.data", "--metric", "samples")["total"] == 500
