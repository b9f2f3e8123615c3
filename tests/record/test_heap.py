"""Real heap recordings. What each program allocates is known by construction."""

import shutil
from pathlib import Path

import pytest

from support import MIB, ROOT, compile_program, hotarc, report, run, top

SOURCE = (ROOT / "tests" / "programs" / "recorded.c").read_text()
OUTPUT = "hotarc.pb.gz"


@pytest.fixture(scope="module")
def prog(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("recorded"), SOURCE, "-O1", name="prog")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    assert not list((tmp_path / "tmp").iterdir())


def record(*arguments, **options):
    return hotarc("record", *arguments, **options)


def test_awkward_paths(prog, tmp_path):
    folder = tmp_path / "a b,c:d"
    folder.mkdir()
    library = run("gcc", "-print-file-name=libjemalloc.so.2").stdout.strip()
    copies = [shutil.copy(path, folder) for path in (library, prog)]
    record("--heap", "-o", folder / "x,y.pb.gz", "--collector", *copies, "serve", 1,
           env={"TMPDIR": str(folder), "MALLOC_CONF": "prof_accum:false"})
    assert top(folder / "x,y.pb.gz")["rows"][0]["name"] == "refresh_cache"
    assert report("trend", folder / "x,y.dumps")["rows"][0]["name"] == "handle_request"


def test_a_planted_leak_is_found_and_its_control_is_clean(prog):
    assert "hotarc trend hotarc.dumps" in record("--heap", prog, "serve", 1).stderr
    assert top(OUTPUT).row("refresh_cache")["self"] == pytest.approx(40 * MIB, rel=0.3)
    result = report("trend", *sorted(Path("hotarc.dumps").iterdir(), reverse=True))
    (leak,) = [row for row in result["rows"] if row["leak"]]
    line = SOURCE[:SOURCE.index("the leak")].count("\n") + 1
    assert leak == result["rows"][0]
    assert (leak["name"], leak["stack"][0]["line"]) == ("handle_request", line)
    assert result.row("warm_up")["shape"] == "levels off"

    record("--heap", "--interval", "32M", prog, "serve", 0)
    control = report("trend", "hotarc.dumps")
    assert len(control["dumps"]) < len(result["dumps"]) <= 32
    assert not any(row["leak"] for row in control["rows"])


def test_a_series_that_cannot_be_written_leaves_the_old_one(prog):
    folder = Path("hotarc.dumps")
    (folder / "03.pb.gz").mkdir(parents=True)
    for name in "01.pb.gz", "99.pb.gz":
        (folder / name).write_text("old")
    assert "cannot write" in record("--heap", prog, "serve", 1, status=1).stderr
    assert {path.name: path.read_text() for path in folder.iterdir() if path.is_file()} == {
        "01.pb.gz": "old", "99.pb.gz": "old"}


def test_heap_dumps_survive_a_killed_program(prog):
    result = record("--heap", "--sample-bytes", "4K", prog, "serve", 1, "raise", 9, status=137)
    assert "last periodic dump" in result.stderr
    assert top(OUTPUT).row("handle_request")["self"] == pytest.approx(10.5 * MIB, rel=0.15)
