"""Writing profiles: round trips, determinism, and the tools that must open the result."""

import json
import os
import pty
import random
import subprocess

import pytest

from interchange import (annotate, costs, go_costs, go_pprof, known_costs, parse_folded,
                         random_samples, self_by_name, write)
from support import DATA, HOTARC, ROOT, compile_program, hotarc, missing, need, run, top

SAMPLES = DATA / "interchange"
CPU = SAMPLES / "go-cpu.pb.gz"
FORMS = ["pprof", "folded", "callgrind", "speedscope"]
SHOP = [DATA / "gperftools" / "shop", SAMPLES / "perf.data"]


def convert(form, *arguments, **options):
    return hotarc("convert", "--to", form, *arguments, text=False, **options).stdout


def rows(*arguments, **options):
    return top(*arguments, text=False, **options)["rows"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(8))
def test_round_trip_keeps_each_function_and_its_costs(tmp_path, form, seed):
    rng = random.Random(seed)
    samples = random_samples(rng)
    written = convert(form, write(tmp_path / "p", samples, rng=rng), "--metric", "samples")
    report = top("-", input=written, text=False)
    found = sorted((row["name"].split(" [")[0].replace(";", ":"), row["self"], row["total"])
                   for row in report["rows"])
    assert found == sorted((function.name.replace(";", ":"), *values)
                           for function, values in known_costs(samples).items())
    assert report.codes == [] and report["basis"] != "estimated"
    assert all(row["calls"] is None for row in report["rows"])
    again = convert(form, "-", input=written)
    assert rows("-", input=again) == report["rows"]
    assert again == written or form in ("callgrind", "speedscope")


@pytest.mark.parametrize("options", [[], ["--no-inlines"], ["--by=line"], ["--by=address"],
                                     ["--by=module"], ["--label-root=job,size"]])
def test_pprof_form_loses_nothing(tmp_path, options):
    path = write(tmp_path / "p", random_samples(random.Random(1)))
    assert rows("-", *options, input=convert("pprof", path)) == rows(path, *options)


@pytest.mark.parametrize("form", FORMS + ["raw"])
@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_any_threads_give_the_same_bytes(tmp_path, form, seed):
    rng = random.Random(seed)
    paths = [write(tmp_path / str(number), random_samples(rng, 5), rng=rng) for number in range(30)]
    first = convert(form, *paths, "-j1")
    for jobs in 2, 7:
        rng.shuffle(paths)
        assert convert(form, *paths, f"-j{jobs}") == first


@pytest.mark.parametrize("form", FORMS)
def test_order_does_not_matter_for_arcs_or_fractions(tmp_path, form):
    rng = random.Random(4)
    for number in range(6):
        calls = "".join(f"fn=f{rng.randrange(5)}\n1 {rng.randrange(1, 9) / 10}\n"
                        f"cfn=f{rng.randrange(5)}\ncalls=1 1\n2 1\n" for _ in range(8))
        (tmp_path / str(number)).write_text("events: Ir\n" + calls)
    paths = sorted(tmp_path.iterdir())
    assert len({convert(form, *rng.sample(paths, len(paths))) for _ in range(4)}) == 1


@pytest.mark.parametrize("options", [["--focus=helper"], ["--hide=put|main"], ["--no-inlines"],
                                     ["--label=job=a"], ["--prune-from=put"], ["--label-root=job"]])
def test_filters_apply_to_what_is_written(tmp_path, options):
    path = write(tmp_path / "p", random_samples(random.Random(2)))
    assert costs_of(convert("pprof", path, *options)) == costs(path, *options)


def costs_of(written):
    own = top("-", input=written, text=False)
    return {name: (round(own.column().get(name, 0) * 1e9), round(total * 1e9))
            for name, total in own.column("total").items()}


def test_a_colleague_needs_no_program(case, tmp_path):
    folder = case("gmon-clones")
    inputs = [folder / "prog", folder / "gmon.out"]
    written = convert("pprof", *inputs)
    for options in [], ["--keep-clones"]:
        after = top("-", *options, input=written, text=False)
        assert after.column() == pytest.approx(top(*inputs, *options).column(), abs=1e-8)
        assert "binary-missing" not in after.codes


def test_an_export_joins_its_source_function_by_function():
    """The recording has no build ID for libc, so its names depend on this machine's."""
    alone = {(row["name"], row["file"]): row["total"] for row in rows(*SHOP, "--hide=libc")}
    both = rows(*SHOP, "-", "--hide=libc", input=convert("pprof", *SHOP))
    assert len(both) == len(alone)
    assert {(row["name"], row["file"]): row["total"] / 2 for row in both} == pytest.approx(alone)


@pytest.mark.parametrize("form", FORMS)
def test_estimates_stay_marked(case, form):
    folder = case("gmon-caller-cost")
    inputs = [folder / "prog", folder / "gmon.out"]
    written = convert(form, *inputs)
    for data in written, convert("pprof", "-", input=written):
        assert top("-", input=data, text=False)["basis"] == "estimated"
    scale = 1e9 if form == "folded" else 1
    assert top("-", input=written, text=False)["total"] in (
        pytest.approx(top(*inputs)["total"] * scale), top(*inputs, "--metric=samples")["total"])


def test_callgrind_form_keeps_counts_and_recorded_costs(tmp_path):
    source = SAMPLES / "callgrind.out"
    hotarc("convert", source, "-o", tmp_path / "callgrind.out.2")
    assert top(tmp_path / "callgrind.out.2") == top(source)
    assert self_by_name(annotate(tmp_path / "callgrind.out.2")) == self_by_name(annotate(source))


def test_gmon_counts_reach_callgrind_and_gmon_sum(tmp_path):
    source = "void f(void) { }\nint main(void) { for (int i = 0; i < 7; i++) f(); }\n"
    program = compile_program(tmp_path, source, "-pg")
    run(program, cwd=tmp_path)
    for name, start in ("gmon.sum", b"gmon"), ("x.callgrind", b"# callgrind"):
        hotarc("merge", program, "gmon.out", "gmon.out", "-o", name, cwd=tmp_path)
        assert (tmp_path / name).read_bytes().startswith(start)
        assert top(program, tmp_path / name).row("f")["calls"] == 14
    assert " 14 " in run(need("gprof"), "-b", "-p", program, "gmon.sum", cwd=tmp_path).stdout
    hotarc("merge", "gmon.out", "--to=gmon", "--focus=f", cwd=tmp_path, status=2)


def test_go_opens_and_adds_what_we_write(tmp_path):
    ours = tmp_path / "ours.pb.gz"
    hotarc("convert", CPU, "-o", ours)
    assert go_costs(ours, CPU) == go_costs(CPU, CPU)
    assert go_costs("-lines", ours) == go_costs("-lines", CPU)
    assert go_pprof("-tags", ours) == go_pprof("-tags", CPU)
    heap = SAMPLES / "go-heap.2.pb.gz"
    hotarc("convert", heap, "-o", ours)
    assert go_costs(ours, heap, unit="B") == go_costs(heap, heap, unit="B")
    hotarc("convert", *SHOP, "-o", ours)
    named = {name: values for name, values in costs(*SHOP).items() if "+0x" not in name}
    assert len(named) > 10 and named.items() <= go_costs(ours).items()


def test_the_mark_on_estimates_survives_go(tmp_path):
    hotarc("convert", SAMPLES / "callgrind.out", "-o", tmp_path / "ours")
    go_pprof("-proto", f"-output={tmp_path}/theirs", tmp_path / "ours")
    report = top(tmp_path / "theirs")
    assert (report["basis"], report["total"]) == ("estimated", 2442285)


def test_callgrind_annotate_opens_what_we_write(tmp_path):
    hotarc("convert", CPU, "-o", tmp_path / "x.callgrind")
    expected = go_costs(CPU)
    assert self_by_name(annotate(tmp_path / "x.callgrind")) == {
        name: own for name, (own, _) in expected.items() if own}
    assert {name: value for _, name, value in annotate(tmp_path / "x.callgrind", "--inclusive=yes")
            if "'" not in name} == {name: total for name, (_, total) in expected.items()}


def test_speedscope_opens_what_we_write(tmp_path):
    if not (ROOT / "node_modules" / "speedscope").exists():
        missing("speedscope")
    names = ["x.speedscope.json", "x.folded", "x.pb.gz", "callgrind.out.1"]
    # The viewer ignores inlined calls in profile.proto, and guesses at recursion in callgrind.
    options = [CPU, "--metric=cpu", "--no-inlines", "--hide=descend"]
    for name in names:
        hotarc("convert", *options, "-o", tmp_path / name)
    shown = run(need("node"), ROOT / "tests" / "open_in_speedscope.mjs", need("chromium"),
                *[tmp_path / name for name in names]).stdout
    expected = {name: own for name, (own, _) in costs(*options).items() if own}
    assert [json.loads(line) for line in shown.splitlines()] == [expected] * len(names)


def test_folded_form():
    text = "b;x 1\na;y 0.5\na;z 0.5\na.1;y 2\na;gone -4\na\x1b[0m;y 1\na;y 1\n"
    result = hotarc("convert", "-", "--to=folded", input=text)
    lines = result.stdout.splitlines()
    assert lines == sorted(lines) and "\x1b" not in result.stdout
    assert sum(parse_folded(result.stdout).values()) == 6
    (note,) = result.stderr.splitlines()
    assert "fractions" in note and "negative" in note
    assert sum(parse_folded(convert("folded", CPU).decode()).values()) == 138


def test_losses_are_said_once_and_do_not_fail_strict(tmp_path):
    for form in FORMS:
        result = hotarc("merge", CPU, CPU, CPU, "--strict", "--to", form, "-o", tmp_path / "x")
        assert result.stderr.count("\n") == result.stderr.count("labels") == (form != "pprof")


@pytest.mark.parametrize("name, start", [
    ("a", b"\x1f\x8b"), ("a.folded", b"runtime.main;"), ("a.folded.gz", b"\x1f\x8b"),
    ("a.json", b'{"$schema"'), ("callgrind.out.9", b"# callgrind"), ("a.raw", b"--- symbol")])
def test_the_name_chooses_the_form(tmp_path, name, start):
    hotarc("convert", CPU, "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert top(tmp_path / name)["total"] in (138, 1.38)


def test_no_binary_on_a_terminal():
    ours, theirs = pty.openpty()
    result = subprocess.run([HOTARC, "convert", CPU], stdout=theirs, stderr=subprocess.PIPE)
    os.close(ours), os.close(theirs)
    assert result.returncode == 2 and b"-o FILE" in result.stderr


@pytest.mark.parametrize("form", FORMS)
def test_a_very_deep_stack(form):
    text = ";".join(f"f{level % 1000}" for level in range(100_000)) + " 3\n"
    report = top("-", input=convert(form, "-", input=text.encode()), text=False)
    assert (report.column(), report.row("f500")["total"]) == ({"f999": 3}, 3)
