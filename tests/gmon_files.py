"""Builds and takes apart gmon.out files, independently of hotarc."""

import struct
from dataclasses import dataclass, field

from support import run


@dataclass
class Gmon:
    """One histogram, with `bins` as a list, and arcs as (from, to, count)."""

    low: int
    high: int
    bins: list
    arcs: list = field(default_factory=list)
    blocks: list = field(default_factory=list)
    rate: int = 100
    word: str = "Q"
    order: str = "<"

    def pack(self, fields, *values):
        return struct.pack(self.order + fields.replace("W", self.word), *values)

    def hit(self, address, ticks):
        self.bins[(address - self.low) * len(self.bins) // (self.high - self.low)] += ticks

    def packed_bins(self):
        return self.pack(f"{len(self.bins)}H", *self.bins)

    def tagged(self):
        data = b"gmon" + self.pack("I12x", 1)
        if self.bins:
            data += self.pack("BWWII15sc", 0, self.low, self.high, len(self.bins), self.rate,
                              b"seconds", b"s") + self.packed_bins()
        data += b"".join(self.pack("BWWI", 1, *arc) for arc in self.arcs)
        if self.blocks:
            data += self.pack("BI", 2, len(self.blocks))
            data += b"".join(self.pack("WW", *block) for block in self.blocks)
        return data

    def untagged(self, layout, garbage=0):
        """`layout` is bsd, 4.4bsd or solaris. `garbage` fills what Windows leaves unset."""
        fields = {"bsd": "WWI", "4.4bsd": "WWIIIIII", "solaris": "WWW"}[layout]
        rest = (0x51879, self.rate, garbage, garbage, garbage) if layout == "4.4bsd" else ()
        size = len(self.pack(fields, 0, 0, 0, *rest)) + 2 * len(self.bins)
        padding = garbage << 32 if self.word == "Q" else 0
        return (self.pack(fields, self.low, self.high, size, *rest) + self.packed_bins()
                + b"".join(self.pack("WWW", a, b, count | padding) for a, b, count in self.arcs))


def parse(data, word="Q", order="<"):
    """A file as glibc writes it: one histogram, then arcs."""
    header = struct.Struct(f"{order}21x{word}{word}II16x")
    low, high, count, rate = header.unpack_from(data)
    bins = list(struct.unpack_from(f"{order}{count}H", data, header.size))
    arcs = list(struct.iter_unpack(f"{order}x{word}{word}I", data[header.size + 2 * count:]))
    return Gmon(low, high, bins, arcs, rate=rate, word=word, order=order)


def addresses(program, nm="nm"):
    rows = [line.split() for line in run(nm, program).stdout.splitlines()]
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def flat_rows(text):
    """The first table of a report, as {name: (self seconds, calls)}."""
    rows = {}
    for line in text.split("\f")[0].split("name    \n")[1].splitlines():
        cells = line.split(None, 3)
        calls = cells[3].split(None, 3) if cells[3][0].isdigit() else [None, cells[3]]
        rows[calls[-1]] = (float(cells[2]), calls[0] and int(calls[0]))
    return rows
