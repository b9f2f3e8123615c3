"""Small profiles shaped to make an analysis slow, large or wrong."""

import json

import pytest
from pytest import approx

from interchange import Frame, Function, Sample, encode, field
from support import SANITIZED, Report, capped, hotarc, report, top

MANY = 20_000
MUCH = 10**9


def write_calls(path, costs, arcs):
    """A callgrind file. `costs` maps names to self costs; an arc is (from, to, calls, cost)."""
    path.write_text("events: Ir\n" + "".join(f"fn={name}\n1 {costs[name]}\n" for name in costs)
                    + "".join(f"fn={caller}\ncfn={callee}\ncalls={calls} 1\n1 {cost}\n"
                              for caller, callee, calls, cost in arcs))
    return path


def chain(prefix, cost):
    """Each calls the one before it."""
    return [(f"{prefix}{n + 1}", f"{prefix}{n}", 1, cost) for n in range(MANY)]


def fan(caller, callee, cost):
    return [(caller.format(n), callee.format(n), 1, cost) for n in range(MANY)]


PART = MUCH // MANY
SHAPES = {
    "many callers under a long chain":
        ({"leaf": MUCH}, fan("c{}", "leaf", PART) + fan("d0", "c{}", PART) + chain("d", MUCH)),
    "many callers over a long chain":
        ({"d0": MUCH}, chain("d", MUCH) + fan("c{}", f"d{MANY}", PART)),
    "a huge cycle entered everywhere":
        ({"d5": MUCH}, chain("d", MUCH) + [("d0", f"d{MANY}", 1, MUCH)] + fan("c{}", "d{}", PART)),
    "many leaves under calls that cost nothing":
        ({f"k{n}": PART for n in range(MANY)}, fan("d0", "k{}", 0) + chain("d", 0)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_stacks_are_estimated_in_bounded_time_and_space(tmp_path, shape):
    costs, arcs = SHAPES[shape]
    path = write_calls(tmp_path / "calls", costs, arcs)
    filtered = hotarc("--format", "json", path, "--ignore", "nothing", preexec_fn=capped())
    assert Report(json.loads(filtered.stdout)).column() == approx(costs)
    assert ("stop short" in filtered.stderr) == ("cost nothing" not in shape)
    assert "digraph" in hotarc("graph", "-n", "0", path, preexec_fn=capped()).stdout


@pytest.mark.parametrize("step", [1, -1])
def test_filtered_calls_do_not_depend_on_the_order_of_arcs(tmp_path, step):
    arcs = [("a", "b", 5, 0), ("main", "a", 1, 0)][::step]
    ours = report("callgraph", write_calls(tmp_path / "calls", {"main": 9}, arcs), "--ignore", "z")
    assert [(caller["name"], caller["calls"]) for caller in ours.row("b")["callers"]] == [("a", 5)]


def test_calls_have_no_labels(tmp_path):
    path = write_calls(tmp_path / "calls", {"f": 9}, [("main", "f", 5, 9)])
    assert top(path, "--label", "job=x")["rows"] == []
    assert top(path, "--ignore-label", "job=x").column("calls") == {"f": 5}


def test_call_counts_stop_at_their_limit_and_say_so(tmp_path):
    arcs = [(caller, "f", 2**63 - 1, 3) for caller in "abc"]
    ours = top(write_calls(tmp_path / "calls", {"f": 9}, arcs))
    assert ours.row("f")["calls"] == 2**64 - 1 and ours.codes == ["saturated"]


def test_two_versions_of_one_library_stay_apart_in_a_diff(tmp_path):
    def write(name, *versions):
        (tmp_path / name).write_text("events: Ir\nfl=a.c\n" + "".join(
            f"ob=/x/libs.so.{version}\nfn=f\n1 {cost}\n" for version, cost in versions))
        return tmp_path / name
    old = write("old", ("1", 50), ("3.0", 70))
    for newer in "3.0", "3.1":
        rows = report("diff", old, write("new", ("1", 51), (newer, 72)))["rows"]
        assert sorted((row["old"], row["new"]) for row in rows) == [(50, 51), (70, 72)]


def write_leaves(path, names, **options):
    def place(name):
        return (Frame(Function(name, "prog", "a.c", 1), 1),)
    samples = [Sample((place(name), place("main")), (), (1, 10)) for name in names]
    path.write_bytes(encode(samples, **options))
    return path


DROP_FRAMES, KEEP_FRAMES = 7, 8
BACKTRACKS = "(a+)+b+[a-z]"


@pytest.mark.parametrize("length, count", [(50, 1), (20, MANY)], ids=["once", "often"])
@pytest.mark.parametrize("strings", [[(DROP_FRAMES, BACKTRACKS)],
                                     [(DROP_FRAMES, "a.*"), (KEEP_FRAMES, BACKTRACKS)]],
                         ids=["drop", "keep"])
def test_a_profiles_own_patterns_cannot_run_away(tmp_path, strings, length, count):
    path = write_leaves(tmp_path / "p", [f"{'a' * length}b{n}" for n in range(count)],
                        strings=strings)
    message = hotarc(path, status=1, preexec_fn=capped()).stderr
    assert "limit" in message and "--all-frames" in message
    assert len(top(path, "--all-frames").column()) == count


def test_a_faulty_pattern_in_a_profile_is_shown_as_text(tmp_path):
    path = write_leaves(tmp_path / "p", ["f"], strings=[(DROP_FRAMES, "\x1b[31m(")])
    message = hotarc(path, status=1).stderr
    assert "drop_frames" in message and "\x1b" not in message


@pytest.mark.parametrize("option", ["--focus", "--ignore", "--hide", "--show", "--show-from",
                                    "--prune-from"])
def test_a_match_that_is_given_up_is_an_error(option):
    message = hotarc("-", option, BACKTRACKS, input="a" * 50 + "b1 1\n", status=2).stderr
    assert option in message and "limit" in message


def test_patterns_match_long_names_and_any_bytes():
    """The first needs more backtracking memory than PCRE2's compiled code has."""
    for pattern, name in ("^(a|b)*c$", "ab" * 50_000 + "c"), ("^x.y$", "x\udcffy"):
        ours = top("-", "--focus", pattern, input=f"{name} 3\nd 1\n", errors="surrogateescape")
        assert list(ours.column().values()) == [3]


@pytest.mark.parametrize("name, first_line, is_shown", [
    (".env.js", "", False),
    ("settings.py", 'KEY = """-----BEGIN RSA PRIVATE KEY-----', False),
    ("pem.py", 'HEADING = "-----BEGIN RSA PRIVATE KEY-----"', True)])
def test_settings_and_keys_are_not_shown_as_source(tmp_path, name, first_line, is_shown):
    (tmp_path / name).write_text(first_line + "\nsecond line\n")
    listing = hotarc("list", "f", "-", input=f"events: Ir\nfl={tmp_path / name}\nfn=f\n2 5\n")
    assert ("second line" in listing.stdout) == is_shown


def test_functions_that_share_a_long_path_are_paired_in_little_memory(tmp_path):
    path = tmp_path / "calls"
    path.write_text(f"events: Ir\nfl={'x' * 80_000}\n"
                    + "".join(f"fn=f{n}\n1 5\n" for n in range(2000)))
    text = hotarc("diff", path, path, "-j", "1", preexec_fn=capped(128)).stdout
    assert "10,000" in text and "▲" not in text


def test_a_huge_name_on_many_lines_is_refused(tmp_path):
    def profile(line_count):
        return (f"events: Ir\nfl=a.c\nfn={'x' * 500_000}\n"
                + "".join(f"{line + 1} 1\n" for line in range(line_count)))
    assert top("-", "--by", "line", input=profile(3))["total"] == 3
    refusal = hotarc("-", "--by", "line", input=profile(MANY), status=1, preexec_fn=capped())
    assert "names written out at each use" in refusal.stderr


@pytest.mark.skipif(SANITIZED, reason="the budget follows a cap on memory")
def test_deep_inlining_on_a_deep_stack_is_refused(tmp_path):
    def write(depth):
        sample = field(2, field(1, b"\1" * depth) + field(2, b"\1\1"))
        (tmp_path / "p").write_bytes(one_place + sample)
        return tmp_path / "p"
    place = tuple(Frame(Function(f"f{n}", "prog", "a.c", 1), 1) for n in range(999))
    one_place = encode([Sample((place,), (), (1, 1))])
    assert top(write(100), "--metric", "samples").row("f0")["self"] == 2
    refusal = hotarc(write(600_000), status=1, preexec_fn=capped())
    assert "frames written out" in refusal.stderr
