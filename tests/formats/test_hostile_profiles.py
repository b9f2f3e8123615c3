"""Profiles of a few megabytes that are built to cost a reader quadratic time or much memory."""

import json
import struct

import pytest

from gmon_files import Gmon
from interchange import field, message
from perf_files import DEFERRED, USER, SnapshotStream, Stream
from support import SANITIZED, capped, hotarc, top

LONG_NAME = "x" * 1_000_000
HEAP_HEADER = "heap profile: 0: 0 [0: 0] @ heapprofile\n"


def write(folder, data):
    (folder / "profile").write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / "profile"


def perf_mappings_that_descend():
    stream = Stream()
    for page in range(300_000, 0, -1):
        stream.mmap(1, 7, page << 12, 0x1000, 0, b"//anon")
    stream.sample(2, 7, USER, 0x1000)
    return stream.data, 1


def perf_children_of_a_large_process():
    stream = Stream()
    for page in range(1, 20_000):
        stream.mmap(1, 7, page << 12, 0x1000, 0, b"/none/a.so")
    for pid in range(10, 20_010):
        stream.fork(2, pid, 7)
        stream.mmap(2, pid, 0x1001, 0x2000, 0, b"/none/b.so")
        stream.sample(2, pid, USER, 0x1010, 0x9000)
    return stream.data, 20_000


def perf_snapshots_between_mappings():
    stream = SnapshotStream()
    for page in range(1, 100_001):
        stream.mmap(page, 7, page << 12, 0x1000, 0, b"/none/a.so")
        stream.sample(page, 7, page << 12)
    return stream.data, 100_000


def perf_threads_with_one_long_name():
    stream = Stream()
    stream.add(3, 0, stream.pack("ii65000siiQ", 7, 7, b"x" * 64_999, 7, 7, 1))
    for _ in range(200_000):
        stream.fork(2, 8, 7)
        stream.sample(2, 8, USER, 0x1000)
    return stream.data, 200_000


def perf_script_calls_inlined_in_a_long_path():
    return "p 1 1.5: 1 cycles:\n" + "\t1 (inlined)\n" * 200_000 + f"\t1 f (/{LONG_NAME})\n", 1


def perf_script_threads():
    return "".join(f"p {tid} 1.5: 1 e{tid % 32}:\n\t1 f (/x)\n" for tid in range(96_000)), 3000


def gmon_histograms_that_differ_in_their_unit():
    header = b"gmon" + struct.pack("<I12x", 1)
    return header + b"".join(struct.pack("<BQQII15scH", 0, 0, 4, 1, 100, b"seconds%d" % n, b"s", 1)
                             for n in range(150_000)), 150_000


def gmon_histograms_that_overlap():
    return Gmon(0, 0, []).tagged() + b"".join(Gmon(n, 1 << 30, [1]).tagged()[20:]
                                              for n in range(100_000)), 100_000


def solaris_libraries_that_keep_moving():
    count = 100_000
    paths = b"".join(b"%04d.so\0" % n for n in range(4000))
    modules = b"".join(struct.pack(">4Q", 56 + 32 * n if n + 1 < count else 0,
                                   24 + 32 * count + 8 * (n % 4000), count - n, count - n + 1)
                       for n in range(count))
    objects = [(3, struct.pack(">Q", 24) + modules + paths), (1, struct.pack(">3Q", 32, 1, 1)),
               (2, bytes(8))]
    return b"PROF" + struct.pack(">HHQ", 1, 0, 16) + b"".join(
        struct.pack(">IIQ", kind, 1, 16 + len(body)) + body for kind, body in objects), 1


def heap_records(count):
    return HEAP_HEADER + "".join(f"1: 8 [1: 8] @ {n << 12 | 16:x}\n" for n in range(1, count + 1))


def heap_with_many_modules():
    return heap_records(50_000) + "MAPPED_LIBRARIES:\n" + "".join(
        f"{n << 12:x}-{n + 1 << 12:x}: /none/{n}.so\n" for n in range(50_000, 0, -1)), 50_000


def heap_with_a_long_module_name():
    return heap_records(50_000) + f"MAPPED_LIBRARIES:\n0-ffffffff: /none/{LONG_NAME}\n", 50_000


def contention_settings():
    return "--- contention\n" + "".join(f"k{n} = 1\ndiscarded samples = {n}\n"
                                        for n in range(100_000)) + "5 1 @ 0x10\n", 1


def go_labels():
    labels = ", ".join(f'"k{n}":"v"' for n in range(200_000))
    return f"goroutine profile: total 1\n1 @ 0x10\n# labels: {{{labels}}}\n", 1


def raw_name_of_brackets():
    return ("--- symbol\n0x100f " + "<(" * 500_000 + "operator--" * 100_000 + "\n---\n"
            + heap_records(1)), 1


def proto(*parts, strings=()):
    return (field(1, message(1, 0)) + b"".join(parts)
            + b"".join(field(6, text) for text in [b"", b"samples", *strings]))


def proto_mappings_of_one_long_path():
    return proto(*(field(3, message(n, 0, 0, 0, 2, 3)) for n in range(1, 200_000)),
                 field(2, field(2, 1)), strings=[b"F" * 4096, b"F" * 256]), 1


def callgrind_contexts():
    return "events: samples\n" + "".join(f"fn=f'{n}\n1 1\ncfn=f'{n + 1}\ncalls=1 1\n1 1\n"
                                         for n in range(2, 100_002)), 100_000


def speedscope_threads():
    threads = [{"type": "sampled", "name": str(n), "samples": [[0]], "weights": [1]}
               for n in range(50_000)]
    return json.dumps({"shared": {"frames": [{"name": "f"}]}, "profiles": threads}), 50_000


@pytest.mark.parametrize("make", [
    perf_mappings_that_descend, perf_children_of_a_large_process, perf_snapshots_between_mappings,
    perf_threads_with_one_long_name, perf_script_calls_inlined_in_a_long_path, perf_script_threads,
    gmon_histograms_that_differ_in_their_unit, gmon_histograms_that_overlap,
    solaris_libraries_that_keep_moving, heap_with_many_modules, heap_with_a_long_module_name,
    contention_settings, go_labels, raw_name_of_brackets, proto_mappings_of_one_long_path,
    callgrind_contexts, speedscope_threads])
def test_work_grows_with_the_size_of_the_file(tmp_path, make):
    data, count = make()
    metric = {"heap": "inuse_objects", "raw": "inuse_objects", "contention": "contentions",
              "go": "goroutine"}.get(make.__name__.split("_")[0], "samples")
    result = top(write(tmp_path, data), "-n", "1", "-j", "2", "--metric", metric,
                 preexec_fn=capped(768, 20))
    assert result["total"] == count and len(result["warnings"]) < 10


def perf_samples_that_share_a_deferred_chain():
    stream = Stream()
    stream.add(22, 2, stream.pack("QQ8000QiiQ", 5, 8000, *range(1, 8001), 7, 7, 1))
    for n in range(1, 50_000):
        stream.sample(2, 7, n, DEFERRED, 5)
    return stream.data


def proto_stack_of_many_inlined_calls():
    return proto(field(5, message(1, 1)), field(4, field(1, 1) + field(4, field(1, 1)) * 1000),
                 field(2, message(b"\1" * 2_000_000, 1)))


def raw_stack_of_many_inlined_calls():
    return ("--- symbol\n0xf " + "--".join("f" * 200_000) + "\n---\n" + HEAP_HEADER
            + "1: 8 [1: 8] @" + " 10" * 200_000 + "\n")


def jemalloc_threads_on_one_deep_stack():
    return ("heap_v2/1\n@" + " 1" * 300_000 + "\n"
            + "".join(f"t{n}: 1: 8 [0: 0]\n" for n in range(50_000)) + "MAPPED_LIBRARIES:\n")


def cpuprofile_chain():
    return json.dumps({"nodes": [{"id": n, "parent": n - 1, "hitCount": 1, "functionName": "f"}
                                 for n in range(30_000)]})


@pytest.mark.skipif(SANITIZED, reason="the budget follows a cap on memory")
@pytest.mark.parametrize("make", [
    perf_samples_that_share_a_deferred_chain, proto_stack_of_many_inlined_calls,
    raw_stack_of_many_inlined_calls, jemalloc_threads_on_one_deep_stack, cpuprofile_chain])
def test_shared_frames_cannot_unfold_without_end(tmp_path, make):
    result = hotarc(write(tmp_path, make()), "-j", "2", status=1, preexec_fn=capped(1024, 20))
    assert "unfolds into more than the limit of 512 MiB" in result.stderr


@pytest.mark.parametrize("lines", [
    "".join(f"v{n}=/none\n" for n in range(65)) + "1000-2000: $v64/a.so\n",
    f"v={LONG_NAME}\n1000-2000: " + "$v" * 100_000 + "\n"], ids=["variables", "expansion"])
def test_the_limits_of_a_memory_map_name_themselves(lines):
    result = hotarc("-", input=heap_records(1) + "MAPPED_LIBRARIES:\n" + lines, preexec_fn=capped())
    assert "limit of 64 variables, or of 16 MiB" in result.stderr


def test_the_limit_of_json_nesting_names_itself():
    result = hotarc("-", input='{"nodes": [{"functionName": ' + "[" * 100_000, status=1)
    assert "nests deeper than the limit of 2048" in result.stderr


def test_lost_samples_do_not_wrap_to_none():
    stream = Stream()
    stream.sample(1, 7, USER, 0x1000)
    stream.lost(2, 1 << 63)
    stream.lost(3, 1 << 63)
    script = "p 1 1.5: 1 cycles:\n\t1 f (/x)\n" + f"p 1 1.6: PERF_RECORD_LOST lost {1 << 63}\n" * 2
    for data in stream.data, script.encode():
        assert b"lost %d samples" % (1 << 64) in hotarc("-", input=data, text=False).stderr


def test_block_counts_that_add_up_beyond_a_word_are_written_whole(tmp_path):
    """There are enough blocks for merging to add them up."""
    blocks = [(address, 0xffff_fff0) for address in range(1, 20_001)]
    path = write(tmp_path, Gmon(0, 8, [1, 1], blocks=blocks, word="I").tagged())
    written = hotarc("merge", "--to", "gmon", path, path, path, "-j", "1", "-o", "-",
                     text=False).stdout
    entries = written[len(Gmon(0, 8, [1, 1], word="I").tagged()) + 5:]
    assert sum(count for _, count in struct.iter_unpack("<II", entries)) == 60_000 * 0xffff_fff0


def test_a_snapshot_is_unwound_through_code_that_has_no_file():
    stream = SnapshotStream()
    stream.mmap(1, 7, 0x1000, 0x1000, 0, b"/none/a.so")
    stream.sample(2, 7, 0x1010, 0x1021, 0x1031)
    assert top("-", "--metric", "samples", input=stream.data, text=False).column("total") == {
        "a.so+0x10": 1, "a.so+0x20": 1, "a.so+0x30": 1, "[truncated]": 1}
