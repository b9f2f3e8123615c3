"""Seeded profiles whose true costs are known, for the statistics of diff and trend."""

import math


def poisson(rng, mean):
    if mean > 50:
        return max(0, round(rng.gauss(mean, math.sqrt(mean))))
    count, left = 0, mean - rng.expovariate(1)
    while left > 0:
        count, left = count + 1, left - rng.expovariate(1)
    return count


def typical_costs(count=60):
    """Shares that add up to 1: `victim` has 5%, and the rest fall off as real ones do."""
    weights = [1 / rank for rank in range(1, count)]
    costs = {f"f{i}": 0.95 * weight / sum(weights) for i, weight in enumerate(weights)}
    return {**costs, "victim": 0.05}


def refactor(costs, names, pieces):
    """`pieces(name)` maps the stacks that take over a function's cost to their shares of it."""
    new = {name: cost for name, cost in costs.items() if name not in names}
    for name in names:
        for stack, share in pieces(name).items():
            new[stack] = new.get(stack, 0) + share * costs[name]
    return costs, new


def lightest_fifth(costs):
    names = sorted(costs, key=costs.get)
    return next(names[:n] for n in range(len(names)) if sum(map(costs.get, names[:n])) >= 0.2)


def refactorings():
    """Old and new costs, in which a fifth of the program moves: its heaviest function, or many."""
    costs, long_tail = typical_costs(), typical_costs(600)
    many = lightest_fifth(costs)
    hosts = {name: f"f{1 + i % 10}" for i, name in enumerate(many)}
    nested = {f"{hosts[name]};{name}" if name in hosts else name: costs[name] for name in costs}
    _, inlined = refactor(costs, many, lambda name: {hosts[name]: 1})

    def thirds(name):
        return {f"{name}_{part}": 1 / 3 for part in "abc"}

    return {
        "renamed, one": refactor(costs, ["f0"], lambda name: {"g": 1}),
        "renamed, many": refactor(costs, many, lambda name: {name + "_new": 1}),
        "split, one": refactor(costs, ["f0"], thirds),
        "split, many": refactor(costs, many, thirds),
        "split, keeping the names": refactor(costs, many, lambda f: {f: 0.7, f + "_part": 0.3}),
        "merged, many": refactor(costs, many, lambda name: {"all": 1}),
        "merged, hundreds": refactor(long_tail, lightest_fifth(long_tail), lambda f: {"all": 1}),
        "inlined, one": refactor(costs, ["f0"], lambda name: {"f1": 0.5, "f2": 0.5}),
        "inlined, many": (nested, inlined),
        "no longer inlined": (inlined, nested),
    }


REFACTORINGS = refactorings()


def write_folded(path, counts):
    path.write_text("".join(f"main;{name} {count}\n" for name, count in counts.items() if count))
    return path


def write_runs(folder, rng, costs, runs=10, samples=2000, noise=0.15, own_noise=0.0):
    """Each run has its own speed (`noise`); so may each function within it (`own_noise`)."""
    folder.mkdir(exist_ok=True)
    paths = []
    for run in range(runs):
        speed = rng.lognormvariate(0, noise)
        counts = {name: poisson(rng, samples * cost * speed * rng.lognormvariate(0, own_noise))
                  for name, cost in costs.items()}
        paths.append(write_folded(folder / f"{run}.folded", counts))
    return paths


def write_dumps(folder, series, rng=None, period=512 << 10, size=1024, kept=()):
    """Dumps as Go writes them, with names in them. `series` maps "leaf;caller" to bytes per dump.

    With `rng` they are sampled: afresh in each dump, or once and for all if the stack is `kept`.
    """
    chance = -math.expm1(-size / period) if rng else 1
    addresses, held, paths = {}, {}, []
    for dump in range(len(next(iter(series.values())))):
        lines = [f"heap profile: 1: 1 [1: 1] @ heap/{2 * period if rng else 2}"]
        for stack, values in series.items():
            count = round(values[dump] / size)
            if rng and stack in kept:
                added = values[dump] - (values[dump - 1] if dump else 0)
                count = held[stack] = held.get(stack, 0) + poisson(rng, added / size * chance)
            elif rng:
                count = poisson(rng, count * chance)
            frames = {name: addresses.setdefault(name, 0x1001 + 16 * len(addresses))
                      for name in stack.split(";")}
            pair = f"{count}: {count * size}"
            lines.append(f"{pair} [{pair}] @ " + " ".join(map(hex, frames.values())))
            lines += [f"#\t{at - 1:#x}\t{name}+0x1\tapp.go:7" for name, at in frames.items()]
        paths.append(folder / f"app.{dump + 1}.heap")
        paths[-1].write_text("\n".join(lines) + "\n\n# runtime.MemStats\n")
    return paths
