"""The command line itself: help, mistakes, exit statuses, terminals and output files."""

import csv
import fcntl
import io
import os
import pty
import re
import resource
import select
import shutil
import signal
import struct
import subprocess
import termios

import pytest

from support import DATA, HOTARC, compile_program, hotarc, top

CPU = DATA / "gperftools" / "cpu.prof"


def own_commands():
    listing = hotarc("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def on_terminal(*arguments, columns=80, env=None, stream="stdout", status=0, cwd=None):
    """What one stream shows on a terminal. The other is discarded."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: theirs}
    process = subprocess.Popen([HOTARC, *arguments], cwd=cwd, **streams,
                               env={**environment, "TERM": "xterm", **(env or {})})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:  # how a terminal reports that its program has gone
        pass
    os.close(ours)
    assert process.wait() == status
    return shown.decode()


def test_every_command_has_help_with_examples():
    assert {"top", "callgraph"} <= set(own_commands())
    for command in own_commands():
        text = hotarc(command, "--help").stdout
        assert f"Usage: hotarc {command}" in text and "Examples:\n  " in text


def test_no_input_gives_help_or_the_profile_here(tmp_path):
    assert hotarc(cwd=tmp_path).stdout.startswith("Usage:")
    assert "is_even" in hotarc("calls", cwd=DATA / "gmon" / "i686").stdout


@pytest.mark.parametrize("arguments, hint", [
    (["calgraph", CPU], "hotarc callgraph"),
    (["top", "--fcous", "x", CPU], "--focus"),
    (["top", "--by", "colour", CPU], "function, line"),
    (["top", "--metric", "heap", CPU], "samples, cpu"),
    (["top", "--focus", "(", CPU], "regular expression"),
    (["top", CPU, "-n"], "needs a value"),
    (["top", CPU, "--max-size", "0"], "above 0"),
])
def test_wrong_usage(arguments, hint):
    assert hint in hotarc(*arguments, status=2).stderr


@pytest.mark.parametrize("contents, cause", [
    (None, "No such file"),
    (b"", "empty"),
    (b"<html>Not found</html>\n", "not a profile"),
    (b"gmon\x01\x00\x00\x00", "ends inside"),
    (b"\x1f\x8b\x08\x00" + bytes(20), "gzip"),
])
def test_bad_input_gets_one_line(tmp_path, contents, cause):
    path = tmp_path / "input.prof"
    if contents is not None:
        path.write_bytes(contents)
    (line,) = hotarc(path, status=1).stderr.splitlines()
    assert "input.prof" in line and cause in line


def test_colour_and_width_follow_the_terminal():
    assert "\033[" not in hotarc(CPU).stdout
    assert "\033[" in hotarc(CPU, "--color", "always").stdout
    assert "\033[" in on_terminal(CPU, columns=100)
    lines = on_terminal(CPU, columns=64, env={"NO_COLOR": "1"}).splitlines()
    assert not any("\033" in line for line in lines)
    assert max(map(len, lines)) <= 64 and len(lines) <= 23
    names = [re.split(r"%  ", line)[-1] for line in lines[2:-1]]
    assert len(set(names)) == len(names) > 10


def test_csv_has_the_rows_of_json():
    rows = list(csv.DictReader(io.StringIO(hotarc(CPU, "--format", "csv").stdout)))
    assert [(row["name"], float(row["self"])) for row in rows] == [
        (row["name"], row["self"]) for row in top(CPU)["rows"]]


def test_a_failure_keeps_the_old_output(tmp_path):
    output = tmp_path / "report.txt"
    output.write_text("old")
    hotarc("peek", "no_such_function", CPU, "-o", output, status=1)
    assert output.read_text() == "old" and os.listdir(tmp_path) == ["report.txt"]
    hotarc(CPU, "-o", output)
    assert output.read_text() == hotarc(CPU).stdout and os.listdir(tmp_path) == ["report.txt"]


def test_a_failed_write_is_a_failed_exit():
    assert "No space left" in hotarc(CPU, "-o", "/dev/full", status=1).stderr


@pytest.mark.parametrize("arguments", [
    ["top", "profile"], ["flame", "link"], ["top", CPU, "--base", "profile"],
    ["diff", CPU, "--vs", "profile"], ["record", "--", "cat", "profile"]])
def test_an_output_never_replaces_an_input(tmp_path, arguments):
    (tmp_path / "profile").write_bytes(CPU.read_bytes())
    (tmp_path / "link").symlink_to("profile")
    command, *rest = arguments
    assert "is an input" in hotarc(command, "-o", "profile", *rest, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "profile").read_bytes() == CPU.read_bytes()


@pytest.mark.parametrize("command, script, status", [
    ("trend dumps -o dumps/1", "", 2), ("diff dumps --vs dumps/2 -o dumps/1", "", 2),
    ("top --files-from list -o dumps/1", "", 2), ("merge --files-from list -o list", "", 2),
    ("shell --files-from list", "top >dumps/1", 1)])
def test_nor_an_input_from_a_folder_or_list(tmp_path, command, script, status):
    files = {"dumps/1": "a;b 1\n", "dumps/2": "a;b 2\n", "list": "dumps/1\n"}
    (tmp_path / "dumps").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = hotarc(*command.split(), input=script, cwd=tmp_path, status=status)
    assert "is an input" in result.stderr
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_nor_one_that_is_implied_or_loaded(tmp_path):
    path = tmp_path / "gmon.out"
    path.write_text("a;b 2\n")
    hotarc("merge", "--to", "folded", "-o", path, cwd=tmp_path, status=2)
    hotarc("top", "-o", path, cwd=tmp_path, status=2)
    assert "is an input" in hotarc("shell", path, input=f"top >{path}\n", status=1).stderr
    assert "is an input" in hotarc("pprof", "--interactive", path, input=f"top >{path}\n").stderr
    for command in "help", "set":
        assert "is an input" in hotarc("shell", path, input=f"{command} >{path}", status=1).stderr
    assert path.read_text() == "a;b 2\n"


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2"])
def test_an_open_descriptor_is_written_to_and_not_replaced(tmp_path, name):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        subprocess.run([HOTARC, "merge", "--to", "folded", "-", "-o", name], input=b"a 1\n",
                       stderr=stream, check=True)
    assert log.read_text().startswith("earlier\na 1\n")


def test_a_link_to_a_new_file_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("new")
    hotarc(CPU, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "new").read_text() == hotarc(CPU).stdout


@pytest.mark.parametrize("command, status", [
    ("graph --format png", 2), ("merge", 2), ("pprof --raw", 1), ("jeprof --pdf", 1),
    ("pprof --gif", 1)])
def test_binary_output_is_kept_from_the_terminal(command, status):
    assert on_terminal(*command.split(), CPU, status=status) == ""


def test_the_summary_of_record_follows_standard_error(tmp_path):
    program = compile_program(tmp_path, "int main(void) { return 0; }", "-pg")
    shown = on_terminal("record", "--gmon", program, stream="stderr", cwd=tmp_path)
    assert "\033[" in shown.split("Wrote ")[0]


OLD_TOOLS = [
    ("gprof calls", "gmon/i686", 1), ("gprof --help", ".", 1),
    ("sprof ./libdemo.so.1", "ldprofile/x86_64", 1), ("prof calls", "solaris/old32le", 1),
    ("solaris-gprof calls", "solaris/v64le", 74), ("pprof --text cpu.prof", "gperftools", 1),
    ("jeprof --raw cpu.prof", "gperftools", 1), ("pprof --interactive cpu.prof", "gperftools", 1)]


@pytest.mark.parametrize("command, folder, status", OLD_TOOLS)
def test_a_failed_write_fails_an_old_tool(command, folder, status):
    def run_into(stream, **options):
        return subprocess.run([HOTARC, *command.split()], cwd=DATA / folder, input="top\n",
                              text=True, stdout=stream, stderr=subprocess.PIPE, **options)
    with open("/dev/full", "w") as full:
        result = run_into(full)
    assert result.returncode == status and "No space left" in result.stderr

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert run_into(closed).returncode in (status, -signal.SIGPIPE)
        assert run_into(closed, restore_signals=False).returncode == status  # SIGPIPE is ignored


@pytest.mark.parametrize("command, folder, status", [
    ("gprof -s", "gmon/i686", 1), ("solaris-gprof -s", "solaris/v64le", 74),
    ("solaris-gprof -s", "solaris/old32le", 74)])
def test_a_full_disk_keeps_the_sum_that_was_an_input(tmp_path, command, folder, status):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))
    profile = DATA / folder / "gmon.out"
    shutil.copy(profile, tmp_path / "gmon.sum")
    result = hotarc(*command.split(), DATA / folder / "calls", "gmon.sum", profile, cwd=tmp_path,
                    preexec_fn=small_disk, status=status)
    assert "cannot write gmon.sum" in result.stderr
    assert os.listdir(tmp_path) == ["gmon.sum"]
    assert (tmp_path / "gmon.sum").read_bytes() == profile.read_bytes()


@pytest.mark.parametrize("command, complaint", [
    ("gprof --brief -Xb", "unknown option -X;"), ("gprof --width=9 a -Xb", "unknown option -X;"),
    ("sprof --graph -xp", "unknown option -x;"), ("prof --all", "unknown option --all;"),
    ("gprof -b --width", "--width needs a value")])
def test_an_old_tool_names_the_wrong_option(command, complaint):
    assert complaint in hotarc(*command.split(), status=None).stderr


@pytest.mark.parametrize("command", ["prof -z --help", "solaris-gprof -b --help", "sprof -p -?"])
def test_an_old_tool_finds_help_after_other_options(command):
    assert hotarc(*command.split()).stdout.startswith("Usage: " + command.split()[0])


@pytest.mark.parametrize("command", ["top", "gprof", "sprof", "prof", "solaris-gprof", "pprof"])
def test_messages_escape_control_characters(command):
    for word in "no\033[2Jfile", "--no\033[2Jfile":
        message = hotarc(command, word, status=None).stderr
        assert "no\\x1b[2Jfile" in message and "\033" not in message


@pytest.mark.parametrize("tool", ["gprof", "sprof", "prof -m", "solaris-gprof", "pprof"])
def test_a_slow_front_end_shows_progress(tool):
    files = ["-", HOTARC] if tool == "prof -m" else [HOTARC, "-"]
    ours, theirs = pty.openpty()
    with subprocess.Popen([HOTARC, *tool.split(), *files], stdin=subprocess.PIPE, stderr=theirs,
                          env={**os.environ, "TERM": "xterm"}), open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        while b"reading" not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += screen.read(4096)


def test_an_option_may_follow_vs():
    expected = hotarc("diff", "-n", 1, CPU, "--vs", CPU).stdout
    assert hotarc("diff", CPU, "--vs", "-n", 1, CPU).stdout == expected


def test_help_is_found_after_an_option_with_a_value():
    assert hotarc("record", "-o", "out", "--help").stdout.startswith("Usage: hotarc record")
