#!/usr/bin/env python3
"""Compares hotarc's function, inline chain and line with llvm-symbolizer's on random addresses.

    scripts/compare_symbolizer.py build/hotarc PROGRAM [COUNT]

PROGRAM is a little-endian ELF file. Exits with 1 if fewer than 99.9% agree.
"""

import collections
import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple

BASE = 0x7000_0000_0000
CLONE = re.compile(r"( \[clone [^]]*\]|\.(part|isra|constprop|lto_priv|llvm)\.\d+|\.cold)+$")


class Frame(NamedTuple):
    name: str
    file: str
    line: int


def output(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def with_symbols(program: str) -> str:
    """The program's installed debug file, or else the program."""
    for head, rest in re.findall(r"Build ID: (..)(\w+)", output("readelf", "-n", program)):
        if os.path.exists(path := f"/usr/lib/debug/.build-id/{head}/{rest}.debug"):
            return path
    return program


def demangle(names: set[str]) -> dict[str, str]:
    mangled = sorted(name for name in names if name.startswith(("_Z", "_R")))
    stems = "".join(CLONE.sub("", name) + "\n" for name in mangled)
    plain = dict(zip(mangled, output("c++filt", "--no-verbose", text=stems).splitlines()))
    return {name: CLONE.sub("", plain.get(name, name)) for name in names}


def read_symbols(program: str) -> dict[tuple[int, int], set[str]]:
    """The names of each function, by its start and size."""
    listed = re.findall(r"^(\w+) (\w+) [tTwWi] ([^@\n]+)",
                        output("nm", "-S", "--defined-only", with_symbols(program)), re.M)
    plain = demangle({name for _, _, name in listed})
    functions = collections.defaultdict(set)
    for start, size, name in listed:
        functions[int(start, 16), int(size, 16)].add(plain[name])
    return functions


def ask_hotarc(hotarc: str, program: str, addresses: list[int]) -> list[list[Frame]]:
    """Writes a CPU profile in which each address is told apart by its number of samples."""
    headers = re.findall(r"LOAD +(\w+) (\w+)", output("readelf", "-lW", program))
    origin = int(headers[0][1], 16) - int(headers[0][0], 16)
    with tempfile.NamedTemporaryFile() as profile:
        profile.write(struct.pack("<5Q", 0, 3, 0, 1000, 0))
        for count, address in enumerate(addresses, 1):
            profile.write(struct.pack("<3Q", count, 1, BASE + address - origin))
        profile.write(struct.pack("<3Q", 0, 1, 0))
        profile.write(f"{BASE:x}-{BASE + 2**32:x}: {os.path.abspath(program)}\n".encode())
        profile.flush()
        report = output(hotarc, "traces", "--by", "address", "--metric", "samples", "--format",
                        "json", profile.name)
    rows = sorted(json.loads(report)["rows"], key=lambda row: int(row["value"]))
    assert len(rows) == len(addresses)
    return [[Frame(re.sub(r"^0x\w+ | \S+:\d+$", "", frame["name"]), frame["file"] or "",
                   frame.get("line", 0)) for frame in row["frames"]] for row in rows]


def symbolize(program: str, addresses: list[int]) -> list[Any]:
    lines = output("llvm-symbolizer", "--no-demangle", "--output-style=JSON", f"--obj={program}",
                   text="".join(f"{address:#x}\n" for address in addresses)).splitlines()
    return [json.loads(line)["Symbol"] for line in lines]


def ask_llvm(program: str, addresses: list[int]) -> list[list[Frame]]:
    chains = symbolize(program, addresses)
    # Of a separate debug file it reads only the DWARF, unless that file is the one it is given.
    nameless = [i for i, chain in enumerate(chains) if not chain[-1]["FunctionName"]]
    for i, chain in zip(nameless,
                        symbolize(with_symbols(program), [addresses[i] for i in nameless])):
        chains[i] = chain
    plain = demangle({frame["FunctionName"].split("@")[0] for chain in chains for frame in chain})
    return [[Frame(plain[frame["FunctionName"].split("@")[0]], frame["FileName"], frame["Line"])
             for frame in chain] for chain in chains]


def same_place(ours: Frame, theirs: Frame) -> bool:
    """llvm-symbolizer leaves ".." in a path, and can repeat a relative compilation folder."""
    if ours.line != theirs.line or not ours.line:
        return ours.line == theirs.line
    return (os.path.normpath(theirs.file).endswith(ours.file)
            or os.path.realpath(theirs.file) == ours.file)


def compare(ours: list[Frame], theirs: list[Frame], places: dict[str, set[int]]) -> str:
    """How the two agree, or a phrase that starts with "different"."""
    if len(ours) != len(theirs):
        return "different inline depth"
    if not all(map(same_place, ours, theirs)):
        return "different line"
    verdict = "identical"
    for mine, other in zip(ours, theirs):
        if mine.name == other.name:
            continue
        if places[mine.name] & places[other.name]:
            verdict = "the same, by another alias"
        elif other.name and re.search(rf"(^|::| ){re.escape(other.name.split('<')[0])}.*\(",
                                      mine.name):
            verdict = "the same, with the scope and parameters that llvm-symbolizer leaves out"
        else:
            return "different function"
    return verdict


def main(hotarc: str, program: str, count: str = "20000") -> int:
    functions = read_symbols(program)
    spans = sorted(functions)
    chance = random.Random(1)
    chosen: set[int] = set()
    wanted = min(int(count), sum(size for _, size in spans) // 2)
    while len(chosen) < wanted:
        for start, size in chance.choices(spans, [size for _, size in spans],
                                          k=wanted - len(chosen)):
            chosen.add(start + chance.randrange(size))
    addresses = sorted(chosen)
    places = collections.defaultdict(set)
    for (start, _), names in functions.items():
        for name in names:
            places[name].add(start)

    verdicts: collections.Counter[str] = collections.Counter()
    for address, ours, theirs in zip(addresses, ask_hotarc(hotarc, program, addresses),
                                     ask_llvm(program, addresses)):
        verdict = compare(ours, theirs, places)
        verdicts[verdict] += 1
        if verdict.startswith("different") and verdicts[verdict] <= 3:
            print(f"{address:#x}: {verdict}\n  hotarc {ours}\n  llvm   {theirs}")
    for verdict, number in verdicts.most_common():
        print(f"{number:8} {verdict}")
    agreed = sum(n for verdict, n in verdicts.items() if not verdict.startswith("different"))
    print(f"{agreed} of {len(addresses)} agree ({agreed / len(addresses):.3%})")
    return agreed < 0.999 * len(addresses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
