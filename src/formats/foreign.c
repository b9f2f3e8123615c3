#include "formats/foreign.h"

#include <fnmatch.h>

#include "base/files.h"
#include "formats/viewers/json.h"

#define VIA_SPEEDSCOPE "open it in speedscope, and give hotarc what that exports"
#define UNPACK "unpack it first; hotarc decompresses only gzip and zstd"
#define FROM_INSTRUMENTS VIA_SPEEDSCOPE ", or record with samply"
#define FROM_VTUNE                                                                 \
    "write `vtune -report top-down -format csv`, and fold that with FlameGraph's " \
    "stackcollapse-vtune.pl"
#define FROM_SERVER "a server's profiles are under /debug/pprof"
#define FROM_UFTRACE "give hotarc the output of `uftrace dump --chrome`"

enum test {
    STARTS_WITH, /* these bytes */
    HAS_LINE,    /* among the first, which starts so after any blanks; '*' stands for any text */
    HAS_JSON,    /* at this path */
    HAS_ENTRY,   /* a folder does, for fnmatch() */
    IS_NAMED,    /* the same for its own name */
};

struct kind {
    enum test test;
    struct text sign;
    const char *what, *remedy;
};

#define SIGN(text)             \
    {                          \
        text, sizeof(text) - 1 \
    }

/* The first that fits is taken. */
static const struct kind kinds[] = {
    {STARTS_WITH, SIGN("FLR\0"), "a Java Flight Recorder file",
     "convert it with async-profiler's `jfrconv -o collapsed`"},
    {STARTS_WITH, SIGN("JAVA PROFILE 1.0"), "a Java heap dump (HPROF), which has no stacks of cost",
     "record allocations with async-profiler's `-e alloc -o collapsed`"},
    {STARTS_WITH, SIGN("Nettrace"), "a .NET trace",
     "convert it with `dotnet-trace convert --format speedscope`"},
    {STARTS_WITH, SIGN("SIMPLEPERF"), "a report of Android's simpleperf",
     "convert its perf.data with simpleperf's pprof_proto_generator.py"},
    {STARTS_WITH, SIGN("Ftrace!\0"), "a part of a uftrace recording", FROM_UFTRACE},
    {STARTS_WITH, SIGN("\x17\x08\x44tracing"), "a trace-cmd recording",
     "record its events with `perf record -g -e EVENT`"},
    {STARTS_WITH, SIGN("memray\0"), "a memray capture", "record with `hotarc record --heap`"},
    {STARTS_WITH, SIGN("tlZ\x04"), "a Tracy capture", "record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("tZst"), "a Tracy capture", "record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("tr\xfdP"), "a Tracy capture", "record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("\x81rforpl\xff"), "LLVM's raw counters for PGO or coverage",
     "for time, record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("\xfflprofi\x81"), "LLVM's counters for PGO or coverage",
     "for time, record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("adcg"), "GCC's counters for gcov or AutoFDO",
     "for time, record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("DTiJ\1\0"), "a JIT's dump of its code",
     "add it to the recording with `perf inject --jit`"},
    {STARTS_WITH, SIGN("PERFFILE"), "the perf.data of Linux before 3.4",
     "give hotarc the output of `perf script`"},
    {STARTS_WITH, SIGN("\xfb\xa9\x03"), "a profile of Python's cProfile",
     "record with `py-spy record -f speedscope`"},
    {STARTS_WITH, SIGN("{\xa9\x03"), "a profile of Python's cProfile",
     "record with `py-spy record -f speedscope`"},
    {STARTS_WITH, SIGN("\xfb)\x03"), "a profile of Python's cProfile",
     "record with `py-spy record -f speedscope`"},
    {STARTS_WITH, SIGN("PK\3\4"), "a zip archive", UNPACK},
    {STARTS_WITH,
     SIGN("\xfd"
          "7zXZ\0"),
     "compressed with xz", UNPACK},
    {STARTS_WITH, SIGN("BZh91AY&SY"), "compressed with bzip2", UNPACK},
    {STARTS_WITH, SIGN("\x04\x22\x4d\x18"), "compressed with lz4", UNPACK},
    {STARTS_WITH, SIGN("SQLite format 3\0"), "an SQLite database, as Nsight Systems exports",
     "record the program with `hotarc record`"},
    {STARTS_WITH, SIGN("version https://git-lfs."), "a Git LFS pointer, not the file itself",
     "fetch that with `git lfs pull`"},
    {HAS_LINE, SIGN("go 1.* trace"), "a Go execution trace",
     "take a profile from it with `go tool trace -pprof=sched`"},

    {HAS_LINE, SIGN("Flat profile:"), "gprof's text report",
     "give hotarc the program and gmon.out"},
    {HAS_LINE, SIGN("index % time*self*children"), "gprof's text report",
     "give hotarc the program and gmon.out"},
    {HAS_LINE, SIGN("%*cumulative*self*self*total"), "gprof's text report",
     "give hotarc the program and gmon.out"},
    {HAS_LINE, SIGN("# Samples: *of event"), "the text of `perf report`",
     "give hotarc the perf.data, or the output of `perf script`"},
    {HAS_LINE, SIGN("Performance counter stats for"),
     "the text of `perf stat`, which has no stacks",
     "record with `hotarc record` or `perf record -g`"},
    {HAS_LINE, SIGN("flat*flat%*sum%*cum"), "pprof's text report",
     "give hotarc the profile that it was made from"},
    {HAS_LINE, SIGN("Profile data file '"), "the text of callgrind_annotate",
     "give hotarc the callgrind.out file"},
    {HAS_LINE, SIGN("time_unit: "), "the output of Valgrind's Massif",
     "record with `hotarc record --heap` or heaptrack"},
    {HAS_LINE, SIGN("ncalls*tottime*percall"), "the text of Python's cProfile",
     "record with `py-spy record -f speedscope`"},
    {HAS_LINE, SIGN("Analysis of sampling "), "the text of macOS's `sample`",
     "fold it with FlameGraph's stackcollapse-sample.awk, or record with samply"},
    {HAS_LINE, SIGN("Weight*Self Weight*Symbol Name"), "a call tree copied from Instruments",
     FROM_INSTRUMENTS},
    {HAS_LINE, SIGN("Running Time*Self*Symbol Name"), "a call tree copied from Instruments",
     FROM_INSTRUMENTS},
    {HAS_LINE, SIGN("<trace-query-result"), "an export of Instruments' xctrace",
     "fold it with inferno-collapse-xctrace, or record with samply"},
    {HAS_LINE, SIGN("Function*CPU Time"), "a report of VTune", FROM_VTUNE},
    {HAS_LINE, SIGN("\"Function*CPU Time"), "a report of VTune", FROM_VTUNE},
    {HAS_LINE, SIGN("Full thread dump "), "a Java thread dump",
     "fold several with FlameGraph's stackcollapse-jstack.pl"},
    {HAS_LINE, SIGN("v8-version,"), "the log of `node --prof`", "record with `node --cpu-prof`"},
    {HAS_LINE, SIGN("# tracer: "), "the text of ftrace",
     "record its events with `perf record -g -e EVENT`"},
    {HAS_LINE, SIGN("# DURATION*TID*FUNCTION"), "the text of `uftrace replay`", FROM_UFTRACE},
    {HAS_LINE, SIGN("Total time*Self time*Function"), "the text of `uftrace report`", FROM_UFTRACE},
    {HAS_LINE, SIGN("Sampling at * Hertz"), "the text of BCC's profile", "run that with -f"},
    {HAS_LINE, SIGN("Tracing off-CPU time"), "the text of BCC's offcputime", "run that with -f"},
    {HAS_LINE, SIGN("Attaching * probe"), "the output of bpftrace, without any stack",
     "put kstack or ustack among a map's keys"},
    {HAS_LINE, SIGN("{\"type\": \"attached_probes\""), "the JSON of bpftrace",
     "run that without `-f json`"},
    {HAS_LINE, SIGN("# TYPE * gauge"), "a page of Prometheus metrics", FROM_SERVER},
    {HAS_LINE, SIGN("# TYPE * counter"), "a page of Prometheus metrics", FROM_SERVER},
    {HAS_LINE, SIGN("# TYPE * summary"), "a page of Prometheus metrics", FROM_SERVER},
    {HAS_LINE, SIGN("<!DOCTYPE svg"), "an SVG picture",
     "give hotarc the profile or the folded stacks that it was drawn from"},
    {HAS_LINE, SIGN("<svg"), "an SVG picture",
     "give hotarc the profile or the folded stacks that it was drawn from"},

    {HAS_JSON, SIGN("threads..samples.schema"), "a Gecko profile",
     "open it at profiler.firefox.com, and give hotarc the file that you download there"},
    {HAS_JSON, SIGN("meta.stackwalk"), "a Gecko profile",
     "open it at profiler.firefox.com, and give hotarc the file that you download there"},
    {HAS_JSON, SIGN("head.selfSize"), "a V8 heap profile",
     "hotarc reads V8's CPU profiles, as from `node --cpu-prof`"},
    {HAS_JSON, SIGN("snapshot.meta"), "a V8 heap snapshot",
     "hotarc reads V8's CPU profiles, as from `node --cpu-prof`"},
    {HAS_JSON, SIGN("string_table"), "samply's list of symbols",
     "give hotarc the profile that lies beside it"},
    {HAS_JSON, SIGN("dhatFileVersion"), "the output of Valgrind's DHAT",
     "record with `hotarc record --heap` or heaptrack"},
    {HAS_JSON, SIGN("root_frame"), "a profile of pyinstrument", "run that with `-r speedscope`"},
    {HAS_JSON, SIGN("frame_records"), "a profile of pyinstrument", "run that with `-r speedscope`"},
    {HAS_JSON, SIGN("raw_timestamp_deltas"), "a profile of Ruby's stackprof", VIA_SPEEDSCOPE},
    {HAS_JSON, SIGN("recording.sampleStackTraces"), "a recording of Safari", VIA_SPEEDSCOPE},
    {HAS_JSON, SIGN("flamebearer"), "a flame graph of Pyroscope", "export it as pprof"},

    {HAS_ENTRY, SIGN("form.template"), "a recording of Instruments", FROM_INSTRUMENTS},
    {HAS_ENTRY, SIGN("*.vtune"), "a result of VTune", FROM_VTUNE},
    {HAS_ENTRY, SIGN("*.amplxe"), "a result of VTune", FROM_VTUNE},
    {HAS_ENTRY, SIGN("task.txt"), "a uftrace recording", FROM_UFTRACE},
    {HAS_ENTRY, SIGN("data.0"), "a recording of `perf record --threads`",
     "give hotarc the output of `perf script`"},
    {HAS_ENTRY, SIGN("log.xml"), "an experiment of gprofng", "record with `hotarc record`"},

    /* These have no mark of their own, so a name counts only if the content is nothing else. */
    {IS_NAMED, SIGN("*.vtune"), "a result of VTune", FROM_VTUNE},
    {IS_NAMED, SIGN("*.etl"), "a Windows event trace",
     "convert it with `samply import --save-only`"},
    {IS_NAMED, SIGN("*.p*f*trace"), "a Perfetto trace", "convert it with `traceconv json`"},
    {IS_NAMED, SIGN("*.jslb"), "the Firefox Profiler's binary format", "save the profile as JSON"},
    {IS_NAMED, SIGN("*.nsys-rep"), "a report of Nsight Systems", "record with `hotarc record`"},
};

static bool line_matches(struct text line, struct text sign)
{
    for (bool is_first = true; sign.length; is_first = false) {
        struct text part = text_take_until(&sign, '*');
        size_t searched = is_first ? MIN(part.length, line.length) : line.length;
        const char *found = memmem(line.data, searched, part.data, part.length);
        if (!found)
            return false;
        line = text_between(found + part.length, text_end(line));
    }
    return true;
}

static char *advise(const struct kind *kind)
{
    return string_format("this is %s; %s", kind->what, kind->remedy);
}

static const struct kind *kind_of_line(struct text line)
{
    /* In folded stacks, a function can be called anything. */
    if (!line.length ||
        (is_digit(line.data[line.length - 1]) && memchr(line.data, ';', line.length)))
        return NULL;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->test == HAS_LINE && kind->sign.data[0] == line.data[0] &&
            line_matches(line, kind->sign))
            return kind;
    return NULL;
}

static const struct kind *kind_of_content(const struct input *input)
{
    enum { HEAD_SIZE = 4096, TAR_MARK = 257 };
    static const struct kind tar = {.what = "a tar archive", .remedy = "unpack it first"};
    struct text head = input_text(input);
    head.length = MIN(head.length, HEAD_SIZE);
    if (head.length > TAR_MARK && !head.data[TAR_MARK - 1] &&
        text_starts_with(text_after(head, TAR_MARK), "ustar"))
        return &tar;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if ((kind->test == STARTS_WITH &&
             text_equal((struct text){head.data, MIN(head.length, kind->sign.length)},
                        kind->sign)) ||
            (kind->test == HAS_JSON && json_has(input, kind->sign.data)))
            return kind;
    const struct kind *kind = NULL;
    for (struct lines lines = lines_of(head); !kind && lines_next(&lines);) {
        kind = kind_of_line(text_trim(lines.line));
        if (memchr(lines.line.data, 0, lines.line.length))
            break;
    }
    return kind;
}

static bool name_fits(const struct kind *kind, enum test test, const char *path)
{
    return kind->test == test && fnmatch(kind->sign.data, path_base(path), 0) == 0;
}

bool is_foreign(const struct input *input)
{
    return kind_of_content(input);
}

char *foreign_file_advice(const struct input *input)
{
    const struct kind *found = kind_of_content(input);
    for (const struct kind *kind = kinds; !found && kind < kinds + COUNT_OF(kinds); kind++)
        found = name_fits(kind, IS_NAMED, input->name) ? kind : NULL;
    return found ? advise(found) : NULL;
}

char *foreign_folder_advice(const string_array *entries)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        array_each (entry, entries)
            if (name_fits(kind, HAS_ENTRY, *entry))
                return advise(kind);
    return NULL;
}
