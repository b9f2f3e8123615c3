"""Reading folded stacks, callgrind, .cpuprofile and speedscope files."""

import json

import pytest

from interchange import annotate, costs, parse_annotate, parse_folded, self_by_name
from support import DATA, compile_program, hotarc, need, run, top

SAMPLES = DATA / "interchange"
TEXT_SAMPLES = ["perf.folded", "callgrind-instr.out", "node.cpuprofile", "small.speedscope.json",
                "../viewers/uftrace.json", "../viewers/samply.json", "../viewers/bpftrace.txt",
                "../viewers/dtrace.txt"]


def read(text, *options):
    return top("-", *options, input=text)


def refusal(text):
    (line,) = hotarc("top", "-", input=text, status=1).stderr.splitlines()
    return line


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_text_as_people_save_it(name):
    text = (SAMPLES / name).read_text()
    clean = read(text)
    messy = ("\n# saved by hand\n" + text.rstrip()).replace("\n", "\r\n")
    for encoding in "utf-8-sig", "utf-16":
        assert top("-", input=messy.encode(encoding), text=False) == clean
    assert top("-", input=text.replace("\n", "\r").encode(), text=False) == clean
    stray = read("nohup: ignoring input\n" + text.rstrip() + "\nConnection closed.\n")
    assert stray["rows"] == clean["rows"] and stray.codes == clean.codes + ["skipped-lines"]
    assert 'skipped 2 lines that could not be read, first line 1: "nohup' in str(stray["warnings"])


@pytest.mark.parametrize("text", [
    "<!DOCTYPE html>\n<style>p {margin:0; padding: 0\n}</style>\n<h1>Error 502\n</h1>\n",
    "\n<html><body>404 Not Found</body></html>\n", '{"error": "no such profile", "code": 404}\n',
    "1 2 3\n4 5 6\n", "The meeting is in room 12\n", "name,value\nmain,12\n", "total: 12\n",
    "int main(void) {\n    int x = 1; return 0\n}\n" + "/* more */\n" * 5, "events: none today\n"])
def test_other_text_is_not_claimed(text):
    assert "not a profile" in refusal(text) or "HTML" in refusal(text)


def test_folded_sample():
    assert top(SAMPLES / "perf.folded")["total"] == 929648125


def test_folded_names_values_and_empty_stacks():
    report = read("main;operator new(unsigned long) 2\nmain;phase 2\t0.5\nmain;phase 2 1e1\n"
                  "Web Content 3\n 4\nmain;gone -1\nwarning: lost 40\n")
    assert report.column() == {"operator new(unsigned long)": 2, "phase 2": 10.5, "gone": -1,
                               "Web Content": 3, "[no stack]": 4}
    assert report.codes == ["skipped-lines"]


def test_folded_annotations():
    text = "main;step_[i] 3\nmain;read;vfs_read_[k] 2\nf<00401136>;pop[inline] 1\n"
    assert read(text).row("vfs_read")["module"] == "[kernel]"
    assert read(text).column() == {"step": 3, "vfs_read": 2, "pop": 1}
    assert read(text, "--no-inlines").column() == {"main": 3, "f": 1, "vfs_read": 2}
    assert "main;read;vfs_read_[k] 2\n" in hotarc("convert", "-", "--to=folded", input=text).stdout
    spied = "<module> (app.py:9);work (lib/w.py:3) 5\n"
    assert read(spied, "--by", "file").column() == {"lib/w.py": 5}


def test_differential_folded():
    text = "main;a 10 4\nmain;b 0 6\n"
    assert read(text).column() == {"a": 4, "b": 6}
    assert read(text, "--metric", "before").column() == {"a": 10}


@pytest.mark.parametrize("name", ["callgrind", "callgrind-instr"])
def test_callgrind_self_costs_are_annotates(name):
    rows = parse_annotate((SAMPLES / "expected" / f"{name}.annotate.txt").read_text())
    report = top(SAMPLES / f"{name}.out", "--keep-clones")
    assert self_by_name((None, *item) for item in report.column().items()) == self_by_name(rows)
    assert report["basis"] == "recorded" and report.codes == []


RECURSIVE = """volatile int sink;
static void odd(int n);
static void spin(int n) { while (n--) sink++; }
static void even(int n) { spin(50); if (n) odd(n - 1); }
static void odd(int n) { spin(20); if (n) even(n - 1); }
static int fall(int n) { return n ? fall(n - 1) + 1 : 0; }
int main(void) { even(6); odd(3); spin(1000); sink = fall(9); }
"""


@pytest.mark.parametrize("options", [[], ["--dump-instr=yes", "--collect-jumps=yes"],
                                     ["--compress-strings=no", "--compress-pos=no"],
                                     ["--dump-every-bb=3000", "--combine-dumps=yes"]])
def test_fresh_callgrind_recording(tmp_path, options):
    program = compile_program(tmp_path, RECURSIVE)
    for name, more in ("plain", []), ("out", options):
        run(need("valgrind"), "--tool=callgrind", f"--callgrind-out-file={name}", *more, program,
            cwd=tmp_path)
    report = top(tmp_path / "out")
    own = self_by_name(annotate(tmp_path / "plain"))
    inclusive = {name: value for _, name, value in annotate(tmp_path / "plain", "--inclusive=yes")}
    for name in "main", "even", "odd", "spin", "fall":
        assert (report.row(name)["self"], report.row(name)["total"]) == (own[name], inclusive[name])
    assert (report.row("fall")["calls"], report.row("fall")["recursive_calls"]) == (1, 9)
    assert (report.row("spin")["calls"], report.codes) == (12, [])


def test_fresh_cachegrind_recording(tmp_path):
    run(need("valgrind"), "--tool=cachegrind", "--cachegrind-out-file=out",
        compile_program(tmp_path, RECURSIVE), cwd=tmp_path)
    summary = (tmp_path / "out").read_text().split("summary:")[1].split()
    report = top(tmp_path / "out")
    assert (report["total"], report.codes) == (int(summary[0]), [])


def test_callgrind_written_by_go_and_xdebug():
    ours = costs(SAMPLES / "expected" / "go-cpu.callgrind.txt")
    assert ours["main.step"][0] == 420 * 10 ** 6
    xdebug = ("events: Time_(10ns) Memory_(bytes)\n\nfl=(1) php:internal\nfn=(1) php::sleep\n"
              "3 500 0\n\nfl=(2) /a.php\nfn=(2) {main}\n1 100 32\ncfl=(1)\ncfn=(1)\n"
              "calls=1 0 0\n3 500 0\n")
    assert read(xdebug).row("{main}")["total"] == pytest.approx(6e-6)


def test_damaged_callgrind():
    text = (SAMPLES / "callgrind.out").read_text()
    assert read(text[:len(text) // 2]).codes[-1] == "truncated"
    assert read(text.replace("\n76 15\n", "\n76\n", 1)).codes == ["truncated"]


def test_cpuprofile_stacks_and_time():
    path = SAMPLES / "node.cpuprofile"
    ours = {}
    for stack, count in parse_folded(
            hotarc("convert", path, "--to=folded", "--metric=samples").stdout).items():
        plain = ";".join(name.split(" [")[0] for name in stack.split(";"))
        ours[plain] = ours.get(plain, 0) + count
    assert ours == parse_folded((SAMPLES / "expected" / "node.folded").read_text())
    recorded = json.loads(path.read_text())
    span = recorded["endTime"] - recorded["startTime"] - recorded["timeDeltas"][0]
    assert top(path)["total"] == pytest.approx(span / 1e6)


def test_fresh_node_recording(tmp_path):
    script = "function busy() { for (const end = Date.now() + 150; Date.now() < end;); } busy()"
    run(need("node"), "--cpu-prof", "--cpu-prof-name=p", "-e", script, cwd=tmp_path)
    report = top(tmp_path / "p", "--metric", "samples")
    assert report["total"] == len(json.loads((tmp_path / "p").read_text())["samples"])
    assert report.row("busy")["self"] > 0


def node(number, name, line=0, **fields):
    return {"id": number, "callFrame": {"functionName": name, "url": "file:///a.js",
                                        "lineNumber": line, "columnNumber": 0}, **fields}


def test_cpuprofile_forms():
    ticks = [{"line": 6, "ticks": 1}, {"line": 7, "ticks": 1}]
    nodes = [node(1, "(root)"), node(9, "run", 4, parent=1, hitCount=3, positionTicks=ticks),
             node(3, "run", 20, parent=9, hitCount=1)]
    times = {"startTime": 0, "endTime": 1000}
    timed = json.dumps({"nodes": nodes, "samples": [9, 3, 9], "timeDeltas": [100, 300, -50],
                        **times})
    assert [(row["file"], row["self"]) for row in read(timed)["rows"]] == [("/a.js", 0.0009)]
    assert read(timed, "--by=line", "--metric=samples").column() == {
        "run a.js:6": 1, "run a.js:7": 1, "run": 1}
    counted = read(json.dumps({"nodes": nodes, **times}))
    assert [row["self"] for row in counted["rows"]] == [0.00075, 0.00025]
    old = {"head": {"id": 1, "functionName": "(root)",
                    "children": [{"id": 2, "functionName": "", "children": []}]},
           "startTime": 1, "endTime": 2, "samples": [2], "timestamps": [1.5e6]}
    assert read(json.dumps(old)).column() == {"(anonymous)": 0.5}


def test_damaged_cpuprofile():
    loop = [node(1, "a", children=[2]), node(2, "b", children=[1])]
    assert "its own ancestor" in refusal(json.dumps({"nodes": loop, "samples": [1]}))
    assert "sample 0 refers to a node" in refusal(json.dumps({"nodes": loop, "samples": [7]}))
    assert "cut short" in refusal((SAMPLES / "node.cpuprofile").read_text()[:3000])


@pytest.mark.parametrize("encoding", ["sampled", "evented"])
def test_speedscope_sample(encoding):
    assert costs(SAMPLES / "small.speedscope.json", "--label", f"profile={encoding}") == {
        "main": (3e6, 10e6), "parse": (2.5e6, 7e6), "café 😀": (4.5e6, 4.5e6)}


@pytest.mark.parametrize("old, new, cause", [
    ("[0, 1, 2]", "[0, 1, 3]", "profile 0: sample 2: refers to a frame"),
    ("4.5, 2]", "4.5]", "of the same length"), ('"at": 3.5', '"at": 0.5', "event 2: its time"),
    ('"C", "frame": 2', '"C", "frame": 0', "not the last one opened"), ("[0]],", "[0]]", "line 6")])
def test_damaged_speedscope(old, new, cause):
    assert cause in refusal((SAMPLES / "small.speedscope.json").read_text().replace(old, new))


def test_a_unit_outside_the_schema_is_counted():
    text = (SAMPLES / "small.speedscope.json").read_text().replace("milliseconds", "beats")
    ours = read(text, "--label", "profile=sampled", "--metric=beats")
    assert ours.column() == {"main": 3, "parse": 2.5, "café 😀": 4.5}
    mixed = hotarc("-", input=text.replace("beats", "milliseconds", 1).replace("beats", "none"))
    assert "10.0 ms total" in mixed.stdout and "time, samples" in mixed.stderr


def test_speedscope_has_times_and_threads():
    path = SAMPLES / "small.speedscope.json"
    assert top(path, "--by=thread").column() == {"sampled": 0.01, "evented": 0.01}
    assert top(path, "--time=0.5ms..2ms").column() == pytest.approx({"main": 0.001, "parse": 0.002})


def test_v8_has_times():
    ticks = [{"line": 6, "ticks": 3}, {"line": 7, "ticks": 1}]
    nodes = [node(1, "a"), node(2, "b", positionTicks=ticks), node(3, "c")]
    text = json.dumps({"nodes": nodes, "samples": [1, 3, 1] + [2] * 400, "startTime": 5e6,
                       "timeDeltas": [1e6, 1e6, 0, 1e6] + [1e4] * 399, "endTime": 12e6})
    assert read(text, "--time=1.5..3.25").column() == {"a": 1.5, "b": 0.25}
    assert read(text, "--time=4..", "--metric=samples").column() == {"b": 300}
    assert read(text, "--time=6..", "--by=line").column() == pytest.approx(
        {"b a.js:6": 0.75, "b a.js:7": 0.25}, abs=0.03)


def test_a_sample_of_an_undefined_node_costs_only_its_name():
    ours = read(json.dumps({"nodes": [node(1, "a")], "samples": [1, 7, 1]}))
    assert ours.column() == {"a": 2, "[no stack]": 1}


@pytest.mark.parametrize("name", ["node.cpuprofile", "small.speedscope.json"])
def test_json_in_any_order_and_across_blocks(name):
    text = (SAMPLES / name).read_text()
    backward = json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    for padding in range(16_300, 16_400, 7):
        padded = {"note": "\\" * (padding // 2) + "x" * (padding % 2), **backward,
                  "end": "y" * 10**5}
        assert read(json.dumps(padded))["rows"] == read(text)["rows"]
