"""What docs/architecture.md promises of the source's shape."""

import graphlib
import re
from collections import Counter

from support import ROOT

SRC = ROOT / "src"
USES = {
    "base": [],
    "model": ["base"],
    "sources": ["base"],
    "formats": ["model"],
    "symbols": ["model"],
    "load": ["formats", "symbols", "sources"],
    "analysis": ["symbols"],
    "export": ["analysis", "formats"],
    "reports": ["export"],
    "preload": [],
    "record": ["load", "export", "preload"],
    "run": ["reports", "record"],
    "cli": ["run"],
    "compat": ["cli"],
    "main.c": ["compat"],
}
TEXTS = {str(path.relative_to(SRC)): path.read_text() for path in sorted(SRC.rglob("*.[ch]"))}
INCLUDES = [(path, included) for path, text in TEXTS.items()
            for included in re.findall(r'#include "(.*)"', text)]


def reachable(layer):
    return {layer}.union(*(reachable(used) for used in USES[layer]))


def layer_of(path):
    return path.split("/")[0]


def test_includes_point_downward():
    assert len(INCLUDES) > 1000
    assert [(path, included) for path, included in INCLUDES
            if layer_of(included) not in reachable(layer_of(path))] == []


def test_no_files_include_each_other_in_a_circle():
    """A .c file and its header count as one."""
    order = graphlib.TopologicalSorter()
    for path, included in INCLUDES:
        if path[:-2] != included[:-2]:
            order.add(path[:-2], included[:-2])
    assert len(list(order.static_order())) > 100


def test_no_two_types_share_a_tag():
    tags = Counter(tag for text in TEXTS.values()
                   for tag in re.findall(r"\b(?:struct|enum|union) (\w+) \{", text))
    assert tags["profile"] == 1
    assert [tag for tag, count in tags.items() if count > 1] == []


def test_no_folder_is_a_hall():
    sizes = Counter(path.rpartition("/")[0] for path in TEXTS if path.endswith(".c"))
    assert max(sizes.values()) <= 24


def test_only_readers_know_a_format_by_its_name():
    comparing = re.compile(r"(strcmp|strstr|starts_with)\([^;]*origin[^;]*format")
    assert [path for path, text in TEXTS.items()
            if layer_of(path) != "formats" and comparing.search(text)] == []


def test_only_the_command_line_prints_or_exits():
    printing = re.compile(r"(?<![\w.>])(f?printf|f?puts|perror|exit)\(")
    assert [path for path, text in TEXTS.items() if layer_of(path) not in ("cli", "compat")
            and printing.search(re.sub(r'".*"', "", text))] == ["base/memory.c", "base/progress.c"]
