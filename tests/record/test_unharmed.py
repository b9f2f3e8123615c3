"""The program comes first: it cannot tell that it is recorded, and outlives the recording."""

import os
import pty
import signal
import time
from pathlib import Path

import pytest

from support import compile_program, hotarc, need, top


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def await_that(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_no_signals_interruptions_or_short_writes(record, tools):
    result = record("-q", tools / "record-unchanged" / "prog")
    assert result.stdout == "0 signals, 0 interrupted calls, 0 short writes\n"
    assert all(line.endswith("[no-symbols]") for line in result.stderr.splitlines())


def test_a_pipeline_with_sort(record):
    script = "seq 300000 | tac | sort --parallel=2 | wc -l"
    assert record("sh", "-c", script).stdout == "300000\n"


def test_ignored_signals_cut_no_call_short(record):
    assert record(record.awkward, "ignored-signals").stdout == (
        "4 whole, intact, 2 timed out, none early\n")


def test_limits_and_signal_settings_are_inherited_unchanged(record):
    script = "grep -h -e ^SigBlk -e ^SigIgn -e 'open files' /proc/self/status /proc/self/limits"
    with record.start("sh", "-c", script) as alone:
        assert record("sh", "-c", script).stdout == alone.stdout.read()


def test_a_signal_to_the_group_arrives_once(record):
    script = ("import signal, sys, time\nseen = []\nsignal.signal(2, lambda *_: seen.append(1))\n"
              "print(flush=True)\nwhile not seen: pass\ntime.sleep(0.3)\nsys.exit(len(seen))")
    with record.start(*record.command, "/usr/bin/python3", "-c", script,
                      start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 1 and "elapsed" in process.stderr.read()


def test_ctrl_z_stops_both_and_fg_continues_them(record):
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(record.folder)
        os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])
    screen = bytearray()

    def type_and_await(keys, text):
        os.write(terminal, keys.encode())
        start = len(screen)
        while text.encode() not in screen[start:]:
            screen.extend(os.read(terminal, 4096))

    signal.alarm(60)
    try:
        command = " ".join(map(str, [*record.command, record.awkward, "server"]))
        type_and_await(f"unset HISTFILE; {command}\n", "ready")
        type_and_await("\x1a", "Stopped")
        type_and_await("fg\n\n", "disturbances, ready")
        type_and_await("\x04", "Wrote hotarc.pb.gz")
    finally:
        signal.alarm(0)
        os.close(terminal)
        os.waitpid(pid, 0)
    assert record.totals()["server"] > 0.02


def test_sampling_goes_on_after_a_stop_from_outside(record):
    script = f"{record.awkward} plain & for i in 1 2 3; do kill -STOP $!; "
    script += "sleep 0.05; kill -CONT $!; sleep 0.02; done; wait"
    record("sh", "-c", script)
    assert record.totals()["work"] > 0.15


def test_a_sandbox_is_asked_for_no_timer(record):
    assert record(record.awkward, "sandbox").stdout == "survived\n"
    assert record.top()["total"] == pytest.approx(0.4, rel=0.1)
    assert record.top().codes == ["low-coverage"] * record.traces


@pytest.mark.parametrize("extra", [[], ["sandboxed"]])
def test_a_daemon_outlives_the_recording(record, extra):
    assert record(record.awkward, "daemon", *extra).stdout == "survived\n"


def test_leak_sanitizer_still_works(record):
    program = compile_program(record.folder, "int main(void) {}", "-fsanitize=address")
    assert ("LeakSanitizer would fail" in record(program).stderr) == record.traces


def test_a_debugger_can_trace_its_child(record):
    result = record(need("strace"), "-e", "trace=exit_group", record.awkward, "plain")
    assert "exit_group(0)" in result.stderr and ("uses ptrace" in result.stderr) == record.traces
    assert record.top()["total"] > 0.18


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("method", ["perf-events", "tracing"])
def test_a_set_user_id_program_keeps_its_identity(trace_by_choice, method):
    record, other_user = trace_by_choice, 65533
    program = record.folder / "other"
    program.write_bytes(record.awkward.read_bytes())
    os.chown(program, other_user, other_user)
    program.chmod(0o4755)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    result = record("--method", method, "sh", "-c", "./other identity 'a b'; ./other plain")
    assert result.stdout == f"{other_user} a b\n" and "other is not sampled" in result.stderr
    assert record.totals()["[unsampled]"] == pytest.approx(0.2, rel=0.15)


def test_the_program_runs_on_after_seconds(record):
    with record.start(*record.command, "--seconds", 0.3, record.awkward, "server") as process:
        assert "waiting for" in process.stderr.readline()
        assert 0 < record.totals()["work"] < 0.4
        assert process.communicate("\n")[0] == "ready\n0 disturbances, ready\n"
        assert process.returncode == 0


def test_none_is_left_stopped_when_hotarc_is_killed(record):
    with record.start(*record.command, record.awkward, "server") as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        if record.traces:
            assert process.stdout.read() == ""
        else:
            assert process.communicate("\n")[0] == "0 disturbances, ready\n"


@pytest.fixture
def serve(record):
    started = []

    def start(*arguments):
        started.append(record.start(record.awkward, "server", *arguments))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def is_undisturbed(server):
    server.stdin.write("\n")
    server.stdin.flush()
    return server.stdout.readline() == "0 disturbances, ready\n"


def cpu_seconds(pid):
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in files) / 1e9


def test_attaching_and_leaving(record, serve):
    server = serve()
    before = cpu_seconds(server.pid)
    record("-p", server.pid, "--seconds", 0.6)
    assert 0.05 < record.top()["total"] <= 1.05 * (cpu_seconds(server.pid) - before)
    assert record.totals()["work"] > 0.75 * record.top()["total"]
    assert record.totals("--metric", "wait")["server"] == pytest.approx(0.6, abs=0.15)
    assert is_undisturbed(server) and Path(f"/proc/{server.pid}/timers").read_text() == ""
    assert "TracerPid:\t0\n" in Path(f"/proc/{server.pid}/status").read_text()


def is_being_recorded(server, recorder):
    threads = Path(f"/proc/{recorder.pid}/task").iterdir()
    return len(list(threads)) > 1 and cpu_seconds(server.pid) > 0.5


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_attached_server_runs_on_however_hotarc_ends(record, serve, ending):
    server = serve()
    with record.start(*record.command, "-p", server.pid,
                      preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as recorder:
        await_that(lambda: is_being_recorded(server, recorder))
        recorder.send_signal(ending)
        assert recorder.wait() == (0 if ending == signal.SIGINT else -ending)
    assert record.output.exists() == (ending == signal.SIGINT)
    assert is_undisturbed(server) and state_of(server.pid) not in "Tt"


def test_an_attached_thread_that_blocks_signals_is_accounted_for(record, serve):
    server = serve("masked")
    record("-p", server.pid, "--seconds", 0.6)
    profile = record.top()
    assert profile["rows"][0]["name"] == ("[unsampled]" if record.traces else "other_work")
    assert ("low-coverage" in profile.codes) == record.traces and is_undisturbed(server)
    hotarc("merge", record.output, "-o", record.folder / "copy.pb.gz")
    assert top(record.folder / "copy.pb.gz").codes == profile.codes
