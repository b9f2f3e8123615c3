"""Real heap recordings. What each program allocates is known by construction."""

import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from support import HOTARC, MIB, ROOT, compile_program, hotarc, need, report, run, top

PROGRAMS = ROOT / "tests" / "programs"
SOURCE = (PROGRAMS / "recorded.c").read_text()
OUTPUT = "hotarc.pb.gz"
ALLOCATORS = ["", "libjemalloc.so.2", "libtcmalloc.so.4"]

pytestmark = pytest.mark.usefixtures("in_own_folder")


@pytest.fixture(scope="module")
def prog(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("recorded"), SOURCE, "-O1")


@pytest.fixture(scope="module")
def allocating(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("allocating"),
                           (PROGRAMS / "allocating.c").read_text(), "-O2", "-fno-builtin",
                           "-fno-optimize-sibling-calls", "-pthread", "-ldl")


def record(*arguments, **options):
    return hotarc("record", "--heap", *arguments, **options)


def exactly(*command, allocator="", **options):
    """The allocator is preloaded into the program alone, which a sanitized hotarc needs."""
    chosen = ["--collector", library(allocator)] if allocator else []
    return record("--sample-bytes", 1, *chosen, "--", *command, **options)


def library(name):
    return run("gcc", f"-print-file-name={name}").stdout.strip()


def sizes(metric="inuse_space", *options):
    return top(OUTPUT, "--metric", metric, "--no-inlines", *options).column()


@pytest.mark.parametrize("mode, status", [("", 0), ("kill", 137), ("map", 0)])
def test_the_peak_is_what_each_stack_held_then(case, mode, status):
    summary = record(case("heap-peak") / "prog", mode, status=status).stderr
    mapped = {"map_arena": 100 * MIB} if mode == "map" else {}
    assert sizes("peak_space") == {"load_all": approx(200 * MIB, rel=0.07), "settings": 4 * MIB,
                                   **mapped}
    assert ("load_all" in sizes()) == (mode == "kill") and top(OUTPUT)["metric"] == "inuse_space"
    assert re.search(r"Heap peak \d+ MiB ± 2\.\d+ MiB.*\n.* left at exit · .* allocated in all · "
                     r"peak RSS \d+ MiB\n\n.*peak_space.*\n.*\n.*load_all\n", summary)
    assert "warning" not in summary


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_requested_bytes_are_counted_and_nothing_else(case, allocating, allocator):
    for size in 4096, 4097:
        exactly(case("heap-requested-bytes") / "prog", size, allocator=allocator)
        assert sizes() == sizes("alloc_space") == {"make_rows": 1000 * size}
    exactly(allocating, "functions", allocator=allocator)
    assert sizes() == {
        "by_malloc": 1001, "by_calloc": 1002, "by_realloc": 1003, "by_reallocarray": 1004,
        "by_memalign": 1005, "by_aligned_alloc": 1024, "by_valloc": 1007, "by_posix_memalign": 1008,
        "by_failed_realloc": 1009, "by_strdup": 13}


EVERY_NEW = """
    #include <new>
    #include <cstdlib>
    void *volatile held;
    const std::align_val_t wide{64};
    #define FORMS(NEW, DELETE) \\
        held = NEW(100), held = NEW(100, wide); \\
        held = NEW(100, std::nothrow), held = NEW(100, wide, std::nothrow); \\
        DELETE(NEW(8)), DELETE(NEW(8), 8), DELETE(NEW(8), std::nothrow); \\
        DELETE(NEW(8, wide), wide), DELETE(NEW(8, wide), 8, wide); \\
        DELETE(NEW(8, wide), wide, std::nothrow);
    extern "C" __attribute__((noinline)) void enter() {
        try { held = operator new(-1UL / 4); abort(); } catch (std::bad_alloc &) {}
        if (operator new(-1UL / 4, std::nothrow)) abort();
        FORMS(operator new, operator delete) FORMS(operator new[], operator delete[])
    }
    int main() { enter(); }
    """


def test_every_form_of_new_counts_once(tmp_path, allocating):
    flags = dict(compiler="g++", suffix=".cc")
    program = compile_program(tmp_path, EVERY_NEW, "-std=c++17", **flags)
    plugin = compile_program(tmp_path, EVERY_NEW, "-std=c++17", "-shared", "-fPIC", name="a.so",
                             **flags)
    for command, allocator in [*(([program], name) for name in ALLOCATORS),
                               ([allocating, "plugins", plugin], "")]:
        exactly(*command, allocator=allocator)
        assert (sizes()["enter"], sizes("inuse_objects")["enter"]) == (800, 8)
        assert sizes("alloc_space", "--ignore", "__cxa_allocate")["enter"] == 800 + 12 * 8


def test_what_jemalloc_frees_by_its_own_functions_is_no_leak(tmp_path):
    exactly(compile_program(tmp_path, """
        #include <jemalloc/jemalloc.h>
        int main() { sdallocx(malloc(100), 100, 0); dallocx(malloc(200), 0);
                     return !rallocx(mallocx(300, 0), 400, 0); }""", "-ljemalloc"))
    assert (sizes(), sizes("alloc_space")) == ({"main": 400}, {"main": 1000})


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_mapped_pages_count_but_reservations_do_not(allocating, allocator):
    exactly(allocating, "pages", allocator=allocator)
    assert sizes() == {"mapped_3": 3 * MIB, "mapped_10_less_4": 6 * MIB,
                       "committed_8_less_3": 5 * MIB, "remapped_7": 7 * MIB}


def test_threads_free_each_others_blocks(allocating):
    exactly(allocating, "threads")
    assert (sizes()["in_thread"], sizes("alloc_objects")["in_thread"]) == (5000 * 100, 4 * 25000)
    by_thread = sizes("alloc_objects", "--by", "thread")
    assert [count for name, count in by_thread.items() if "worker" in name] == [25000] * 4


def test_the_peak_is_of_the_processes_that_ran_at_one_time(allocating):
    exactly(allocating, "turns")
    assert sizes("peak_space") == {"in_parent": 5 * MIB, "in_child": 10 * MIB}
    assert sizes() == {"in_parent": 5 * MIB, "in_child": 50 * MIB}
    assert sizes("alloc_space")["before_exec"] == MIB
    exactly("sh", "-c", f"{allocating} together; true")
    assert sizes("peak_space")["in_child"] == 30 * MIB
    assert hotarc("top", OUTPUT).stdout.startswith("prog · ")


def test_a_child_is_followed_whatever_becomes_of_its_environment(allocating):
    exactly(allocating, "bare")
    assert sizes()["in_child"] == 10 * 10 * MIB
    allocator = library("libjemalloc.so.2")
    script = f"LD_PRELOAD={allocator}:$LD_PRELOAD {allocating} child"
    exactly("sh", "-c", script)
    assert sizes()["in_child"] == 10 * MIB
    kept = exactly("env", "-i", f"LD_PRELOAD={allocator}", "A=b", "sh", "-c",
                   "echo $A; cat /proc/self/maps").stdout
    assert kept.startswith("b\n") and "libjemalloc" in kept


def test_a_child_with_address_sanitizer_runs(tmp_path):
    program = compile_program(tmp_path, """
        #include <stdlib.h>
        void *volatile held;
        int main() { held = malloc(12345); }""", "-fsanitize=address")
    exactly("env", "ASAN_OPTIONS=detect_leaks=0", program)
    assert sizes()["main"] == 12345


def test_the_sampler_leaks_nothing_itself(tmp_path):
    program = compile_program(tmp_path, "int main() {}", "-fsanitize=leak")
    assert "LeakSanitizer" not in exactly(program).stderr


def test_deep_stacks_and_signal_handlers_reach_main(allocating):
    exactly(allocating, "recurse", 3000)
    assert top(OUTPUT).row("main")["total"] == sizes()["at_the_bottom"] == MIB
    exactly(allocating, "signal")
    assert top(OUTPUT).row("raising")["total"] == sizes()["in_handler"] == signal.SIGUSR1
    assert "[cut-stacks]" in exactly(allocating, "recurse", 10000).stderr
    assert top(OUTPUT).row("[truncated]")["total"] == MIB


def test_a_library_that_takes_the_place_of_another(tmp_path, allocating):
    plugins = [compile_program(tmp_path, f"""
        #include <stdlib.h>
        void *volatile held;
        void {name}(void) {{ volatile char room[{size}]; held = malloc(sizeof room); }}
        void enter(void) {{ {name}(); }}""", "-shared", "-fPIC", "-fomit-frame-pointer",
                               name=f"{name}.so") for name, size in [("one", 200), ("two", 900)]]
    exactly(allocating, "plugins", *plugins, plugins[0])
    held = top(OUTPUT, "--focus", "^enter$")
    assert held.column() == {"one": 400, "two": 900} and held.row("main")["total"] == 1300


def test_the_peak_of_a_plateau_with_turnover_is_within_a_tenth(allocating):
    record(allocating, "plateau", 10)
    assert sizes("peak_space")["plateau"] == approx(100.8e6, rel=0.1)


def test_two_peaks_are_compared_within_their_sampling_error(case):
    for name in "old", "new":
        record("-o", name, case("heap-peak") / "prog")
    result = report("diff", "old", "new", "--metric", "peak_space")
    row = result.row("load_all")  # each side's error is sqrt(200 MiB * 32 KiB), or 2.5 MiB
    assert row["high"] - row["change"] == approx(2 * 2.5 * 2**0.5 * MIB, rel=0.4)
    assert result.row("settings")["high"] == 0


def test_endless_stacks_are_thinned_without_changing_the_total(allocating):
    result = record("--sample-bytes", 64, "--interval", "400M", allocating, "branch", 150000)
    assert "too many different stacks" in result.stderr
    assert sizes("alloc_space") == {"branch": 150000 * 4096}


def test_the_program_runs_on_if_the_recorder_is_killed(allocating):
    command = [HOTARC, "record", "--heap", "--sample-bytes", "1", allocating, "outlive"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.kill()
        assert recorder.communicate("\n", timeout=60)[0] == "done\n"
    (scratch,) = Path("tmp").iterdir()
    scratch.rmdir()


def test_the_profile_survives_ctrl_c_and_a_crash(prog):
    for number, status in (signal.SIGSEGV, 139), (signal.SIGINT, -signal.SIGINT):
        exactly(prog, "serve", 1, "raise", int(number), status=status,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert sizes()["handle_request"] == 11 * MIB


def test_a_copy_of_the_program_alone_can_record(prog, tmp_path):
    folder = tmp_path / "a b,c:d"
    folder.mkdir()
    copy, allocator, program = (shutil.copy(path, folder)
                                for path in (HOTARC, library("libjemalloc.so.2"), prog))
    run(copy, "record", "--heap", "-o", folder / "x,y.pb.gz", "--collector", allocator, program,
        "serve", 1, env={"TMPDIR": str(folder), "MALLOC_CONF": "prof_accum:false"})
    assert top(folder / "x,y.pb.gz")["rows"][0]["name"] == "refresh_cache"
    assert report("trend", folder / "x,y.dumps")["rows"][0]["name"] == "handle_request"


def test_memory_that_is_not_seen_is_said_to_be(allocating):
    said = record("--strict", allocating, "unseen", status=1).stderr
    assert "static data" in said and "may be missing" in said
    assert "low-coverage" in top(OUTPUT).codes


JEMALLOC_NAMES = "malloc calloc realloc free memalign aligned_alloc posix_memalign valloc".split()


def build_with_jemalloc(folder, prefix, profiles=True):
    """Debian's jemalloc, with its names and its variable changed as a build with a prefix does."""
    run("objcopy", *(f"--redefine-sym={name}={prefix}{name}" for name in JEMALLOC_NAMES),
        library("libjemalloc_pic.a"), folder / "own.a")
    program = compile_program(folder, f"""
        #include <stdlib.h>
        #include <string.h>
        void *{prefix}malloc(size_t), {prefix}free(void *), *rows[1000];
        void spike(void) {{ for (int i = 0; i < 1000; i++)
                                rows[i] = memset({prefix}malloc(1 << 17), 1, 1 << 17); }}
        void keep(void) {{ rows[0] = {prefix}malloc(8 << 20); }}
        void in_libc(void) {{ rows[0] = malloc(4 << 20); }}
        int main() {{ in_libc(); keep(); spike();
                      for (int i = 0; i < 1000; i++) {prefix}free(rows[i]); }}
        """, "own.a", "-lm", "-pthread", "-ldl")
    data = program.read_bytes()
    program.write_bytes(data if profiles else data.replace(b"heap_v2/", b"absent!/"))
    return program


@pytest.mark.parametrize("prefix", ["", "_rjem_"])
@pytest.mark.parametrize("command", [["./prog"], ["sh", "-c", "env -i ./prog; true"]])
def test_a_jemalloc_that_is_linked_in_profiles_itself(tmp_path, prefix, command):
    build_with_jemalloc(tmp_path, prefix)
    assert "own jemalloc" in record("--", *command).stderr
    assert sizes("peak_space")["spike"] == approx(125 * MIB, rel=0.2)
    assert {name: size for name, size in sizes().items() if size > MIB} == {"keep": 8 * MIB,
                                                                            "in_libc": 4 * MIB}
    assert report("trend", "hotarc.dumps")["rows"][0]["name"] == "spike"


@pytest.mark.parametrize("variable", ["_RJEM_MALLOC_CONF", "JE_MALLOC_CONF"])
def test_a_jemalloc_with_a_prefix_gets_its_settings_under_that(tmp_path, variable):
    """The texts are those of real builds, such as Redis's and that of Rust's jemallocator."""
    program = compile_program(tmp_path, f"""
        #include <stdio.h>
        #include <stdlib.h>
        const char *texts[] = {{"<jemalloc>: ", "heap_v2/", "the variable MALLOC_CONF"}};
        int main() {{ puts(getenv("{variable}")); }}""", "-s")
    assert "prof:true" in record(program, status=1).stdout


def test_a_heap_that_cannot_be_seen_is_not_passed_off_as_empty(tmp_path):
    for prefix in "", "je_":
        program = build_with_jemalloc(tmp_path, prefix, profiles=False)
        assert "--enable-prof" in record(program, status=1).stderr
    assert "recording what else" in record(program, status=1).stderr.splitlines()[0]
    assert "--enable-prof" in record("sh", "-c", "./prog; true", status=1).stderr
    own = compile_program(tmp_path, "void *malloc(unsigned long n) { return 0; } int main() {}")
    assert "its own malloc" in record(own, status=1).stderr
    static = compile_program(tmp_path, "int main() { return 42; }", "-static")
    assert "statically linked" in record(static, status=1).stderr
    assert "library missing.so" in record("--collector", "missing.so", "true", status=1).stderr
    assert not Path(OUTPUT).exists()


def test_a_library_with_an_allocator_of_its_own_is_named(tmp_path):
    run("objcopy", *(f"--localize-symbol={name}" for name in JEMALLOC_NAMES),
        "--redefine-sym=mallocx=own_mallocx", library("libjemalloc_pic.a"), "own.a")
    run("gcc", "-shared", "-o", "libown.so", "-Wl,-u,own_mallocx", "own.a", "-lm")
    program = compile_program(tmp_path, """
        #include <string.h>
        void *own_mallocx(size_t, int);
        int main() { memset(own_mallocx(100 << 20, 0), 1, 100 << 20); }""", tmp_path / "libown.so")
    assert "libown.so has its own jemalloc" in record(program, status=1).stderr


def test_go_has_its_own_profiler():
    assert "runtime/pprof" in record(need("go"), "version", status=1).stderr


def test_a_planted_leak_is_found_and_its_control_is_clean(prog):
    assert "hotarc trend hotarc.dumps" in record(prog, "serve", 1).stderr
    assert top(OUTPUT).row("refresh_cache")["self"] == approx(40 * MIB, rel=0.15)
    result = report("trend", *sorted(Path("hotarc.dumps").iterdir(), reverse=True))
    (leak,) = [row for row in result["rows"] if row["leak"]]
    line = SOURCE[:SOURCE.index("the leak")].count("\n") + 1
    assert leak == result["rows"][0]
    assert (leak["name"], leak["stack"][0]["line"]) == ("handle_request", line)
    assert result.row("warm_up")["shape"] == "levels off"

    record("--sample-bytes", 1, "--interval", "32M", prog, "serve", 0)
    control = report("trend", "hotarc.dumps")
    assert not any(row["leak"] for row in control["rows"])
    allocated = report("trend", "hotarc.dumps", "--metric", "alloc_space")["overall"]["values"]
    assert allocated == [approx(32 * MIB * step, abs=16384) for step in range(1, 15)]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_leak_in_a_container_is_found_with_no_options(case, allocator):
    need("rustc")
    record(*(["--collector", library(allocator)] if allocator else []),
           case("heap-leak-in-container") / "prog")
    result = report("trend", "hotarc.dumps")
    (leak,) = [row for row in result["rows"] if row["leak"]]
    assert "remember" in leak["name"] and leak["values"][-1] == approx(12 * MIB, rel=0.25)


def test_dumps_have_their_real_times(tmp_path):
    program = compile_program(tmp_path, """
        #include <stdlib.h>
        #include <unistd.h>
        void *volatile held;
        int main() { for (int i = 0; i < 6; i++) held = malloc(1 << 20), usleep((i == 2) * 3e5); }
        """)
    record("--sample-bytes", 1, program)
    result = report("trend", "hotarc.dumps")
    times = result["times"]
    assert times[0] == 0 and times == sorted(times) and times[3] - times[2] >= 0.299
    slope = statistics.linear_regression(times, result.row("main")["values"]).slope
    assert result.row("main")["growth_per_second"] == approx(slope)


CONTAINERS = """
    #include <cstring>
    #include <map>
    #include <string>
    #include <vector>
    #define SEPARATE __attribute__((noipa))
    char *volatile copy;
    SEPARATE void in_vector() { for (auto *v = new std::vector<long>; v->size() < 1 << 19;)
                                    v->push_back(1); }
    SEPARATE void in_string() { new std::string((2 << 20) - 1, 'x'); }
    SEPARATE void in_map() { (*new std::map<int, std::vector<char>>)[1].resize(3 << 20); }
    SEPARATE void in_strdup(const char *text) { copy = strdup(text); }
    int main() { in_vector(), in_string(), in_map();
                 in_strdup(std::string((1 << 20) - 1, 'x').c_str()); }
    """


@pytest.mark.parametrize("flags", ["-O0 -g0", "-O2 -g0", "-O2 -g"])
def test_containers_are_charged_to_their_callers(tmp_path, flags):
    exactly(compile_program(tmp_path, CONTAINERS, *flags.split(), "-fno-optimize-sibling-calls",
                            compiler="g++", suffix=".cc"))
    expected = {"in_vector()": 4, "in_string()": 2, "in_map()": 3, "in_strdup(char const*)": 1}
    hotarc("convert", OUTPUT, "-o", "copy.pb.gz")
    for path in OUTPUT, "copy.pb.gz":
        assert {name: size // MIB for name, size in top(path).column().items()} == expected
        assert top(path, "--keep-wrappers").row("in_strdup(char const*)")["self"] == 0
    for command in ["top"], ["diff", OUTPUT], ["trend", OUTPUT]:
        assert "wrappers charged to callers" in hotarc(*command, "copy.pb.gz").stdout.split("\n")[0]
    assert "wrappers" not in hotarc("top", "--keep-wrappers").stdout
    assert "strdup" in hotarc("pprof", "--text", OUTPUT).stdout.replace("in_strdup", "")
    assert report("peek", "^_*strdup$", OUTPUT)["rows"][0]["self"] == MIB


@pytest.mark.parametrize("flags", ["-Copt-level=0", "-O", "-Csymbol-mangling-version=v0"])
def test_rust_containers_are_charged_to_their_callers_without_debug_information(flags):
    run(need("rustc"), flags, "-o", "prog", ROOT / "tests/cases/heap-leak-in-container/prog.rs")
    record("--sample-bytes", "256K", "./prog")
    assert {name for name, size in top(OUTPUT).column().items() if size > 2 * MIB} == {
        "prog::refresh_cache", "prog::remember"}


def test_a_librarys_malloc_takes_its_inner_functions_along(tmp_path):
    result = exactly(compile_program(tmp_path, """
        #include <stdlib.h>
        void *new_arena(size_t size) { return malloc(size); }
        void *sqlite3Malloc(size_t size) { return new_arena(size); }
        void *xmalloc(size_t size) { return malloc(size); }
        void rows(void) { sqlite3Malloc(1000); }
        void names(void) { xmalloc(3000); }
        int main() { rows(), names(); }""", "-O0"))
    assert sizes() == {"rows": 1000, "xmalloc": 3000}
    assert report("peek", "new_arena", OUTPUT)["rows"][0]["self"] == 1000
    hint = shlex.split(re.search("give `top` (.*)", result.stderr)[1])
    assert top(*hint).column() == {"rows": 1000, "names": 3000}


def dumps():
    return {path.name: path.read_bytes() for path in Path("hotarc.dumps").iterdir()
            if path.is_file()}


def test_a_series_is_replaced_whole_and_other_files_are_kept(prog):
    record(prog, "serve", 1)
    assert len(dumps()) > 10
    shutil.copy("hotarc.dumps/01.pb.gz", "hotarc.dumps/2024.pb.gz")
    Path("hotarc.dumps/notes").mkdir()
    own = dumps()["2024.pb.gz"]
    record("--interval", "128M", prog, "serve", 1)
    assert sorted(dumps()) == ["01.pb.gz", "02.pb.gz", "03.pb.gz", "2024.pb.gz"]
    assert dumps()["2024.pb.gz"] == own and Path("hotarc.dumps/notes").is_dir()
    assert len(report("trend", "hotarc.dumps")["dumps"]) == 3


def test_a_series_goes_with_its_profile(prog):
    for later in ["--heap", "true"], [prog, "parse", 20]:
        record(prog, "serve", 1)
        hotarc("record", "-o", "hotarc.cpu", prog, "parse", 20)
        assert dumps()
        hotarc("record", *later)
        assert not Path("hotarc.dumps").exists()


def test_a_file_in_the_way_of_the_series_is_found_before_the_run(prog):
    record(prog, "serve", 1)
    Path("hotarc.dumps/07.pb.gz").write_text("mine")
    before = dumps()
    assert "07.pb.gz" in record("touch", "ran", status=1).stderr
    assert dumps() == before and not Path("ran").exists()


def test_a_failure_at_the_end_leaves_the_old_profile_and_series(prog):
    record(prog, "serve", 1)
    before = dumps()
    record("sh", "-c", f"{prog} serve 0; mv {OUTPUT} moved; mkdir {OUTPUT}", status=1)
    assert dumps() == before
    (rescued,) = Path("tmp").iterdir()
    rescued.unlink()


def test_recordings_at_the_same_time_do_not_mix(prog):
    names = ["one", "two", "three"]
    recorders = [subprocess.Popen([HOTARC, "record", "-q", "--heap", shutil.copy(prog, f"./{name}"),
                                   "serve", "1"]) for name in names]
    assert [recorder.wait() for recorder in recorders] == [0] * 3
    files = [OUTPUT, *(os.path.join("hotarc.dumps", name) for name in dumps())]
    assert len({row["module"] for row in top(*files)["rows"]} & set(names)) == 1
