"""Reading profile.proto, and the filters, against Go's pprof."""

import gzip
import random

import pytest

from interchange import (Frame, Function, Sample, costs, encode, field, go_costs, known_costs,
                         message, parse_go_top, random_samples, write)
from support import DATA, compile_program, hotarc, need, run, top

SAMPLES = DATA / "interchange"
CPU = SAMPLES / "go-cpu.pb.gz"


def chain(*names, labels=(), values=(1, 10)):
    """A sample from names, leaf first."""
    return Sample(tuple((Frame(Function(name, "prog", "a.c", 1), 2),) for name in names),
                  labels, values)


@pytest.mark.parametrize("name, options", [
    ("top", []), ("noinlines", ["--no-inlines"]), ("tagfocus", ["--label", "tenant=south"]),
    ("hide", ["--hide", "spin|step"]), ("show_from", ["--show-from", "descend"]),
    ("prune_from", ["--prune-from", "descend"])])
def test_stored_reports_of_go(name, options):
    expected = parse_go_top((SAMPLES / "expected" / f"go-cpu.{name}.txt").read_text())
    assert costs(CPU, *options) == expected


@pytest.mark.parametrize("name, metric, unit", [
    ("go-heap.2", "inuse_space", "B"), ("go-heap.2", "alloc_objects", ""),
    ("go-heap.1", "alloc_space", "B"), ("go-mutex", "delay", "ns"), ("go-cpu", "samples", "")])
def test_metrics_agree_with_go(name, metric, unit):
    path = SAMPLES / f"{name}.pb.gz"
    assert costs(path, "--metric", metric) == go_costs(f"-sample_index={metric}", path, unit=unit)


@pytest.fixture(scope="module")
def tangled(tmp_path_factory):
    """Random recursive stacks with inlining and labels, over plain names."""
    rng = random.Random(6)
    functions = [Function(f"f{number}", "prog", f"dir/s{number % 3}.c", 1) for number in range(9)]
    samples = [Sample(tuple(tuple(Frame(function, 2 + rng.randrange(2))
                                  for function in rng.choices(functions, k=rng.choice([1, 1, 3])))
                            for _ in range(rng.randrange(1, 6))),
                      [("job", rng.choice("abc")), ("bytes", 1 << rng.randrange(8, 14))]
                      [:rng.randrange(3)], (rng.randrange(1, 9), rng.randrange(1, 10 ** 6)))
               for _ in range(200)]
    return write(tmp_path_factory.mktemp("tangled") / "cpu.pb.gz", samples)


@pytest.mark.parametrize("options", [
    "focus=f1", "ignore=f1|f2", "hide=f[0-3]", "show=f[0-3]", "focus=s1.c hide=f4", "noinlines",
    "focus=f1 ignore=f2", "tagfocus=job=a,b", "tagignore=job=a", "tagfocus=job:c",
    "tagfocus=bytes=1kb:4kb", "tagfocus=2kb:", "tagignore=bytes=:512b", "tagfocus=bytes=1kb",
    "focus=f3 noinlines", "ignore=f3 noinlines"])
def test_filters_agree_with_go(tangled, options):
    words = options.split()
    assert (costs(tangled, *[f"--{word}" for word in words])
            == go_costs(*[f"-{word}" for word in words], tangled))


def test_base_and_mean_agree_with_go():
    old, new = SAMPLES / "go-heap.1.pb.gz", SAMPLES / "go-heap.2.pb.gz"
    assert costs(new, "--base", old) == go_costs(f"-base={old}", new, unit="B")
    ours, theirs = costs(SAMPLES / "go-mutex.pb.gz", "--mean"), go_costs(
        "-mean", SAMPLES / "go-mutex.pb.gz")
    assert ours == {name: pytest.approx(values, abs=1) for name, values in theirs.items()}


def test_fresh_go_recording(tmp_path):
    # Go's own tools are built already, and can profile themselves.
    (tmp_path / "p.go").write_text("package p\n" + "".join(
        f"func f{number}(x int) int {{ return x * {number} }}\n" for number in range(1500)))
    run(need("go"), "tool", "compile", "-cpuprofile=cpu.pb.gz", "p.go", cwd=tmp_path)
    assert costs(tmp_path / "cpu.pb.gz") == go_costs(tmp_path / "cpu.pb.gz")


@pytest.mark.parametrize("seed", range(5))
def test_any_ids_packing_and_field_order(tmp_path, seed):
    rng = random.Random(seed)
    samples = random_samples(rng)
    report = top(write(tmp_path / "p", samples, rng=rng), "--metric", "samples")
    assert {(row["name"], row["module"], row["file"]): (row["self"], row["total"])
            for row in report["rows"]} == {key[:3]: value
                                           for key, value in known_costs(samples).items()}


def test_plain_zstd_and_standard_input():
    plain = gzip.decompress(CPU.read_bytes())
    packed = run(need("zstd"), input=plain, text=False).stdout
    for data in plain, packed:
        assert top("-", input=data, text=False)["rows"] == top(CPU)["rows"]


def test_drop_and_keep_frames(tmp_path):
    path = write(tmp_path / "p", [chain("inner", "alloc", "main"), chain("alloc_kept", "main")],
                 strings=[(7, "alloc.*"), (8, "alloc_kept")])
    assert costs(path) == {"main": (10, 20), "alloc_kept": (10, 10)}


def test_units_default_metric_and_negative_values(tmp_path):
    path = write(tmp_path / "p", [chain("f", values=(-3, 2)), chain(values=(5, 0))],
                 metrics=[("wall", "milliseconds"), ("space", "kb")], strings=[(14, "wall")])
    assert top(path).column() == {"f": -0.003, "[no stack]": 0.005}
    assert top(path, "--metric", "space")["total"] == 2048


def test_unnamed_addresses_are_named_from_the_program_even_after_a_merge(tmp_path):
    program = compile_program(tmp_path, "int work(void) { return 1; }\nint main(void) { }\n",
                              "-pie", "-fPIE")
    (offset,) = [int(line.split()[0], 16) for line in run("nm", program).stdout.splitlines()
                 if line.endswith(" work")]
    base = 0x55550000
    (tmp_path / "far").mkdir()
    path = tmp_path / "far" / "p.pb"
    path.write_bytes(b"".join([
        field(1, message(1, 2)), field(2, message(1, 7)),
        field(3, message(1, base + 0x1000, base + 0x2000, 0x1000, 3)),
        field(4, message(1, 1, base + offset)),
        *[field(6, text) for text in (b"", b"samples", b"count", b"/nowhere/prog")]]))
    assert top(path, program).column() == {"work": 7}
    assert top(path).column() == {f"prog+{offset:#x}": 7}
    hotarc("merge", path, path, "-o", tmp_path / "twice")
    assert top(tmp_path / "twice", program).column() == {"work": 14}


GOOD = encode([chain("f", "main")])


@pytest.mark.parametrize("data, cause", [
    (GOOD[:-3], "cut short"),
    (GOOD + field(2, message(99) + field(2, 1) * 2), "a location that the file does not have"),
    (GOOD + field(2, message(1, 1)), "one value for each sample type"),
    (GOOD + field(2, field(1, b"\x80")), "a sample is malformed"),
    (GOOD + field(4, message(1)), "the id of an earlier one"),
    (GOOD + field(4, message(9) + field(4, message(77))), "a function that the file does not"),
    (GOOD + field(4, message(9) + field(4, message(1)) * 1001), "limit of 1000 inlined calls"),
    (GOOD + field(5, message(9, 1000)), "a string that the file does not have"),
    (GOOD + field(1, message(1, 2)) * 64, "limit of 64"),
    ((GOOD + field(9, 5)) * 2, "a second profile")], ids=range(10))
def test_damage_is_one_line_with_its_place(tmp_path, data, cause):
    (tmp_path / "bad").write_bytes(data)
    (line,) = hotarc("top", "bad", cwd=tmp_path, status=1).stderr.splitlines()
    assert "bad: byte " in line and cause in line


def test_unknown_fields_are_skipped(tmp_path):
    (tmp_path / "p").write_bytes(field(99, b"xyz") + GOOD + b"\xa1\x06" + bytes(8) + field(16, 1))
    assert costs(tmp_path / "p") == {"f": (10, 10), "main": (0, 10)}


@pytest.mark.parametrize("text", [b"\n  a`f+0x1\n  5\n", b"\n@[\n    f+1\n]: 5\n"])
def test_bytes_that_look_like_a_tracers_stack_are_still_a_profile(text):
    data = field(100, text) + encode([chain("leaf")])
    assert top("-", "--metric", "samples", input=data, text=False).column() == {"leaf": 1}
