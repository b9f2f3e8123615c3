"""Inputs that are longer than the 8 MiB head, and so are read in blocks."""

import gzip
import json
import random
import struct

import pytest

from gmon_files import Gmon
from perf_files import DEFERRED, USER, Stream
from support import SANITIZED, capped, hotarc, need, report, run, top

HEAD = 8 << 20
END_OF_ROUND = struct.pack("<IHH", 68, 0, 8)
NAME = "f" * 200
needs_cap = pytest.mark.skipif(SANITIZED, reason="the sanitizer needs more than the cap")


def zstd(data):
    return run(need("zstd"), "-1", input=data, text=False).stdout


PACKERS = {"plain": bytes, "gzip": lambda data: gzip.compress(data, 1), "zstd": zstd}


def read(data, *arguments, command="top", **options):
    return json.loads(hotarc(command, "-", "--format", "json", *arguments, input=data, text=False,
                             **options).stdout)


def selves(result):
    return {row["name"]: row["self"] for row in result["rows"] if row["self"]}


def refusal(data, *arguments, **options):
    return hotarc("-", *arguments, input=data, text=False, status=1, **options).stderr.decode()


@pytest.mark.parametrize("packer, start, end", [
    ("plain", "", "\n"), ("gzip", "\ufeff", "\r\n"), ("zstd", "", "\r")])
def test_folded_stacks(packer, start, end):
    lines = [f"main;{NAME};leaf{n % 3} 2" for n in range(60_000)]
    lines[50_000:50_000] = ["this is no stack"]
    result = read(PACKERS[packer]((start + end.join(lines)).encode()))
    assert selves(result) == {f"leaf{n}": 40_000 for n in range(3)}
    assert 'line 50001: "this is no stack"' in result["warnings"][0]["message"]


def test_a_line_longer_than_the_head():
    assert selves(read(f"{NAME};".encode() * 50_000 + b"leaf 3\nmain;b 1\n")) == {"leaf": 3, "b": 1}


def test_comments_longer_than_the_head():
    assert read(f"# {NAME}\n".encode() * 50_000 + b"main;leaf 3\n")["total"] == 3


@needs_cap
def test_memory_follows_the_distinct_stacks():
    piece = zstd(f"main;{NAME * 50} 1\n".encode() * 1000)
    assert read(piece * 40, "-j", "1", preexec_fn=capped(128, 60))["total"] == 40_000


def test_damage_and_limits_far_into_a_stream():
    text = f"main;{NAME} 1\n".encode() * 60_000
    assert "zstd data is cut short" in refusal(zstd(text) + zstd(text)[:-3])
    assert "larger than the limit" in refusal(text, "--max-size", "10M")
    assert "decompresses to more than" in refusal(zstd(text), "--max-size", "10M")


def test_perf_script():
    def sample(n):
        return (f"prog 7 1.{n:06}: 10 cycles:\n\t 10 leaf{n % 2} (/prog)\n"
                f"\t 20 {NAME} (/prog)\n\t 30 main (/prog)\n\n")
    text = "".join(map(sample, range(50_000))) + "prog 7 2.000000: 5 faults:\n\t 30 main (/prog)\n"
    result = read(text.encode())
    assert selves(result) == {"leaf0": 250_000, "leaf1": 250_000}
    assert {row["name"]: row["total"] for row in result["rows"]}["main"] == 500_000
    assert selves(read(text.encode(), "--metric", "faults")) == {"main": 5}


def test_heaptrack():
    start = "v 10400 3\nX prog\nI 1000 10\ns 4 prog\ns 4 main\ni 10 1 2\nt 1 0\na 8 1\n"
    text = start + "+ 0\n- 0\n" * (HEAD // 7)
    assert read(text.encode(), "--metric", "alloc_objects")["total"] == HEAD // 7


def speedscope(count, separator):
    frames = [{"name": "main"}, {"name": "leaf"}]
    samples = separator.join(["[0," + " " * 300 + "1]"] * count)
    return (f'{{"shared": {{"frames": {json.dumps(frames)}}}, "profiles": [{{"type": "sampled", '
            f'"samples": [{samples}], "weights": {[12345] * count}}}]}}').encode()


def test_json():
    result = read(speedscope(40_000, ",\n") + b"\nstray\n")
    assert selves(result) == {"leaf": 40_000 * 12345}
    assert 'line 40001: "stray"' in result["warnings"][0]["message"]


def test_a_fault_far_into_json_has_its_place():
    text = speedscope(40_000, ",")
    assert f"line 1, column {len(text) - 2}: the JSON is cut short" in refusal(text[:-2])
    assert "line 40000, column " in refusal(speedscope(40_000, ",\n")[:-2] + b"?")


def perf_rounds(count, has_marks=True):
    """In each round a library is mapped, and the samples that need it came a round earlier."""
    stream = Stream()
    for number in range(count):
        time = 1000 * number + 1000
        if number:
            stream.mmap(time - 1000, 7, 0x1000, 0x1000, 0, b"/none/lib%d" % ((number - 1) % 2))
        for offset in range(1, 101):
            stream.sample(time + offset, 7, USER, *[0x1800] * 100)
        if has_marks:
            stream.parts.append(END_OF_ROUND)
    stream.mmap(1000 * count, 7, 0x1000, 0x1000, 0, b"/none/lib%d" % ((count - 1) % 2))
    return stream


def as_file(stream):
    """File mode, with the host's name after the records."""
    attributes, records = stream.parts[1][8:] + bytes(16), b"".join(stream.parts[2:])
    start = 104 + len(attributes)
    header = struct.pack("<8s6Q16x4Q", b"PERFILE2", 104, len(attributes), 104, len(attributes),
                         start, len(records), 1 << 3, 0, 0, 0)
    host = struct.pack("<QQI8s", start + len(records) + 16, 12, 8, b"host")
    return header + attributes + records + host


def by_library(result):
    assert not {warning["code"] for warning in result["warnings"]} & {"truncated", "unsupported"}
    return {row["module"]: row["self"] for row in result["rows"] if row["self"]}


@pytest.mark.parametrize("has_marks", [True, False])
def test_perf_records_are_put_in_order(has_marks):
    result = read(perf_rounds(120, has_marks).data, "--metric", "samples")
    assert by_library(result) == {"lib0": 6000, "lib1": 6000}


@pytest.mark.parametrize("packer", PACKERS)
def test_perfs_file_mode_from_a_file_or_a_pipe(tmp_path, packer):
    data = PACKERS[packer](as_file(perf_rounds(120)))
    (tmp_path / "perf.data").write_bytes(data)
    for result in (report("top", tmp_path / "perf.data", "--metric", "samples"),
                   read(data, "--metric", "samples")):
        assert by_library(result) == {"lib0": 6000, "lib1": 6000}


def test_a_long_perf_file_that_is_cut():
    result = read(as_file(perf_rounds(120))[:-4], "--metric", "samples")
    assert result["total"] == 12_000
    assert "truncated" in [warning["code"] for warning in result["warnings"]]


@needs_cap
def test_perfs_own_compression_needs_little_memory():
    stream, one_round = Stream(), Stream()
    del one_round.parts[:]
    one_round.add(9, 2, one_round.pack("QiiQQQ60000x", 0x1000, 7, 7, 5, 1000, 0))
    packed = zstd(one_round.data * 20)
    for _ in range(300):
        stream.add(81, 0, packed)
        stream.parts.append(END_OF_ROUND)
    assert read(stream.data, "--metric", "samples", preexec_fn=capped(128, 60))["total"] == 6000


def test_a_deferred_chain_may_come_many_rounds_later():
    stream = perf_rounds(40)
    early = Stream()
    early.mmap(1, 8, 0x5000, 0x1000, 0, b"/none/sleeper")
    early.sample(2, 8, DEFERRED, 5)
    stream.parts[2:2] = early.parts[2:]
    stream.add(22, 2, stream.pack("QQQiiQ", 5, 1, 0x5800, 8, 8, 10 ** 6))
    assert by_library(read(stream.data, "--metric", "samples"))["sleeper"] == 1


def test_a_build_id_may_come_after_its_mapping():
    stream = perf_rounds(40)
    stream.add(67, 2, stream.pack("i24s16s", 7, b"\xab" * 20, b"/none/lib0"))
    assert "ab" * 20 in json.dumps(read(stream.data, command="info"))


@needs_cap
@pytest.mark.parametrize("start", [random.Random(1).randbytes(4096), b"Dear reader,\n", b"[a;3],"],
                         ids=["bytes", "text", "one line"])
def test_what_is_no_profile_is_refused_from_its_head(tmp_path, start):
    with open(tmp_path / "big", "wb") as file:
        file.write(b"{" + start * (HEAD // len(start) + 1))
        file.truncate(3 << 30)
    assert "not a profile" in hotarc(tmp_path / "big", status=1, preexec_fn=capped(128, 20)).stderr


def test_a_format_with_no_mark_is_recognised_when_it_is_long(tmp_path):
    bins = HEAD // 2 + 1000
    gmon = Gmon(0x1000, 0x1000 + 6 * bins, [0] * bins)
    gmon.bins[10] = 7
    (tmp_path / "gmon.out").write_bytes(gmon.untagged("bsd"))
    assert top(tmp_path / "gmon.out", "--metric", "samples")["total"] == 7
