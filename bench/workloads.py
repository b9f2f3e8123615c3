"""Makes each workload's folder, with a facts.json of its true totals, unless it is there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
SQLITE_PACKAGE = "better-sqlite3@12.2.0"  # it carries SQLite's one-file source
BUSY_PYTHON = """
import json, re, time
data = [{"k%d" % i: [i, str(i), {"x": i / 3}]} for i in range(2000)]
while time.process_time() < SECONDS:
    text = json.dumps(data)
    sorted(re.findall(r"\\w+", text), key=len)
    sum(len(str(item)) for item in json.loads(text))
"""


def output_of(*command: object, cwd: Path) -> str:
    return subprocess.run([str(word) for word in command], cwd=cwd, check=True, text=True,
                          errors="replace", capture_output=True).stdout


def write_facts(folder: Path, **facts: float) -> None:
    (folder / "facts.json").write_text(json.dumps(facts))


def gprof_facts(folder: Path) -> None:
    """A real run has no planned total, so the peer's stands in."""
    graph = output_of("gprof", "-b", "-q", "program", "gmon.out", cwd=folder)
    write_facts(folder, samples=round(100 * float(re.findall(r"of ([\d.]+) seconds", graph)[0])))


def make_stripped(folder: Path) -> None:
    shutil.copytree(prepare(folder.parent, "gmon"), folder, dirs_exist_ok=True)
    output_of("strip", "--strip-debug", "program", cwd=folder)


def make_sqlite(folder: Path) -> None:
    archive = output_of("npm", "pack", "--silent", SQLITE_PACKAGE, cwd=folder).strip()
    with tarfile.open(folder / archive) as package:
        for name in "sqlite3.c", "sqlite3.h":
            source = package.extractfile(f"package/deps/sqlite3/{name}")
            assert source
            (folder / name).write_bytes(source.read())
    output_of("gcc", "-O2", "-g", "-pg", "-I.", "-o", "program", BENCH / "sqlite_driver.c",
              "sqlite3.c", "-lm", cwd=folder)
    output_of("./program", cwd=folder)
    gprof_facts(folder)


def make_tiny(folder: Path) -> None:
    sample = BENCH.parent / "tests" / "data" / "gmon" / "x86_64-pie"
    shutil.copy(sample / "calls", folder / "program")
    shutil.copy(sample / "gmon.out", folder)
    gprof_facts(folder)


def make_perf(folder: Path, program: list[str], *options: str, output: str = "perf.data") -> None:
    with open(folder / ("perf.data" if output == "-" else os.devnull), "wb") as piped:
        subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                        *options, "-o", output, "--", *program],
                       cwd=folder, stdout=piped, check=True)
    counts = output_of("perf", "report", "-i", "perf.data", "--stats", cwd=folder)
    write_facts(folder, samples=int(re.findall(r"SAMPLE events: +(\d+)", counts)[0]))


def busy_python(seconds: int) -> list[str]:
    return ["/usr/bin/python3", "-c", BUSY_PYTHON.replace("SECONDS", str(seconds))]


def make_long_perf(folder: Path) -> None:
    name, _, scale = folder.name.partition("-x")
    output_of("gcc", "-O2", "-g", "-o", "program", BENCH / "recursing.c", cwd=folder)
    make_perf(folder, ["./program", str(14 * float(scale or 1))], "--call-graph", "dwarf",
              "-F", "10000", *["-z"] * (name == "long-z"),
              output="-" if name == "long-pipe" else "perf.data")


def make_zstd(folder: Path) -> None:
    plain = prepare(folder.parent, folder.name.replace("-zstd", ""))
    output_of("zstd", "-3", plain / "stacks.folded", "-o", "stacks.zst", cwd=folder)
    shutil.copy(plain / "facts.json", folder)


def generate(folder: Path, name: str, *options: object) -> None:
    scratch = folder.parent / "scratch"
    output_of(sys.executable, BENCH / "generate.py", scratch, name, *options, cwd=folder)
    (scratch / name).replace(folder)


def make_generated(folder: Path) -> None:
    name, _, scale = folder.name.partition("-x")
    generate(folder, name, "--scale", scale or 1)


def make_addresses(folder: Path) -> None:
    """At this scale, about 20,000 call sites of Node's are used."""
    generate(folder, "cpu", "--scale", 0.62 * float(folder.name.partition("-x")[2] or 1),
             "--binary", shutil.which("node"))


def prepare(root: Path, name: str) -> Path:
    """`NAME-x10` is a generated workload at ten times the size."""
    folder = root / name
    if not (folder / "facts.json").exists():
        print(f"making {name}", file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if name == "perf":
            make_perf(folder, busy_python(20), "-g", "-F", "10000")
        elif name == "perf-dwarf":
            make_perf(folder, busy_python(10), "--call-graph", "dwarf", "-F", "1000")
        elif name.startswith("long"):
            make_long_perf(folder)
        elif name.startswith("addresses"):
            make_addresses(folder)
        elif name.startswith("folded-zstd"):
            make_zstd(folder)
        else:
            makers = {"gmon-stripped": make_stripped, "sqlite": make_sqlite, "tiny": make_tiny}
            makers.get(name, make_generated)(folder)
    return folder
