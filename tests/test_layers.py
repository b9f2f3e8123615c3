"""The direction of includes that docs/architecture.md promises."""

import re

from support import ROOT

USES = {
    "base": [],
    "model": ["base"],
    "formats": ["model"],
    "symbols": ["model"],
    "analysis": ["symbols"],
    "reports": ["analysis"],
    "sources": ["base"],
    "pipeline": ["formats", "reports", "sources"],
    "cli": ["pipeline"],
}
SOURCES = sorted((ROOT / "src").rglob("*.[ch]"))


def reachable(layer):
    return {layer}.union(*(reachable(used) for used in USES[layer]))


def layer_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def test_includes_point_downward():
    includes = [(path, included) for path in SOURCES
                for included in re.findall(r'#include "(\w+)/', path.read_text())]
    assert includes
    assert [pair for pair in includes if pair[1] not in reachable(layer_of(pair[0]))] == []


def test_only_the_command_line_prints_or_exits():
    allowed = {"memory.c", "progress.c"}
    printing = re.compile(r"(?<![\w.>])(f?printf|f?puts|perror|exit)\(")
    offenders = [path.name for path in SOURCES if layer_of(path) != "cli"
                 and printing.search(re.sub(r'".*"', "", path.read_text()))]
    assert set(offenders) <= allowed
