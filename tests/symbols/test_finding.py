"""Finding programs and debug data, from every compiler and linker."""

import lzma
import os
import random
import re
import shutil
import struct
import sys

import pytest

from support import DATA, HOTARC, compile_program, hotarc, need, report, run, top
from synthetic import (BASE, cpu_profile, every_instruction, map_lines, return_addresses, symbols,
                       write_cpu)

SOURCE = """\
volatile long sink;
static inline __attribute__((always_inline)) void inner(long n) { sink = n; }
__attribute__((noinline)) static void work(long n) {
    inner(n);
}
__attribute__((noinline)) void outer(long n) { work(n); sink = 2; }
int main(int argc, char **argv) { outer(argc); return 0; }
"""
REBUILT = SOURCE.replace("long sink;", 'long sink; __asm__(".text; .fill 35,1,0x90");')


def build(folder, *flags, source=SOURCE, **options):
    folder.mkdir(exist_ok=True)
    return compile_program(folder, source, "-O1", "-Wl,--build-id", *flags, **options)


def record(program, **options):
    stack = (symbols(program)["work"], return_addresses(program, "outer")[0],
             return_addresses(program, "main")[0], return_addresses(program, "_start")[-1])
    return cpu_profile(program, {stack: 100}, **options)


def naming(*arguments, **options):
    """How well the one sample of record() is named."""
    result = top(*arguments, **options)
    (name,) = result.column()
    return {"inner": "dwarf", "work": "symbols"}.get(name, "none"), result.codes


FULL = ("dwarf", [])


def build_id(program):
    return run("readelf", "-n", program).stdout.split("Build ID: ")[1].split()[0]


def split(program, debug, *options):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", *options, program, debug)
    run("strip", program)
    return debug


def place(file, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.move(file, target)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf64"),
    ("clang", "-gdwarf-4"), ("clang", "-gdwarf-5 -ffunction-sections"),
    ("gcc", "-flto"), ("clang", "-flto -fuse-ld=lld"), ("gcc", "-fuse-ld=gold"),
    ("gcc", "-fuse-ld=lld"), ("gcc", "-fuse-ld=mold"), ("gcc", "-static"), ("gcc", "-no-pie"),
    ("gcc", "-gz=zlib"), ("gcc", "-gz=zlib-gnu"), ("gcc", "-Wl,--compress-debug-sections=zstd"),
    ("gcc", "-gsplit-dwarf"), ("gcc", "-gsplit-dwarf -gdwarf-4"), ("gcc", "-gsplit-dwarf -gz"),
    ("clang", "-gsplit-dwarf"), ("clang", "-gsplit-dwarf -gdwarf-4"),
])
def test_toolchains(tmp_path, compiler, flags):
    program = build(tmp_path, *flags.split(), compiler=need(compiler))
    result = report("traces", "--by", "line", every_instruction(program, "work"))
    assert ["inner prog.c:2", "work prog.c:4"] in [
        [frame["name"] for frame in row["frames"]] for row in result["rows"]]
    assert result.codes == []


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_discarded_code_does_not_cover_real_code(tmp_path, linker):
    dead = "void dead(void) {\n" + "sink++;\n" * 1500 + "}\n"
    program = build(tmp_path, "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}",
                    source=SOURCE + dead)
    assert list(top("--by", "line", record(program)).column()) == ["inner prog.c:2"]


def test_split_dwarf_moves_with_its_program(tmp_path):
    profile = record(build(tmp_path / "old", "-gsplit-dwarf")).name
    (tmp_path / "old").rename(tmp_path / "new")
    assert naming(tmp_path / "new" / profile) == FULL
    next((tmp_path / "new").glob("*.dwo")).unlink()
    assert naming(tmp_path / "new" / profile) == ("symbols", [])


def test_a_dwp_package_is_used_where_libdw_can_and_else_named(tmp_path):
    program = build(tmp_path, "-gsplit-dwarf", "-gdwarf-4")
    (unit,) = tmp_path.glob("*.dwo")
    run(need("llvm-dwp"), unit, "-o", f"{program}.dwp")
    unit.unlink()
    profile = record(program)
    if run("pkg-config", "--atleast-version=0.191", "libdw", status=None).returncode == 0:
        assert naming(profile) == FULL
    else:
        assert naming(profile) == ("symbols", []) and "0.191" in hotarc(profile).stderr


@pytest.mark.parametrize("where, option", [
    ("profiles/my prog", None), ("root/srv/my app/my prog", "--sysroot"),
    ("root/my prog", "--debug-dir"), ("root/my prog", "PPROF_BINARY_PATH"),
])
def test_search_path(tmp_path, where, option):
    program = build(tmp_path)
    (tmp_path / "profiles").mkdir()
    profile = record(program, recorded="/srv/my app/my prog (deleted)",
                     path=tmp_path / "profiles" / "cpu.prof")
    assert naming(profile) == ("none", ["binary-missing"])
    place(program, tmp_path / where)
    flags = [option, tmp_path / "root"] if option and option.startswith("--") else []
    env = {option: f"/nowhere:{tmp_path}/root"} if option == "PPROF_BINARY_PATH" else {}
    assert naming(profile, *flags, env=env) == FULL


def test_the_right_build_wins_wherever_it_is(tmp_path):
    program = build(tmp_path)
    profile = record(program)
    place(program, tmp_path / "kept" / "prog")
    build(tmp_path, source=REBUILT)
    assert naming(profile) == ("none", ["binary-mismatch"])
    assert naming(profile, "--debug-dir", tmp_path / "kept") == FULL


def test_build_ids_decide(tmp_path):
    recording = DATA / "interchange" / "perf-flat.data"
    library = shutil.copy(DATA / "gperftools" / "libmix.so", tmp_path / "a")
    program = shutil.copy(DATA / "gperftools" / "shop-lld", tmp_path / "b")
    result = top(recording, library, program)
    assert result.codes == [] and not any("+0x" in name for name in result.column())
    shutil.copy(DATA / "gperftools" / "shop", tmp_path / "shop-lld")
    wrong = top(recording, library, "--debug-dir", tmp_path)
    assert wrong.codes == ["binary-mismatch"] and "build ID" in wrong["warnings"][0]["message"]
    # A debug file is enough, although it does not keep the program's file offsets.
    identity = build_id(program)
    split(program, tmp_path / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
    assert top(recording, library, "--debug-dir", tmp_path).column() == result.column()


def test_a_renamed_library_is_recognised_by_its_calls(tmp_path):
    library = build(tmp_path, "-shared", "-fPIC", "-fno-semantic-interposition")
    stack = (symbols(library)["work"], *return_addresses(library, "outer"),
             *return_addresses(library, "main"))
    profile = cpu_profile(library, {stack: 100}, recorded="/opt/libwork.so")
    assert naming(profile, library) == FULL


def test_separate_debug_file(tmp_path):
    program = build(tmp_path)
    profile, identity = record(program), build_id(program)
    whole = shutil.copy(program, tmp_path / "whole")
    debug = split(program, tmp_path / "d" / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
    assert naming(profile) == ("none", ["no-symbols"])
    for extra in ["--debug-dir", tmp_path / "d"], [debug], [program, debug], [whole]:
        assert naming(profile, *extra) == FULL
    program.unlink()
    assert naming(profile, debug) == FULL


@pytest.mark.parametrize("where", ["prog.dbg", ".debug/prog.dbg", "d/prog.dbg", "d/{}/prog.dbg"])
def test_debuglink(tmp_path, where):
    program = build(tmp_path, "-Wl,--build-id=none")
    profile = record(program)
    debug = split(program, tmp_path / where.format(tmp_path))
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    assert naming(profile, "--debug-dir", tmp_path / "d") == FULL
    split(build(tmp_path / "other", source=REBUILT), debug)
    result = top(profile, "--debug-dir", tmp_path / "d")
    assert result.codes == ["no-symbols"] and "checksum" in result["warnings"][0]["message"]


@pytest.mark.parametrize("version, form", [("-gdwarf-4", []), ("-gdwarf-5", []),
                                           ("-gdwarf-5", ["-5"])])
def test_dwz(tmp_path, version, form):
    program = build(tmp_path, version)
    shutil.copy(program, tmp_path / "twin")
    run(need("dwz"), *form, "-m", "common.debug", "-M", "/usr/lib/debug/.dwz/common.debug", "prog",
        "twin", cwd=tmp_path)
    profile = record(program)
    assert naming(profile) == FULL
    assert top(profile).row("inner")["file"] == str(tmp_path / "prog.c")
    place(tmp_path / "common.debug", tmp_path / "d" / ".dwz" / "common.debug")
    assert naming(profile, "--debug-dir", tmp_path / "d") == FULL
    assert naming(profile) == ("symbols", [])
    assert "dwz" in hotarc(profile).stderr


def test_minidebuginfo(tmp_path):
    program = build(tmp_path, "-rdynamic")
    profile = record(program)
    mini = split(program, tmp_path / "mini")
    run("objcopy", "--strip-all", "--keep-symbol=work", mini)
    mini.write_bytes(lzma.compress(mini.read_bytes()))
    run("objcopy", f"--add-section=.gnu_debugdata={mini}", program)
    assert naming(profile) == ("symbols", [])
    assert {"work", "outer", "main"} <= set(top(profile).column("total"))


SERVE = """
import subprocess, sys, time, urllib.request
folder, identity, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
# With DEBUGINFOD_URLS, the server would pass a miss on to itself and wait for ever.
server = subprocess.Popen(["env", "-u", "DEBUGINFOD_URLS", "debuginfod", "-d", ":memory:", "-p",
                           "8002", "-F", folder],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
try:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for attempt in range(600):
        try:
            direct.open(f"http://127.0.0.1:8002/buildid/{identity}/debuginfo", timeout=30).read()
            break
        except OSError:
            time.sleep(0.1)
    subprocess.run(command, check=True)
finally:
    server.kill()
"""


@pytest.mark.parametrize("stripped_copy", [True, False])
def test_debuginfod(tmp_path, stripped_copy):
    """The server cannot be told to listen on loopback only, so it gets a network of its own."""
    need("debuginfod")
    if run(need("unshare"), "-rn", need("ip"), "link", "set", "lo", "up", status=None).returncode:
        pytest.skip("network namespaces are not available")
    (tmp_path / "served").mkdir()
    program = shutil.copy(DATA / "gperftools" / "shop-lld", tmp_path / "served")
    inputs = [DATA / "interchange" / "perf-flat.data", DATA / "gperftools" / "libmix.so"]
    expected = hotarc(*inputs, program).stdout
    if stripped_copy:
        run("strip", program, "-o", tmp_path / "shop-lld")
        inputs.append(tmp_path / "shop-lld")
    assert hotarc(*inputs).stdout != expected
    served = run("unshare", "-rn", sys.executable, "-c", SERVE, tmp_path / "served",
                 build_id(program), HOTARC, *inputs,
                 env={"DEBUGINFOD_URLS": "http://127.0.0.1:8002", "no_proxy": "*",
                      "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")})
    assert (served.stdout, served.stderr) == (expected, "")


def test_a_gmon_file_takes_the_program_beside_it_that_fits(tmp_path):
    program = build(tmp_path, "-pg")
    run(program, cwd=tmp_path)
    build(tmp_path, "-pg", source=REBUILT, name="another")
    result = hotarc(tmp_path / "gmon.out")
    assert f"using {program}" in result.stderr and "work" in result.stdout
    program.unlink()
    assert "binary-mismatch" in top(tmp_path / "gmon.out").codes
    (tmp_path / "another").unlink()
    result = top(tmp_path / "gmon.out")
    assert "binary-missing" in result.codes
    assert all(name.startswith("program+0x") for name in result.column("calls"))


def test_info_lists_sources_and_places_tried(tmp_path):
    program = build(tmp_path)
    profile = record(program, recorded="/srv/prog")
    debug = split(program, tmp_path / "prog.debug")
    info = report("info", profile)
    assert info["format"] == "gperftools-cpu" and info["period"] == 0.01
    assert info["metrics"] == [{"name": "samples", "unit": "count", "total": 100},
                               {"name": "cpu", "unit": "seconds", "total": 1}]
    (module,) = info["modules"]
    assert (module["status"], module["self_share"], module["file"], module["dwarf"]) == (
        "dwarf", 1, str(program), str(debug))
    assert str(debug) in hotarc("info", profile).stdout
    program.unlink()
    text = hotarc("info", profile, "--sysroot", "/nowhere").stdout
    assert all(f"tried     {path}: No such" in text
               for path in ("/nowhere/srv/prog", "/srv/prog", program))


def test_many_spellings_of_one_path(tmp_path):
    program = build(tmp_path)
    bases = [BASE + (n << 24) for n in range(70)]
    maps = "".join(map_lines(program, f"{tmp_path}/{'./' * n}prog", base)
                   for n, base in enumerate(bases))
    work = symbols(program)["work"]
    profile = write_cpu(tmp_path / "cpu.prof", {(base + work,): 100 for base in bases}, maps)
    assert top(profile).row("inner")["self"] == 64
    assert "64 modules" in hotarc("info", profile).stdout


def dwarf_fault(profile):
    """The reason why the one sample of record() is named by its symbol alone."""
    assert naming(profile) == ("symbols", [])
    return hotarc(profile).stderr


def overwrite(program, section, offset, data):
    start = re.search(rf"{section} +\w+ +\w+ (\w+)", run("readelf", "-SW", program).stdout)[1]
    with program.open("r+b") as file:
        file.seek(int(start, 16) + offset)
        file.write(data)


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_fifo_in_place_of_a_dwo_file(tmp_path, version):
    profile = record(build(tmp_path, "-gsplit-dwarf", version))
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    assert ".dwo" in dwarf_fault(profile)


@pytest.mark.parametrize("flag, offset, data, reason", [
    ("-gz=zlib", 8, struct.pack("<Q", 1 << 40), "1,032 times"),
    ("-gz=zlib", 30, bytes(20), "compressed debug section is damaged"),
    ("-gz=none", 4, b"\x63", "unknown version"),
])
def test_damaged_dwarf_is_explained(tmp_path, flag, offset, data, reason):
    program = build(tmp_path, flag)
    profile = record(program)
    overwrite(program, ".debug_info", offset, data)
    assert reason in dwarf_fault(profile)


def test_a_cut_program_is_not_taken_for_a_stripped_one(tmp_path):
    program = build(tmp_path)
    profile = record(program)
    program.write_bytes(program.read_bytes()[:-100])
    assert "cut short" in hotarc(profile, program, status=1).stderr
    assert naming(profile) == ("none", ["binary-missing"])
    assert "cut short" in hotarc("info", profile).stdout


def test_damaged_minidebuginfo_is_explained(tmp_path):
    program = build(tmp_path)
    profile = record(program)
    mini = split(program, tmp_path / "mini")
    mini.write_bytes(lzma.compress(mini.read_bytes())[:-30])
    run("objcopy", f"--add-section=.gnu_debugdata={mini}", program)
    assert "xz data is damaged" in hotarc("info", profile).stdout


def test_damaged_programs_never_crash(tmp_path):
    program = build(tmp_path, compiler="g++")
    profile = every_instruction(program, "_Z", "main")
    whole, chance = program.read_bytes(), random.Random(1)
    used = [at for at in range(len(whole)) if any(whole[at:at + 4])]
    for attempt in range(int(os.environ.get("HOTARC_DAMAGE_ROUNDS", 60))):
        damaged = bytearray(whole)
        for at in chance.sample(used, 1 + attempt % 30):
            damaged[at] = chance.choice([0, 1, 0x7f, 0xff, chance.randrange(256)])
        program.write_bytes(damaged)
        assert hotarc("top", profile, program, status=None, text=False).returncode in (0, 1)
