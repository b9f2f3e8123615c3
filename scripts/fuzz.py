"""Seeds each fuzz target from the project's samples, runs it, and prints one line for each."""

import argparse
import gzip
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
WORK = ROOT / "build-fuzz"
LONGEST_INPUT = 4096
TEXT_SEEDS = {
    "symspec": [b"leaf", b"calls.c:12", b"calls.c:leaf/:main", b"123"],
    "operand": [b"https://u:p@localhost:1@3/pprof/heap?x=1", b"top 5 'a b' -c >file"],
    "server-reply": [b"num_symbols: 2\n0x1000 f\n0x2000\tg--h\n", b"prog\0--flag"],
}


def samples() -> list[Path]:
    return [path for path in sorted(DATA.rglob("*")) if path.is_file()
            and "expected" not in str(path.relative_to(DATA)) and "options" not in path.parts
            and path.suffix not in (".c", ".cc", ".h", ".md", ".sh", ".py", ".go", ".js")]


def windows_program() -> bytes:
    program = WORK / "seed.exe"
    subprocess.run(["x86_64-w64-mingw32-gcc", "-nostdlib", "-x", "c", "-", "-o", program],
                   input=b"int f(void) { return 1; } int start(void) { return f(); }", check=True)
    return program.read_bytes()


def seeds_for(target: str) -> list[bytes]:
    if target in TEXT_SEEDS:
        return TEXT_SEEDS[target]
    contents = [path.read_bytes() for path in samples()]
    programs = [data for data in contents if data.startswith(b"\x7fELF")]
    if target == "pe":
        return [windows_program()]
    if target == "elf":
        return [data for data in programs if len(data) <= 8 * LONGEST_INPUT]
    if target == "memory-map":
        return [data[data.find(b"MAPPED_"):] for data in contents if b"MAPPED_" in data]
    # libFuzzer drops the seeds that reach nothing new, so every format may have them all.
    profiles = [data for data in contents if data not in programs]
    return profiles + [gzip.decompress(data) for data in profiles if data.startswith(b"\x1f\x8b")]


def fuzz(target: str, seconds: int) -> bool:
    corpus, findings = WORK / "corpus" / target, WORK / "findings" / target
    shutil.rmtree(findings, ignore_errors=True)
    for folder in corpus, findings:
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_for(target)):
        (corpus / f"seed{number}").write_bytes(seed)
    longest = LONGEST_INPUT * {"elf": 8, "whole": 4, "perf-data": 2, "pe": 2}.get(target, 1)
    log = WORK / f"{target}.log"
    with open(log, "w") as output:
        status = subprocess.run(
            [WORK / "fuzz", corpus, f"-max_total_time={seconds}", f"-max_len={longest}",
             "-timeout=20", "-malloc_limit_mb=512", "-print_final_stats=1",
             f"-artifact_prefix={findings}/"],
            cwd=DATA, env={**os.environ, "HOTARC_FUZZ_TARGET": target, "DEBUGINFOD_URLS": ""},
            stdout=output, stderr=output).returncode
    runs = re.search(r"executed_units: (\d+)", log.read_text(errors="replace"))
    verdict = f"FOUND SOMETHING: see {log.relative_to(ROOT)}" if status else f"clean, {seconds} s"
    print(f"{target:16} {int(runs[1]) if runs else 0:12,} inputs  {verdict}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    targets = options.targets or subprocess.check_output(
        [ROOT / "build" / "fuzz"], text=True).split()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda target: fuzz(target, options.seconds), targets))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
