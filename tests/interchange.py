"""Made-up profiles with known answers, and the peers' reports as dictionaries."""

import gzip
import re
from collections import Counter, namedtuple

from support import need, run, top

Function = namedtuple("Function", "name module file line")
# A location is a tuple of frames, innermost first; a stack a tuple of locations, leaf first.
Frame = namedtuple("Frame", "function line")
Sample = namedtuple("Sample", "stack labels values")


def varint(value):
    value &= (1 << 64) - 1
    data = bytearray()
    while value >= 0x80:
        data.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(data) + bytes([value])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Fields 1, 2, 3 and so on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class Ids(dict):
    """Gives each new key the next of some ids."""

    def __init__(self, ids):
        super().__init__()
        self.ids = iter(ids)

    def __missing__(self, key):
        return self.setdefault(key, next(self.ids))


def encode(samples, metrics=(("samples", "count"), ("cpu", "nanoseconds")), rng=None, strings=()):
    """A profile.proto. With `rng` its ids, load address, packing and order of fields are random.
    `strings` are (field number, text) pairs of the heading."""
    def ids():
        if not rng:
            return Ids(range(1, 1 << 30))
        of_every_length = {1 + rng.getrandbits(rng.randrange(1, 41)) for _ in range(2000)}
        return Ids(rng.sample(sorted(of_every_length), 1000))

    def numbers(number, values):
        if rng and rng.random() < 0.5:
            return b"".join(field(number, value) for value in values)
        return field(number, b"".join(map(varint, values)))

    table, locations, functions, modules = Ids(range(1 << 30)), ids(), ids(), ids()
    table[""], modules["prog"]
    parts = [field(number, table[text]) for number, text in strings]
    for stack, labels, values in samples:
        tags = b"".join(field(3, message(table[key], table[value]) if isinstance(value, str)
                              else message(table[key], 0, value)) for key, value in labels)
        parts.append(field(2, numbers(1, [locations[place] for place in stack])
                           + numbers(2, values) + tags))
    base = rng.randrange(1, 1 << 16) << 28 if rng else 1 << 28
    for frames, number in locations.items():
        lines = b"".join(field(4, message(functions[function], line)) for function, line in frames)
        offset = sum(line * 16 for _, line in frames)
        parts.append(field(4, message(number, modules[frames[-1].function.module], base + offset)
                           + lines))
    for function, number in functions.items():
        name = table[function.name]
        parts.append(field(5, message(number, name, name, table[function.file], function.line)))
    if rng:
        rng.shuffle(parts)
    parts += [field(3, message(number, base, base + (1 << 24), 0, table["/srv/" + name], 0, 1))
              for name, number in modules.items()]
    parts += [field(1, message(table[name], table[unit])) for name, unit in metrics]
    parts.append(field(11, message(table["cpu"], table["nanoseconds"])))
    return b"".join(parts + [field(6, text.encode()) for text in table])


FUNCTIONS = [Function(name, module, file, 10 * place + 1) for place, (name, module, file) in
             enumerate([("main", "prog", "main.c"), ("helper", "prog", "a.c"),
                        ("helper", "prog", "b.c"), ("helper", "prog", "sub/b.c"),
                        ("helper", "libx.so", "a.c"), ("put(int)", "prog", "put.cc"),
                        ("put(char const*)", "prog", "put.cc"), ("operator new", "libx.so", "n.cc"),
                        ("(anonymous namespace)::f<1, 2>()", "prog", "f.cc"),
                        ("<[u8; 4] as core::Tr<'a>>::go", "libx.so", "lib.rs"),
                        ("sync.(*Mutex).Unlock", "prog", "m.go"), ('café "😀" \\', "prog", "é.c"),
                        ("#1 worker", "prog", "w.c"), ("(7) seven", "libx.so", "(8) e.c")])]


def random_samples(rng, count=40):
    """Recursion, inlining, labels and awkward names. Every function has a cost of its own."""
    def location(host):
        peers = [function for function in FUNCTIONS if function.module == host.module]
        levels = rng.choices(peers, k=rng.choice([0, 0, 1, 2])) + [host]
        return tuple(Frame(function, function.line + rng.randrange(3)) for function in levels)

    samples = []
    for leaf in FUNCTIONS + rng.choices(FUNCTIONS, k=count):
        callers = rng.choices(FUNCTIONS, k=rng.randrange(6))
        stack = ((Frame(leaf, leaf.line),), *map(location, callers))
        labels = rng.sample([("job", "a"), ("host", "b"), ("size", 4096)], rng.randrange(4))
        ticks = rng.randrange(1, 1000)
        samples.append(Sample(stack, labels, (ticks, ticks * 10 ** 6 + rng.randrange(1000))))
    return samples


def write(path, samples, **options):
    path.write_bytes(gzip.compress(encode(samples, **options), 1))
    return path


def known_costs(samples, column=0):
    """Self and total by function."""
    own, total = Counter(), Counter()
    for stack, _, values in samples:
        own[stack[0][0].function] += values[column]
        for function in {frame.function for location in stack for frame in location}:
            total[function] += values[column]
    return {function: (own[function], total[function]) for function in total}


def costs(*arguments):
    """hotarc's self and total by name, in nanoseconds, bytes or counts."""
    report = top(*arguments)
    scale = 1e9 if report["unit"] == "seconds" else 1
    own, total = report.column("self"), report.column("total")
    return {name: (round(own.get(name, 0) * scale), round(total.get(name, 0) * scale))
            for name in {*own, *total}}


def parse_go_top(text):
    units = {"": 1, "ns": 1, "ms": 10 ** 6, "B": 1}
    rows = re.findall(r"^ *(-?\d+)(\w*) +\S+% +\S+% +(-?\d+)(\w*) +\S+% +(.*?)"
                      r"(?: \((?:partial-)?inline\))?$", text, re.M)
    assert rows, text
    return {name: (int(own) * units[own_unit], int(total) * units[unit])
            for own, own_unit, total, unit, name in rows if int(own) or int(total)}


def go_pprof(*arguments):
    return run(need("go"), "tool", "pprof", "-symbolize=none", *arguments).stdout


def go_costs(*arguments, unit="ns"):
    return parse_go_top(go_pprof("-top", "-nodefraction=0", f"-unit={unit}", *arguments))


def parse_annotate(text):
    """The first event of callgrind_annotate's table, as (file, name, value) rows."""
    table = text.split("file:function")[1].split("\n\n")[0]
    rows = re.findall(r"^ *([\d,]+) (?:[ \d,.]|\([ \d.]+%\))*? (\S+?):(.*?)(?: \[[/?].*\])?$",
                      table, re.M)
    assert rows, text
    return [(file, name, int(value.replace(",", ""))) for value, file, name in rows]


def annotate(path, *options):
    result = run(need("callgrind_annotate"), "--auto=no", "--threshold=100", *options, path)
    assert result.stderr == ""
    return parse_annotate(result.stdout)


def self_by_name(rows):
    """Levels of recursion are added to their function."""
    values = Counter()
    for _, name, value in rows:
        values[re.sub(r"'\d+$", "", name)] += value
    return dict(+values)


def parse_folded(text):
    stacks = Counter()
    for line in text.splitlines():
        stack, value = line.rsplit(" ", 1)
        stacks[stack] += int(value)
    return stacks
