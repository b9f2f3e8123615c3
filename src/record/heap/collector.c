/*
 * Memory through jemalloc's sampling. jemalloc dumps at exit, and each time a fixed number of bytes
 * has been allocated. No one interval suits every program, so it is short, and the series is
 * thinned while it grows.
 */
#include <math.h>
#include <unistd.h>

#include "analysis/compare/runs.h"
#include "base/files.h"
#include "load/dump_names.h"
#include "load/read.h"
#include "model/units.h"
#include "record/collectors/collector.h"
#include "sources/folder.h"

enum {
    DEFAULT_SAMPLE_BYTES = 128 << 10,
    DEFAULT_INTERVAL = 8 << 20,
    MOST_DUMPS = 32,
    FEW_DUMPS = 4,
    WASTEFUL_STRIDE = 64,
};

/* jemalloc takes both sizes as powers of two. */
static long exponent_of(uint64_t bytes, uint64_t otherwise)
{
    return MIN(lround(log2((double)(bytes ? bytes : otherwise))), 62);
}

static struct error *prepare_heap(struct session *session)
{
    const struct record_options *options = session->options;
    /* A program with its own jemalloc obeys the settings, and would ignore a second copy. */
    if (!session->program || !binary_mentions(session->program, "malloc_stats_print")) {
        TRY(require_dynamic(session, "link it dynamically, or with jemalloc"));
        TRY(preload(session, "libjemalloc.so.2",
                    "libjemalloc2 (Debian, Ubuntu) or jemalloc (Fedora)"));
    }
    /* Later settings win, so the user's own may turn off prof_accum but not the profile. */
    const char *own = getenv("MALLOC_CONF");
    environment_set(
        &session->environment, "MALLOC_CONF",
        "prof_accum:true,%s%sprof:true,prof_active:true,prof_final:true,prof_gdump:false,"
        "lg_prof_sample:%ld,lg_prof_interval:%ld,prof_prefix:%s/jeprof",
        own ? own : "", own && *own && !text_ends_with(text_of(own), ",") ? "," : "",
        exponent_of(options->sample_bytes, DEFAULT_SAMPLE_BYTES),
        exponent_of(options->dump_interval, DEFAULT_INTERVAL), session->scratch);
    session->dump_stride = 1;
    return NULL;
}

/* The dumps of the process that comes first in `files`, which lose them. */
static string_array take_process(string_array *files)
{
    string_array dumps = {files->items, 1};
    struct text process = dump_process(files->items[0]);
    while (dumps.count < files->count &&
           text_equal(dump_process(files->items[dumps.count]), process))
        dumps.count++;
    *files = (string_array){files->items + dumps.count, files->count - dumps.count};
    return dumps;
}

/* Whether this is a periodic dump, PREFIX.PID.SEQUENCE.iNUMBER.heap, that is to be kept. */
static bool is_in_series(const struct session *session, const char *path)
{
    struct text rest = text_after(text_of(path), dump_process(path).length);
    uint64_t number;
    return text_take(&rest, ".") && text_take_u64(&rest, &number) && text_take(&rest, ".i") &&
           text_take_u64(&rest, &number) && number % session->dump_stride == 0;
}

/* The longest series of any one process. */
static void find_series(const struct session *session, string_array files, string_array *series)
{
    series->count = 0;
    while (files.count) {
        string_array dumps = take_process(&files);
        size_t count = 0;
        array_each (dump, &dumps)
            count += is_in_series(session, *dump);
        if (count <= series->count)
            continue;
        series->count = 0;
        array_each (dump, &dumps)
            if (is_in_series(session, *dump))
                array_push(series, *dump);
    }
}

static void choose_series(struct session *session, const string_array *files, string_array *series)
{
    find_series(session, *files, series);
    while (series->count > MOST_DUMPS) {
        session->dump_stride *= 2;
        find_series(session, *files, series);
    }
}

static void thin_dumps(struct session *session)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    AUTO_FREE string_array series = {0};
    error_destroy(folder_list(session->scratch, &files));
    choose_series(session, &files, &series);
    /* A process's last dump may be all that it leaves. */
    for (string_array rest = files; rest.count;) {
        string_array dumps = take_process(&rest);
        for (size_t i = 0; i + 2 < dumps.count; i++)
            if (!is_in_series(session, dumps.items[i]))
                unlink(dumps.items[i]);
    }
}

/* The files of a new series, none of which replaces an old one until all are written. */
struct staged_series {
    struct output outputs[MOST_DUMPS];
    string_array paths;
};

static void staged_series_deinit(struct staged_series *staged)
{
    for (size_t i = 0; i < COUNT_OF(staged->outputs); i++)
        output_deinit(&staged->outputs[i]);
    owned_strings_deinit(&staged->paths);
}

static struct error *stage_series(const struct session *session, const string_array *series,
                                  const char *folder, struct staged_series *staged)
{
    /* Anything wrong with the names has been said of the last dump. */
    AUTO(warnings_deinit) struct warnings repeated = {0};
    AUTO(draft_deinit) struct draft draft = {0};
    for (size_t run = 0; run < series->count; run++) {
        struct profile *dump;
        TRY(read_profile(series->items[run], &session->load->read, &repeated, &dump));
        mark_run(dump, run);
        TRY(batches_add(&draft.batches, dump, &repeated));
    }
    AUTO(loaded_deinit) struct loaded all = {0};
    TRY(draft_finish(&draft, session->load, &repeated, &all));
    TRY(folder_make(folder));
    for (uint32_t run = 0; run < series->count; run++) {
        AUTO(profile_release) struct profile *dump = copy_run(all.profile, run);
        array_push(&staged->paths, string_format("%s/%02u" PROTO_SUFFIX, folder, run + 1));
        TRY(output_open(&staged->outputs[run], array_last(&staged->paths)));
        TRY(write_profile(dump, &staged->outputs[run]));
    }
    return NULL;
}

/* Left over from a longer series, they would pass for the end of the new one. */
static void remove_other_dumps(const char *folder, const string_array *kept)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    error_destroy(folder_list(folder, &files));
    array_each (file, &files) {
        struct text name = text_of(path_base(*file));
        uint64_t number;
        bool is_stale = text_take_u64(&name, &number) && text_is(name, PROTO_SUFFIX);
        array_each (path, kept)
            is_stale &= strcmp(*path, *file) != 0;
        if (is_stale)
            unlink(*file);
    }
    rmdir(folder); /* if that left it empty */
}

static struct error *save_series(const struct session *session, const string_array *series,
                                 const char *folder)
{
    AUTO(staged_series_deinit) struct staged_series staged = {0};
    if (series->count >= 2)
        TRY(stage_series(session, series, folder, &staged));
    for (size_t i = 0; i < staged.paths.count; i++)
        TRY(output_commit(&staged.outputs[i]));
    remove_other_dumps(folder, &staged.paths);
    return NULL;
}

static void describe_series(const struct session *session, size_t count, const char *folder)
{
    double interval = ldexp((double)session->dump_stride,
                            (int)exponent_of(session->options->dump_interval, DEFAULT_INTERVAL));
    struct quantity spacing = quantity_format(interval, UNIT_BYTES, NULL);
    if (count >= 2)
        warnings_note(session->warnings,
                      "wrote %zu dumps, one per %s allocated; `hotarc trend %s` shows what grows",
                      count, spacing.text, folder);
    if (count < FEW_DUMPS)
        warnings_note(session->warnings,
                      "a dump is taken per %s allocated, which is too seldom for a trend of this "
                      "program; lower --interval",
                      spacing.text);
    else if (session->dump_stride >= WASTEFUL_STRIDE)
        warnings_note(session->warnings,
                      "most dumps were thrown away; with --interval %.0fK the program runs faster",
                      ceil(interval / 1024));
}

/* A process that is killed while it dumps leaves that dump without its memory map. */
static bool is_complete(const char *path)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file(path, UINT64_MAX, &contents));
    struct text text = {buffer_string(&contents), contents.size};
    return text_find(text, "\nMAPPED_LIBRARIES:\n") && text_ends_with(text, "\n");
}

static struct error *gather_heap(struct session *session, const string_array *files,
                                 struct profile **profile)
{
    AUTO_FREE string_array series = {0};
    AUTO_FREE string_array last_dumps = {0};
    choose_series(session, files, &series);
    if (series.count && !is_complete(array_last(&series)))
        series.count--;
    for (string_array rest = *files; rest.count;) {
        string_array dumps = take_process(&rest);
        if (!is_complete(array_last(&dumps)) && !--dumps.count)
            continue;
        array_push(&last_dumps, array_last(&dumps));
        if (!text_ends_with(text_of(array_last(&dumps)), ".f.heap"))
            warnings_note(session->warnings, "a process ended without calling exit, so its last "
                                             "periodic dump stands for its end");
    }
    if (!last_dumps.count)
        return error_no_profile(session, "jemalloc, if built with profiling,");
    if (last_dumps.count > 1)
        warnings_note(session->warnings,
                      "adding up %zu processes; what a forked child inherits counts in both, and "
                      "the series is of the one that allocated most",
                      last_dumps.count);
    TRY(load_files(session, &last_dumps, NULL, profile));
    if (starts_with(session->output, "/dev/"))
        return NULL;

    AUTO_FREE char *folder =
        string_format("%.*s" DUMP_FOLDER_SUFFIX, TEXT_ARGS(output_stem(session->output)));
    TRY(save_series(session, &series, folder));
    describe_series(session, series.count, folder);
    return NULL;
}

const struct collector heap_collector = {
    .prepare = prepare_heap, .tend = thin_dumps, .gather = gather_heap};
