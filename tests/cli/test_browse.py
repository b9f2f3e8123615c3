"""The terminal browser, in tmux."""

import json
import os
import random
import re
import shlex
import signal
import unicodedata

import pytest

from support import DATA, HOTARC, compile_program, hotarc, run
from synthetic import cpu_profile, instructions, return_addresses
from terminal import open_terminal  # noqa: F401 (a fixture)

SHOP = DATA / "gperftools" / "shop"
CPU = SHOP, DATA / "gperftools" / "cpu.prof"
GMON = DATA / "gmon" / "x86_64-pie" / "calls", DATA / "gmon" / "x86_64-pie" / "gmon.out"
STACKS = """\
main;parse;lex 40
main;parse;lex_number 5
main;parse 10
main;run;lex 20
main;run;emit 25
"""


class Browser:
    def __init__(self, terminal):
        self.terminal = terminal
        self.folder = terminal.folder

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def launch(self, *arguments, before="", columns=80, rows=24):
        """The shell around it says how it ended, and whether the terminal's modes are as before."""
        command = shlex.join(map(str, [HOTARC, "browse", *arguments]))
        self.terminal.open(
            f"ulimit -c 0; modes=$(stty -g); {before} "
            f"sh -c 'echo $$ >pid; exec \"$@\"' - {command};"
            "echo status $? $([ $modes = $(stty -g) ] && echo restored); read end", columns, rows)

    def open(self, *arguments, **options):
        self.launch(*(arguments or [self.write("a.folded", STACKS)]), **options)
        return self.shows("q quit")

    def shows(self, *patterns, without=None):
        """Waits for them. Bars are left out, and runs of blanks count as one."""
        def has_all(screen):
            return (all(re.search(pattern, plain(screen), re.M) for pattern in patterns)
                    and "Working" not in screen and not (without and without in screen))
        return plain(self.terminal.wait(has_all))

    def press(self, keys, *patterns, **options):
        self.terminal.press(*keys.split())
        return self.shows(*patterns, **options)

    def ends_well(self, status=0):
        self.terminal.wait_for(f"status {status} restored")
        assert [self.terminal.ask(flag) for flag in
                ("alternate_on", "cursor_flag", "keypad_cursor_flag")] == ["0", "1", "0"]


def plain(screen):
    return "\n".join(" ".join(re.sub("[█▉▊▋▌▍▎▏]", " ", line).split())
                     for line in screen.split("\n"))


@pytest.fixture(name="browser")
def open_browser(terminal):
    return Browser(terminal)


def test_table_callers_and_back(browser):
    browser.open()
    browser.shows("^60 60.0% 60 60.0% lex\n25 25.0% 25 25.0% emit$", "^1/6 · lex$")
    browser.press("Enter", "^40 66.7% ← parse\n20 33.3% ← run\n60 60 60.0% lex$")
    browser.press("Up Enter", "^45 100.0% ← main\n0 45 45.0% run\n25 55.6% → emit\n20 44.4% → lex$")
    browser.press("Escape", "60 60 60.0% lex$", "^run$")
    browser.press("BSpace o", "▾total", "% function\n0 0.0% 100 100.0% main")
    browser.press("q")
    browser.ends_well()


def test_filters_take_exactly_the_function_and_back_undoes_them(browser):
    browser.open()
    browser.press("h", "^hide lex keeps 100", "^50 50.0% 55 55.0% parse$", "5.0% lex_number$")
    browser.press("h", "^hide parse, lex", "^50 50.0% 100 100.0% main$")
    browser.press("Left Left f", r"^focus lex keeps 60 \(60.0%\)", "^0 0.0% 40 40.0% parse$",
                  without="lex_number")
    browser.press("Left x", r"^ignore lex keeps 40", "^10 10.0% 15 15.0% parse$")
    browser.press("F r u n Enter", "^focus run · ignore lex keeps 25")
    browser.press("H ( Enter", "--hide", r"^Hide: \($")
    browser.press("Escape", "q quit")
    browser.press("u", "^60 60.0% 60 60.0% lex$", without="keeps")


def test_a_function_named_as_its_program_is_hidden_alone(browser):
    program = compile_program(browser.folder, "void work(void) {} int main(void) { work(); }",
                              name="main")
    start = next(address for name, address, _ in instructions(program) if name == "work")
    call = return_addresses(program, "main")[0]
    browser.open(program, cpu_profile(program, {(start, call): 100, (call,): 300}))
    browser.press("h", "^hide main keeps 1.00 s", "^1.00 s 25.0% 1.00 s 25.0% work$")


def test_search_narrows_as_it_is_typed(browser):
    browser.open()
    browser.press("/ l e", "1/2 with 65.0% of self", without="emit")
    browser.press("x _ Enter", "^/lex_ · 1/1 with 5.0% of self", "q quit")
    browser.press("Left", "1/6")
    browser.press("/ [ Enter", r"^/\[$", "search")
    browser.press("C-u z z", "Nothing matches")
    browser.press("Escape", "1/6", "q quit")


@pytest.mark.parametrize("inputs, keys, options", [
    (CPU, "", ""), (GMON, "", ""), (CPU, "m g Enter", "--metric samples"),
    (CPU, "b j Enter", "--by line"), (CPU, "b j j j Enter", "--by module"),
    (CPU, "F clerk Enter H checksum Enter", "--focus clerk --hide checksum"),
    (GMON, "o o", "--sort calls"), (GMON, "f", "--focus ^is_even$"),
    ((SHOP, DATA / "gperftools" / "jemalloc.2.heap"), "", ""),
    ((SHOP, DATA / "gperftools" / "contention.prof", "--mean"), "", ""),
    ((SHOP, DATA / "gperftools" / "jemalloc.2.heap", "--base",
      DATA / "gperftools" / "jemalloc.1.heap"), "", ""),
])
def test_the_table_has_the_numbers_of_top(browser, inputs, keys, options):
    def numbers(text):
        return [re.match(r".*\d%|.* -", row)[0] for row in plain(text).split("\n")
                if re.match(r"-?\d.*(\d%| -) ", row) and " · " not in row]
    expected = numbers(hotarc("top", "-n", 0, *inputs, *options.split()).stdout)
    if "--mean" in inputs:
        expected = [row.replace(" -", "") for row in expected]
    browser.open(*inputs, columns=160, rows=100)
    browser.terminal.press(*keys.split(), "Home")
    assert expected
    browser.shows("\n".join(re.escape(row) + " .*" for row in expected), f"^1/{len(expected)} ")


def test_enter_leads_to_the_listings_of_list_and_disasm(browser):
    browser.open(*GMON, columns=160, rows=100)
    browser.press("/ factor Enter Enter", "→ is_even")
    for command, marker in ("list", "Enter instructions"), ("disasm", "Enter follow jump"):
        listed = plain(hotarc(command, "^factor$", *GMON).stdout).split("\n")[2:]
        shown = plain(re.sub("[┌└][→─]|│(?= \\w{4} )", "", browser.press("Enter", marker)))
        assert plain(re.sub("│(?= \\w{4} )", "", "\n".join(listed).strip())) in shown
        browser.shows(r"~20.4% of all · calls.c:32$" if command == "list" else "calls.c:32$")


def test_a_cursor_follows_lines_jumps_and_calls(browser):
    browser.open(*GMON)
    browser.press("/ factor Enter s n", "of all · calls.c:38$")
    browser.press("Enter", "of all · calls.c:38$", "callq .* <is_even>")
    browser.press("Enter", "^is_even · self 340 ms")
    browser.press("/ j g Enter", r"└─ \w+ jg", "┌→ .* ↑")
    browser.press("Enter", without="└─")
    browser.press("Left", "└─")
    browser.press("3", "Enter instructions", "calls.c:16$")
    browser.press("h", "is_even has no cost", "Enter open")


def test_without_lines_enter_goes_on_to_the_instructions(browser):
    program = compile_program(browser.folder, "int main(void) { return 0; }", "-g0")
    start = next(address for name, address, _ in instructions(program) if name == "main")
    browser.open(program, cpu_profile(program, {(start,): 500}))
    browser.press("Enter Enter", "no source lines", r"^5.00 s 5.00 s \w+ push")


def test_many_callers_leave_room_for_the_callees(browser):
    browser.open(browser.write("a.folded", "".join(
        f"caller{i};shared {i}\ncaller{i};shared;callee{i} 1\n" for i in range(1, 51))))
    browser.press("Enter", "← caller50", "42 more callers", "→ callee1$")
    browser.press("Up Enter PageDown PageDown", "← caller1$", without="more callers")


def test_flame_boxes_are_as_wide_as_their_cost(browser):
    browser.open(columns=100)
    browser.press("5", r"^40 \(40.0%\) · self 40 · lex$")
    lines = browser.terminal.screen().split("\n")
    assert (lines[5].index("run"), lines[6].index("emit"), lines[6].rindex("lex")) == (56, 56, 81)
    browser.press("Right Right", r"^25 \(25.0%\) · self 25 · emit$")
    browser.press("Up Enter", "zoomed", without="parse")
    assert browser.terminal.screen().split("\n")[6].index("lex") == round(100 * 25 / 45) + 1
    browser.press("Down h", "zoomed", "^hide emit", r"^45 \(45.0%\) · self 25 · run$")
    browser.press("Left BSpace", without="hide emit")
    browser.press("/ ^lex$ Enter n", "found 60.0%", r"· 40 \(40.0%\)", without="zoomed")
    browser.press("i", "callers below", r"· 60 \(60.0%\) · lex$")
    browser.press("Enter Enter", "← parse")


def test_a_flame_graph_of_a_change_has_signs_without_colour(browser):
    browser.open(browser.write("new.folded", "main;lex 70\nmain;emit 10\n"), "--base",
                 browser.write("old.folded", "main;lex 40\nmain;emit 20\n"), before="NO_COLOR=1")
    browser.press("5 g", r"^\+lex -emit$", r"^20 \(33.3%\) · all$")


def timed_profile():
    """For a second `early` runs in one thread, then for a second `late` in another."""
    return "".join(
        f"prog{thread} 7/{thread} {100 + tick / 100:.6f}: 10000000 cpu-clock:\n"
        f"\t400 {name}+0x0 (/no/prog)\n\t500 main+0x0 (/no/prog)\n\n"
        for tick in range(200) for thread, name in [(8, "early") if tick < 100 else (80, "late")])


def test_threads_and_time_ranges(browser):
    name = browser.write("a.perf", timed_profile())
    browser.open(name)
    browser.press("t", "^2.00 s 100.0% all$", r"^1.00 s 50.0% prog8 \(8\)$")
    browser.press("j Enter", r"^thread prog8 \(8\) keeps 1.00 s", "50.0% early$", without="late")
    browser.press("t j Enter", r"^thread prog80 \(80\)", "50.0% late$", without="early")
    browser.press("t b j Enter j Enter", r"^pool prog\* keeps 2.00 s")
    browser.press("u T 0.5..1.25 Enter", "^time 0.5..1.25", "^500 ms 66.7% .* early$")
    browser.press("u 7", "^B .* late")
    browser.press("j j j Enter", "^time 1", "100.0% late$", without="early")
    step = re.search(r"A column is (\d+)", browser.press("7", "A column is"))[1]
    browser.press("Home Space > Enter", f"^time 0..{11 * int(step) / 1000:g}$",
                  f"^{11 * int(step)} ms 100.0% .* early$")


def test_a_range_of_the_command_line_can_be_widened(browser):
    browser.open(browser.write("a.perf", timed_profile()), "--time", "..0.5")
    browser.shows("^500 ms 100.0%", without="late")
    browser.press("u", "^1.00 s 50.0% .* late$")


def test_what_a_profile_lacks_is_explained(browser):
    browser.open()
    for key, cause in ("6", "which thread"), ("7", "no times"), ("3", "no source lines"):
        browser.press(key, cause.replace(" ", r"\s"), "Enter open")
    browser.press("?", "Ctrl-C quit")
    browser.press("q w", "There are no warnings")


def test_warnings_are_shown_at_once_and_after_the_end(browser):
    browser.open(browser.write("a.perf", timed_profile()[:600]), rows=30)
    codes = [warning["code"] for warning in json.loads(
        hotarc("top", "--format", "json", browser.folder / "a.perf").stdout)["warnings"]]
    browser.press("w", r"w: \d warning", re.escape(f"[{codes[0]}]"))
    browser.press("q q", "hotarc: warning")


def width(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
               for c in text)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_wide_characters_keep_to_their_columns(browser, locale):
    stacks = f"{'解析器' * 30} 50\ncafe\u0301 25\nlast 25\n"
    browser.open(browser.write("a.folded", stacks), before=f"LC_ALL={locale}")
    browser.shows("^50 50.0% 50 50.0% 解.*….*器\n25 .* cafe\u0301\n25 .* last$")
    browser.press("5", "callees below")
    boxes = browser.terminal.screen().split("\n")[4]
    assert (width(boxes[:boxes.index("cafe")]), width(boxes[:boxes.index("last")])) == (41, 61)
    browser.press("1 / 析 Enter", "^/析 · 1/1")


def test_control_characters_never_reach_the_terminal(browser):
    name = "a\033]2;owned\a\033[31m\u009b2J\u202eb"
    document = {"$schema": "https://www.speedscope.app/file-format-schema.json", "name": name,
                "shared": {"frames": [{"name": name, "file": name, "line": 1}, {"name": "leaf"}]},
                "profiles": [{"type": "sampled", "name": name, "unit": "seconds", "startValue": 0,
                              "endValue": 3, "samples": [[0], [0, 1]], "weights": [2, 1]}]}
    browser.open(browser.write("a.json", json.dumps(document)), columns=160)
    log = browser.folder / "log"
    run(*browser.terminal.tmux, "pipe-pane", f"cat >{log}")
    for keys in "C-l", "e", "2", "3", "5", "f", "6", "j Enter", "7", "m", "w", "1":
        browser.press(keys)
    browser.press("1 C-l", r"a\\x1b\]2;owned\\x07\\x1b\[31m")
    browser.press("q")
    browser.ends_well()
    browser.terminal.wait(lambda _: b"restored" in log.read_bytes())
    sent = log.read_text()
    assert "owned" in sent and not re.search("\033]|\a|\u009b|\u202e|\033\\[31m.{0,6}2J", sent)


@pytest.mark.parametrize("before, options, has_colour", [
    ("", [], True), ("TERM=xterm", [], True), ("NO_COLOR=1", [], False),
    ("", ["--color", "never"], False), ("TERM=vt100", [], False)])
def test_colour(browser, before, options, has_colour):
    browser.open(*CPU, *options, before=f"unset NO_COLOR; {before}")
    for keys, marker in ("j", "2/"), ("5", "▸"):
        browser.press(keys, marker)
        styled = browser.terminal.screen("-e")
        assert bool(re.search(r"\033\[(\d+;)*[34][0-8][;m]", styled)) == has_colour
        assert has_colour or re.search(r"\033\[(\d+;)*7[;m]", styled)


def test_resizing(browser):
    browser.open(*CPU, before="LINES=24 COLUMNS=80")
    browser.press("j j", "^3/")
    browser.terminal.resize(140, 40)
    assert len(browser.shows("module function", "^3/", "q quit").split("\n")) == 40
    browser.terminal.resize(20, 4)
    browser.shows("Too small")
    browser.terminal.resize(50, 12)
    assert len(browser.shows("^3/", "q quit", without="module").split("\n")) == 12


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "ABRT", "BUS"])
def test_a_signal_leaves_the_terminal_as_it_was(browser, name):
    browser.open()
    number = getattr(signal, "SIG" + name)
    os.kill(int((browser.folder / "pid").read_text()), number)
    browser.ends_well(128 + number)


def test_ctrl_z_and_ctrl_c(browser):
    browser.terminal.open("PS1='$ ' sh -i", 80, 24)
    browser.terminal.press(f"{HOTARC} browse {browser.write('a.folded', STACKS)}", "Enter")
    browser.shows("q quit")
    browser.press("j C-z", "Stopped", without="q quit")
    assert browser.terminal.ask("alternate_on") == "0"
    browser.press("fg Enter", "^2/6")
    browser.press("Down", "^3/6")
    browser.press("C-c", r"^\$\s*\Z", without="q quit")
    browser.terminal.press("echo status $?", "Enter")
    browser.shows("^status 0")


def test_cancelled_work_leaves_nothing_half_done(browser):
    """Esc cancels the hiding or, if that was quick enough, undoes it."""
    chance = random.Random(1)
    stacks = (";".join(f"f{n}" for n in chance.choices(range(999), k=40)) for _ in range(60000))
    browser.open(browser.write("a.folded", "".join(f"main;{stack};leaf 1\n" for stack in stacks)))
    browser.press("5", r"^60,000 \(100.0%\) · main$")
    for _ in range(3):
        browser.press("h Escape e", "^main$", without="hide main")
        browser.press("Up Down", "· main$")
    browser.press("1", "^60,000 100.0% 60,000 100.0% leaf$", "^1/1001 ")
    browser.press("5 h i g", r"^60,000 \(100.0%\) · all$", "^hide main keeps 60,000")


def test_unknown_keys_do_nothing(browser):
    browser.open()
    browser.terminal.press("-l", "\033[99;5q\033[24;9x")
    browser.press("j", "^2/6", without="ignore lex")


def test_the_profile_may_come_through_a_pipe(browser):
    browser.open("-", before=f"cat {browser.write('a.folded', STACKS)} |")
    browser.press("j", "^2/6")
    browser.press("q")
    browser.ends_well()


def test_the_shell_has_it_too(terminal):
    browser = Browser(terminal)
    terminal.start("shell", browser.write("a.folded", STACKS))
    for _ in range(2):
        terminal.press("browse run", "Enter")
        browser.shows("^focus run keeps 45")
        terminal.press("q")
        terminal.wait_for_last("(hotarc)")
    terminal.press("top 1", "Enter")
    browser.shows("^60 60.0% 60 60.0% lex$")


@pytest.mark.parametrize("before, options, status, cause", [
    ("TERM=dumb", [], 1, "TERM=dumb"), ("TERM=unheard-of", [], 1, "TERM=unheard-of"),
    ("", ["--focus", "("], 2, "--focus"), ("", ["--metric", "x"], 2, "no metric"),
    ("", ["-o", "out"], 2, "needs a terminal")])
def test_a_failed_start_leaves_a_message(browser, before, options, status, cause):
    # ncurses keeps a block when it does not know the terminal.
    browser.launch(*CPU, *options, before=f"{before} LSAN_OPTIONS=detect_leaks=0")
    browser.ends_well(status)
    assert cause in browser.terminal.screen()


def test_a_pipe_is_refused():
    assert "needs a terminal" in hotarc("browse", *CPU, status=2).stderr


@pytest.mark.parametrize("seed, inputs", enumerate([CPU, GMON, ["a.perf"], ["a.folded"]]))
def test_random_keys_and_sizes(browser, seed, inputs):
    browser.write("a.perf", timed_profile())
    browser.write("a.folded", "main 0\n")
    browser.open(*inputs)
    chance = random.Random(seed)
    keys = [*"1234567csatmbw?fhxuoinNe<>/FHT.", *["Enter", "Down", "Left"] * 5,
            *"Up Right PageUp PageDown Home End Tab BSpace Space".split()]
    for _ in range(12):
        browser.terminal.press(*chance.choices(keys, k=60), "C-u", "Enter")
        browser.terminal.resize(chance.randint(20, 140), chance.randint(5, 50))
    browser.terminal.press("C-u", "Enter", "Q")
    browser.terminal.resize(80, 24)
    browser.ends_well()
