"""Which source files go into the HTML report."""

import os
import shutil

import pytest

from support import compile_program, hotarc, run

SECRET = "not-for-the-report"
PROGRAM = f"""#include <stdlib.h>
void *volatile kept;
int main(void) {{ kept = malloc(9000000); /* {SECRET} */ return 0; }}
"""


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"DEBUG = False\nPASSWORD = '{SECRET}'\n")
    path.chmod(0o644)
    return path


def page_of(recorded, *options, **settings):
    stacks = f"main;work ({recorded}:2) 100\n"
    return hotarc("html", "-", *options, input=stacks, **{"umask": 0o022, **settings})


@pytest.mark.parametrize("profile", ["by-path.folded", "by-name.folded"])
def test_an_unrelated_file_stays_out(case, profile):
    result = hotarc("html", profile, cwd=case("html-unrelated-source") / "here")
    assert SECRET not in result.stdout and "embeds" not in result.stderr
    assert "settings.py" in result.stderr and "--source-map" in result.stderr


@pytest.mark.parametrize("recorded, goes_in", [
    ("{project}/app/a.py", True), ("app/a.py", True), ("{project}/app/../app/a.py", True),
    ("a.py", False), ("./a.py", False), ("/srv/app/a.py", False), ("/app/a.py", False),
    ("{project}/../other/b.py", False), ("../../other/b.py", False), ("app/link.py", False),
    ("{project}-2/b.py", False)])
def test_the_project_is_the_git_work_tree(tmp_path, recorded, goes_in):
    project = tmp_path / "project"
    plant(project / "app" / "a.py")
    plant(tmp_path / "project-2" / "b.py")
    (project / "app" / "link.py").symlink_to(plant(tmp_path / "other" / "b.py"))
    (project / ".git").mkdir()
    result = page_of(recorded.format(project=project), cwd=project / "app")
    assert (SECRET in result.stdout) == goes_in
    assert ("embeds source code from 1 file" if goes_in else "leaves out") in result.stderr
    assert ".py" in result.stderr


def test_the_root_and_the_home_folder_are_no_project(tmp_path):
    file = plant(tmp_path / "private" / "a.py")
    (tmp_path / ".git").mkdir()
    (tmp_path / "work").mkdir()
    assert SECRET in page_of(file, cwd=tmp_path / "work").stdout
    for folder in "/", tmp_path.parent, tmp_path, tmp_path / "work":
        assert SECRET not in page_of(file, cwd=folder, env={"HOME": str(tmp_path)}).stdout


def test_a_source_map_admits_only_what_it_leads_to(tmp_path):
    plant(tmp_path / "src" / "a.py")
    plant(tmp_path / "b.py")
    moved = ["--source-map", f"/build={tmp_path}/src"]
    assert SECRET in page_of("/build/a.py", *moved, cwd="/").stdout
    assert SECRET not in page_of("/build/../b.py", *moved, cwd="/").stdout


def test_a_private_file_needs_a_private_report(tmp_path):
    file = plant(tmp_path / "a.py")
    file.chmod(0o600)
    report = tmp_path / "report.html"
    assert "umask 077" in page_of(file, "-o", report, cwd=tmp_path).stderr
    page_of(file, "-o", report, cwd=tmp_path, umask=0o077)  # it keeps its permissions
    assert SECRET not in report.read_text() + page_of(file, cwd=tmp_path).stdout
    report.unlink()
    page_of(file, "-o", report, cwd=tmp_path, umask=0o077)
    assert SECRET in report.read_text()


def test_a_report_outside_a_closed_folder_is_closed_too(tmp_path):
    closed = plant(tmp_path / "closed" / "a.py").parent
    closed.chmod(0o700)
    for report, mode in (closed / "r.html", 0o644), (tmp_path / "r.html", 0o600):
        page_of(closed / "a.py", "-o", report, cwd=closed)
        assert SECRET in report.read_text() and os.stat(report).st_mode & 0o777 == mode


def test_only_the_programs_own_word_counts(tmp_path):
    program = compile_program(tmp_path, PROGRAM, "-O0", "-Wl,--no-as-needed", "-ltcmalloc")
    run("./prog", cwd=tmp_path, env={"HEAPPROFILE": "dump"})
    saved = tmp_path / "saved.pb.gz"
    hotarc("merge", tmp_path / "dump.0001.heap", "-o", saved)
    result = hotarc("html", saved, cwd="/")
    assert SECRET in result.stdout and str(tmp_path / "prog.c") in result.stderr
    shutil.copy("/bin/true", program)
    assert SECRET not in hotarc("html", saved, cwd="/").stdout
