"""Programs that are built to cost much, to hang us, or that change while they are in use."""

import os
import struct
import subprocess
from string import ascii_uppercase, digits

import pytest

import elf_files as elf
from elf_files import END, TEXT, Section, die, dwarf, profile_of, symbol_table, unit, write_elf
from gmon_files import Gmon
from support import HOTARC, capped, compile_program, hotarc, run, top
from synthetic import BASE, cpu_profile, symbols, write_cpu, write_gmon

SIZE = 1 << 20
CODE = bytes(SIZE)
ONE_FUNCTION = symbol_table(b"\0f\0", [(1, TEXT, SIZE)])


def cheaply(*arguments, **options):
    return hotarc(*arguments, preexec_fn=capped(1024, 20), timeout=120, **options)


def self_samples(*arguments):
    return top("--metric", "samples", *arguments, preexec_fn=capped(1024, 20)).column()


def test_many_sections_and_segments(tmp_path):
    count = 60_000
    tiny = [Section(".t", type=elf.NOBITS, flags=elf.CODE, address=(2 << 30) + 2 * n, span=(0, 1))
            for n in range(count)]
    segments = [((2 << 30) + 2 * n, 1) for n in range(count)]
    program = write_elf(tmp_path / "prog", ONE_FUNCTION + tiny, CODE, segments)
    assert self_samples(profile_of(program, range(TEXT, TEXT + 500_000))) == {"f": 5_000_000}


LONG_NAME = b"\0" + b"x" * SIZE + b"@V\0"
OVERLAPS = {
    "sections": lambda: {"sections": [Section(".plt", flags=elf.CODE, span=(TEXT, SIZE))] * 20_000},
    "segments": lambda: {"segments": [(TEXT, SIZE)] * 20_000},
    "symbols' names": lambda: {"sections": symbol_table(
        LONG_NAME, [(1 + n, TEXT + n, 1) for n in range(40_000)])},
}


@pytest.mark.parametrize("parts", OVERLAPS)
def test_the_same_bytes_again_and_again_are_refused(tmp_path, parts):
    program = write_elf(tmp_path / "prog", code=CODE, **OVERLAPS[parts]())
    message = cheaply(profile_of(program, [TEXT]), program, status=1).stderr
    assert f"{program}: its {parts} overlap" in message and "16 times" in message


def test_the_same_in_a_windows_program(tmp_path):
    count = 1000
    section = b".text\0\0\0" + struct.pack("<4I12xI", SIZE, TEXT, SIZE, 0, 0x20)
    program = tmp_path / "prog.exe"
    program.write_bytes(b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + b"PE\0\0"
                        + struct.pack("<HH12xHHH30x", 0x8664, count, 32, 0, 0x20b)
                        + section * count + CODE)
    assert "16 times" in cheaply(profile_of(program, [TEXT]), program, status=1).stderr


def test_a_string_table_without_an_end(tmp_path):
    program = write_elf(tmp_path / "prog", symbol_table(b"\0f\0" + b"x" * SIZE, [(1, TEXT, 1)]))
    assert "has no end" in cheaply(profile_of(program, [TEXT]), program, status=1).stderr


def test_many_stubs_for_one_long_name(tmp_path):
    start, slot = 0x10_0000, 0x100_0000
    stubs = b"".join(struct.pack("<Hi2x", 0x25ff, slot - (start + 8 * n + 6))
                     for n in range(50_000))
    program = write_elf(tmp_path / "prog", symbol_table(LONG_NAME, [(1, TEXT, 1)], elf.DYNSYM) + [
        Section(".rela.plt", struct.pack("<QIIq", slot, 7, 1, 0), elf.RELA, elf.ALLOC, link=2),
        Section(".plt", stubs, flags=elf.CODE, address=start)], segments=[(start, len(stubs))])
    assert self_samples(profile_of(program, [start])) == {"x" * SIZE + "@plt": 10}


def test_a_file_is_read_once_however_its_path_is_spelled(tmp_path):
    functions = [(1, TEXT + n, 1) for n in range(200_000)]
    write_elf(tmp_path / "prog", symbol_table(b"\0f\0", functions), CODE)
    bases = {BASE + (n << 24): f"{n:014b}".replace("0", "./").replace("1", ".//")
             for n in range(10_000)}
    maps = "".join(f"{base:x}-{base + (1 << 24):x} r-xp 0 08:01 7 {tmp_path}/{dots}prog\n"
                   for base, dots in bases.items())
    outside_its_code = {(base + 0x80_0000,): 1 for base in bases}
    profile = write_cpu(tmp_path / "cpu.prof", outside_its_code, maps)
    assert self_samples(profile) == {"prog+0x800000": 10_000}


def test_the_search_for_a_load_offset_ends(tmp_path):
    """Every offset fits all arcs but the last."""
    size = 1 << 40
    huge = Section(".t", type=elf.NOBITS, flags=elf.CODE, address=1 << 30, span=(0, size))
    program = write_elf(tmp_path / "prog", [huge])
    far = 1 << 50
    arcs = [(far, far + n, 1) for n in range(20_000)] + [(far, 2 * far, 1)]
    profile = write_gmon(tmp_path / "gmon.out", far, far + 8, {far: 1}, arcs)
    assert "reached its limit" in cheaply(profile, program).stderr


def with_dwarf(folder, sections, addresses):
    return profile_of(write_elf(folder / "prog", ONE_FUNCTION + sections, CODE), addresses)


def inside_f(children):
    return unit(TEXT, SIZE, die(elf.FUNCTION, TEXT, SIZE, b"f\0") + children + END)


MANY = 40_000
REPEATS = {
    "ranges": lambda: dwarf(inside_f(struct.pack("<BI", elf.RANGED, 0) * MANY),
                            ranges=struct.pack("<QQ", 0, 1) * MANY + bytes(16)),
    "names": lambda: dwarf(inside_f(b"".join(
        die(elf.SHARED_NAME, TEXT, 1, struct.pack("<I", 1 + n)) for n in range(MANY))),
        str=LONG_NAME),
    "line tables": lambda: dwarf(b"".join(unit(TEXT + n, 1) for n in range(MANY)), b"\x06" * SIZE),
    "rows": lambda: dwarf(inside_f(b""), elf.sequence(TEXT, TEXT + SIZE) * MANY),
    "units": lambda: dwarf(unit(TEXT + 1, SIZE) * MANY),
}


@pytest.mark.parametrize("shared", REPEATS)
def test_dwarf_that_repeats_itself_is_set_aside(tmp_path, shared):
    profile = with_dwarf(tmp_path, REPEATS[shared](), range(TEXT, TEXT + MANY))
    result = cheaply(profile, "-j", "2", "--format", "csv")
    assert "repeats itself" in result.stderr
    assert [line.split(",")[0] for line in result.stdout.splitlines()[1:]] == ["f"]


def test_gprof_survives_repeated_ranges(tmp_path):
    program = write_elf(tmp_path / "prog", ONE_FUNCTION + REPEATS["ranges"](), CODE)
    profile = write_gmon(tmp_path / "gmon.out", TEXT, TEXT + 8, {TEXT: 100})
    result = cheaply("gprof", "-b", "-p", "-l", program, profile)
    assert "100.00" in result.stdout and "repeats itself" in result.stderr


@pytest.mark.parametrize("depth, innermost, is_cut", [(256, "g256", False), (50_000, "g256", True)])
def test_deep_inlining(tmp_path, depth, innermost, is_cut):
    calls = b"".join(die(elf.INLINED, TEXT, SIZE, b"g%d\0" % (n + 1)) for n in range(depth))
    profile = with_dwarf(tmp_path, dwarf(inside_f(calls + END * depth)), range(TEXT, TEXT + 2000))
    assert self_samples(profile) == {innermost: 20_000}
    assert ("256 levels" in cheaply(profile).stderr) == is_cut


def test_deep_blocks(tmp_path):
    depth = 100_000
    blocks = bytes([elf.BLOCK]) * depth + END * depth
    profile = with_dwarf(tmp_path, dwarf(inside_f(blocks)), [TEXT])
    assert "1,000 levels" in cheaply(profile).stderr


@pytest.mark.parametrize("depth, scopes", [(100, "n::" * 100), (300, "n::" * 256 + "...::")],
                         ids=["whole", "cut"])
def test_a_name_in_deep_scopes_shows_where_it_is_cut(tmp_path, depth, scopes):
    function = die(elf.FUNCTION, TEXT, 1, b"f\0") + END
    nested = (bytes([elf.NAMESPACE]) + b"n\0") * depth + function + END * depth
    program = write_elf(tmp_path / "prog", dwarf(unit(TEXT, 1, nested, cplusplus=True)))
    assert self_samples(profile_of(program, [TEXT])) == {scopes + "f()": 10}


def test_damage_inside_a_unit_is_explained(tmp_path):
    unknown_code = b"\x63"
    assert "damaged" in hotarc(with_dwarf(tmp_path, dwarf(inside_f(unknown_code)), [TEXT])).stderr
    cut_instruction = b"\0\x09\2"
    profile = with_dwarf(tmp_path, dwarf(inside_f(b""), cut_instruction), [TEXT])
    assert "line table is missing or damaged" in hotarc(profile).stderr


def link_to_a_fifo(folder):
    os.mkfifo(folder / "pipe")
    return bytes(folder / "pipe") + b"\0" + bytes(range(20))


@pytest.mark.parametrize("kind", [elf.PROGBITS, elf.STRTAB])
@pytest.mark.parametrize("name", [".gnu_debugaltlink", ".zgnu_debugaltlink"])
def test_a_dwz_link_to_a_fifo(tmp_path, name, kind):
    sections = dwarf(inside_f(die(elf.LINKED_NAME, TEXT, 1, bytes(4))))
    sections.append(Section(name, link_to_a_fifo(tmp_path), kind))
    profile = with_dwarf(tmp_path, sections, [TEXT])
    assert list(top(profile, timeout=30).column()) == ["f"]


def test_a_dwo_file_with_such_a_link(tmp_path):
    program = compile_program(tmp_path, "int main(void) { return 0; }", "-gsplit-dwarf")
    (dwo,) = tmp_path.glob("*.dwo")
    (tmp_path / "link").write_bytes(link_to_a_fifo(tmp_path))
    run("objcopy", f"--add-section=.gnu_debugaltlink.dwo={tmp_path / 'link'}", dwo)
    profile = cpu_profile(program, {(symbols(program)["main"],): 100})
    assert ".dwo" in hotarc(profile, timeout=30).stderr


def demangled(name):
    result = cheaply("merge", "--to", "folded", "-", input=f"{name} 1\n")
    return result.stdout.removesuffix(" 1\n"), result.stderr


def test_a_name_too_long_to_demangle_says_so():
    assert demangled("_Z16376" + "a" * 16376 + "v") == ("a" * 16376 + "()", "")
    doubling = "_Z1f1AIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJ")
    for name in "_Z16377" + "a" * 16377 + "v", doubling:
        shown, note = demangled(name)
        assert shown == name and "stay mangled" in note


@pytest.mark.parametrize("start, level", [
    ("_Z1f", "P"), ("_Z1f", "F"), ("_Z1f", "1aI"), ("_Z1fI", "J"), ("_Z1fIX", "ng"), ("_Z", "Z"),
    ("_Z", "GA"), ("_Z1fIX", "il")])
def test_a_name_that_only_nests_does_not_overflow_the_stack(start, level):
    name = start + level * (16_370 // len(level))
    assert demangled(name)[0] == name


def test_names_that_would_take_libiberty_years():
    doubling = "S_I" * 37 + "iiE" + "".join(f"S{n}_E" for n in digits + ascii_uppercase)
    guessing = "T_I" * 40 + "i" + "E" * 40
    for name in f"_Z1f1ADp{doubling}", f"_ZN1Acv{guessing}Ev":
        shown, note = demangled(name)
        assert shown == name and "stay mangled" in note
    assert demangled("_Z1fIJicEEvDpT_") == ("void f<int, char>(int, char)", "")


def test_rust_lifetimes_without_end():
    endless = "_RNvMINvC1a1bFGZZZZZZZZ_EuEu1f"
    assert demangled(endless)[0] == endless
    assert demangled("_RNvCs1DGZZZZZZZ_1a9BUDGET_ok")[0] == "a::BUDGET_ok"


def shell_after(change, folder, command):
    """The shell's messages for a command that comes after the program was changed."""
    program = compile_program(folder, "int main(void) { return 0; }")
    profile = cpu_profile(program, {(symbols(program)["main"],): 100})
    with subprocess.Popen([HOTARC, "shell", profile], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as shell:
        shell.stdin.write("top\n")
        shell.stdin.flush()
        assert shell.stdout.readline()
        change(program)
        messages = shell.communicate(command + "\n", timeout=60)[1]
    return shell.returncode, messages.replace(str(program), "PROGRAM")


def test_a_program_that_is_truncated_while_in_use(tmp_path):
    def truncate(program):
        """Under another name, only the bus fault can tell."""
        os.truncate(program.rename(f"{program}.old"), 0)
    status, messages = shell_after(truncate, tmp_path, "disasm main")
    assert status == 1 and "error: PROGRAM.old: the file shrank while being read" in messages


def test_a_program_that_is_written_over_while_in_use(tmp_path):
    def overwrite(program):
        program.write_bytes(program.read_bytes() + b"more")
    status, messages = shell_after(overwrite, tmp_path, "disasm main")
    assert status == 1 and "error: PROGRAM: the file changed" in messages


def test_a_program_that_is_replaced_while_in_use(tmp_path):
    def replace(program):
        program.unlink()
        program.write_bytes(b"another")
    status, messages = shell_after(replace, tmp_path, "disasm main")
    assert status == 0 and "error" not in messages


def many_functions(path, count):
    """f0, f1 and so on, of 32 bytes each."""
    names, functions = bytearray(b"\0"), []
    for number in range(count):
        functions.append((len(names), TEXT + 32 * number, 32))
        names += b"f%d\0" % number
    return write_elf(path, symbol_table(bytes(names), functions), bytes(32 * count))


def test_many_histograms_over_many_functions(tmp_path):
    program = many_functions(tmp_path / "prog", 50_000)
    layers = [Gmon(TEXT + shift, TEXT + 32 * 50_000, [1]).tagged() for shift in range(20_000)]
    (tmp_path / "gmon.out").write_bytes(layers[0] + b"".join(layer[20:] for layer in layers[1:]))
    for command in "top", "gprof":
        assert "limit of" in cheaply(command, program, tmp_path / "gmon.out", status=1).stderr


@pytest.fixture(scope="module")
def call_chain(tmp_path_factory):
    """100,000 functions, each of which calls the next. The last has all 700 samples."""
    folder, count = tmp_path_factory.mktemp("chain"), 100_000
    entries = range(TEXT, TEXT + 32 * count, 32)
    arcs = [(at + 16, at + 36, 1) for at in entries[:-1]]
    gmon = Gmon(TEXT, entries.stop, [0] * (8 * count), arcs)
    gmon.hit(entries[-1] + 8, 700)
    (folder / "gmon.out").write_bytes(gmon.tagged())
    (folder / "solaris.out").write_bytes(gmon.untagged("solaris"))
    return many_functions(folder / "prog", count)


@pytest.mark.parametrize("command", [
    "top", "callgraph", "tree -n 0", "traces", "flame", "graph", "html", "merge --to callgrind",
    "gprof", "gprof -T", "gprof -r", "gprof -qf0", "solaris-gprof", "solaris-gprof -F f0"])
def test_a_chain_of_100000_counted_calls(call_chain, command):
    profile = call_chain.parent / ("solaris.out" if "solaris" in command else "gmon.out")
    output = cheaply(*command.split(), call_chain, profile).stdout
    assert "f99999" in output and len(output) < 100 << 20
