"""The shell, through a pipe and on a real terminal."""

import os
import shlex

import pytest

from support import DATA, hotarc
from terminal import open_terminal  # noqa: F401 (a fixture)

SHOP = DATA / "gperftools"
CPU = SHOP / "shop", SHOP / "cpu.prof"


def shell(script, *options, **more):
    return hotarc("shell", *CPU, *options, input=script, **more)


@pytest.mark.parametrize("script, arguments", [
    ("top", "top"),
    ("top3", "top -n 3"),
    ("top 3 -cum", "top -n 3 --sort total"),
    ("top -n2 --by line porter clerk -audit",
     "top -n 2 --by line --focus porter|clerk --ignore audit"),
    ("list 'price\\(char const' 1", "list 'price\\(char const' -n 1"),
    ("disasm audit", "disasm audit"),
    ("peek stir --format=json", "peek stir --format json"),
    ("by=line\nfocus = porter\nsamples\ntraces",
     "traces --by line --focus porter --metric samples"),
    ("set unit us\nno-inlines\ntop", "top --unit us --no-inlines"),
    ("inverted=true\ntop >/dev/null\ntree", "tree --inverted"),
    ("ignore=clerk\ntop -audit", "top --ignore audit|clerk"),
    ("top porter >/dev/null\n# a comment\n\ntop", "top"),
    ("by=line\nhide=main\nunset by\n:\ntop\nquit\ntree", "top"),
    ("flame", "flame"),
    ("callers\nunset inverted\nflame", "flame"),
])
def test_a_command_gives_what_the_command_line_gives(script, arguments):
    assert shell(script).stdout == hotarc(*shlex.split(arguments), *CPU).stdout


def test_options_of_the_command_line_last_until_unset():
    result = shell("set\nunset focus\nrows=2\nset\ntop", "--focus", "porter")
    assert result.stdout == "focus=porter\nrows=2\n" + hotarc("top", "-n", 2, *CPU).stdout


def test_output_goes_to_a_file(tmp_path):
    result = shell("top >a.txt\ntree > 'b c.txt'\nlist nothing >a.txt", cwd=tmp_path, status=1)
    assert result.stdout == ""
    assert (tmp_path / "a.txt").read_text() == hotarc("top", *CPU).stdout
    assert (tmp_path / "b c.txt").read_text() == hotarc("tree", *CPU).stdout


@pytest.mark.parametrize("line, message", [
    ("tpo", "did you mean `top`"), ("focsu=a", "did you mean focus"), ("focus=(", "bad regular"),
    ("metric=none", "no metric"), ("by=colour", "choose one of"), ("list", "regular expression"),
    ("base=old.prof", "when you start"), ("top --sysroot /", "when you start"),
    ("diff", "hotarc diff"), ("top 'a", "not closed"), ("top >", ">FILE"),
    ("top >>a", ">FILE"), ("output=a", ">FILE"), ("top --wrong", "unknown option"),
    ("vs=new.prof", "several profiles"),
])
def test_a_mistake_does_not_end_the_session(line, message):
    result = shell(f"{line}\ntop", status=1)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == hotarc("top", *CPU).stdout


@pytest.mark.parametrize("option", ["--base", "--files-from"])
def test_standard_input_is_kept_for_commands(option):
    assert "must be files" in shell("top", option, "-", status=2).stderr


def test_help_comes_from_the_tables():
    assert all(f"  {name} " in shell("help").stdout for name in ("top", "list", "flame", "info"))
    assert "--min-percent" in shell("help tree").stdout


def test_the_old_tools_share_the_shell():
    result = hotarc("pprof", "--interactive", *CPU, input="top2\ntree 1\n")
    assert result.stdout.startswith("Total: 145 samples\n")
    assert "callers, then callees" in result.stdout
    assert "(pprof) " in result.stderr


def test_completion(terminal):
    (terminal.folder / "report.txt").touch()
    terminal.start("shell", *CPU)
    for typed, completed in [("disa", "disasm"), ("list aud", "list audit"), ("foc", "focus="),
                             ("peek shop::Sc", r"peek shop::Scanner::operator\(\)"),
                             ("metric=sa", "metric=samples"), ("tree --inv", "tree --inverted"),
                             ("top --by li", "top --by line"), ("top >rep", "top >report.txt")]:
        terminal.press("C-u", typed, "Tab")
        terminal.wait_for_last(f"(hotarc) {completed}")
    terminal.press("C-u", "tr", "Tab")
    terminal.wait_for("traces  tree")
    terminal.press("C-u", "list Ledger<d", "Tab", "Enter")
    terminal.wait_for("s = s / 3")


def test_completion_shows_no_control_character(terminal):
    (terminal.folder / "odd.folded").write_text("main;left\u202eright 1\nmain;bell\a 1\n")
    terminal.start("shell", "odd.folded")
    terminal.press("peek be", "Tab")
    terminal.wait_for_last("peek bell.")
    terminal.press("C-u", "peek le", "Tab")
    assert "\u202e" not in terminal.wait_for("left\\u202eright", then="peek le")


def test_history_lasts_between_sessions(terminal):
    (terminal.folder / "history").write_text("_HiStOrY_V2_\nlist\\040rotate\n")
    terminal.start("shell", *CPU)
    terminal.press("top 1", "Enter")
    terminal.wait_for("more rows", then="(hotarc)")
    terminal.press("Up", "Up", "Enter")
    terminal.wait_for("x << 13", then="(hotarc)")
    terminal.press("C-d")
    terminal.wait_for("status 0")
    assert "top\\0401" in (terminal.folder / "history").read_text()


def test_ctrl_c_cancels_without_leaving(terminal):
    os.mkfifo(terminal.folder / "pipe")
    (terminal.folder / "wide.folded").write_text("".join(f"main;f{n} 1\n" for n in range(9000)))
    terminal.start("shell", "wide.folded")
    terminal.press("half a line")
    terminal.wait_for_last("half a line")
    terminal.press("C-c")
    terminal.wait_for("half a line", then="(hotarc)")

    # The report is larger than the pipe holds, so the command cannot finish.
    terminal.press("top 0 >pipe", "Enter")
    with open(terminal.folder / "pipe") as pipe:
        assert "9,000 total" in pipe.readline()
        terminal.press("C-c")
        terminal.wait_for("Cancelled.", then="(hotarc)")
    terminal.press("top 1", "Enter")
    assert "error" not in terminal.wait_for("9000 more rows", then="(hotarc)")
    terminal.press("quit", "Enter")
    terminal.wait_for("status 0")


@pytest.mark.parametrize("line, arguments", [
    ("top | head -n 3", "top"), ("top|head -n 3", "top"), ("top 9|head -n 3", "top -n 9"),
    ("tree clerk|porter |head -n 3", "tree --focus clerk|porter"),
    ("top porter| cat | head -n 3", "top --focus porter"),
    ("top 'clerk | porter|audit' | head -n 3", "top --focus 'clerk | porter|audit'"),
    ("focus=clerk|porter\ntop | head -n 3", "top --focus clerk|porter"),
    ("flame | head -n 3", "flame"),
])
def test_a_bar_between_commands_is_a_pipe(line, arguments):
    expected = hotarc(*shlex.split(arguments), *CPU).stdout
    assert shell(line).stdout.splitlines() == expected.splitlines()[:3]


def test_the_shell_goes_on_after_a_reader_that_leaves_early(tmp_path):
    (tmp_path / "wide.folded").write_text("".join(f"main;f{i} 1\n" for i in range(20000)))
    result = hotarc("shell", tmp_path / "wide.folded", input="top 0 | true\nhelp | head -n 1")
    assert (result.stdout, result.stderr) == ("Commands:\n", "")


@pytest.mark.parametrize("line, cause", [
    ("top |", "a command on each side"), ("| head", "a command on each side"),
    ("top clerk | porter", "write a|b without blanks"),
    ("focus=clerk | porter", "write a|b without blanks"), ("top >a | head", "write >FILE once"),
])
def test_a_wrong_pipe_is_an_error(line, cause, tmp_path):
    result = shell(line, status=1, cwd=tmp_path)
    assert cause in result.stderr and result.stdout == ""
