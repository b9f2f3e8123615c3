"""The Firefox Profiler's processed format."""

import json

import pytest
from pytest import approx

from support import DATA, hotarc, top
from test_perf import OURS, SAMPLES, SHOP, our_counts, perf_counts

SAMPLY = DATA / "viewers" / "samply.json"


def test_addresses_are_named_as_perf_report_names_them():
    theirs = perf_counts((SAMPLES / "expected" / "perf.report.txt").read_text(), OURS)
    assert our_counts(OURS, SAMPLY, *SHOP) == theirs


@pytest.mark.parametrize("options", [[], ["--by=line"], ["--time=0.1..0.3"]])
def test_it_is_the_recording_that_it_was_made_from(options):
    ours, original = (top(path, *SHOP, "--metric=samples", *options)
                      for path in (SAMPLY, SAMPLES / "perf.data"))
    assert ours.column() == original.column() != {}


def test_without_the_programs_addresses_stay_offsets():
    ours = top(SAMPLY)
    assert "binary-missing" in ours.codes and any("shop+0x" in name for name in ours.column())


def profile(version, **samples):
    """main calls parse, which has next inlined; and wait."""
    libs = [{"name": "app", "path": "/none/app", "codeId": None}]
    strings = ["main", "parse", "next", "wait", "a.c"]
    tables = {"stackTable": {"frame": [0, 1, 2, 3], "prefix": [None, 0, 1, 0]},
              "frameTable": {"func": [0, 1, 2, 3], "address": [16, 32, 32, -1],
                             "inlineDepth": [0, 0, 1, 0], "line": [3, 12, 21, None]},
              "funcTable": {"name": [0, 1, 2, 3], "resource": [0, 0, 0, -1],
                            "fileName": [4, 4, 4, None]},
              "resourceTable": {"lib": [0]}}
    thread = {"name": "GeckoMain", "processName": "app", "pid": "7", "tid": 7,
              "samples": {"stack": [2, 1, 3, 3, None], "time": [10, 12, 14, 112, 114], **samples}}
    shared = {}
    whole = {"threads": [thread, {"name": "idle", "samples": {"stack": []}}], "shared": shared,
             "meta": {"preprocessedProfileVersion": version, "interval": 2,
                      "sampleUnits": {"threadCPUDelta": "µs"}}}
    (whole if version >= 41 else thread)["libs"] = libs
    (shared if version >= 56 else thread)["stringArray"] = strings
    (shared if version >= 60 else thread).update(tables)
    if version >= 50:
        times = thread["samples"].pop("time")
        thread["samples"]["timeDeltas"] = [b - a for a, b in zip([0] + times, times)]
    if version >= 58:
        tables["funcTable"].update(fileName=[], source=[0, 0, 0, None])
        shared["sources"] = {"filename": [4]}
    if version >= 66:
        tables["stackTable"].update(prefix=[], prefixOffset=[0, 1, 1, 3])
    if version >= 70:
        tables["frameTable"]["lib"] = [0, 0, 0, -1]
        tables["resourceTable"].clear()
    if version >= 71:
        tables["frameTable"].update(flags=[18, 18, 19, 0], address=[16, 32, 32, 0], lib=[0] * 4,
                                    line=[3, 12, 21, 0], inlineDepth=[])
    if version >= 76:
        tables["funcTable"].update(flags=[8, 8, 8, 0], source=[0] * 4, resource=[0] * 4)
    return json.dumps(whole, sort_keys=version % 2)


@pytest.mark.parametrize("version", [40, 41, 49, 55, 56, 58, 60, 66, 70, 71, 76])
def test_every_layout(version):
    text = profile(version, weight=[1, 1, 1, 49, 1], threadCPUDelta=[9e6, 2000, 500, 0, None])

    def read(*options):
        return top("-", *options, input=text)

    assert read().column() == approx({"next": 0.002, "parse": 0.002, "wait": 0.0005})
    assert read("--metric=samples").column() == {"next": 1, "parse": 1, "wait": 50, "[no stack]": 1}
    assert read("--no-inlines").row("parse")["self"] == approx(0.004)
    assert read("--by=line").row("next a.c:21")["module"] == "app"
    assert set(read().codes) <= {"few-samples"}
    assert read().row("wait")["module"] is read().row("wait")["file"] is None
    assert read("--metric=wall", "--time=50ms..70ms").column() == approx({"wait": 0.02})
    assert read("--metric=wall", "--by=thread").column() == approx({"app (7)": 0.106})


@pytest.mark.parametrize("kind, unit, total", [
    ("bytes", "bytes", 20), ("tracing-ms", "seconds", 0.02)])
def test_other_weights(kind, unit, total):
    ours = top("-", input=profile(49, weightType=kind, weight=[8, 8, 8, -5, 1]))
    assert (ours["unit"], ours["total"]) == (unit, approx(total))


@pytest.mark.parametrize("old, new, cause", [
    ("[null, 0, 1, 0]", "[null, 2, 1, 0]", "stack 1: its caller"),
    ('"prefix"', '"up"', "version 49"),
    ("[2, 1, 3, 3,", "[2, 1, 4, 3,", "thread 0: sample 2 refers"), (", 114]", "]", "fewer times")])
def test_damage(old, new, cause):
    assert cause in hotarc("-", input=profile(49).replace(old, new), status=1).stderr
