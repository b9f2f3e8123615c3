#!/usr/bin/env python3
"""The gate's verdicts on random sets of real recordings.

With one folder, both sides are drawn from it, so every regression is a false alarm.
"""

import argparse
import json
import os
import random
import subprocess
from collections import Counter
from pathlib import Path

HOTARC = os.environ.get("HOTARC", str(Path(__file__).parent.parent / "build" / "hotarc"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a folder of recordings of one build")
    parser.add_argument("new", type=Path, nargs="?", help="the same, of another")
    parser.add_argument("--runs", type=int, default=10, help="a side")
    parser.add_argument("--trials", type=int, default=200)
    options = parser.parse_args()

    rng = random.Random(1)
    verdicts: Counter[str] = Counter()
    marked = 0
    for _ in range(options.trials):
        old = rng.sample(sorted(options.old.iterdir()), options.runs)
        others = sorted(set((options.new or options.old).iterdir()) - set(old))
        command = [HOTARC, "diff", "--fail-over=2%", "--format=json", *map(str, old),
                   "--vs", *map(str, rng.sample(others, options.runs))]
        result = json.loads(subprocess.run(command, capture_output=True).stdout)
        verdicts[result["verdict"]] += 1
        marked += any(row["significant"] for row in result["rows"])
    print(f"{dict(verdicts)}; {marked} of {options.trials} marked a function")


if __name__ == "__main__":
    main()
