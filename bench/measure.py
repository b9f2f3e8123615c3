"""Wall time and peak memory of one command."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str]
BUDGET_SECONDS = 3
MOST_RUNS = 300


@dataclass
class Measurement:
    seconds: float
    megabytes: float


def run_once(command: Command, folder: Path, stdin: str, status: int) -> float:
    with open(folder / stdin) as source:
        start = time.perf_counter()
        result = subprocess.run(command, cwd=folder, stdin=source, stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL)
        if result.returncode != status:
            raise subprocess.CalledProcessError(result.returncode, command)
        return time.perf_counter() - start


def measure(command: Command, folder: Path, stdin: str = os.devnull,
            status: int = 0) -> Measurement:
    """The median of the runs that fit the budget. A slow command runs only once."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *command]
        times = [run_once(timed, folder, stdin, status)]
        megabytes = int(peak.read()) / 1024
    if times[0] < BUDGET_SECONDS:
        times = []
        while len(times) < 3 or (sum(times) < BUDGET_SECONDS and len(times) < MOST_RUNS):
            times.append(run_once(command, folder, stdin, status))
    return Measurement(sorted(times)[len(times) // 2], megabytes)
