"""The command line itself: help, mistakes, exit statuses, terminals and output files."""

import csv
import fcntl
import io
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from support import DATA, HOTARC, hotarc, top

CPU = DATA / "gperftools" / "cpu.prof"


def own_commands():
    listing = hotarc("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def on_terminal(*arguments, columns, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    process = subprocess.Popen([HOTARC, *arguments], stdout=theirs, stderr=subprocess.DEVNULL,
                               env={**environment, "TERM": "xterm", **(env or {})})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:  # how a terminal reports that its program has gone
        pass
    os.close(ours)
    assert process.wait() == 0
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
