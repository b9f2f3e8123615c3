"""Each warning is raised when it should be, and a healthy profile raises none."""

import re
import shutil

import pytest
from pytest import approx

from support import DATA, ROOT, compile_program, report, run, top
from synthetic import BASE, map_lines, return_addresses, symbols, write_cpu, write_gmon

SOURCE = """
volatile long sink;
void first(void) { sink = 1; }
void hot(void) { for (int i = 0; i < 9; i++) sink += i; }
void warm(void) { sink = 2; }
int main(void) { first(); hot(); warm(); return 0; }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("program"), SOURCE)


@pytest.mark.parametrize("path", [
    *DATA.glob("gmon/*/gmon.out"), *DATA.glob("ldprofile/*/*.profile"),
    *DATA.glob("gperftools/cpu*.prof"), *DATA.glob("gperftools/*alloc*.heap"),
    *DATA.glob("interchange/go-*.gz"), DATA / "interchange" / "perf.folded",
], ids=lambda path: str(path.relative_to(DATA)))
def test_healthy_profiles_raise_nothing(path):
    assert top(path).codes == []


def test_a_system_library_of_another_build_gives_no_names():
    """Whichever libc is installed, these frames have their right names or none."""
    names = {row["name"] for row in top(DATA / "gperftools" / "cpu.prof")["rows"]
             if row["module"] == "libc.so.6" and "+0x" not in row["name"]}
    assert names <= {"start_thread", "clone3", "__clone3", "__libc_start_main",
                     "__libc_start_call_main"}


@pytest.mark.parametrize("module, samples, codes", [
    ("/usr/lib/libgone.so.1", 5, []), ("/usr/lib/libgone.so.1", 50, ["binary-missing"]),
    ("/opt/libgone.so.1", 5, ["binary-missing"]), ("[vdso]", 50, []), ("", 50, []),
    ("/memfd:jit (deleted)", 50, []),
])
def test_what_a_missing_module_is_worth(tmp_path, program, module, samples, codes):
    maps = map_lines(program) + f"7f0000000000-7f0000001000 r-xp 00000000 00:00 0 {module}\n"
    stacks = {(BASE + symbols(program)["hot"],): 100 - samples, (0x7f0000000010,): samples}
    result = top(write_cpu(tmp_path / "cpu.prof", stacks, maps))
    assert result.codes == codes
    assert all(f"{samples}.0% of the profile" in warning["message"]
               for warning in result["warnings"])


def test_unmapped_regions(tmp_path, program):
    stacks = {(0x7f0000001010,): 100, (0x7f0000003020,): 200, (0x7f5500000000,): 400}
    result = top(write_cpu(tmp_path / "cpu.prof", stacks, map_lines(program)))
    assert result.column() == {"[unmapped 0x7f0000001000-0x7f0000003fff]": 3,
                               "[unmapped 0x7f5500000000-0x7f5500000fff]": 4}
    assert result.codes == ["unmapped"]


def test_a_fixed_address_program_needs_no_map(tmp_path):
    fixed = compile_program(tmp_path, SOURCE, "-no-pie")
    result = top(write_cpu(tmp_path / "cpu.prof", {(symbols(fixed)["hot"],): 100}, ""), fixed)
    assert result.column() == {"hot": 1}


@pytest.mark.parametrize("samples, codes", [(0, ["no-samples"]), (3, ["few-samples"]), (50, [])])
def test_sample_counts(tmp_path, program, samples, codes):
    stacks = {(BASE + symbols(program)["hot"],): samples} if samples else {}
    assert top(write_cpu(tmp_path / "cpu.prof", stacks, map_lines(program))).codes == codes


def test_signal_frames_and_coroutines_are_not_a_mismatch(tmp_path):
    compile_program(tmp_path, """
        #include <signal.h>
        #include <time.h>
        #include <ucontext.h>
        #include <unistd.h>
        volatile int done;
        char stack[1 << 20];
        ucontext_t inner, outer;
        void handler(int n) {
            while (clock() < CLOCKS_PER_SEC / 4) for (n = 0; n < 99999;) n++;
            done = 1;
        }
        void idle(void) { ualarm(5000, 0); while (!done) continue; }
        int main(void) {
            signal(SIGALRM, handler);
            getcontext(&inner);
            inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
            inner.uc_link = &outer;
            makecontext(&inner, idle, 0);
            return swapcontext(&outer, &inner);
        }""", "-Wl,--no-as-needed", "-lprofiler")
    run("./prog", cwd=tmp_path, env={"CPUPROFILE": "cpu.prof"})
    info = report("info", tmp_path / "cpu.prof")
    assert "mismatch" not in [module["status"] for module in info["modules"]]
    assert {"handler", "idle"} <= set(top(tmp_path / "cpu.prof").column("total"))


@pytest.mark.parametrize("edit", [("sink = 1;", "sink = 1; sink = 3; sink = 4; sink = 5;"),
                                  ("warm(); ret", "warm(); sink++; sink++; ret"), ("", "")])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-inline -no-pie",
                                   "-O1 -fno-inline -fuse-ld=lld"])
def test_gmon_of_another_build(tmp_path, edit, flags):
    run(compile_program(tmp_path, SOURCE, "-pg", *flags.split()), cwd=tmp_path)
    again = compile_program(tmp_path, SOURCE.replace(*edit), "-pg", *flags.split(), name="again")
    assert ("binary-mismatch" in top(again, tmp_path / "gmon.out").codes) == bool(edit[0])


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_a_stripped_copy_is_not_another_build(tmp_path, linker):
    built = compile_program(tmp_path, SOURCE, "-pg", f"-fuse-ld={linker}")
    run(built, cwd=tmp_path)
    copy = shutil.copy(built, tmp_path / "copy")
    run("strip", copy)
    assert set(top(copy, tmp_path / "gmon.out").codes) - {"no-samples", "few-samples"} == {
        "no-symbols"}


def gmon(path, program, bias=0, ticks=500, arcs=1, **options):
    address = symbols(program)
    calls = [(bias + site, bias + address[name], 5)
             for site, name in zip(return_addresses(program, "main"), ("first", "hot", "warm"))]
    return write_gmon(path / "gmon.out", bias + 0x1000, bias + 0x1200,
                      {bias + address["hot"] + 8: ticks}, (calls * arcs)[:max(arcs, 3)], **options)


@pytest.mark.parametrize("options, codes", [
    ({}, []), ({"ticks": 65535}, ["saturated"]), ({"arcs": 49}, ["saturated"]),
    ({"rate": 0}, ["rate-unknown"]), ({"bias": 0x7f12_3456_7000}, ["rebased"]),
    ({"bias": 0x0800_0200}, ["rebased"]),
])
def test_counter_warnings(tmp_path, program, options, codes):
    result = top(program, gmon(tmp_path, program, **options))
    assert result.codes == codes
    seconds = options.get("ticks", 500) / (options.get("rate", 100) or 1)
    assert result.column() == approx({"hot": seconds})


@pytest.mark.parametrize("ticks, codes", [(65535, ["saturated"]), (65035, [])])
def test_a_bin_is_full_only_if_it_was_in_one_file(tmp_path, program, ticks, codes):
    (tmp_path / "other").mkdir()
    files = gmon(tmp_path, program, ticks=ticks), gmon(tmp_path / "other", program, ticks=500)
    assert top(program, *files).codes == codes


def test_glibc_writes_no_file_with_an_overflowed_arc_table(tmp_path):
    """So a file that exactly fills the smallest table is complete."""
    call = 'f(); __asm__(".fill 11, 1, 0x90");'
    program = compile_program(tmp_path, f"void f(void) {{}} int main(void) {{ {call * 49} }}",
                              "-pg", "-Wl,-z,noseparate-code,--build-id=none")
    run(program, cwd=tmp_path)
    result = top(program, tmp_path / "gmon.out")
    assert result.row("f")["calls"] == 49 and "saturated" not in result.codes


def test_no_offset_is_guessed_when_several_fit(tmp_path, program):
    profile = write_gmon(tmp_path / "gmon.out", 0x9000_0800, 0x9000_0810, {0x9000_0804: 100})
    result = top(program, profile)
    assert result.codes == ["binary-mismatch"] and "+0x" in result["rows"][0]["name"]


def test_the_manual_lists_exactly_the_codes_in_the_table():
    table = re.findall(r'X\(\w+, "([a-z-]+)"\)', (ROOT / "src" / "base" / "warnings.h").read_text())
    listed = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs" / "warnings.md").read_text(), re.M)
    assert "truncated" in table and sorted(table) == sorted(listed)
