"""`hotarc pprof` and `hotarc jeprof` against what the Perl tools printed for the samples.

The samples' system libraries are not here, so their frames are left out of each comparison. So are
the innermost inlined frames, which Perl misnames; `*.frames.txt` and Go's tables check those.
docs/from-pprof.md lists these differences.
"""

import os
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support import DATA, HOTARC, compile_program, hotarc, need, run

SAMPLES = DATA / "gperftools"
SYSTEM = re.compile(r"\.so\b|\[unmapped|__libc_start|start_thread|clone3|_dl_|allocate_(dtv|stack)"
                    r"|call_init|__throw_ios|\b(csu|nptl|sysdeps)/|pthread_create"
                    r"|malloc_usable_size")


def pprof(*arguments, tool="pprof", **options):
    return hotarc(tool, *arguments, cwd=options.pop("cwd", SAMPLES), **options)


def jeprof(*arguments, **options):
    return pprof(*arguments, tool="jeprof", **options)


def expected(name):
    return (SAMPLES / "expected" / f"{name}.txt").read_text().replace("././", "")


def rows(text):
    """key: (flat, flat %, cumulative, cumulative %), in order."""
    found = [line.split(None, 5) for line in text.splitlines() if not line.startswith("Total")]
    return {key: (flat, share, total, total_share)
            for flat, share, _, total, total_share, key in found}


def own_rows(text):
    return {key: row for key, row in rows(text).items()
            if not SYSTEM.search(key) and "(inline)" not in key}


def totals(text):
    return [line for line in text.splitlines() if line.startswith("Total")]


@pytest.mark.parametrize("name, arguments", [
    ("cpu.text", "shop cpu.prof"),
    ("cpu.cum", "--cum shop cpu.prof"),
    ("cpu.lines", "--lines shop cpu.prof"),
    ("cpu.files", "--files shop cpu.prof"),
    ("cpu.addresses", "--addresses shop cpu.prof"),
    ("cpu.no_strip_temp", "--no_strip_temp shop cpu.prof"),
    ("cpu.focus", "--focus=porter --ignore=audit shop cpu.prof"),
    ("cpu-nopie.text", "shop-nopie cpu-nopie.prof"),
    ("cpu-lld.text", "shop-lld cpu-lld.prof"),
    ("cpu-be64.text", "shop-nopie cpu-be64.prof"),
    ("cpu-le32.text", "shop-nopie cpu-le32.prof"),
    ("cpu-be32.text", "shop-nopie cpu-be32.prof"),
    ("contention.total_delay", "shop contention.prof"),
    ("contention.contentions", "--contentions shop contention.prof"),
    ("sampled.show_bytes", "--show_bytes shop sampled.heap"),
    ("sampled.inuse_objects", "--inuse_objects shop sampled.heap"),
    ("growth.text", "shop growth.heap"),
])
def test_tables(name, arguments):
    ours, theirs = pprof("--text", *arguments.split()).stdout, expected(name + ".pprof")
    assert totals(ours) == totals(theirs)
    assert list(own_rows(ours).items()) == list(own_rows(theirs).items())


def cumulative(text):
    return {key: row[2:] for key, row in own_rows(text).items()}


@pytest.mark.parametrize("name, arguments", [
    ("tcmalloc.0002.text.pprof", "tcmalloc.0002.heap"),
    ("tcmalloc.0002.inuse_objects.pprof", "--inuse_objects tcmalloc.0002.heap"),
    ("tcmalloc.0002.alloc_space.pprof", "--alloc_space tcmalloc.0002.heap"),
    ("tcmalloc.0002.alloc_objects.pprof", "--alloc_objects tcmalloc.0002.heap"),
    ("tcmalloc.0002.show_bytes.pprof", "--show_bytes tcmalloc.0002.heap"),
    ("tcmalloc.base.pprof", "--base=tcmalloc.0001.heap tcmalloc.0002.heap"),
    ("tcmalloc.base.drop_negative.pprof",
     "--drop_negative --base=tcmalloc.0001.heap tcmalloc.0002.heap"),
    ("jemalloc.2.show_bytes.jeprof", "--show_bytes jemalloc.2.heap"),
    ("jemalloc.2.inuse_objects.jeprof", "--inuse_objects jemalloc.2.heap"),
    ("jemalloc.2.alloc_space.jeprof", "--alloc_space jemalloc.2.heap"),
    ("jemalloc.base.jeprof", "--base=jemalloc.1.heap jemalloc.2.heap"),
])
def test_heap_tables(name, arguments):
    """Perl's flat values are an instruction late, or on an allocator's symbol."""
    ours = pprof("--text", "shop", *arguments.split(), tool=name.split(".")[-1]).stdout
    assert totals(ours) == totals(expected(name))
    assert cumulative(ours) == cumulative(expected(name))


def test_heap_leaves_are_where_go_has_them():
    go = {name: flat for flat, name in
          re.findall(r"^ *(\d+)B .*%  (.*)$", expected("tcmalloc.0002.top.go"), re.M)}
    ours = rows(pprof("--text", "--show_bytes", "shop", "tcmalloc.0002.heap").stdout)
    assert ours["label (inline)"][0] == "5000000"
    assert ours["mix::make_page"][0] == go["mix::make_page"]


def test_inlined_frames_have_their_true_names():
    innermost = {int(line.split("\t")[1], 16): line.split("\t")[3].split(" | ")[0]
                 for line in expected("cpu.frames").splitlines() if " | " in line}
    table = rows(pprof("--text", "--addresses", "shop", "cpu.prof").stdout)
    for address, frame in innermost.items():
        name, place = frame.split(" @ ")
        assert int(table[f"{address:016x} {name} (inline) {place}"][0]) > 0
    assert innermost


@pytest.mark.parametrize("name, file", [
    ("cpu.raw.text.pprof", "cpu.raw"),
    ("tcmalloc.0002.raw.text.pprof", "tcmalloc.0002.raw"),
    ("remote-heap.text.jeprof", "remote-heap.jeprof.raw"),
])
def test_symbolized_files_print_exactly_the_same(name, file):
    assert pprof("--text", file, tool=name.split(".")[-1]).stdout == expected(name)


def test_short_names():
    ours = pprof("--text", "names.raw").stdout.splitlines()
    theirs = expected("names.text.pprof").replace("Run#1", "MyCallback::Run").splitlines()
    assert ours[3:] == theirs[3:]
    assert [line.split()[-1] for line in ours[1:3]] == ["Foo::operator--", "Foo::operator"]


def test_each_thread():
    ours = jeprof("--text", "--thread=*", "shop", "jemalloc.2.heap").stdout
    theirs = expected("jemalloc.2.threads.jeprof")
    assert totals(ours) == totals(theirs)
    parts = [text.partition("Total (t1)") for text in (ours, theirs)]
    assert cumulative(parts[0][0]) == cumulative(parts[1][0])
    assert cumulative("Total" + parts[0][2]) == cumulative("Total" + parts[1][2])
    assert jeprof("--text", "--thread=1", "shop", "jemalloc.2.heap").stdout == "".join(parts[0][1:])
    twice = jeprof("--text", "--thread=1", "shop", "jemalloc.2.heap", "jemalloc.2.heap").stdout
    assert totals(twice) == ["Total (t1): 23.8 MB"]


def test_mean_delay_is_taken_after_adding():
    table = rows(pprof("--text", "--mean_delay", "shop", "contention.prof").stdout)
    assert (table["checkout"][0], table["restock"][0]) == ("0.010", "0.001")


def test_list():
    theirs = expected("cpu.list.pprof").replace("./", "").replace("11     41", "11     22")
    assert pprof("--list=price|audit", "shop", "cpu.prof").stdout == theirs


def test_disasm():
    def outline(text):
        """Headings, and each instruction's values, address and target, without the padding."""
        lines = [line.replace("./", "") for line in text.splitlines()
                 if re.match(r"ROUTINE|-----|.*of total", line)]
        instructions = re.findall(r"^(.{14}   [ 0-9a-f]{8}):.*?(\w+ <.*>)?$", text, re.M)
        return lines, [found for found in instructions if found[0][-4:] not in ("1154", "115f")]

    ours = pprof("--disasm=scramble", "shop", "cpu.prof").stdout
    assert outline(ours) == outline(expected("cpu.disasm.pprof"))
    assert "     5      5    60: x = x * 6364136223846793005ULL + (x >> 33);\n" in ours


def without_system(text):
    return [line for line in text.splitlines() if not SYSTEM.search(line)]


def test_stacks():
    def blocks(text):
        return sorted(map(without_system, text.split("\n\n")[1:-1]))

    ours = pprof("--text", "--stacks", "shop", "cpu.prof").stdout
    assert ours.startswith("Total: 145 samples\nStacks:\n\n")
    assert blocks(ours) == blocks(expected("cpu.stacks.pprof"))


def test_leaks():
    def leaks(text):
        return [without_system(leak) for leak in text.split("\n\n")[-2].split("Leak of ")[1:]]

    ours = leaks(pprof("--text", "--stacks", "shop", "tcmalloc.0001.heap").stdout)
    theirs = leaks(expected("tcmalloc.0001.stacks.pprof"))
    assert [leak[0] for leak in ours] == [leak[0] for leak in theirs]
    assert ours[0][1:] == ["\t@ 00007f9dbf6af180 mix::make_page mix.cc:18", *theirs[0][2:]]


def folded(text):
    stacks = Counter()
    for line in text.splitlines():
        stack, value = re.sub(r"<[0-9a-f]{16}>", "", line).rsplit(" ", 1)
        stacks[tuple(frame for frame in stack.split(";")
                     if not SYSTEM.search(frame) and "[inline]" not in frame)] += int(value)
    return stacks


def test_collapsed():
    ours = pprof("--collapsed", "shop", "cpu.prof").stdout
    assert folded(ours) == folded(expected("cpu.collapsed.pprof"))
    assert "shop::price(int);checksum[inline];rotate[inline] " in ours
    stacks = [line.rsplit(" ", 1)[0] for line in ours.splitlines()]
    assert len(set(stacks)) == len(stacks)
    heap = jeprof("--collapsed", "shop", "jemalloc.2.heap").stdout
    assert folded(heap) == folded(expected("jemalloc.2.collapsed.jeprof"))


def graph(text):
    """The heading, the nodes and the edges, with labels in place of node numbers."""
    nodes = dict(re.findall(r"^(N\d+) (\[.*)$", text, re.M))
    edges = re.findall(r"^(N\d+) -> (N\d+) (.*)$", text, re.M)
    return (text.split("\nN1 ")[0], list(nodes.values()),
            sorted((nodes[caller], nodes[callee], look) for caller, callee, look in edges))


def test_dot():
    """cpu.raw has the names that Perl gave to cpu.prof."""
    assert graph(pprof("--dot", "cpu.raw").stdout) == graph(expected("cpu.dot.pprof"))


def callgrind_blocks(text):
    names = {}

    def expand(match):
        key = (match[1][-2:], match[2])
        return f"{match[1]}={names.setdefault(key, match[3])}"

    plain = re.sub(r"^(c?f[ln])=\((\d+)\) ?(.*)$", expand, text, flags=re.M)
    return {block for block in plain.split("\n\n") if not SYSTEM.search(block)}


def test_callgrind(tmp_path):
    ours = pprof("--callgrind", "shop", "cpu.prof").stdout
    theirs = callgrind_blocks(expected("cpu.callgrind.pprof"))
    assert {block for block in theirs if "[inline]" not in block and "cfn=" not in block} \
        <= callgrind_blocks(ours)
    assert "fl=mix.cc\nfn=mix::stir\ncfl=mix.cc\ncfn=scramble\ncalls=26 8\n14 26" in \
        theirs & callgrind_blocks(ours)

    (tmp_path / "out").write_text(ours)
    result = run(need("callgrind_annotate"), "--inclusive=yes", "--auto=no", "--threshold=100",
                 tmp_path / "out")
    assert not result.stderr
    for name, total in (("main", 43), ("_start", 43), ("clerk", 52), ("porter", 50)):
        assert re.search(rf"^ *{total} .*:{name}$", result.stdout, re.M)


@pytest.mark.parametrize("mode, start", [("ps", b"%!PS"), ("pdf", b"%PDF"), ("gif", b"GIF8")])
def test_pictures(mode, start):
    need("dot")
    assert pprof(f"--{mode}", "shop", "cpu.prof", text=False).stdout.startswith(start)


def test_svg_survives_awkward_names(tmp_path):
    need("dot")
    names = (SAMPLES / "names.raw").read_bytes().replace(b"f(int) [clone", b'q"\\\x1b&]]> [clone')
    (tmp_path / "names.raw").write_bytes(names)
    picture = ElementTree.fromstring(pprof("--svg", tmp_path / "names.raw").stdout)
    assert any(text.startswith('q"\\') for text in picture.itertext())
    assert picture[-1].tag.endswith("script")
    for mode in ("--text", "--collapsed", "--callgrind", "--dot", "--stacks"):
        assert "\x1b" not in pprof(mode, tmp_path / "names.raw").stdout


@pytest.fixture
def viewers(tmp_path):
    """Stand-ins that print their options and the start of their file."""
    for name in ("gv", "evince", "browser", "kcachegrind"):
        (tmp_path / name).write_text('#!/bin/sh\nfor last; do :; done\n'
                                     f'echo "{name} $1 $(head -c 6 "$last")" >&2\n')
        (tmp_path / name).chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "BROWSER": "browser",
            "TMPDIR": str(tmp_path)}


@pytest.mark.parametrize("mode, shown, files_left", [
    ("--gv", r"gv --scale=-2 %!PS", 0),
    ("--evince", r"evince \S+\.pdf %PDF", 0),
    ("--web", r"browser \S+\.svg <\?xml", 1),
])
def test_viewers(mode, shown, files_left, viewers, tmp_path):
    need("dot")
    assert re.search(shown, pprof(mode, "--scale=-2", "cpu.raw", env=viewers).stderr)
    assert len(list(tmp_path.glob("hotarc-*"))) == files_left


def test_ctrl_c_in_a_viewer_leaves_no_file(viewers, tmp_path):
    need("dot")
    (tmp_path / "gv").write_text("#!/bin/sh\nkill -INT 0\n")
    pprof("--gv", "cpu.raw", env=viewers, status=1, start_new_session=True)
    assert list(tmp_path.glob("hotarc-*")) == []


def test_shell(viewers, tmp_path):
    need("dot")
    commands = (f"top2\ntext1 --cum -clerk -porter\ntop1 clerk\nlist audit\ndisasm stir\nnonsense\n"
                f"callgrind {tmp_path}/calls\nweblist price >{tmp_path}/list.html\n"
                "callgrind\ngv porter\npeek run_cpu\nhelp\nquit\ntop\n")
    result = pprof("--interactive", "shop", "cpu.prof", input=commands, env=viewers)
    reports = result.stdout.split("Total: 145 samples\n")[1:]
    assert len(reports) == 5
    assert reports[0].splitlines() == expected("cpu.text.pprof").splitlines()[1:3]
    assert reports[1].startswith("After ignoring 'clerk|porter': 43 samples of 145 (29.7%)\n")
    assert reports[2].startswith("After focusing on 'clerk': 52 samples of 145 (35.9%)\n")
    assert reports[3] == pprof("--list=audit", "shop", "cpu.prof").stdout
    assert reports[4].startswith("ROUTINE ====================== mix::stir\n")
    assert "run_cpu()" in reports[4]
    assert (tmp_path / "calls").read_text() == pprof("--callgrind", "shop", "cpu.prof").stdout
    assert re.search(r'"hot"> +20 +20 +41: KEEP uint64_t price\(int item\).*</summary><pre>.*1a00:',
                     (tmp_path / "list.html").read_text())
    for text in ("(pprof) ", "nonsense", "gv --scale=0 %!PS", "callgrind.out events", "top[N]"):
        assert text in result.stderr


@pytest.mark.parametrize("arguments", [
    "-text -cum -focus clerk cpu.raw",
    "cpu.raw --TEXT --Cu --foc=clerk",
    "--dot --nodot --lines --no-lines --cum --focus=x --focus=clerk -- cpu.raw",
    "--cum --focus=(?i)^CL\\w+(?<!3)$ --tools=/nowhere/ --test_stride 5 --debug cpu.raw",
])
def test_perls_option_syntax(arguments):
    assert pprof(*arguments.split()).stdout == \
        pprof("--text", "--cum", "--focus=clerk", "cpu.raw").stdout


@pytest.mark.parametrize("tool, arguments, message", [
    ("pprof", "--text --dot cpu.raw", "Only specify one output mode"),
    ("pprof", "--lines --files cpu.raw", "Only specify one output granularity"),
    ("pprof", "--inuse_space --alloc_space cpu.raw", "Only specify one heap-profiling mode"),
    ("pprof", "--in cpu.raw", "Option in is ambiguous"),
    ("pprof", "--thread=1 cpu.raw", "Unknown option: thread"),
    ("jeprof", "--stacks cpu.raw", "Unknown option: stacks"),
    ("pprof", "--cum=1 cpu.raw", "does not take an argument"),
    ("pprof", "cpu.raw --focus", "requires an argument"),
    ("pprof", "--nodecount=many cpu.raw", "needs a whole number"),
    ("pprof", "--focus=( cpu.raw", "--focus"),
    ("pprof", "--dot --focus=nothing cpu.raw", "No nodes to print"),
    ("pprof", "--disasm=main cpu.raw", "needs the program"),
    ("pprof", "shop README.md", "README.md: not a profile"),
    ("pprof", "--text", "Did not specify"),
])
def test_errors_exit_with_1(tool, arguments, message):
    result = pprof(*arguments.split(), tool=tool, status=1)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("name, tool", [("pprof", "pprof"), ("google-pprof", "pprof"),
                                        ("jeprof", "jeprof")])
def test_a_link_chooses_the_front_end(name, tool, tmp_path):
    (tmp_path / name).symlink_to(HOTARC)
    assert run(tmp_path / name, "--version").stdout.startswith(f"{tool} (part of hotarc")
    assert ("--thread=N" in run(tmp_path / name, "--help").stdout) == (tool == "jeprof")


def test_symbols():
    memory_map = "".join(line for line in (SAMPLES / "contention.prof").open() if "r-xp" in line)
    addresses = "0x5558b20a5603\n0x12\n0x5558b20a5a23\n"
    result = pprof("--symbols", "shop", input=memory_map + addresses)
    assert result.stdout == "scramble\n??\nshop::price\n"


def test_lib_prefix(tmp_path):
    (tmp_path / "cpu.prof").write_bytes((SAMPLES / "cpu.prof").read_bytes())
    (tmp_path / "shop").write_bytes((SAMPLES / "shop").read_bytes())
    assert "mix::stir" not in pprof("shop", "cpu.prof", cwd=tmp_path).stdout
    assert "mix::stir" in pprof(f"--lib_prefix=/nowhere,{SAMPLES}", "shop", "cpu.prof",
                                cwd=tmp_path).stdout


def test_add_lib_and_signal_frames(tmp_path):
    library = compile_program(tmp_path, "void work(void) {}\nvoid __restore_rt(void) {}\n",
                              "-shared", "-Wl,-Ttext-segment=0x30000000", name="libfixed.so")
    symbols = {line.split()[-1]: int(line.split()[0], 16)
               for line in run("nm", "--defined-only", library).stdout.splitlines()}
    words = [0, 3, 0, 10000, 0, 20, 2, symbols["work"], symbols["__restore_rt"] + 1, 0, 1, 0]
    profile = tmp_path / "cpu.prof"
    profile.write_bytes(b"".join(word.to_bytes(8, "little") for word in words))
    arguments = (f"--add_lib={library}", "shop-nopie", profile)
    assert list(rows(pprof(*arguments).stdout)) == ["work"]
    assert list(rows(pprof("--no-auto-signal-frm", *arguments).stdout)) == ["work", "__restore_rt"]
