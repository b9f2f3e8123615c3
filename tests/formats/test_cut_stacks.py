"""A stack that a collector cut at its depth limit hangs from [truncated]."""

import pytest

from perf_files import USER, Stream
from support import compile_program, hotarc, need, run, top
from test_perf_cases import perf

DEEP = """volatile long sink;
#define SPIN for (long i = 0; i < 40000000; i++) sink++
void near(void) { SPIN; }
void far(void) { SPIN; }
void down(int n, void (*f)(void)) { if (n) down(n - 1, f); else f(); }
int main(void) { down(5, near); down(300, far); }
"""


@pytest.mark.parametrize("recording, script", [
    (["-g"], []), (["--call-graph", "fp,20"], []), (["-g"], ["--max-stack", "20"]),
    (["--call-graph", "dwarf,512"], [])])
def test_perf(tmp_path, recording, script):
    data, text = tmp_path / "data", tmp_path / "text"
    perf("record", "-N", "-e", "cpu-clock:u", "-F", "999", *recording, "-o", data,
         compile_program(tmp_path, DEEP))
    text.write_text(perf("script", "--no-inline", "-i", data, *script))
    for path in data, text:
        far, near = (top(path, "--focus", f"^{name}$") for name in ("far", "near"))
        assert far.row("[truncated]")["total"] == far.row("far")["total"]
        assert "cut-stacks" in far.codes
        assert near.row("main")["total"] == near.row("near")["total"]
        assert "[truncated]" not in near.column("total") or "dwarf" in recording[-1]
    hotarc("convert", data, "-o", tmp_path / "saved")
    assert "cut-stacks" in top(tmp_path / "saved").codes


def as_data(depths):
    stream = Stream()
    for depth in depths:
        stream.sample(1, 7, USER, *range(depth << 16, (depth << 16) + depth))
    return stream.data


def as_script(depths):
    return "".join("p 1 1.5: 1 cycles:\n"
                   + "".join(f"\t{n:x} f{depth}_{n} (/a)\n" for n in range(depth))
                   + "\n" for depth in depths).encode()


def as_bpftrace(depths):
    return "".join("@[\n  read+1\n, \n" + "".join(f"  f{depth}_{n}+1\n" for n in range(depth))
                   + "]: 1\n" for depth in depths).encode()


@pytest.mark.parametrize("write", [as_data, as_script, as_bpftrace])
@pytest.mark.parametrize("depths, cut", [([126, 127], 1), ([125, 126], 0), ([127, 128], 0)])
def test_the_kernels_usual_limit_unless_it_was_raised(write, depths, cut):
    ours = top("-", "--metric=samples", input=write(depths), text=False)
    assert ours.column("total").get("[truncated]", 0) == cut


def test_a_limit_shows_in_an_outermost_frame_that_has_callers():
    def stack(first, last):
        return "\n" + "".join(f"  a`f{n}\n" for n in range(last, first - 1, -1)) + "  1\n"

    assert top("-", input=stack(1, 20) + stack(2, 21)).row("[truncated]")["total"] == 1
    assert top("-", input=stack(1, 20) + stack(1, 19)).codes == []


def test_v8(tmp_path):
    (tmp_path / "a.js").write_text("""
        function near() { for (const end = Date.now() + 80; Date.now() < end;); }
        function far() { for (const end = Date.now() + 80; Date.now() < end;); }
        function down(n, f) { return n ? down(n - 1, f) + 1 : f(); }
        down(200, near); down(600, far);""")
    run(need("node"), "--cpu-prof", "--cpu-prof-name=p", "a.js", cwd=tmp_path)
    far, near = (top(tmp_path / "p", "--focus", f"^{name}$") for name in ("far", "near"))
    assert far.row("[truncated]")["total"] == far.row("far")["total"]
    assert "[truncated]" not in near.column("total")


@pytest.mark.parametrize("library, settings, pattern", [
    ("libprofiler.so.0", {"CPUPROFILE": "out"}, "out"),
    ("libtcmalloc.so.4", {"HEAPPROFILE": "out"}, "out.*.heap"),
    ("libjemalloc.so.2", {"MALLOC_CONF": "prof:true,prof_final:true,lg_prof_sample:0"}, "*.heap")])
def test_gperftools_and_jemalloc(tmp_path, library, settings, pattern):
    source = DEEP.replace("SPIN; }", "SPIN; sink = (long)__builtin_malloc(1 << 20); }")
    program = compile_program(tmp_path, source.replace("40000000", "100000000"))
    run(program, cwd=tmp_path, env={"LD_PRELOAD": library, **settings})
    path = max(tmp_path.glob(pattern))
    far, near = (top(path, "--focus", f"^{name}$") for name in ("far", "near"))
    assert far.row("[truncated]")["total"] == far.row("far")["total"]
    assert "[truncated]" not in near.column("total")
    assert "truncated" not in hotarc("pprof", "--text", program, path).stdout
    for form in "pprof", "raw":
        hotarc("convert", path, "--to", form, "-o", tmp_path / form)
        assert top(tmp_path / form).row("[truncated]")["total"] > 0
