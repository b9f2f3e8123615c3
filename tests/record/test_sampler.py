"""What the default collector sees. The programs use known CPU times, so load does not matter."""

import os
import resource

import pytest

from support import compile_program, hotarc, need, report, run, top


def about(seconds):
    return pytest.approx(seconds, rel=0.1)


def test_threads_that_block_every_signal(record, tools):
    record(tools / "record-blocked-signals" / "prog")
    cpu = record.totals()
    assert (cpu["compress"], cpu["checksum"]) == (about(0.6), about(0.3))
    assert cpu.get("main", 0) < 0.02 and record.top().codes == []
    assert ("by tracing" if record.traces else "by perf events") in record.info()


@pytest.mark.parametrize("program", ["prog", "prog-static"])
def test_children_however_they_end(record, tools, program):
    record(tools / "record-children" / program)
    cpu = record.totals()
    assert [cpu[f"{name}_work"] for name in ("parent", "forked", "doomed")] == [
        about(0.2), about(0.4), about(0.2)]
    assert [row["self"] for row in record.top("--by", "process")["rows"][:4]] == [about(0.2)] * 4


def test_a_stack_beyond_the_kernels_copy_is_whole(record, tools):
    record(tools / "record-deep-stack" / "prog")
    cpu = record.totals()
    assert (cpu["leaf"], cpu["load_config"], cpu["main"]) == (about(0.5),) * 3
    folded = hotarc("convert", record.output, "--to", "folded", "--focus", "^leaf$").stdout
    assert {line.count("descend") for line in folded.splitlines() if ";main;" in line} == {401}


def test_a_cut_stack_is_marked_and_the_warning_survives_merging(record):
    assert "[cut-stacks]" in record(record.awkward, "bottomless").stderr
    cpu = record.totals()
    assert cpu["[truncated]"] >= 0.95 * cpu["work"] and cpu.get("main", 0) < 0.02
    hotarc("merge", record.output, record.output, "-o", record.folder / "sum.pb.gz")
    assert top(record.folder / "sum.pb.gz").codes == ["cut-stacks"]


@pytest.mark.parametrize("program", ["prog", "prog-fp"])
def test_waits_and_system_time(record, tools, program):
    summary = record(tools / "record-waits" / program).stderr
    cpu, wait, wall = (record.totals("--metric", name) for name in ("cpu", "wait", "wall"))
    assert cpu["compute"] == about(0.3) and record.top()["total"] == about(0.6)
    assert cpu["copy_zeros" if record.sees_kernel else "[kernel]"] == about(0.3)
    # The lock is held for 0.4 s from before the other thread gets a processor to ask for it.
    assert wait["ask_server"] == about(0.6) and 0.3 < wait["take_lock"] < 0.5
    assert wait["main"] >= wait["ask_server"] + wait["take_lock"] - 1e-6
    assert wall["main"] == pytest.approx(cpu["main"] + wait["main"])
    assert "elapsed" in summary and "ask_server → poll" in summary


def test_the_phases_of_a_run(record, tools):
    """On a loaded machine start_up ends later, so the edge is where the last of it is seen."""
    record(tools / "time-phases")
    hotarc("convert", record.output, "-o", record.folder / "again.pb.gz")
    timeline = report("timeline", record.output, "--by", "function", "--step", "10ms")
    edge = 0.01 * (1 + max(i for i, cpu in enumerate(timeline.row("start_up")["values"]) if cpu))
    for path in record.output, record.folder / "again.pb.gz":
        early, late = (top(path, "--time", span).column("total")
                       for span in (f"..{edge}", f"{edge}.."))
        assert early["start_up"] == about(0.3) and early.get("serve", 0) < 0.01
        assert (late["serve"], late["flush"]) == (about(0.6), about(0.2)) and "start_up" not in late
        assert top(path, "--by", "pool").row("flusher")["cpu"] == about(0.2)
    assert timeline["phases"][0]["hottest"] == "start_up"


def test_an_idle_pool_does_not_bury_the_wait(record):
    summary = record(record.awkward, "idle-pool").stderr.splitlines()
    first = next(number for number, line in enumerate(summary) if "mostly waited" in line) + 1
    assert "ask_database" in summary[first] and "50 idle threads" in summary[-2]
    assert record.totals("--metric", "wait", "--by", "pool")["idler"] > 50 * 0.35
    assert record.top().codes == []


def record_and_count(record, script):
    """Returns the CPU time that the kernel charged."""
    return sum(60 * float(part.split("m")[0]) + float(part.split("m")[1][:-1])
               for part in record("-q", "bash", "-c", f"{script}; times").stdout.split())


def test_short_processes_add_up_to_what_the_kernel_charged(record):
    charged = record_and_count(record, "for i in $(seq 300); do seq 3000 >/dev/null; done")
    assert record.top()["total"] == about(charged)
    assert sum(row["name"].startswith("seq (") for row in record.top("--by=process")["rows"]) > 270


def test_short_threads_that_only_sleep_are_not_blamed(record):
    source = """#define _GNU_SOURCE
        #include "burn.h"
        #include <pthread.h>
        #include <unistd.h>
        void *hot(void *unused) { pthread_setname_np(pthread_self(), "hot"); BURN(0.0006); }
        void *cold(void *unused) { pthread_setname_np(pthread_self(), "cold"); usleep(1500); }
        int main(void) {
            pthread_t thread;
            for (int i = 0; i < 400; i++)
                pthread_create(&thread, 0, i % 2 ? hot : cold, 0), pthread_join(thread, 0);
        }"""
    record(compile_program(record.folder, source, "-pthread"))
    cpu = record.totals("--by", "pool")
    assert cpu["hot"] > 0.1 and cpu["cold"] < cpu["hot"] / 3


@pytest.mark.parametrize("act", ["exec-from-thread", "exec-after-leader"])
def test_exec_from_a_second_thread(record, act):
    charged = record_and_count(record, f"{record.awkward} {act}")
    cpu = record.totals()
    assert (cpu["other_work"], cpu["work"], record.top()["total"]) == (
        about(0.2), about(0.2), about(charged))
    assert "set-user-ID" not in str(record.top()["warnings"])


def test_a_first_thread_that_ends_early(record):
    record(record.awkward, "leader-exits")
    assert record.totals()["other_work"] == about(0.2)


def test_a_handler_leads_back_to_the_program(record):
    assert record(record.awkward, "handled-signal").stdout == "interrupted\n"
    assert record.totals("--focus", "^on_alarm$")["main"] == about(0.2)


def test_libraries_that_take_each_others_place_and_are_deleted(record):
    for name in "first", "other":
        compile_program(record.folder, f'#include "burn.h"\nNOINLINE void {name}(void) '
                        f"{{ BURN(0.2); }} void enter(void) {{ {name}(); }}",
                        "-O1", "-shared", "-fPIC", name=f"{name}.so")
    record(record.awkward, "plugins", "./first.so", "./other.so")
    cpu = record.totals()
    assert (cpu["first"], cpu["other"]) == (about(0.2), about(0.2)) and record.top().codes == []


def test_a_stack_that_reaches_main_is_whole_though_musl_has_no_tables(record):
    source = '#include "burn.h"\nNOINLINE void work(void) { BURN(0.2); } int main() { work(); }'
    record(compile_program(record.folder, source, "-O1", "-static",
                           compiler=need("musl-gcc")))
    assert record.totals()["main"] == about(0.2) and "cut-stacks" not in record.top().codes


def test_generated_code_is_named_from_its_map(record):
    os.remove(f"/tmp/perf-{int(record(record.awkward, 'generated-code').stdout)}.map")
    assert record.totals("--focus", "^compiled_loop$")["main"] == about(0.2)


def test_stacks_lead_out_of_the_vdso(record):
    record(record.awkward, "clock")
    assert record.totals("--focus", "vdso")["main"] > 0.1 and "[truncated]" not in record.totals()


def test_a_program_that_is_rebuilt_keeps_each_builds_names(record):
    for name in "before", "after":
        compile_program(record.folder, f'#include "burn.h"\nNOINLINE void {name}(void) '
                        f"{{ BURN(0.2); }} int main(void) {{ {name}(); }}",
                        "-O1", name=name)
    record("sh", "-c", "for b in before after; do cp $b prog; ./prog; rm prog; done")
    cpu = record.totals()
    assert (cpu["before"], cpu["after"]) == (about(0.2), about(0.2))


def test_the_workers_of_xz(record):
    (record.folder / "data").write_bytes(os.urandom(1 << 19).hex().encode())
    record(need("xz"), "-T2", "--block-size=512K", "--stdout", "data", text=False)
    modules = record.totals("--by", "module")
    in_library = sum(cpu for name, cpu in modules.items() if "liblzma" in name)
    assert in_library > 0.7 * record.top()["total"]


def whole_share(record):
    cpu = record.totals()
    with_stacks = record.top()["total"] - cpu.get("[kernel]", 0) - cpu.get("[unsampled]", 0)
    return 1 - cpu.get("[truncated]", 0) / with_stacks


def test_a_compilers_stacks_reach_their_root(record):
    (record.folder / "a.cc").write_text("#include <map>\n#include <string>\n"
                                        "int f(std::map<std::string, int> m) { return m[\"a\"]; }")
    record(need("clang++"), "-O2", "-c", "a.cc")
    assert whole_share(record) >= 0.95


@pytest.fixture(scope="module")
def go_program(tools):
    (tools / "main.go").write_text("""package main
//go:noinline
func leaf(n int) (sum int) { for i := 0; i < n; i++ { sum += i * i ^ sum }; return }
//go:noinline
func middle() int { return leaf(200000000) + 1 }
var kept = make([][]*int, 100000)
func main() { for i := 0; i < 1000000; i++ { kept[i%100000] = make([]*int, 20) }; middle() }
""")
    run(need("go"), "build", "-o", "go-program", "main.go", cwd=tools)
    return tools / "go-program"


def test_go_through_frameless_leaves_and_the_system_stack(record, go_program):
    record(go_program)
    cpu = record.totals()
    assert cpu["main.middle"] >= cpu["main.leaf"] > 0.03 and whole_share(record) >= 0.95


def test_the_kernels_stack_where_that_is_allowed(record, tools):
    record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000")
    modules = record.top("--by", "module").column()
    kernel = "[kernel.kallsyms]" if record.sees_kernel else "[kernel]"
    assert max(modules, key=modules.get) == ("libc.so.6" if record.traces else kernel)


def test_a_profile_that_cannot_be_saved_is_kept_elsewhere(trace):
    message = trace("-o", "/dev/full", trace.awkward, "plain", status=1,
                    env={"TMPDIR": str(trace.folder)}).stderr
    (kept,) = trace.folder.glob("hotarc-*.pb.gz")
    assert "No space left" in message and str(kept) in message
    assert top(kept).row("work")["total"] == about(0.2)


def test_more_threads_than_open_files(record):
    record(record.awkward, "idle-pool",
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
    assert record.totals("--metric", "wait")["ask_database"] == pytest.approx(0.4, abs=0.1)


def test_the_cause_is_named_when_no_method_is_allowed(tools, tmp_path):
    message = run(tools / "refuse", 1, 1, tools / "hotarc", "record", "touch", "ran", cwd=tmp_path,
                  status=1, env={"LSAN_OPTIONS": "detect_leaks=0"}).stderr  # that needs ptrace
    assert message.count("seccomp") == 2 and "paranoid" not in message
    assert not list(tmp_path.iterdir())


def test_perf_works_for_an_ordinary_user_with_whole_stacks(tools, user):
    need("perf")
    user("true")
    user("--perf", tools / "record-children" / "prog")
    assert user.totals()["main"] == about(0.8)


def test_what_perf_wrote_before_it_failed_is_kept(tools, user):
    wrapper = user.folder / "small-perf"
    wrapper.write_text(f'#!/bin/sh\nulimit -f 8000\nexec {need("perf")} "$@"\n')
    wrapper.chmod(0o755)
    user("true")
    user("--perf", "--collector", wrapper, tools / "record-blocked-signals" / "prog")
    assert "lost-samples" in user.top().codes and 0 < user.top()["total"] < 0.5


def test_the_timeline_of_a_heap_marks_its_peak(tmp_path):
    program = compile_program(tmp_path, """#include <stdlib.h>
        #include <unistd.h>
        void *volatile kept;
        int main(void) { usleep(200000); kept = malloc(64 << 20); usleep(200000); free(kept);
                         usleep(200000); }""")
    hotarc("record", "--heap", "--sample-bytes", "1", program, cwd=tmp_path)
    timeline = report("timeline", tmp_path / "hotarc.pb.gz")
    (levels,) = (row["values"] for row in timeline["rows"])
    assert (levels[0], max(levels), levels[-1]) == (0, 64 << 20, 0)
    assert levels[int(timeline["peak_time"] / timeline["step"])] == 64 << 20
    assert "peak (▼) was 64.0 MiB" in hotarc("timeline", tmp_path / "hotarc.pb.gz").stdout
    assert "trend" in hotarc("top", tmp_path / "hotarc.pb.gz", "--time", "..1", status=1).stderr
