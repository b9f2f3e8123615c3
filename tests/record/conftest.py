"""The sampler is tried by each method, and as an ordinary user even if the tests run as root."""

import errno
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import HOTARC, ROOT, hotarc, run, top

NOBODY = 65534
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def public_folder(parent=None):
    folder = Path(tempfile.mkdtemp(prefix="hotarc-test-", dir=parent))
    folder.chmod(0o777)
    return folder


@pytest.fixture(scope="session")
def tools():
    """A folder that any user can read, with hotarc, the test programs and the cases built."""
    folder = public_folder()
    shutil.copy(HOTARC, folder / "hotarc")
    shutil.copytree(ROOT / "tests" / "cases" / "lib", folder / "lib")
    for case in (ROOT / "tests" / "cases").glob("record-*"):
        run("sh", shutil.copytree(case, folder / case.name) / "make.sh")
    run("gcc", "-O1", "-g", "-pthread", "-Ilib", "-o", "time-phases",
        ROOT / "tests" / "cases" / "time-phases" / "prog.c", cwd=folder)
    for name in "awkward", "refuse":
        run("gcc", "-O1", "-g", "-pthread", "-Ilib", "-o", name,
            ROOT / "tests" / "programs" / f"{name}.c", cwd=folder)
    yield folder
    shutil.rmtree(folder)


class Recorder:
    """Runs `hotarc record` in a folder of its own, and reads what it saved."""

    def __init__(self, tools, way):
        self.folder = public_folder(tools)
        self.output = self.folder / "hotarc.pb.gz"
        self.awkward = tools / "awkward"
        refusal = {"EPERM": errno.EPERM, "EACCES": errno.EACCES}.get(way)
        self.traces = way not in ("root", "user")
        self.sees_kernel = way != "user"
        self.options = {"cwd": self.folder, **({} if way == "root" else AS_USER)}
        self.command = [*([tools / "refuse", refusal, 0] if refusal else []), tools / "hotarc",
                        "record", *(["--method", "tracing"] if way == "tracing" else [])]

    def __call__(self, *arguments, **options):
        result = run(*self.command, *arguments, **{"timeout": 60, **self.options, **options})
        if self.output.exists() and not self.traces and "by tracing" in self.info():
            pytest.skip("perf events are not allowed here")
        return result

    def start(self, *command, **options):
        """Any command, with pipes for its streams."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([str(word) for word in command], text=True,
                                **pipes, **self.options, **options)

    def info(self):
        return hotarc("info", self.output).stdout

    def top(self, *arguments):
        return top(self.output, *arguments)

    def totals(self, *arguments):
        return self.top(*arguments).column("total")


@pytest.fixture(params=["root", "user", "EPERM"])
def record(request, tools):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("the tests do not run as root")
    return Recorder(tools, request.param)


@pytest.fixture
def trace(tools):
    return Recorder(tools, "EACCES")


@pytest.fixture
def trace_by_choice(tools):
    """Unlike a seccomp filter, this leaves set-user-ID programs their privileges."""
    return Recorder(tools, "tracing")


@pytest.fixture
def user(tools):
    return Recorder(tools, "user")


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    assert not list((tmp_path / "tmp").iterdir()) and not list(tmp_path.glob(".hotarc*"))
