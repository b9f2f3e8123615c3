"""Runs hotarc as a user would, and builds the programs that tests profile."""

import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
HOTARC = os.environ.get("HOTARC", str(ROOT / "build" / "hotarc"))
SANITIZED = bool(os.environ.get("HOTARC_SANITIZE"))
EMULATED = os.environ.get("HOTARC_TESTS") == "emulated"
LIGHT = EMULATED or os.environ.get("HOTARC_TESTS") == "light"
MIB = 1 << 20

BASIC_TOOLS = {"gcc", "gprof", "gzip", "objdump", "sprof"}
# How a command or a case's script shows that it uses more.
PEERS = re.compile(r"(?:^|; *|\(\s*)(g\+\+|rustc|valgrind|zstd|perf|clang\S*|\S+-gcc) "
                   r"|(?:-l|lib)(profiler|[jt][ec]malloc)|-fuse-ld=(gold|lld|mold)", re.M)

# Tests must not ask a symbol server, and a sanitizer's report must not pass for exit status 1.
os.environ.pop("DEBUGINFOD_URLS", None)
os.environ.pop("HOTARC_PAGER", None)
os.environ["PAGER"] = "cat"
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"


def leave_out_peers(text):
    """The light tests need no more than the build does, so that they are the same everywhere."""
    found = LIGHT and PEERS.search(text)
    if found:
        missing(found[found.lastindex])


def run(*command, status=0, env=None, text=True, timeout=300, **options):
    """Runs any program and checks its exit status, unless that is None. `env` adds variables."""
    leave_out_peers(" ".join(map(str, [*command, (env or {}).get("LD_PRELOAD", "")])))
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in command], capture_output=True, text=text,
                            env={**os.environ, **(env or {})}, timeout=timeout, **options)
    assert status in (None, result.returncode), (command, result.returncode, result.stderr)
    return result


def hotarc(*arguments, **options):
    return run(HOTARC, *arguments, **options)


def capped(megabytes=1024, seconds=60):
    """Sanitizers and qemu reserve vast ranges of addresses, so they get no cap on memory."""
    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if not SANITIZED and not EMULATED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    return apply


class Report(dict):
    """A JSON report. `report.row("main")` is the only row of that name."""

    def row(self, name):
        (row,) = [row for row in self["rows"] if row["name"] == name]
        return row

    def column(self, field="self"):
        """The non-zero values of a field, added up by name."""
        values = {}
        for row in self["rows"]:
            if row[field]:
                values[row["name"]] = values.get(row["name"], 0) + row[field]
        return values

    @property
    def codes(self):
        return sorted(warning["code"] for warning in self["warnings"])


def report(command, *arguments, **options):
    return Report(json.loads(hotarc(command, "--format", "json", *arguments, **options).stdout))


def top(*arguments, **options):
    return report("top", *arguments, **options)


def missing(what):
    """CI installs every peer, so there a missing one is a failure. Elsewhere it skips, visibly."""
    if LIGHT:
        pytest.skip(f"needs {what}")
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(program):
    """The path of a peer tool."""
    return (not LIGHT or program in BASIC_TOOLS) and shutil.which(program) or missing(program)


def compile_program(directory, source, *flags, name="prog", compiler="gcc", suffix=".c"):
    path = Path(directory, name + suffix)
    path.write_text(source)
    run(compiler, "-g", "-o", name, path.name, *flags, cwd=directory,
        env={"CPATH": str(ROOT / "tests" / "cases" / "lib")})
    return Path(directory, name)
