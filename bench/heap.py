"""What `record --heap` costs beside heaptrack and jemalloc, and how right its peak is."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Command

BENCH = Path(__file__).resolve().parent
HOTARC = os.environ.get("HOTARC", str(BENCH.parent / "build" / "hotarc"))
PAIRED_RUNS = 7
PYTHON_WORK = """
import json, time
for turn in range(120):
    rows = [{"id": i, "name": f"row {i}", "tags": [str(i), i / 3]} for i in range(10000)]
    sorted(json.loads(json.dumps(rows)), key=lambda row: row["name"])
print("seconds", time.process_time())
"""
WORKLOADS = {
    "Python on `malloc`": ["/usr/bin/python3", "-c", PYTHON_WORK],
    "`malloc` and `free`, 16 to 256 bytes": ["./allocate", "loop", "16", "256", "100000000"],
    "`malloc` and `free`, 1 KiB": ["./allocate", "loop", "1024", "1024", "100000000"],
}
JEMALLOC = ["env", "LD_PRELOAD=libjemalloc.so.2"]
JEMALLOC_PROFILING = "MALLOC_CONF=prof:true,prof_accum:true,prof_final:true,lg_prof_sample:15"


def cpu_seconds(command: Command, folder: Path) -> tuple[float, float]:
    """Of the program alone, and of the whole command."""
    before = os.times()
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True,
                            env={**os.environ, "PYTHONMALLOC": "malloc"}).stdout
    after = os.times()
    whole = (after.children_user + after.children_system
             - before.children_user - before.children_system)
    return float(re.findall(r"seconds (\S+)", output)[0]), whole


def overhead(tool: Command, base: Command, work: Command, folder: Path, runs: int) -> str:
    if not shutil.which(tool[0]):
        return "not run"
    pairs = [(cpu_seconds(tool + work, folder), cpu_seconds(base + work, folder))
             for _ in range(runs)]
    program, whole = (statistics.median(profiled[part] / plain[part] for profiled, plain in pairs)
                      for part in (0, 1))
    return f"{program:.3g}x, {whole:.3g}x"


def peak_errors(megabytes: int, rounds: int, folder: Path, runs: int) -> str:
    errors = []
    for _ in range(runs):
        cpu_seconds([HOTARC, "record", "--heap", "./allocate", "hold", str(megabytes), str(rounds)],
                    folder)
        report = subprocess.check_output(
            [HOTARC, "top", "--metric", "peak_space", "--format", "json"], cwd=folder)
        errors.append(json.loads(report)["total"] / (megabytes * 1e6) - 1)
    return f"{statistics.mean(errors):+.1%} on average, {max(errors, key=abs):+.1%} at worst"


def main() -> None:
    with_peers = "--no-peers" not in sys.argv
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["cc", "-O2", "-g", "-o", folder / "allocate", BENCH / "allocate.c"],
                       check=True)
        print("| CPU time over the plain run: the program's, and with the tool's | hotarc "
              "| jemalloc's profiling | heaptrack |\n|---|---|---|---|")
        for title, work in WORKLOADS.items():
            cells = [overhead([HOTARC, "record", "--heap", "--"], [], work, folder, PAIRED_RUNS)]
            if with_peers:
                # heaptrack logs every call, so it gets a tenth of the loop.
                short = [word.removesuffix("0") if len(word) == 9 else word for word in work]
                cells += [overhead([*JEMALLOC, JEMALLOC_PROFILING], JEMALLOC, work, folder, 1),
                          overhead(["heaptrack"], [], short, folder, 1)]
            print(f"| {title} | {' | '.join(cells)} |", flush=True)
        print("\n| Error of the peak | Reached once | Held while it is replaced 20 times |")
        print("|---|---|---|")
        for megabytes, runs in (100, 10), (1000, 3):
            cells = [peak_errors(megabytes, rounds, folder, runs) for rounds in (1, 20)]
            print(f"| {megabytes} MB, {runs} runs | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
