#include <fnmatch.h>

#include "base/compression.h"
#include "base/files.h"
#include "export/writer.h"

#define EACH_WRITER(X) \
    X(pprof)           \
    X(folded)          \
    X(callgrind)       \
    X(speedscope)      \
    X(gmon)            \
    X(raw)

#define DECLARE(name) extern const struct writer name##_writer;
#define LIST(name) &name##_writer,
#define NAME(name) #name,
EACH_WRITER(DECLARE)
const struct writer *const writers[] = {EACH_WRITER(LIST) NULL};
const char *const writer_names[] = {"", EACH_WRITER(NAME) NULL};

/* Not .prof, .heap, .out or .pgo, which Go's tools give to profile.proto. */
static const struct {
    const char *patterns, *what;
} unwritten[] = {
    {"*.afdo *.gcov *.gcda *.profdata *.profraw *.proftext *.fdata",
     "a compiler's profile (create_gcov, llvm-profgen and perf2bolt make those from perf.data)"},
    {"*.svg *.png *.pdf *.ps *.gif *.jpg *.dot *.gv",
     "a picture (`hotarc flame` and `hotarc graph` draw those)"},
    {"*.html *.htm", "a page (`hotarc html` writes one)"},
    {"*.csv *.tsv *.xlsx", "a table (`hotarc top --format csv` writes one)"},
    {"*.zst *.xz *.bz2 *.lz4 *.zip *.tar *.tgz", "a way of packing other than .gz"},
    {"*.data *.perf perf.data.old", "a recording of perf"},
    {"*.jfr *.hprof *.nps", "a Java recording"},
    {"*.cpuprofile *.heapprofile *.heapsnapshot", "a V8 profile"},
    {"*.trace *.pftrace *.perfetto-trace *.etl *.nettrace *.tracy", "a trace"},
    {"*.pstats *.pstat", "Python's statistics"},
    {"*.otlp *.jslb *.xml *.yaml *.yml mon.out massif.out* cachegrind.out* heaptrack.*[0-9]",
     "another tool's format"},
};

static struct error *check_is_written(const char *path, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unwritten); i++) {
        for (struct text rest = text_of(unwritten[i].patterns); rest.length;) {
            struct text word = text_take_word(&rest);
            AUTO_FREE char *pattern = string_copy_n(word.data, word.length);
            if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
                return error_usage("%s is named for %s, which merge does not write; name it "
                                   "*.pb.gz, or choose a form with --to",
                                   path, unwritten[i].what);
        }
    }
    return NULL;
}

struct error *writer_for_path(const char *path, const struct writer **chosen)
{
    struct text whole = text_of(path ? path_base(path) : "");
    AUTO_FREE char *name = string_copy_n(
        whole.data, whole.length - (text_ends_with(whole, ".gz") ? strlen(".gz") : 0));
    /* An ending outranks a beginning: callgrind.out.raw is raw. */
    *chosen = writers[0];
    for (const struct writer *const *writer = writers; *writer; writer++) {
        for (const char *const *pattern = (*writer)->file_names; *pattern; pattern++) {
            if (fnmatch(*pattern, name, 0) != 0)
                continue;
            *chosen = *writer;
            if (**pattern == '*')
                return NULL;
        }
    }
    return check_is_written(path, name);
}

struct error *export_write(const struct writer *writer, const struct export_job *job, bool gzip,
                           struct buffer *out)
{
    if (!gzip && !writer->is_gzipped)
        return writer->write(job, out);
    AUTO(buffer_deinit) struct buffer plain = {0};
    TRY(writer->write(job, &plain));
    gzip_compress(buffer_bytes(&plain), out);
    return NULL;
}

struct error *export_whole(const struct profile *profile, uint32_t metric, struct buffer *out)
{
    AUTO(warnings_deinit) struct warnings losses = {0};
    AUTO(view_deinit) struct view view = {0};
    TRY(view_init(&view, profile, &(struct view_options){0}));
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, &view, (struct slice_options){metric});
    return export_write(&pprof_writer, &(struct export_job){profile, &slice, .warnings = &losses},
                        true, out);
}
