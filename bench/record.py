"""What `hotarc record` costs by each method, beside `perf record` and libprofiler."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Command

BENCH = Path(__file__).resolve().parent
HOTARC = os.environ.get("HOTARC", str(BENCH.parent / "build" / "hotarc"))
PAIRED_RUNS = int(os.environ.get("RUNS", 7))
PERF = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "997", "-o", "perf.data"]
TOOLS = {
    "hotarc, perf events": [HOTARC, "record", "--method", "perf-events", "--"],
    "hotarc, tracing": [HOTARC, "record", "--method", "tracing", "--"],
    "`perf record --call-graph dwarf,65528`": [*PERF, "--call-graph", "dwarf,65528", "--"],
    "`perf record -g`": [*PERF, "-g", "--"],
    "libprofiler": ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=cpu.prof"],
}


@dataclass
class Run:
    elapsed: float  # of the program, by its own clock
    tool_cpu: float  # outside the program's process
    lag: float  # from the program's end to the tool's


def run(tool: Command, mode: str, folder: str) -> Run:
    before = os.times()
    output = subprocess.run([*tool, "./recorded", mode], cwd=folder, check=True,
                            capture_output=True, text=True).stdout
    ended, after = time.monotonic(), os.times()
    elapsed, cpu, program_ended = map(float, output.split())
    whole = (after.children_user + after.children_system
             - before.children_user - before.children_system)
    return Run(elapsed, whole - cpu, ended - program_ended)


def paired(tool: Command, mode: str, folder: str) -> tuple[float, float]:
    """The median of the added time, and of the lag."""
    pairs = [(run(tool, mode, folder), run([], mode, folder)) for _ in range(PAIRED_RUNS)]
    return (statistics.median(recorded.elapsed / plain.elapsed - 1 for recorded, plain in pairs),
            statistics.median(recorded.lag for recorded, _ in pairs))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O2", "-g", "-pthread", "-o", "recorded", BENCH / "recorded.c"],
                       cwd=folder, check=True)
        print("| Recorder | Computing | Ping-pong | 1,000 idle threads | After the end |")
        print("|---|---|---|---|---|")
        for name, tool in TOOLS.items():
            if not shutil.which(tool[0]):
                print(f"| {name} | not run | | | |")
                continue
            computing, lag = paired(tool, "compute", folder)
            ping_pong, _ = paired(tool, "ping-pong", folder)
            idle = run(tool, "idle", folder)
            print(f"| {name} | {computing:+.1%} | {ping_pong:+.0%} "
                  f"| {max(idle.tool_cpu, 0) / idle.elapsed:.1%} | {1000 * lag:.0f} ms |",
                  flush=True)


if __name__ == "__main__":
    main()
