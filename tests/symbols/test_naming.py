"""What addresses are called, and agreement with llvm-symbolizer."""

import os
import re
import sys

import pytest

from support import DATA, HOTARC, MIB, ROOT, compile_program, hotarc, need, run, top
from synthetic import cpu_profile, every_instruction, instructions, symbols

NEIGHBOURS = """
volatile long sink;
void exported(void) { sink = 1; }
__attribute__((noinline)) static void hidden(void) { sink = 2; sink = 3; sink = 4; }
void last(void) { hidden(); }
"""


def test_stripped_code_is_grouped_by_function_and_not_given_to_a_neighbour(tmp_path):
    library = compile_program(tmp_path, NEIGHBOURS, "-shared", "-fPIC", "-O1",
                              "-fno-toplevel-reorder", name="libx.so")
    profile, start = every_instruction(library, "exported", "hidden"), symbols(library)["hidden"]
    run("strip", library)
    result = top(profile)
    assert set(result.column()) == {"exported", f"libx.so+{start:#x}"}
    assert result.codes == ["no-symbols"]


def test_code_outside_every_symbol_and_unwind_entry(tmp_path):
    program = compile_program(tmp_path, NEIGHBOURS + "int main() {}", "-O1",
                              "-fno-asynchronous-unwind-tables", "-g0")
    start = symbols(program)["hidden"]
    run("strip", "-N", "hidden", "-N", "frame_dummy", "-N", "__do_global_dtors_aux", "-N",
        "register_tm_clones", "-N", "deregister_tm_clones", program)
    assert list(top(cpu_profile(program, {(start + 1,): 50})).column()) == [f"prog+{start + 1:#x}"]


@pytest.mark.parametrize("flags", ["", "-fcf-protection -Wl,-z,ibtplt", "-Wl,-z,now",
                                   "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold"])
def test_plt_stubs(tmp_path, flags):
    source = '#include <stdio.h>\nint main(int n, char **v) { puts(*v); return getchar() + 1; }'
    program = compile_program(tmp_path, source, *flags.split())
    first, second = [int(text.split()[1], 16) for function, _, text in instructions(program)
                     if function == "main" and text.startswith("call")]
    result = top(cpu_profile(program, {(first,): 100, (second + 4,): 200}))
    assert result.column() == {"puts@plt": 1, "getchar@plt": 2}


@pytest.mark.parametrize("folder", ["aarch64", "i686", "armhf-thumb", "s390x"])
def test_plt_stubs_of_other_machines(tmp_path, folder):
    """objdump's synthetic symbols are the reference."""
    program = DATA / "gmon" / folder / "calls"
    listing = run(need("llvm-objdump") if folder != "armhf-thumb"
                  else need("arm-linux-gnueabihf-objdump"), "-d", program, status=None).stdout
    stubs = {name: int(address, 16)
             for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
    if not stubs:
        pytest.skip("the disassembler here names no stubs for this machine")
    stacks = {(address,): 100 * count for count, address in enumerate(stubs.values(), 1)}
    result = top(cpu_profile(program, stacks, path=tmp_path / "cpu.prof"))
    assert result.column() == {name: count for count, name in enumerate(stubs, 1)}


def test_powerpc64_function_descriptors(tmp_path):
    (tmp_path / "f.c").write_text("int one(void) { return 1; } int two(void) { return 2; }")
    run(need("clang"), "--target=powerpc64-linux-gnu", "-c", "f.c", cwd=tmp_path)
    run(need("powerpc64-linux-gnu-ld"), "-e", "one", "-Ttext=0x10000", "f.o", cwd=tmp_path)
    assert top(cpu_profile(tmp_path / "a.out", {(0x10000,): 100})).column() == {"one": 1}


def test_the_public_alias_is_preferred_and_has_no_version(tmp_path):
    (tmp_path / "versions").write_text("V1 { }; V2 { global: *; } V1;")
    library = compile_program(tmp_path, """
        int __impl_fetch(void) { return 1; }
        extern int fetch(void) __attribute__((weak, alias("__impl_fetch")));
        static int a(void) __attribute__((used, alias("__impl_fetch")));
        int _store_v2(void) { return 2; }
        __asm__(".symver _store_v2, store@@V2; .symver _store_v2, old@V1");
        """, "-shared", "-fPIC", "-Wl,--version-script=versions")
    address = symbols(library)
    profile = cpu_profile(library, {(address["fetch"],): 100, (address["_store_v2"],): 200})
    assert top(profile).column() == {"fetch": 1, "store": 2}


CLONES = """
#include <stdlib.h>
volatile long sink;
__attribute__((noinline, cold)) void complain(void) { sink = -1; }
__attribute__((noinline)) static void scaled(long *p, int k) {
    for (int i = 0; i < *p; i++) sink += k;
}
__attribute__((noinline)) void checked(long n) { if (n < 0) { complain(); abort(); } sink = n; }
__attribute__((noinline)) void region(void) {
    #pragma omp parallel
    sink++;
}
int main(int n, char **v) { long m = n; scaled(&m, 3); checked(n); region(); }
"""


@pytest.mark.parametrize("debug", ["-g", "-g0"])
@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_clones_join_their_functions(tmp_path, compiler, debug):
    program = compile_program(tmp_path, CLONES, "-O2", "-fopenmp", debug, compiler=compiler)
    profile = every_instruction(program, "scaled", "checked", "region", "_ZL6s", "_Z7ch", "_Z6re")
    apart = " ".join(top(profile, "--keep-clones").column())
    assert all(suffix in apart for suffix in (".constprop", ".cold", "._omp_fn"))
    expected = {"gcc": ["checked", "region", "scaled"],
                "g++": ["checked(long)", "region()", "scaled(long*, int)"]}
    assert sorted(row["name"] for row in top(profile)["rows"]) == expected[compiler]


def test_recorded_names_are_demangled_and_folded_but_go_and_java_are_left(tmp_path):
    profile = tmp_path / "stacks.folded"
    profile.write_text("_Z4loadi 1\n_Z4loadi.cold 2\nf.part.0 4\nf 8\nmain.cold 16\nmain.main 32\n"
                       "java.util.Map$Entry.getKey 64\n_ZN3app4work17h0123456789abcdefE 128\n"
                       "_RNvCs1234_3app4rest 256\n")
    assert top(profile).column() == {"load(int)": 3, "f": 12, "main.cold": 16, "main.main": 32,
                                     "java.util.Map$Entry.getKey": 64, "app::work": 128,
                                     "app::rest": 256}


BOTH_WAYS = """
volatile long sink;
#define INLINE inline __attribute__((always_inline))
static INLINE void step(long n) { sink = n; }
static INLINE void step(const char *p) { sink = *p; }
namespace { struct Box { INLINE void fill(unsigned n) const { sink = n + 1; } }; }
struct Made { INLINE Made(int n) { sink = n + 2; } };
void (*volatile a)(long) = step;
void (Box::*volatile b)(unsigned) const = &Box::fill;
extern "C" __attribute__((noinline)) void host(int n, char **v) {
    step(long(n)); step(*v); Box().fill(n); Made made(n);
    [&](int k) __attribute__((always_inline)) { sink = k * 5; }(n);
    [&](int k) __attribute__((always_inline)) { sink = k * 7; }(n);
}
int main(int n, char **v) { host(n, v); return !b; }
"""


@pytest.mark.parametrize("flags", ["g++", "g++ -flto", "clang++"])
def test_inlined_and_out_of_line_copies_are_one_function(tmp_path, flags):
    compiler, *options = flags.split()
    program = compile_program(tmp_path, BOTH_WAYS, "-O1", *options, compiler=need(compiler),
                              suffix=".cc")
    names = sorted(row["name"] for row in top(every_instruction(program, "host", "_Z"))["rows"])
    assert [name for name in names if "operator()" not in name] == [
        "(anonymous namespace)::Box::fill(unsigned int) const", "Made::Made(int)", "host",
        "step(char const*)", "step(long)"]
    assert len({name for name in names if "operator()" in name}) == 2
    assert names == sorted(row["name"] for row in top(every_instruction(program, "host"))["rows"])


def test_blame_user_code(tmp_path):
    program = compile_program(tmp_path, """
        #include <cstring>
        #include <string>
        #include <vector>
        char *volatile copy;
        __attribute__((noinline)) void grow() { (new std::vector<char>)->reserve(4 << 20); }
        __attribute__((noinline)) void spell() { new std::string((2 << 20) - 1, 'x'); }
        __attribute__((noinline)) void clone(const char *text) { copy = strdup(text); }
        int main() { grow(); spell(); clone(std::string((1 << 20) - 1, 'x').c_str()); }
        """, "-ljemalloc", compiler="g++", suffix=".cc")
    run(program, cwd=tmp_path, env={"MALLOC_CONF": "prof:true,lg_prof_sample:0,prof_final:true"})
    (profile,) = tmp_path.glob("*.heap")
    assert top(profile, "--keep-wrappers").row("grow()")["self"] < MIB
    blamed = {name: size // MIB for name, size in top(profile, "--blame-user-code").column().items()
              if size >= MIB}
    assert blamed == {"grow()": 4, "spell()": 2, "clone(char const*)": 1}


def test_a_stripped_allocator_of_any_name(case, tmp_path):
    folder = case("heap-jemalloc-basic")
    text = (folder / "je.heap").read_text()
    profile = tmp_path / "je.heap"
    profile.write_text(re.sub(r"/\S*libjemalloc\S*", "/opt/libheap.so", text))
    result = top(profile)
    assert (result.row("keep_big")["self"], result.codes) == (3 * MIB, [])


def agree(program):
    need("llvm-symbolizer")
    result = run(sys.executable, ROOT / "scripts" / "compare_symbolizer.py", HOTARC, program,
                 status=None)
    assert result.returncode == 0 and " of 20000 agree" in result.stdout, result


@pytest.fixture
def python():
    return need("python3-dbg") and os.path.realpath("/usr/bin/python3")


def test_c_agrees_with_llvm_symbolizer(python):
    agree(python)


def test_cplusplus_agrees_with_llvm_symbolizer(tmp_path):
    source = '#include <regex>\nint main(int, char **v) { regex_match(*v, std::regex(v[1])); }'
    agree(compile_program(tmp_path, source, "-O1", compiler="g++", suffix=".cc"))


def test_rust_agrees_with_llvm_symbolizer(tmp_path):
    """The program's own names use the newer mangling, and the standard library's the older."""
    source = """fn main() {
        let sizes: std::collections::BTreeMap<_, _> =
            std::env::args().map(|a| (a.len(), a)).collect();
        println!("{:?}", sizes);
    }"""
    agree(compile_program(tmp_path, source, "-O", "-Csymbol-mangling-version=v0",
                          compiler=need("rustc"), suffix=".rs"))


def test_any_number_of_threads_gives_the_same_names(python, tmp_path):
    stacks = {(address,): 1 for address in range(0x430000, 0x600000, 499)}
    profile = cpu_profile(python, stacks, path=tmp_path / "cpu.prof")
    one, *others = [hotarc("top", "--by", "line", "--format", "json", "-j", jobs, profile).stdout
                    for jobs in (1, 2, 5)]
    assert "Py_DECREF" in one and others == [one, one]


def test_a_symbol_goes_on_after_those_inside_it(tmp_path):
    program = compile_program(tmp_path, r"""
        __asm__(".text; outer: cld; middle: cld; inner: cld; .size inner, .-inner; cld;"
                ".size middle, .-middle; cld; cld; .size outer, .-outer");
        int main(void) {}""")
    result = top(every_instruction(program, "outer", "middle", "inner"), "--metric", "samples")
    assert result.column() == {"outer": 30, "middle": 20, "inner": 10}


@pytest.mark.parametrize("compiler, attribute, flag, name", [
    ("gcc", 'target_clones("avx2", "default")', "-O1", "hot"),
    ("g++", 'target_clones("avx2", "default")', "-O1", "hot(int)"),
    ("clang", "noinline", "-funique-internal-linkage-names", "hot(int)"),
])
def test_versions_of_a_function_are_one_row(tmp_path, compiler, attribute, flag, name):
    program = compile_program(tmp_path, f"""
        volatile int sink;
        __attribute__(({attribute})) static void hot(int n) {{ sink = n; }}
        int main(void) {{ hot(sink); }}""", flag, compiler=need(compiler))
    rows = top(every_instruction(program, "hot", "_ZL3hot"))["rows"]
    assert [row["name"] for row in rows if "resolver" not in row["name"]] == [name]
