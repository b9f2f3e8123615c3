"""Checks hotarc's answer on each workload, then times it beside the peer and the floor."""

import argparse
import json
import math
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from keys import report_keys
from measure import Command, Measurement, measure
from workloads import BENCH, output_of, prepare

HOTARC = os.environ.get("HOTARC", str(BENCH.parent / "build" / "hotarc"))
FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@dataclass
class Row:
    workload: str
    ours: str
    inputs: str
    peer: str = ""
    floor: str = "cat"
    peer_stdin: str = os.devnull
    is_piped: bool = False
    status: int = 0


GMON = "program gmon.out"
GUNZIP = "libdeflate-gunzip -c"
SYMBOLIZER = "llvm-symbolizer --obj=program"
JSON_PARSE = "node -e JSON.parse(fs.readFileSync('profile.json','utf8'))"
FLAT_REPORT = "perf report -i perf.data --stdio -g none"
OWN_TOP = f"{HOTARC} top cpu.pb.gz"
ROWS = {
    "gmon": Row("gmon", "gprof -b", GMON, f"gprof -b {GMON}"),
    "gmon-x10": Row("gmon-x10", "gprof -b", GMON, f"gprof -b {GMON}"),
    "gmon-stripped": Row("gmon-stripped", "gprof -b -p", GMON, f"gprof -b -p {GMON}"),
    "sqlite": Row("sqlite", "gprof -b -l -p", GMON, f"gprof -b -l -p {GMON}"),
    "tiny": Row("tiny", "gprof -b", GMON, f"gprof -b {GMON}"),
    "cpu": Row("cpu", "top", "cpu.prof", SYMBOLIZER, peer_stdin="addresses.txt"),
    "cpu-pprof": Row("cpu", "top", "cpu.prof", "google-pprof --text program cpu.prof"),
    "heap": Row("heap", "top", "jemalloc.heap", "jeprof --text program jemalloc.heap"),
    "proto": Row("proto", "top", "cpu.pb.gz", "go tool pprof -top cpu.pb.gz", floor=GUNZIP),
    "folded": Row("folded", "flame", "stacks.folded", f"perl {FLAMEGRAPH} stacks.folded"),
    "fleet": Row("fleet", "merge -o merged.gz", "host*.pb.gz",
                 "go tool pprof -proto -output=theirs.gz host*.pb.gz", floor=GUNZIP),
    "perf": Row("perf", "callgraph", "perf.data", "perf report --stdio"),
    "perf-dwarf": Row("perf-dwarf", "top", "perf.data", "perf report --stdio"),
    "ldprofile": Row("ldprofile", "sprof", "./libwork.so libwork.so.profile"),
}
LARGE_ROWS = {
    "long": Row("long", "top", "perf.data", FLAT_REPORT),
    # In pipe mode perf unwinds nothing, so it would not be doing the same job.
    "long-pipe": Row("long-pipe", "top", "perf.data",
                     FLAT_REPORT.replace("perf.data", "../long/perf.data"), is_piped=True),
    "long-z": Row("long-z", "top", "perf.data", FLAT_REPORT),
    "folded-zstd": Row("folded-zstd", "top", "stacks.zst", floor="zstd -dc"),
    "v8": Row("v8", "top", "profile.json", JSON_PARSE),
    "speedscope": Row("speedscope", "top", "profile.json", JSON_PARSE),
    "junk": Row("junk", "top", "junk", floor="head -c 8M", status=1),
    "graph": Row("proto-x4", "graph", "cpu.pb.gz", OWN_TOP, floor=GUNZIP),
    "html": Row("proto-x4", "html -o report.html", "cpu.pb.gz", OWN_TOP, floor=GUNZIP),
    "addresses": Row("addresses", "html -o report.html", "cpu.prof", f"{HOTARC} top cpu.prof"),
    "functions": Row("functions", "html -o report.html", "stacks.folded",
                     f"{HOTARC} top stacks.folded"),
}
ALL_ROWS = ROWS | LARGE_ROWS
SHELL_COMMANDS = ["top", "tree", "peek 1234$", "callgraph"]
SCALED = [("gmon-x0.1", "gmon"), ("gmon", "gmon-x10"),
          *((f"{name}-x0.1", name) for name in ("cpu", "heap", "proto", "folded", "fleet"))]
LARGE_SCALED = [("proto-x0.4" if row.workload == "proto-x4" else f"{name}-x0.1", name)
                for name, row in LARGE_ROWS.items()]


def words(command: str, folder: Path) -> Command:
    return [name for word in command.split()
            for name in (sorted(p.name for p in folder.glob(word)) if "*" in word else [word])]


def heap_bytes(path: Path) -> float:
    """The facts give sampled numbers; this applies jemalloc's documented formula to each."""
    lines = path.read_text().splitlines()
    period = int(lines[0].split("/")[1])
    pairs = [(int(line.split()[1][:-1]), int(line.split()[2]))
             for line in lines[2:] if line.startswith("  t*")]
    return sum(size / -math.expm1(-size / objects / period) for objects, size in pairs)


def check_answer(row: Row, folder: Path) -> None:
    facts = json.loads((folder / "facts.json").read_text())
    is_heap = "sampled_bytes" in facts
    expected = heap_bytes(folder / row.inputs) if is_heap else facts["samples"]
    inputs = words(row.inputs, folder)
    if row.ours.startswith("merge"):
        output_of(HOTARC, *row.ours.split(), *inputs, cwd=folder)
        inputs = ["merged.gz"]
    report = json.loads(output_of(HOTARC, "top", "--format", "json", "--metric",
                                  "inuse_space" if is_heap else "samples", *inputs, cwd=folder))
    for found in report["total"], sum(line["self"] for line in report["rows"]):
        if not math.isclose(found, expected, rel_tol=1e-9):
            sys.exit(f"{folder.name}: hotarc says {found}, but the total is {expected}")


def measure_ours(row: Row, folder: Path) -> Measurement:
    if not row.status:
        check_answer(row, folder)
    if row.is_piped:
        return measure(["sh", "-c", f'cat {row.inputs} | "$0" {row.ours} -', HOTARC], folder)
    return measure([HOTARC, *words(f"{row.ours} {row.inputs}", folder)], folder, status=row.status)


def cell(result: Optional[Measurement]) -> str:
    if not result:
        return "not run"
    time = f"{result.seconds:.3g} s" if result.seconds >= 1 else f"{result.seconds * 1000:.3g} ms"
    return f"{time}, {result.megabytes:.0f} MB"


def compare(name: str, row: Row, folder: Path) -> str:
    ours = measure_ours(row, folder)
    floor = measure(words(f"{row.floor} {row.inputs}", folder), folder)
    peer = None
    if row.peer and shutil.which(row.peer.split()[0]):
        if row.peer.startswith("go "):  # it compiles the tool on first use
            output_of("go", "tool", "-n", "pprof", cwd=folder)
        peer = measure(words(row.peer, folder), folder, row.peer_stdin)
    ratio = f"{peer.seconds / ours.seconds:.3g}x" if peer else ""
    return (f"| {name} | `{row.ours}` | {cell(ours)} | {cell(peer)} | {ratio} "
            f"| {ours.seconds / floor.seconds:.3g}x |")


def scaling(tenth: str, name: str, root: Path) -> str:
    row = ALL_ROWS[name]
    small, large = (measure_ours(row, prepare(root, workload))
                    for workload in (tenth, row.workload))
    return (f"| {name} | {cell(small)} | {cell(large)} | {large.seconds / small.seconds:.1f}x "
            f"| {large.megabytes / small.megabytes:.1f}x |")


def report_shell(folder: Path) -> None:
    """A command's time is what ten of them add to a session."""
    def session(script: str) -> float:
        (folder / "script").write_text(script)
        return measure([HOTARC, "shell", "cpu.pb.gz"], folder, "script").seconds

    loading = session("")
    print(f"\n| {' | '.join(f'`{command}`' for command in SHELL_COMMANDS)} |")
    print("|---" * len(SHELL_COMMANDS) + "|")
    times = [(session(f"{command}\n" * 10) - loading) / 10 for command in SHELL_COMMANDS]
    print(f"| {' | '.join(f'{1000 * time:.0f} ms' for time in times)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ALL_ROWS)}, scaling, shell, "
                        f"browse, or large for those from {next(iter(LARGE_ROWS))} on")
    parser.add_argument("--folder", type=Path, default=BENCH.parent / "build" / "bench")
    parser.add_argument("--no-peers", action="store_true", help="time only hotarc and the floor")
    parser.add_argument("--against", type=Path, help="another build of hotarc, to be the peer")
    options = parser.parse_args()
    root = options.folder.resolve()
    chosen = options.rows or [*ROWS, "scaling", "shell", "browse"]
    if unknown := set(chosen) - {*ALL_ROWS, "scaling", "shell", "browse", "large"}:
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    print("| Workload | Command | hotarc | Peer | Speed-up | Time over floor |")
    print("|---|---|---|---|---|---|")
    for name, row in ALL_ROWS.items():
        if name in chosen or ("large" in chosen and name in LARGE_ROWS):
            row.peer = "" if options.no_peers else row.peer
            if options.against:
                row.peer = f"{options.against.resolve()} {row.ours} {row.inputs}"
            elif name == "long-pipe":
                prepare(root, "long")
            print(compare(name, row, prepare(root, row.workload)), flush=True)
    if scaled := SCALED * ("scaling" in chosen) + LARGE_SCALED * ("large" in chosen):
        print("\n| Workload | A tenth | Whole | Time | Memory |\n|---|---|---|---|---|")
        for tenth, name in scaled:
            print(scaling(tenth, name, root), flush=True)
    if "shell" in chosen:
        report_shell(prepare(root, "proto"))
    if "browse" in chosen:
        report_keys(HOTARC, prepare(root, "proto"))


if __name__ == "__main__":
    main()
