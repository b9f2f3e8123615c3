"""Drives a program on a real terminal."""

import os
import shlex
import time

import pytest

from support import HOTARC, need, run


class Terminal:
    """A window of a private tmux server."""

    def __init__(self, folder):
        self.tmux = need("tmux"), "-u", "-f", os.devnull, "-S", folder / "tmux"
        self.folder = folder

    def open(self, command, columns=100, rows=60):
        # libedit never frees the name and help that it copies for a key's function.
        (self.folder / "leaks").write_text("leak:wcsdup\n")
        run(*self.tmux, "new-session", "-d", "-x", columns, "-y", rows, "-c", self.folder,
            "sh", "-c", command,
            env={"HOTARC_HISTORY": str(self.folder / "history"), "HOME": str(self.folder),
                 "LSAN_OPTIONS": "suppressions=leaks:print_suppressions=0"})

    def start(self, *arguments):
        """Runs hotarc, and waits for its prompt."""
        command = shlex.join(map(str, [HOTARC, *arguments]))
        self.open(f"trap : INT; {command}; echo status $?; read end")
        self.wait_for_last(")")

    def close(self):
        run(*self.tmux, "kill-server", status=None)

    def press(self, *keys):
        run(*self.tmux, "send-keys", *keys)

    def screen(self, *options):
        return run(*self.tmux, "capture-pane", "-p", *options).stdout.rstrip()

    def resize(self, columns, rows):
        run(*self.tmux, "resize-window", "-x", columns, "-y", rows)

    def ask(self, variable):
        return run(*self.tmux, "display-message", "-p", f"#{{{variable}}}").stdout.strip()

    def wait(self, condition):
        for _ in range(1200):
            screen = self.screen()
            if condition(screen):
                return screen
            time.sleep(0.05)
        pytest.fail(screen)

    def wait_for(self, text, then=""):
        return self.wait(lambda screen: text in screen and screen.endswith(then))

    def press_until(self, key, text):
        """For a program that may drop a key."""
        return self.wait(lambda screen: text in screen or self.press(key))

    def wait_for_last(self, text):
        return self.wait_for("", then=text)


@pytest.fixture(name="terminal")
def open_terminal(tmp_path_factory):
    window = Terminal(tmp_path_factory.mktemp("tty"))
    yield window
    window.close()
