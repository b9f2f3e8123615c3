"""record --callgrind, against counts that are known by construction or from Valgrind itself."""

import pytest

from support import compile_program, hotarc, need, run, top

FAMILY = """#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
volatile int sink;
__attribute__((noipa)) void in_parent(void) { sink = 1; }
__attribute__((noipa)) void in_child(void) { sink = 2; }
int main(int argc, char **argv)
{
    for (int i = 0; i < 1000; i++) in_parent();
    if (argc > 2) return 7;
    if (!fork()) { for (int i = 0; i < 300; i++) in_child(); _exit(0); }
    wait(0);
    if (argc == 1) execl(argv[0], argv[0], "again", (char *)0);
    return 0;
}
"""


@pytest.fixture
def family(tmp_path):
    need("valgrind")
    return compile_program(tmp_path, FAMILY, "-O1")


def test_every_process_counts_once_across_fork_and_exec(family, tmp_path):
    hotarc("record", "--callgrind", "-o", tmp_path / "p", family)
    result = top(tmp_path / "p")
    assert (result["basis"], result["metric"], result.codes) == ("recorded", "Ir", [])
    assert (result.row("in_parent")["calls"], result.row("in_child")["calls"]) == (2000, 600)


def test_the_counts_are_valgrinds_and_the_status_is_the_programs(family, tmp_path):
    hotarc("record", "--callgrind", "-o", tmp_path / "p", family, "a", "b", status=7)
    run("valgrind", "--tool=callgrind", f"--callgrind-out-file={tmp_path}/theirs", family, "a", "b",
        status=7)
    for name in "main", "in_parent":
        assert top(tmp_path / "p").row(name) == top(tmp_path / "theirs").row(name)


def test_a_missing_valgrind_names_its_package(tmp_path):
    result = hotarc("record", "--callgrind", "/bin/true", env={"PATH": str(tmp_path)}, cwd=tmp_path,
                    status=1)
    assert "install the package valgrind" in result.stderr


def test_valgrinds_complaint_is_passed_on(tmp_path):
    broken = tmp_path / "valgrind"
    broken.write_text('#!/bin/sh\nfor word; do case $word in --log-file=*)\n'
                      'echo "==1== unhandled dwarf2 abbrev" > "${word#*=}"; esac; done; exit 1\n')
    broken.chmod(0o755)
    result = hotarc("record", "--callgrind", "--collector", broken, "/bin/true", cwd=tmp_path,
                    status=1)
    assert "Valgrind says: unhandled dwarf2 abbrev" in result.stderr
