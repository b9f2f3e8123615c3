"""Fresh recordings, reported by the installed google-pprof and jeprof and by hotarc.

The program avoids the Perl tools' faults (docs/from-pprof.md), so whole reports can be compared.
"""

import re

import pytest

from support import compile_program, hotarc, need, run
from test_pprof import callgrind_blocks, folded, graph

SOURCE = """#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void *kept[64];

void *hold(int size)
{
    void *block = malloc(size); return block;
}

void spin(int milliseconds)
{
    clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < end)
        for (volatile int i = 0; i < 20000000; i++)
            continue;
}

void *worker(void *busy)
{
    kept[0] = hold(300000);
    kept[1] = hold(900000);
    for (volatile int i = 0; busy && i < 100000000; i++)
        continue;
    return NULL;
}

void load(int busy)
{
    for (int i = 10; i < 13; i++)
        kept[i] = hold(2000000);
    free(hold(5000000));
    if (busy)
        spin(150);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, argv[1]);
    pthread_join(thread, NULL);
    load(argc > 1);
    kept[20] = hold(700000);
    return 0;
}
"""
# What a library's frames are called depends on which of a function's aliases is chosen.
OWN = "^(hold|spin|worker|load|main)$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("fresh")
    for name, library in (("cpu", "profiler"), ("tc", "tcmalloc"), ("je", "jemalloc")):
        compile_program(path, SOURCE, "-pthread", "-Wl,--no-as-needed", f"-l{library}", name=name)
    run("./cpu", "busy", cwd=path, env={"CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "500"})
    run("./tc", cwd=path, env={"HEAPPROFILE": "tc"})
    run("./je", cwd=path, env={"MALLOC_CONF": "prof:true,lg_prof_sample:15,prof_final:true,"
                                              "prof_accum:true,prof_prefix:je"})
    next(path.glob("je.*.heap")).rename(path / "je.heap")
    return path


def both(folder, tool, *arguments):
    peer = need({"pprof": "google-pprof"}.get(tool, tool))
    theirs = re.sub(r" \(discriminator \d+\)", "", run(peer, *arguments, cwd=folder).stdout)
    return hotarc(tool, *arguments, cwd=folder).stdout, theirs


def own_lines(text):
    """Without the running sum, which rows of library functions can shift."""
    return [line[:16] + line[22:] for line in text.splitlines()
            if re.search(r"^Total|\b(hold|spin|worker|load|main)\b", line)]


@pytest.mark.parametrize("arguments", [
    "--text cpu cpu.prof",
    "--text --lines --cum cpu cpu.prof",
    "--text --show_addresses --focus=cpu.c:1[0-9] cpu cpu.prof",
    "--text --alloc_space --show_bytes tc tc.0001.heap tc.0001.heap",
    "--text --lines --inuse_objects --ignore=worker tc tc.0001.heap",
])
def test_pprof_tables(folder, arguments):
    ours, theirs = both(folder, "pprof", *arguments.split())
    assert len(own_lines(theirs)) > 3
    assert own_lines(ours) == own_lines(theirs)


def test_list(folder):
    """Without the libraries, which Perl would take seconds to go through."""
    lines = (folder / "tc.0001.heap").read_text().splitlines(keepends=True)
    (folder / "alone.heap").write_text("".join(line for line in lines if ".so" not in line))
    ours, theirs = both(folder, "pprof", r"--list=^(load|hold)\b", "tc", "alone.heap")
    assert "ROUTINE ====================== load" in theirs
    assert ours == theirs


def test_callgrind(folder):
    def own_blocks(text):
        return {block for block in callgrind_blocks(text)
                if "calls=0 " not in block
                and all(re.match(OWN, name) for name in re.findall(r"fn=(.*)", block))}

    ours, theirs = both(folder, "pprof", "--callgrind", "tc", "tc.0001.heap")
    assert len(own_blocks(theirs)) > 4
    assert own_blocks(ours) == own_blocks(theirs)


@pytest.mark.parametrize("arguments", [
    "--text",
    "--text --alloc_objects --exclude=hold",
    "--text --show_bytes --lines --thread=*",
    "--text --files --focus=worker --alloc_space",
])
def test_jeprof_tables(folder, arguments):
    ours, theirs = both(folder, "jeprof", f"--retain={OWN}", *arguments.split(), "je", "je.heap")
    assert len(theirs.splitlines()) > 1
    assert ours == theirs


@pytest.mark.parametrize("limits", ["--heapcheck", "--nodecount=3", "--nodefraction=0.3",
                                    "--edgefraction=0.1", "--maxdegree=1"])
def test_graph_limits(folder, limits):
    ours, theirs = both(folder, "jeprof", f"--retain={OWN}", "--dot", limits, "je", "je.heap")
    assert graph(ours) == graph(theirs)
    run(need("dot"), "-Tcanon", input=ours)


def test_collapsed(folder):
    ours, theirs = both(folder, "jeprof", f"--retain={OWN}", "--collapsed", "je", "je.heap")
    assert "main;hold" in ours
    assert folded(ours) == pytest.approx(folded(theirs), abs=1)  # jeprof truncates before adding


@pytest.mark.parametrize("tool", ["pprof", "jeprof"])
@pytest.mark.parametrize("inputs", [("cpu", "cpu.prof"), ("tc", "tc.0001.heap")])
def test_the_perl_tools_read_our_raw_files(folder, tool, inputs):
    (folder / "ours.raw").write_bytes(hotarc(tool, "--raw", *inputs, cwd=folder, text=False).stdout)
    ours, theirs = both(folder, tool, "--text", "ours.raw")
    direct = hotarc(tool, "--text", "--show_bytes", *inputs, cwd=folder).stdout
    assert ours == theirs == direct.replace(" B\n", " samples\n")
