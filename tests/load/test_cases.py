"""The programs in tests/cases, whose right answers are stated in their make.sh."""

import shutil

import pytest
from pytest import approx

from support import MIB, hotarc, report, top

KEPT = {"keep_big": 3 * MIB, "keep_small": MIB}


def large(result):
    """Leaves out what the C++ runtime allocates for itself."""
    return {name: size for name, size in result.column().items() if size >= MIB // 2}


def codes(result):
    """A fast machine can finish a case within a few samples."""
    return [code for code in result.codes if code != "few-samples" or result["total"] >= 0.095]


def test_a_clone_counts_toward_its_function(case):
    folder = case("gmon-clones")
    result = top(folder / "prog", folder / "gmon.out")
    assert result.row("crunch")["calls"] == 300
    assert result.row("crunch")["self"] >= 0.9 * result["total"]
    assert not {"never_called", "frame_dummy"} & {row["name"] for row in result["rows"]}
    assert codes(result) == []
    (name,) = top(folder / "prog", folder / "gmon.out", "--keep-clones").column("calls")
    assert name.startswith("crunch.constprop")


@pytest.mark.parametrize("given", [["fw.elf"], ["fw-renamed.elf"], []])
def test_firmware(case, given):
    result = top("gmon.out", *given, cwd=case("gmon-firmware"))
    assert result.column() == approx({"ram_isr": 6, "flash_filter": 3, "reset": 1})
    assert result.codes == []


def test_sums_do_not_wrap(case):
    result = top("prog", "a.gmon", "b.gmon", cwd=case("gmon-sum-wrap"))
    assert result.column() == approx({"hot": 800, "warm": 200})
    assert result.column("calls") == {"hot": 6_000_000_000, "warm": 14}
    assert result.codes == []


def test_run_time_addresses_are_rebased(case):
    result = top("prog", "gmon.out", cwd=case("gmon-load-bias"))
    assert result.column() == approx({"hot": 400, "warm": 100})
    assert result.column("calls") == {"hot": 3_000_000_000, "warm": 7}
    assert result.codes == ["rebased"]
    assert "0x555555554000" in result["warnings"][0]["message"]


def test_shared_costs_are_called_estimates(case):
    folder = case("gmon-caller-cost")
    counted, sampled = top(folder / "gmon.out"), top(folder / "cpu.prof")
    assert (counted["basis"], codes(counted)) == ("estimated", [])
    assert counted.row("fill")["module"] == "prog"
    assert (sampled["basis"], codes(sampled)) == ("measured", [])
    assert sampled.row("bulk_load")["total"] >= 0.8 * sampled["total"]


def test_time_in_a_shared_library_is_explained(case):
    result = top("prog", "gmon.out", cwd=case("gmon-shlib-time"))
    assert result.codes == ["no-samples"]
    assert "shared libraries" in result["warnings"][0]["message"]


def test_threads(case):
    assert "threads" in top("prog", "gmon.out", cwd=case("gmon-threads")).codes


def test_library_profile(case):
    result = top(case("sprof-basic") / "libdemo.so.1.profile")
    assert result.column("calls") == {"api_heavy": 20, "api_light": 5000}
    assert codes(result) == []


def test_cost_lands_on_the_caller_of_a_stripped_allocator(case):
    profile = case("heap-jemalloc-basic") / "je.heap"
    result = top(profile)
    assert (large(result), result.codes) == (KEPT, [])
    objects = top(profile, "--metric", "inuse_objects").column()
    assert (objects["keep_big"], objects["keep_small"]) == (3, 16)


@pytest.mark.parametrize("kind", ["je", "tc"])
class TestHeaps:
    def test_runs_at_different_addresses_add_up(self, case, kind):
        result = top(f"{kind}1.heap", f"{kind}2.heap", cwd=case("heap-aslr-merge"))
        assert (large(result), result.codes) == ({"keep_big": 6 * MIB, "keep_small": 2 * MIB}, [])

    def test_moved_program(self, case, kind, tmp_path):
        folder = case("heap-moved-binary")
        profile, program = folder / f"{kind}.heap", folder / "host" / f"prog-{kind}"
        renamed = shutil.copy(program, tmp_path / "renamed")
        for extra in [program], [renamed], ["--debug-dir", folder / "host"]:
            result = top(profile, *extra)
            assert (large(result), result.codes) == (KEPT, [])
        result = top(profile)
        assert result.codes == ["binary-missing"]
        assert all(name.startswith(f"prog-{kind}+0x") for name in large(result))
        hotarc("top", "--strict", profile, status=1)

    def test_debuglink(self, case, kind):
        result = top(case("heap-debuglink") / f"{kind}.heap")
        assert (large(result), result.codes) == (KEPT, [])

    def test_same_names_stay_apart(self, case, kind):
        profile = case("heap-same-names") / f"{kind}.heap"
        rows = [row for row in top(profile)["rows"] if row["self"] >= MIB]
        assert [(row["name"], row["file"].split("/")[-1], row["self"] // MIB) for row in rows] == [
            ("setup", "b.c", 32), ("setup", "a.c", 16), ("void pool<long>()", "prog.cc", 8),
            ("void pool<char>()", "prog.cc", 4), ("load(double)", "prog.cc", 2),
            ("load(int)", "prog.cc", 1)]

    def test_rebuilt_program(self, case, kind):
        folder = case("heap-stale-binary")
        profile = folder / f"{kind}.heap"
        found = top(profile)
        assert found.codes == ["binary-mismatch"]
        assert all(name.startswith(f"prog-{kind}+0x") for name in large(found))
        assert top(profile, folder / f"prog-{kind}").codes == ["binary-mismatch"]
        for given in [f"prog-{kind}.old"], [f"prog-{kind}", f"prog-{kind}.old"]:
            result = top(profile, *given, cwd=folder)
            assert (large(result), result.codes) == (KEPT, [])


def test_a_common_caller_is_kept(case):
    result = report("traces", case("cpu-common-caller") / "cpu.prof")
    names = [frame["name"] for frame in result["rows"][0]["frames"]]
    assert names[:4] == ["spin", "batch", "service", "main"]
    assert codes(result) == []


def test_an_unloaded_library_is_one_row(case):
    result = top(case("cpu-dlclose") / "cpu.prof")
    assert result["rows"][0]["name"].startswith("[unmapped 0x")
    assert result["rows"][0]["self"] >= 0.8 * result["total"]
    assert codes(result) == ["unmapped"]


@pytest.mark.parametrize("inputs", [("cpu.prof", "stacks.folded"), ("stacks.folded", "cpu.prof")])
def test_each_input_loses_only_its_own_collectors_frames(case, inputs):
    folder = case("merge-order")
    folded = hotarc("convert", *inputs, "--to", "folded", cwd=folder).stdout
    assert sorted(line.partition(";")[2] for line in folded.splitlines()) == [
        "__restore_rt;leafx 50", "spin 20"]
    info = report("info", *inputs, cwd=folder)
    assert [module["status"] for module in info["modules"] if module["name"] == "prog"] == ["dwarf"]
    compared = report("diff", *inputs, "--vs", *inputs, "--focus", "__restore_rt", cwd=folder)
    assert [(row["name"], row["new"]) for row in compared["rows"]] == [("leafx", 25)]


def test_no_report_depends_on_the_order_of_its_inputs(case):
    folder = case("merge-order")
    for command in "top", "tree", "callgraph", "flame", "merge":
        forward, backward = (hotarc(command, *inputs, cwd=folder, text=False).stdout for inputs in
                             [("cpu.prof", "stacks.folded"), ("stacks.folded", "cpu.prof")])
        assert forward and forward == backward, command
