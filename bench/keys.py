"""How long `hotarc browse` takes to answer keys, on a pseudo-terminal of 120x40."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

DOWN, PAGE_DOWN, BACK = "\033OB", "\033[6~", "\177"
BUSY = b"Working"
IDLE = re.compile(rb"keys|\033\[\?25h")  # the hints, or the cursor of a prompt
# What each row times, the keys that lead there from the table, and the key itself.
STEPS = [
    ("a row down", "", DOWN),
    ("a page down", "", PAGE_DOWN),
    ("sort", "", "o"),
    ("a letter of a search", "/", "1"),
    ("callers and callees", "", "\r"),
    ("follow a callee", "\rjj", "\r"),
    ("source", "\r", "\r"),
    ("back", "\r", BACK),
    ("flame graph", "", "5"),
    ("zoom", "5gjjj", "\r"),
    ("invert", "5", "i"),
    ("focus", "", "f"),
    ("hide", "", "h"),
    ("metric", "mg", "\r"),
    ("hide a callee", "\rjj", "h"),
    ("hide in the flame graph", "5gjj", "h"),
]


@dataclass
class Answer:
    first_sign: float
    whole: float
    cpu: float


class Browser:
    def __init__(self, command: list[str], folder: Path) -> None:
        self.terminal, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.process = subprocess.Popen(command, cwd=folder, stdin=theirs, stdout=theirs,
                                        stderr=theirs, env={**os.environ, "TERM": "xterm-256color"})
        os.close(theirs)
        shown = b""
        while not IDLE.search(shown):
            shown += os.read(self.terminal, 1 << 16)

    def has_output(self, patience: float) -> bool:
        return bool(select.select([self.terminal], [], [], patience)[0])

    def is_working(self) -> bool:
        """Its other two threads wait for keys and keep the progress line."""
        return len(os.listdir(f"/proc/{self.process.pid}/task")) > 2

    def rest(self) -> None:
        """As a user who reads the screen, which lets it work ahead."""
        while self.has_output(0.1) or self.is_working():
            if self.has_output(0):
                os.read(self.terminal, 1 << 16)

    def cpu_time(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid() has it

    def press(self, key: str) -> Answer:
        start, cpu_before = time.perf_counter(), self.cpu_time()
        os.write(self.terminal, key.encode())
        shown = b""
        times = []
        while not shown or BUSY in shown and not IDLE.search(shown) or self.has_output(0.02):
            shown += os.read(self.terminal, 1 << 16)
            times.append((time.perf_counter() - start, self.cpu_time() - cpu_before))
        return Answer(times[0][0], *times[-1])

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.terminal)


def time_step(command: list[str], folder: Path, keys: list[str], rests: bool) -> Answer:
    """A fresh run, so that no earlier key has done the work."""
    browser = Browser(command, folder)
    for key in keys:
        if rests:
            browser.rest()
        answer = browser.press(key)
    browser.close()
    return answer


def report_keys(hotarc: str, folder: Path, runs: int = 3) -> None:
    command = [hotarc, "browse", "cpu.pb.gz"]
    print("\n| Key | First sign | Whole answer | Its CPU time | Whole answer, without a pause |")
    print("|---|---|---|---|---|")
    for name, before, key in STEPS:
        rested, hurried = ([time_step(command, folder, [*before, key], rests) for _ in range(runs)]
                           for rests in (True, False))
        columns = ([a.first_sign for a in rested], [a.whole for a in rested],
                   [a.cpu for a in rested], [a.whole for a in hurried])
        cells = (f"{statistics.median(column) * 1000:.0f} ms" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
