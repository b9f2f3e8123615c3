"""From 20,000 samples on, reports walk only the frames in which stacks differ, on several threads.

The expected values are added up here, one whole stack at a time.
"""

import json
import random
import re
from collections import Counter

import pytest

from interchange import Frame, Function, Sample, encode
from support import Report, hotarc, report

NAMES = [f"f{i}" for i in range(40)]
TRUNK = ("main", *(f"start{i}" for i in range(26)))  # deeper than one round of ordering looks
INLINED = {"f3", "f7", "f8"}


@pytest.fixture(scope="module")
def samples():
    """Values by thread and stack, root first. Some are recursive, prefixes of others, or 0."""
    rng = random.Random(1)
    stacks, values = [TRUNK, ("idle",)], {}
    while len(values) < 21000:
        known = rng.choice(stacks)
        stacks.append(known[:max(len(known) - rng.randrange(4), 1)]
                      + tuple(rng.choices(NAMES, range(40, 0, -1), k=rng.randrange(4))))
        values[rng.choice("ab"), stacks[-1]] = rng.choice([0, 1, 1, 2, 50])
    return values


@pytest.fixture(scope="module")
def path(samples, tmp_path_factory):
    frames = {name: Frame(Function(name, "prog", "a.c", 1), 2) for name in (*NAMES, *TRUNK, "idle")}

    def locations(stack):
        found = []
        for name in stack:
            found.append((frames[name], *(found.pop() if name in INLINED else ())))
        return tuple(found[::-1])

    path = tmp_path_factory.mktemp("large") / "profile"
    path.write_bytes(encode([Sample(locations(stack), [("thread", thread)], (value,))
                             for (thread, stack), value in samples.items()],
                            [("samples", "count")]))
    return path


def without(names):
    return lambda thread, stack: tuple(name for name in stack if name not in names)


VIEWS = {
    "": without(()),
    "--no-inlines": without(INLINED),
    "--hide=^(f1|start3)$": without({"f1", "start3"}),
    "--focus=^f9$": lambda thread, stack: stack * ("f9" in stack),
    "--label=thread=b": lambda thread, stack: stack * (thread == "b"),
    "--prune-from=^f2$": lambda thread, stack: stack[:len(stack) - (
        stack[::-1].index("f2") if "f2" in stack else 0)],
}


def viewed(samples, option):
    stacks = Counter()
    for (thread, stack), value in samples.items():
        stacks[VIEWS[option](thread, stack)] += value
    del stacks[()]
    return +stacks


def add_up(stacks, parts_of):
    sums = Counter()
    for stack, value in stacks.items():
        for part in set(parts_of(stack)):
            sums[part] += value
    return sums


def branches(tree):
    paths = []
    for row in tree["rows"]:
        paths.append((() if row["parent"] is None else paths[row["parent"]]) + (row["name"],))
    return dict(zip(paths, tree["rows"]))


@pytest.mark.parametrize("option", VIEWS)
def test_functions_and_calls(samples, path, option):
    stacks = viewed(samples, option)
    graph = report("callgraph", path, *option.split())
    assert graph.column() == add_up(stacks, lambda stack: stack[-1:])
    assert graph.column("total") == add_up(stacks, lambda stack: stack)
    calls = {(row["name"], call["name"]): call for row in graph["rows"] for call in row["callees"]}
    assert {ends: call["total"] for ends, call in calls.items()} == add_up(
        stacks, lambda stack: zip(stack, stack[1:]))
    assert all(call["inlined"] == (callee in INLINED) for (_, callee), call in calls.items())


@pytest.mark.parametrize("option", VIEWS)
def test_the_tree(samples, path, option):
    stacks = viewed(samples, option)
    tree = branches(report("tree", path, *option.split()))
    assert {stack: row["self"] for stack, row in tree.items() if row["self"]} == stacks
    totals = Counter(stacks)
    for stack in sorted(tree, key=len, reverse=True):
        totals[stack[:-1]] += totals[stack]
        assert tree[stack]["total"] == totals[stack]


def test_an_inverted_tree_that_is_pruned(samples, path):
    stacks = viewed(samples, "")
    totals = add_up(stacks, lambda stack: (stack[:-n - 1:-1] for n in range(1, 5)))
    least = stacks.total() / 200
    tree = branches(report("tree", path, "--inverted", "--min-percent", 0.5))
    assert {stack: row["total"] for stack, row in tree.items() if len(stack) < 5} == {
        stack: total for stack, total in totals.items() if total >= least}


def test_the_calls_that_bridge_what_is_not_drawn(samples, path):
    dot = hotarc("graph", path, "--nodes", 12, "--edge-fraction", 0).stdout
    names = dict(re.findall(r'(?m)^ *(n\d+) \[.*?tooltip="(\w+)', dot))
    drawn = {(names[caller], names[callee]): int(cost.replace(",", "")) for caller, callee, cost
             in re.findall(r'(n\d+) -> (n\d+) \[(?=.*dashed)label=" *([\d,]+)', dot)}

    def bridges(stack):
        kept = [(depth, name) for depth, name in enumerate(stack) if name in names.values()]
        return [(a, b) for (i, a), (k, b) in zip(kept, kept[1:]) if k > i + 1 and a != b]

    assert drawn and drawn.items() <= add_up(viewed(samples, ""), bridges).items()


def test_the_shell_keeps_its_order_through_any_filter(samples, path):
    for_each = "".join(f"top --format json '{option}'\n" for option in VIEWS if option)
    text = hotarc("shell", path, input=for_each).stdout
    for option, answer in zip(filter(None, VIEWS), re.split(r"(?m)^(?=\{)", text)[1:], strict=True):
        assert Report(json.loads(answer)).column("total") == add_up(viewed(samples, option), set)


@pytest.mark.parametrize("command", ["callgraph", "tree", "flame", "graph", "html"])
def test_any_number_of_threads_gives_the_same(path, command):
    assert len({hotarc(command, path, "-j", jobs, "-o", "-").stdout for jobs in (1, 3)}) == 1
