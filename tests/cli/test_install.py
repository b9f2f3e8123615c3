"""What `cmake --install` lays down, and the documents that must keep step with the program."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import DATA, HOTARC, ROOT, hotarc, need, run
from terminal import open_terminal  # noqa: F401 (a fixture)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", Path(HOTARC).parent, "--prefix", folder)
    return folder


def test_the_old_names_work_but_stay_off_the_path(prefix):
    assert os.listdir(prefix / "bin") == ["hotarc"]
    compat = prefix / "libexec" / "hotarc" / "compat"
    assert sorted(os.listdir(compat)) == ["google-pprof", "gprof", "jeprof", "pprof", "prof",
                                          "solaris-gprof", "sprof"]
    folder = DATA / "gmon" / "i686"
    assert run(compat / "gprof", "-b", "calls", cwd=folder).stdout == (
        folder / "expected.txt").read_text()


def test_the_installed_heap_sampler_is_used(prefix, tmp_path):
    (sampler,) = prefix.rglob("libhotarc-heap.so")
    result = run(prefix / "bin" / "hotarc", "record", "--heap", "printenv", "LD_PRELOAD",
                 cwd=tmp_path)
    assert result.stdout == f"{sampler}\n"


def test_the_manual_page_formats_without_complaint(prefix):
    page = run(need("groff"), "-man", "-ww", "-Tascii", "-P-cbou",
               prefix / "share" / "man" / "man1" / "hotarc.1")
    assert page.stderr == "" and "--focus RE" in page.stdout


@pytest.mark.parametrize("shell, setup", [
    ("bash --norc", ". {share}/bash-completion/completions/hotarc"),
    ("zsh -f", "fpath+={share}/zsh/site-functions; autoload compinit; compinit -u -D"),
    ("fish --no-config", "source {share}/fish/vendor_completions.d/hotarc.fish")])
def test_completions(prefix, terminal, shell, setup):
    need(shell.split()[0])
    (terminal.folder / "some.prof").touch()
    terminal.open(shell)
    terminal.press(setup.format(share=prefix / "share") + "; echo ready | tr a-z A-Z", "Enter")
    terminal.wait_for("READY")
    for typed, completed in [
            ("cal", "callgraph"), ("som", "some.prof"), ("top --foc", "top --focus"),
            ("top --by mo", "top --by module"), ("top --by=fi", "top --by=file"),
            ("some.prof --blame", "some.prof --blame-user-code"),
            ("convert --to fo", "convert --to folded"), ("flame -o som", "flame -o some.prof")]:
        terminal.press("C-u", f"hotarc {typed}", "Tab")
        terminal.wait_for(f"hotarc {completed}")


def test_the_option_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text() == hotarc("--generate", "markdown").stdout


def test_links_between_the_installed_pages_lead_somewhere(prefix):
    pages = list((prefix / "share" / "doc" / "hotarc").rglob("*.md"))
    links = [(page, target) for page in pages
             for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text())]
    assert len(links) > 10
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_the_commands_in_the_readme(tmp_path):
    """Each `sh` block runs, but for ./build.sh, which is what runs this test."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "hotarc").symlink_to(HOTARC)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    script = [line for line in "".join(blocks).splitlines() if not line.startswith("./build.sh")]
    shown = run("sh", "-e", "-c", "\n".join(script), cwd=tmp_path)
    assert "find_entry" in shown.stdout + shown.stderr
    assert "find_entry" in (tmp_path / "report.html").read_text()
