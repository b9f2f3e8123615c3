"""Real recordings. The program burns fixed CPU time, so load does not matter."""

import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import HOTARC, ROOT, compile_program, hotarc, need, report, run, top

SOURCE = (ROOT / "tests" / "programs" / "recorded.c").read_text()
OUTPUT = "hotarc.pb.gz"

pytestmark = pytest.mark.usefixtures("in_own_folder")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for name, *flags in [("prog",), ("pg", "-pg"), ("pg2", "-pg", "-O0"), ("static", "-static")]:
        compile_program(folder, SOURCE, "-O1", *flags, name=name)
    return folder


@pytest.fixture
def prog(built):
    return built / "prog"


@pytest.fixture
def perf(tmp_path):
    if run(need("perf"), "record", "-N", "-e", "cpu-clock", "-o", tmp_path / "probe", "true",
           status=None).returncode:
        pytest.skip("perf may not sample here")


def record(*arguments, **options):
    return hotarc("record", *arguments, **options)


def seconds(name, path=OUTPUT):
    return top(path).row(name)["total"]


def about(value):
    return pytest.approx(value, rel=0.1)


def test_the_profile_has_its_names_in_it(prog):
    shutil.copy(prog, "copy")
    result = record("--", "./copy", "parse", 300, "render", 100)
    os.remove("copy")
    assert result.stdout == "" and "parse" in result.stderr and OUTPUT in result.stderr
    profile = top(OUTPUT)
    assert (profile["rows"][0]["name"], profile["unit"], profile.codes) == ("parse", "seconds", [])
    assert seconds("parse") == about(0.3)


def test_the_program_keeps_its_streams_arguments_and_status():
    script = 'cat; echo "$1" "$2"; echo complaint >&2; ls -l /proc/self/fd >fds; exit 7'
    result = record("-q", "bash", "-c", script, "-", "--heap", "a b", input="typed\n", status=7)
    assert result.stdout == "typed\n--heap a b\n" and "complaint" in result.stderr
    inherited = Path("fds").read_text()
    assert "socket:" not in inherited and "(deleted)" not in inherited and Path(OUTPUT).exists()


def test_children_are_included(prog):
    record(prog, "parse", 200, "fork", prog)
    assert (seconds("parse"), seconds("in_child")) == (about(0.2), about(0.2))


def test_a_forked_child_neither_hides_nor_doubles_its_parent(prog):
    record("--strict", prog, "parse", 200, "fork", 1, "render", 200)
    assert [seconds(name) for name in ("parse", "in_child", "render")] == [
        about(0.2), about(0.4), about(0.2)]


def test_a_rate_that_tracing_cannot_reach_costs_no_time(prog):
    result = record("--method", "tracing", "--frequency", 4000, "--strict", prog, "parse", 300)
    assert "can sample only" in result.stderr and seconds("parse") == about(0.3)


@pytest.mark.parametrize("ending, status, words", [
    (("_exit", 5), 5, "_exit"), (("_exit", 0), 1, "_exit"), (("raise", 15), 143, "signal 15")])
def test_an_end_without_a_profile_is_explained(built, ending, status, words):
    Path(OUTPUT).write_text("earlier")
    message = record("--gmon", built / "pg", *ending, status=status).stderr
    assert words in message and "plain `hotarc record`" in message
    assert Path(OUTPUT).read_text() == "earlier"


def test_a_signal_for_hotarc_goes_to_the_program_and_ends_the_runs(prog):
    command = [HOTARC, "record", "--runs", "3", prog, "await", "0", "exit", "9"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
        assert (process.stdout.read(), process.wait()) == ("signals: 1\n", 9)
    assert [path.name for path in Path().glob("*.gz")] == ["hotarc.1.pb.gz"]


def test_ctrl_c_reaches_the_program_once(prog):
    pid, terminal = pty.fork()
    if not pid:
        os.execv(HOTARC, [HOTARC, "record", str(prog), "await", "0"])
    with os.fdopen(terminal, "rb", buffering=0) as screen:
        assert screen.readline() == b"ready\r\n"
        os.write(terminal, b"\x03")
        assert screen.readline().endswith(b"signals: 1\r\n")
        assert os.waitpid(pid, 0)[1] == 0 and Path(OUTPUT).exists()


def test_every_run_reads_the_whole_input_file():
    Path("input").write_text("line\n")
    with open("input") as stream:
        assert record("--runs", 2, "-o", "a.prof", "cat", stdin=stream).stdout == "line\nline\n"
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.1.prof", "a.2.prof"]


def test_what_cannot_work_is_refused_before_the_run(built, prog):
    for arguments, status, words in [
        (["--collector", "libprofiler.so", prog], 2, "external collector"),
        (["--keep-raw", "raw", prog], 2, "external collector"),
        (["--seconds", 1, "--perf", prog], 2, "default collector"),
        (["-p", 1, prog], 2, "either"),
        (["--perf", "--collector", "./missing", prog], 1, "linux-perf"),
        (["-o", "nowhere/out", prog], 1, "nowhere"),
        (["./missing"], 1, "cannot run"),
        (["--heap", "--perf", prog], 2, "only one"),
        (["-o", "-", prog], 2, "standard output"),
    ]:
        assert words in record(*arguments, "exit", 42, status=status).stderr
    assert "needs a command" in record(status=2).stderr
    assert "no process" in record("-p", 2 ** 31 - 1, status=1).stderr


def test_a_planted_regression_is_found_and_its_control_is_not(prog):
    for name, compress in [("old", 20), ("control", 20), ("new", 150)]:
        record("-q", "-F", 200, "--runs", 5, "-o", f"{name}.pb.gz",
               prog, "parse", 100, "render", 100, "compress", compress)
    old, control, new = (sorted(Path().glob(f"{name}.*.pb.gz"))
                         for name in ("old", "control", "new"))
    result = report("diff", *old, "--vs", *new, "--fail-over", "25%", status=3)
    assert result["rows"][0]["name"] == "compress" and result["new_runs"] == 5
    assert result.row("compress")["change"] == about(0.13)
    result = report("diff", *old, "--vs", *control, "--fail-over", "25%", status=None)
    assert result["verdict"] in ("pass", "inconclusive")


def test_a_run_without_samples_does_not_pass_the_gate(built):
    record("--gmon", "-o", "old", built / "pg", "parse", 100)
    record("--gmon", "-o", "new", built / "pg")
    assert "no samples" in hotarc("diff", "old", "new", "--fail-over", "2%", status=4).stdout


def test_gmon_includes_other_programs_and_shows_calls(built):
    result = record("--gmon", "--keep-raw", "raw", built / "pg", "parse", 100, "parse", 100,
                    "fork", built / "pg2")
    (row,) = [line.split() for line in result.stderr.splitlines() if line.endswith("  parse")]
    profile = top(OUTPUT)
    assert row[-2] == "2" and profile.row("parse")["calls"] == 2
    assert profile["basis"] == "estimated" and profile.row("in_child")["module"] == "pg2"
    assert len(list(Path("raw").iterdir())) == 2 and not Path("gmon.out").exists()


def test_gmon_counts_time_before_a_fork_once(built):
    assert "forked" in record("--gmon", built / "pg", "parse", 300, "fork", 1).stderr
    assert 0.2 < seconds("parse") < 0.45  # twice would be 0.6


def test_gmon_behind_a_script(built, prog):
    script = Path("run.sh")
    script.write_text(f"{built}/pg parse 100\n")
    script.chmod(0o755)
    assert "--program" in record("--gmon", "./run.sh").stderr
    record("--gmon", "--program", built / "pg", "./run.sh")
    assert top(OUTPUT)["rows"][0]["name"] == "parse"
    assert "not built with -pg" in record("--gmon", prog, status=1).stderr


def build_library_user(folder, *flags):
    source = "int rand(void); void spin(void) { for (volatile int i = rand() % 2; i < 2e7; i++); }"
    compile_program(folder, source, "-shared", "-fPIC", "-Wl,-soname,libspin.so.1", *flags,
                    name="libspin.so.1")
    return compile_program(folder, "void spin(void); int main() { spin(); spin(); spin(); }",
                           "libspin.so.1", "-Wl,-rpath,$ORIGIN")


def test_a_library_is_recorded_afresh_each_time(tmp_path):
    (tmp_path / "app").mkdir()
    program = build_library_user(tmp_path / "app")
    for library in ("libspin.so.1", "app/libspin.so.1"):
        lines = record("--library", library, program).stderr.splitlines()
        assert [line.split()[-2] for line in lines if line.endswith("  spin")] == ["3"]
    assert top(OUTPUT)["rows"][0]["name"] == "spin"


def test_a_library_that_the_loader_does_not_profile_is_explained(tmp_path):
    program = build_library_user(tmp_path, "-fno-plt")
    assert "no PLT" in record("--library", "libspin.so.1", program, status=1).stderr
    assert "soname libno.so" in record("--library", "libno.so", program, status=1).stderr


def test_perf_sees_static_programs_forks_and_sudden_ends(perf, built):
    result = record("--perf", built / "static", "parse", 200, "fork", 1, "raise", 9, status=137)
    assert "static · " in result.stderr
    assert (seconds("parse"), seconds("in_child")) == (about(0.2), about(0.4))


def test_a_failure_of_perf_is_quoted_and_the_program_not_run(perf):
    result = record("--perf", "--call-graph", "wrong", "touch", "ran", status=1)
    assert "wrong" in result.stderr and not Path("ran").exists()


def test_a_failed_run_is_saved_and_said_to_have_failed(prog):
    assert "exited with status 7" in record(prog, "parse", 30, "exit", 7, status=7).stderr
    assert "exited with status 7" in hotarc("info", OUTPUT).stdout


def test_hotarc_ends_by_sigint_if_the_program_did(prog):
    """A shell takes a plain status of 130 for a handled Ctrl-C, and goes on with its loop."""
    record(prog, "raise", int(signal.SIGINT), status=-signal.SIGINT,
           preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))


def test_every_run_keeps_its_raw_files(built):
    record("--gmon", "--runs", 2, "--keep-raw", "raw", built / "pg", "parse", 30)
    assert sorted(path.parent.name for path in Path("raw").glob("*/gmon*")) == ["1", "2"]


@pytest.mark.parametrize("program", ["prog", "static"])
@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_perf_script_text_is_listed_like_its_recording(perf, built, program, stacks):
    path = built / program
    run("perf", "record", "-N", "-e", "cpu-clock:u", *stacks, "-o", "data", path, "parse", 50)
    Path("text").write_text(run("perf", "script", "-i", "data").stdout)
    for command in ("list", "^parse$"), ("disasm", "^parse$"), ("top", "--by=line", "--show=parse"):
        of_text, of_data = (hotarc(*command, path, name, "--format", "csv").stdout
                            for name in ("text", "data"))
        assert of_text == of_data and of_text.count("\n") > 1
