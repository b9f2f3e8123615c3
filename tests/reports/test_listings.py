"""list and disasm, against google-pprof, objdump and profiles made by construction."""

import csv
import os
import re
import shutil

import pytest

from gmon_files import parse
from support import DATA, compile_program, hotarc, need, report, run, top

SHOP = DATA / "gperftools"
CPU = (SHOP / "shop", SHOP / "cpu.prof", "--metric", "samples")
TARGETS = ["x86_64-pie", "i686", "armhf-thumb", "aarch64", "powerpc", "s390x"]


def gmon(target):
    return DATA / "gmon" / target / "calls", DATA / "gmon" / target / "gmon.out"


def perl_routine(mode, words):
    """One function of what google-pprof --list or --disasm printed."""
    routines = (SHOP / "expected" / f"cpu.{mode}.pprof.txt").read_text().split("ROUTINE")
    return next(routine for routine in routines if all(word in routine for word in words))


def counts(cells):
    return tuple(0 if cell == "." else int(cell) for cell in cells)


def callgrind(folder, source, lines=(2,)):
    """A profile that says `work` is in `source` and cost 5 on each of `lines`."""
    profile = folder / "work.callgrind"
    costs = "".join(f"{line} 5\n" for line in lines)
    profile.write_text(f"# callgrind format\nevents: Ir\nfl={source}\nfn=work\n{costs}")
    return profile


def texts(*arguments, **options):
    (work,) = report("list", "work", *arguments, **options)["rows"]
    return [line["text"] for line in work["lines"]]


def test_lines_agree_with_the_perl_pprof():
    rows = re.findall(r"(?m)^ +([\d.]+) +([\d.]+) +(\d+): ", perl_routine("list", ["::audit in"]))
    expected = {int(line): counts(cells) for *cells, line in rows if cells != [".", "."]}
    (audit,) = report("list", "audit", *CPU, "--no-inlines")["rows"]
    assert {line["line"]: (line["self"], line["total"]) for line in audit["lines"]} == expected
    assert len(expected) == 3


def test_instructions_agree_with_the_perl_pprof():
    rows = re.findall(r"(?m)^ +([\d.]+) +([\d.]+) {7,}([0-9a-f]+): ",
                      perl_routine("disasm", ["shop.cc"]))
    expected = {int(address, 16): counts(cells) for *cells, address in rows}
    (code,) = [row for row in report("disasm", "scramble", *CPU)["rows"] if row["module"] == "shop"]
    found = {int(i["address"], 16): (i["self"], i["total"]) for i in code["instructions"]}
    assert found == expected and len(found) > 10


def test_call_targets_are_named():
    (audit,) = report("disasm", "audit", *CPU)["rows"]
    assert {"mix::stir(unsigned long, long)@plt", "(anonymous namespace)::audit(int)"} <= {
        i["target"] for i in audit["instructions"]}


def test_hottest_first_and_nothing_lost():
    listed = report("list", ".", *CPU)
    assert [row["self"] for row in listed["rows"]] == [row["self"] for row in top(*CPU)["rows"]]
    assert sum(line["self"] for row in listed["rows"] for line in row["lines"]) == 145
    code = report("disasm", ".", *CPU)["rows"]
    assert sum(i["self"] for row in code for i in row["instructions"]) == 145
    assert [row["self"] for row in code] == sorted((row["self"] for row in code), reverse=True)


def test_a_function_that_exists_only_inlined():
    assert "rotate" not in run("nm", SHOP / "shop").stdout
    assert re.search(r"24 +24 █+ +21 │ static INLINE uint64_t rotate",
                     hotarc("list", "rotate", *CPU).stdout)
    assert "shop::price(int)" in [row["name"] for row in report("disasm", "rotate", *CPU)["rows"]]


def test_a_listing_runs_from_heading_to_closing_brace():
    text = hotarc("list", "^factor", *gmon("i686"), "--by", "file").stdout
    source = (DATA / "gmon" / "calls.c").read_text().expandtabs().splitlines()
    shown = re.findall(r"(\d+) │ ?(.*)", text)
    assert shown == [(str(number), source[number - 1]) for number in range(30, 40)]
    assert "Estimated" in text


def test_calls_are_counted_where_they_are_made():
    (fib,) = report("list", "^fib", *gmon("x86_64-pie"))["rows"]
    assert {line["line"]: line["calls"] for line in fib["lines"] if line["calls"]} == {58: 176}


@pytest.mark.parametrize("target", TARGETS)
def test_every_processor_decodes_as_llvm_does(target):
    dump = run(need("llvm-objdump"), "-d", "--no-show-raw-insn", gmon(target)[0]).stdout
    functions = report("disasm", "^(main|factor|fib|expr)$", *gmon(target))["rows"]
    assert len(functions) == 4
    for function in functions:
        body = dump.split(f"<{function['name']}>:\n")[1].split("\n\n")[0]
        expected = {int(address, 16): rest for address, rest in
                    re.findall(r"(?m)^ *([0-9a-f]+):(.*)", body)}
        found = {int(i["address"], 16): i for i in function["instructions"]}
        assert sorted(a for a in found if a <= max(expected)) == sorted(
            a for a in expected if a <= max(found))
        assert sum(i["self"] for i in found.values()) == pytest.approx(function["self"])
    called = {i["target"] for f in functions for i in f["instructions"] if i["calls"]}
    assert called >= {"driver", "fib", "factor", "expr", "is_even", "term"}


def test_another_processor_gets_a_clear_message(tmp_path):
    program, profile = gmon("aarch64")
    image = bytearray(program.read_bytes())
    image[18:20] = (243).to_bytes(2, "little")
    (tmp_path / "calls").write_bytes(image)
    result = hotarc("disasm", "main", tmp_path / "calls", profile, status=1)
    assert "cannot disassemble code for RISC-V" in result.stderr and not result.stdout


def test_calls_through_the_offset_table_are_named(tmp_path):
    program = compile_program(tmp_path, """#include <stdio.h>
        int counter;
        void work(void) { counter++; puts(""); }
        int main(void) { work(); }""", "-pg", "-fno-plt")
    run(program, cwd=tmp_path)
    (work,) = report("disasm", "work", program, tmp_path / "gmon.out")["rows"]
    assert {"counter", "puts"} <= {i["target"] for i in work["instructions"]}


def test_instructions_newer_than_capstone_keep_their_length(tmp_path):
    code = ["vpcmpeqb 32(%rdi,%rax), %ymm16, %k0", "kmovd %k0, %eax", "rdpkru", "serialize",
            "vpternlogd $0xde, 4096(%rdi), %ymm17, %ymm18", "vpdpbusd 8(%rip), %zmm1, %zmm2",
            "gf2p8affineqb $1, (%r8), %xmm9", "vaddph %zmm1, %zmm2, %zmm3", "rdsspq %rax",
            "vfmadd213pd {rn-sae}, %zmm2, %zmm1, %zmm4", "vmovups 64(%rax), %zmm0"]
    program = compile_program(tmp_path, 'void work(int no) { if (no) __asm__("%s"); }\n'
                              "int main(void) { work(0); }" % ";".join(code), "-pg")
    run(program, cwd=tmp_path)
    dump = run("objdump", "--disassemble=work", "--no-show-raw-insn", program).stdout
    (work,) = report("disasm", "work", program, tmp_path / "gmon.out")["rows"]
    assert [i["address"][2:] for i in work["instructions"]] == re.findall(r"(?m)^ +(\w+):", dump)


def test_missing_data_is_explained(tmp_path):
    (tmp_path / "a.folded").write_text("main;work 5\n")
    for command, message in ("list", "no source lines"), ("disasm", "nothing to disassemble"):
        assert message in hotarc(command, "work", tmp_path / "a.folded", status=1).stderr
        assert "no function" in hotarc(command, "nothing", *CPU, status=1).stderr
        assert "bad regular expression" in hotarc(command, "(", *CPU, status=2).stderr


def test_moved_sources(tmp_path):
    for folder in "new/lib", "profiles":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "new/lib/a.c").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    profile = callgrind(tmp_path / "profiles", "/build/lib/a.c", (1, 2))
    lost = hotarc("list", "work", profile)
    assert "--source-map" in lost.stderr and re.search(r"5 +5 █+ +2 │", lost.stdout)
    assert texts(profile, "--source-map", f"/build={tmp_path}/new") == ["one", "two"]
    assert texts(profile, "--source-map", f"/build/lib/={tmp_path}/new/lib/") == ["one", "two"]
    assert texts(profile, "--source-map", f"/bui={tmp_path}/new") == [None, None]
    assert texts(profile, cwd=tmp_path / "new") == ["one", "two"]
    assert "OLD=NEW" in hotarc("list", "work", profile, "--source-map", "x", status=2).stderr


def test_a_changed_source_is_pointed_out(tmp_path):
    for file in *gmon("i686"), DATA / "gmon" / "calls.c":
        shutil.copy(file, tmp_path)
    os.utime(tmp_path / "calls", (0, 0))
    assert "newer than the program" in hotarc("list", "fib", "calls", cwd=tmp_path).stderr
    (tmp_path / "calls.c").write_text("short\n")
    assert "has no line 58" in hotarc("list", "fib", "calls", cwd=tmp_path).stderr


@pytest.mark.parametrize("name",
                         ["passwd", "id_rsa", ".env", "link.c", "key.c", "binary.c", "pipe.c"])
def test_a_profile_cannot_show_what_is_not_source(tmp_path, name):
    for secret in "passwd", "id_rsa", ".env":
        (tmp_path / secret).write_text("one\nSECRET\n")
    (tmp_path / "link.c").symlink_to("passwd")
    (tmp_path / "key.c").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n")
    (tmp_path / "binary.c").write_text("\0\nSECRET\n")
    os.mkfifo(tmp_path / "pipe.c")
    result = hotarc("list", "work", callgrind(tmp_path, tmp_path / name))
    assert "SECRET" not in result.stdout and name in result.stderr


def test_a_file_without_extension_must_look_like_a_header(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/htpasswd").write_text("# users\nSECRET\n")
    (tmp_path / "include/vector").write_text("#pragma once\nclass vector;\n")
    assert texts(callgrind(tmp_path, tmp_path / "include/htpasswd")) == [None]
    assert texts(callgrind(tmp_path, tmp_path / "include/vector")) == ["class vector;"]


def test_more_code_than_one_batch_is_all_disassembled(tmp_path):
    # Each function jumps over 300 KB of long instructions.
    body = ('{ asm("jmp 1f; .rept 30000; movabs $-1, %rax; .endr; 1:"); '
            "kept = malloc(SIZE); }\n")
    if os.uname().machine != "x86_64":
        pytest.skip("the program is written for x86-64")
    sizes = {"one": 3000, "two": 2000, "three": 1000}
    source = "#include <stdlib.h>\nvoid *volatile kept;\n" + "".join(
        f"void big_{name}(void) " + body.replace("SIZE", str(size)) for name, size in sizes.items())
    compile_program(tmp_path, source + "int main(void) { big_one(); big_two(); big_three(); }",
                    "-O0", "-Wl,--no-as-needed", "-ltcmalloc")
    run("./prog", cwd=tmp_path, env={"HEAPPROFILE": "dump"})
    rows = report("disasm", "big_", tmp_path / "dump.0001.heap")["rows"]
    assert [(row["name"], sum(step["self"] for step in row["instructions"])) for row in rows] == [
        (f"big_{name}", size) for name, size in sizes.items()]


def test_long_and_hostile_source(tmp_path):
    (tmp_path / "a.c").write_text("=cmd \x1b[2J\n" + "cold\n" * 998 + "hot\n")
    profile = callgrind(tmp_path, "a.c", (1, 1000, 4000000000))
    text = hotarc("list", "work", profile).stdout
    assert "\x1b" not in text and "⋮" in text and text.count("cold") == 10
    rows = list(csv.DictReader(hotarc("list", "work", profile, "--format=csv").stdout.splitlines()))
    assert [row["line"] for row in rows] == ["1", "1000", "4000000000"]
    assert not rows[0]["text"].startswith("=")


def test_a_base_is_subtracted_line_by_line():
    old, new = SHOP / "tcmalloc.0001.heap", SHOP / "tcmalloc.0002.heap"

    def lines(*inputs):
        return {(row["name"], line["line"]): line["self"]
                for row in report("list", ".", SHOP / "shop", *inputs)["rows"]
                for line in row["lines"] if line["self"]}

    before, after = lines(old), lines(new)
    change = {key: after.get(key, 0) - before.get(key, 0) for key in {*before, *after}}
    assert lines(new, "--base", old) == {key: value for key, value in change.items() if value} != {}
    code = report("disasm", ".", SHOP / "shop", new, "--base", old)
    assert sum(i["self"] for row in code["rows"] for i in row["instructions"]) == code["total"]


def test_totals_against_a_gmon_base_follow_each_sides_own_calls(tmp_path):
    compile_program(tmp_path, "".join(f"void {name}(void) {{ volatile long a = 1, b = 2; }}\n"
                                      for name in ("old_way", "new_way")) +
                    "int main(int n, char **v) { n > 1 ? old_way() : new_way(); }", "-O0", "-pg")
    for name, arguments, ticks in ("old", ["x"], 500), ("new", [], 400):
        run("./prog", *arguments, cwd=tmp_path)
        counts = parse((tmp_path / "gmon.out").read_bytes())
        counts.bins = [0] * len(counts.bins)
        counts.hit(counts.arcs[0][1], ticks)
        (tmp_path / f"{name}.out").write_bytes(counts.tagged())
    rows = top("prog", "new.out", "--base", "old.out", "--metric", "samples", cwd=tmp_path)["rows"]
    assert {row["name"]: row["total"] for row in rows} == {
        "old_way": -500, "new_way": 400, "main": -100}
