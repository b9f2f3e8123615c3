"""profile.proto keeps a profile of calls as it was."""

import gzip
import struct

import pytest

from support import DATA, hotarc, report, top

CALLGRIND = [DATA / "interchange" / "callgrind.out"]
GMON = [DATA / "gmon" / "x86_64-pie" / name for name in ("calls", "gmon.out")]
WRITTEN = DATA / "written" / "calls-0.2.0.pb.gz"


def call_graph(*inputs):
    result = report("callgraph", *inputs)
    values = {}
    for row in result["rows"]:
        for field in "self", "total", "calls", "recursive_calls", "cycle":
            values[row["name"], row["file"], field] = row.get(field)
        for callee in row["callees"]:
            for field in "total", "calls":
                values[row["name"], row["file"], callee["name"], field] = callee[field]
    return result["basis"], values


@pytest.mark.parametrize("inputs", [CALLGRIND, GMON], ids=["callgrind", "gmon"])
def test_counts_costs_and_basis_survive(tmp_path, inputs):
    hotarc("convert", *inputs, "-o", tmp_path / "once")
    hotarc("convert", tmp_path / "once", "-o", tmp_path / "twice")
    basis, values = call_graph(*inputs)
    for name in "once", "twice":
        assert call_graph(tmp_path / name) == (basis, pytest.approx(values, rel=1e-9))


def test_the_stored_file_opens_whole():
    assert call_graph(WRITTEN) == call_graph(*CALLGRIND)
    assert top(WRITTEN, *CALLGRIND).row("main")["calls"] == 2


def test_a_filter_leaves_only_stacks(tmp_path):
    result = hotarc("convert", *CALLGRIND, "--focus", "^main$", "-o", tmp_path / "part")
    assert "cannot hold call counts" in result.stderr
    assert top(tmp_path / "part")["basis"] == "estimated"


@pytest.mark.parametrize("cost, cause", [
    (b"\x08\xff\xff\x7f\x12\x08" + struct.pack("<d", 1), "a location that the file does not have"),
    (b"\x08\x01\x12\x08" + struct.pack("<d", float("nan")), "one value for each"),
    (b"\x08\x01\x12\x01\x00", "one value for each"),
])
def test_a_damaged_call_is_named(cost, cause):
    graph = bytes([0x1a, len(cost)]) + cost
    data = gzip.decompress(WRITTEN.read_bytes()) + bytes([0x92, 0x3f, len(graph)]) + graph
    assert cause in hotarc("top", "-", input=data, text=False, status=1).stderr.decode()
