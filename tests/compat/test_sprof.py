"""glibc's LD_PROFILE files, and `hotarc sprof`."""

import os
import random
import shutil
import struct
from pathlib import Path

import pytest

from support import DATA, HOTARC, hotarc, need, run, top

SAMPLES = DATA / "ldprofile"
TARGETS = ["x86_64", "x86_64-noseparate", "i686", "powerpc", "s390x"]
LIBRARY = SAMPLES / "x86_64" / "libdemo.so.1"
PROFILE = SAMPLES / "x86_64" / "libdemo.so.1.profile"
# These follow from demo.c and main.c.
CALLS = {"demo_entry": 20, "demo_leaf": 127, "demo_fib": 1, "demo_even": 80, "demo_odd": 60}
# In PROFILE: 4096 bytes of code give 1024 bins and room for 122 arcs.
ARC_COUNT, ARCS, ARC_LIMIT, ARC_SIZE = 2116, 2120, 122, 20


def model(target, *parts):
    return "".join((SAMPLES / target / f"model-{part}.txt").read_text() for part in parts)


def saved(folder, data):
    path = folder / PROFILE.name
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("options, parts", [
    ([], ["flat", "graph"]), (["-p"], ["flat"]), (["--graph"], ["graph"]), (["--call"], ["pairs"]),
    (["-cqp"], ["flat", "graph", "pairs"])])
def test_reports_match_the_models(target, options, parts):
    result = hotarc("sprof", "libdemo.so.1", *options, cwd=SAMPLES / target)
    assert (result.stdout, result.stderr) == (model(target, *parts), "")


@pytest.mark.parametrize("target", TARGETS)
def test_top_finds_the_library_by_the_name_of_its_profile(target):
    rows = top(SAMPLES / target / PROFILE.name)
    assert rows.column("calls") == CALLS
    assert rows["total"] == float(model(target, "flat").splitlines()[-1].split()[1])


def test_a_renamed_or_piped_profile_takes_the_library_given(tmp_path):
    shutil.copy(PROFILE, tmp_path / "monday-libdemo.so.1.profile")
    assert top(tmp_path / "monday-libdemo.so.1.profile", LIBRARY).column("calls") == CALLS
    with open(PROFILE) as profile:
        assert top("-", LIBRARY, stdin=profile).column("calls") == CALLS
    with open(PROFILE) as profile:
        assert hotarc("sprof", "-p", LIBRARY, "-", stdin=profile).stdout == model("x86_64", "flat")


def test_without_the_library_nothing_is_lost(tmp_path):
    rows = top(saved(tmp_path, PROFILE.read_bytes()))
    assert "binary-missing" in rows.codes
    assert rows["total"] == 1.29
    assert sum(rows.column("calls").values()) == sum(CALLS.values())


def test_a_real_recording(case):
    folder = case("sprof-basic")
    lines = hotarc("sprof", "-p", "libdemo.so.1", cwd=folder).stdout.splitlines()[5:]
    rows = {line.split()[-1]: line for line in lines}
    assert {name: int(rows[name][25:34]) for name in rows} == {"api_heavy": 20, "api_light": 5000}
    assert float(rows["api_heavy"][:6]) > 60
    assert top(folder / PROFILE.name).column("calls") == {"api_heavy": 20, "api_light": 5000}


def test_lookup_along_the_loaders_paths_through_a_link(tmp_path):
    (tmp_path / "sprof").symlink_to(HOTARC)
    places = {"LD_LIBRARY_PATH": f"/nowhere:{LIBRARY.parent}",
              "LD_PROFILE_OUTPUT": str(PROFILE.parent)}
    result = run(tmp_path / "sprof", "-c", "libdemo.so.1", cwd=tmp_path, env=places)
    assert result.stdout == model("x86_64", "pairs")


@pytest.mark.parametrize("slots", [ARC_LIMIT * 16, 81 * 16], ids=["today", "1998"])
def test_a_full_arc_table_is_reported(tmp_path, slots):
    limit = slots // 16
    data = PROFILE.read_bytes()
    first_arc = data[ARCS:ARCS + 16] + struct.pack("<I", 1)
    table = (first_arc * limit).ljust(slots * ARC_SIZE, b"\0")
    for lost, codes in (0, []), (9, ["saturated"]):
        path = saved(tmp_path, data[:ARC_COUNT] + struct.pack("<I", limit + lost) + table)
        rows = top(path, LIBRARY)
        assert [code for code in rows.codes if code == "saturated"] == codes
        assert sum(rows.column("calls").values()) == limit
    assert "at least 9 calls" in hotarc("sprof", LIBRARY, path).stderr


def test_the_1998_layout_has_a_smaller_table(tmp_path):
    path = saved(tmp_path, PROFILE.read_bytes()[:ARCS + 81 * 16 * ARC_SIZE])
    result = hotarc("sprof", LIBRARY, path)
    assert (result.stdout, result.stderr) == (model("x86_64", "flat", "graph"), "")


def test_cut_files(tmp_path):
    data = PROFILE.read_bytes()
    assert "truncated" in top(saved(tmp_path, data[:ARCS + 30]), LIBRARY).codes
    for size in 30, 1000:
        result = hotarc("sprof", LIBRARY, saved(tmp_path, data[:size]), status=1)
        assert "the file ends inside" in result.stderr


@pytest.mark.parametrize("arguments, status, message", [
    ([], 1, "expected a library"),
    (["-x", LIBRARY], 64, "unknown option -x"),
    (["libabsent.so.9"], 1, "libabsent.so.9"),
    ([LIBRARY, "absent/profile"], 1, "absent/profile: No such file"),
    ([LIBRARY, SAMPLES / "i686" / PROFILE.name], 1, "another library"),
    ([LIBRARY, SAMPLES / "x86_64-noseparate" / PROFILE.name], 1, "another library"),
    ([LIBRARY, DATA / "solaris" / "v64le" / "mon.out"], 1, "not an LD_PROFILE file")])
def test_refusals(arguments, status, message):
    result = hotarc("sprof", *arguments, status=status)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("option", ["-?", "--help", "--usage", "-V"])
def test_help_and_version(option):
    assert "sprof" in hotarc("sprof", option).stdout


def with_random_counts(empty, generator, shift):
    """Puts ticks and arcs at addresses `shift` bytes beyond where the loader would."""
    low, high, bins = struct.unpack_from("<QQI", empty, 24)
    data = bytearray(empty[:64].ljust(len(empty), b"\0"))
    places = [generator.randrange(4096, high - 2 * low) + shift for _ in range(60)]
    for place in places[:40]:
        struct.pack_into("<H", data, 64 + place // 4 * 2, generator.randrange(1, 900))
    struct.pack_into("<II", data, 64 + 2 * bins, 1, 300)
    for slot in range(300):
        arc = generator.choice(places + [0] * 9), generator.choice(places), generator.randrange(999)
        struct.pack_into("<QQI", data, 72 + 2 * bins + slot * ARC_SIZE, *arc)
    return data


def test_against_real_sprof_on_the_one_library_it_can_load(tmp_path):
    sprof = need("sprof")
    run("true", env={"LD_PROFILE": "libc.so.6", "LD_PROFILE_OUTPUT": str(tmp_path)})
    empty = (tmp_path / "libc.so.6.profile").read_bytes()
    low = struct.unpack_from("<Q", empty, 24)[0]
    # sprof forgets to add `low`, so its copy has that done already.
    for name, shift in ("theirs", low), ("ours", 0):
        (tmp_path / name).write_bytes(with_random_counts(empty, random.Random(3), shift))
    expected = run(sprof, "-pqc", "libc.so.6", tmp_path / "theirs", status=None)
    if expected.returncode or "stripped" not in expected.stderr:
        pytest.skip("this sprof does not read the C library's dynamic symbols")

    # Without these sections we find no debug file, which would have more names.
    maps = Path("/proc/self/maps").read_text().split()
    libc = next(word for word in maps if os.path.basename(word) == "libc.so.6")
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", libc, tmp_path / "libc")
    assert hotarc("sprof", "-pqc", tmp_path / "libc", tmp_path / "ours").stdout == expected.stdout
