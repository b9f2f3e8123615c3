#include "record/heap/jemalloc.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/compare/runs.h"
#include "base/files.h"
#include "load/read.h"
#include "model/merge.h"
#include "model/units.h"
#include "preload/events.h"
#include "sources/folder.h"

enum { DEFAULT_SAMPLE_BYTES = 128 << 10, DEFAULT_INTERVAL = 8 << 20, WASTEFUL_STRIDE = 64 };

/* jemalloc takes both sizes as powers of two. */
static long exponent_of(uint64_t bytes, uint64_t otherwise)
{
    return MIN(lround(log2((double)(bytes ? bytes : otherwise))), 62);
}

char *jemalloc_settings(const struct session *session)
{
    const struct record_options *options = session->options;
    return string_format("prof:true,prof_active:true,prof_final:true,prof_gdump:false,"
                         "lg_prof_sample:%ld,lg_prof_interval:%ld,prof_prefix:%s/jeprof",
                         exponent_of(options->sample_bytes, DEFAULT_SAMPLE_BYTES),
                         exponent_of(options->dump_interval, DEFAULT_INTERVAL), session->scratch);
}

void jemalloc_prepare(struct session *session, const char *variable)
{
    /* Later settings win, so the user's own may turn off prof_accum but not the profile. */
    const char *own = getenv(variable);
    AUTO_FREE char *settings = jemalloc_settings(session);
    environment_set(&session->environment, variable, JEMALLOC_DEFAULTS "%s%s%s", own ? own : "",
                    own && *own && !text_ends_with(text_of(own), ",") ? "," : "", settings);
}

void jemalloc_dumps_expect(struct jemalloc_dumps *state)
{
    state->stride = MAX(state->stride, 1);
}

void jemalloc_dumps_deinit(struct jemalloc_dumps *state)
{
    string_pool_deinit(&state->seen);
    profile_release(&state->largest);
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
static bool is_in_series(const struct jemalloc_dumps *state, const char *path)
{
    struct text rest = text_after(text_of(path), dump_process(path).length);
    uint64_t number;
    return text_take(&rest, ".") && text_take_u64(&rest, &number) && text_take(&rest, ".i") &&
           text_take_u64(&rest, &number) && number % state->stride == 0;
}

/* The longest series of any one process. */
static void find_series(const struct jemalloc_dumps *state, string_array files,
                        string_array *series)
{
    series->count = 0;
    while (files.count) {
        string_array dumps = take_process(&files);
        size_t count = 0;
        array_each (dump, &dumps)
            count += is_in_series(state, *dump);
        if (count <= series->count)
            continue;
        series->count = 0;
        array_each (dump, &dumps)
            if (is_in_series(state, *dump))
                array_push(series, *dump);
    }
}

static void choose_series(struct jemalloc_dumps *state, const string_array *files,
                          string_array *series)
{
    find_series(state, *files, series);
    while (series->count > MOST_DUMPS) {
        state->stride *= 2;
        find_series(state, *files, series);
    }
}

/* A process that is killed while it dumps leaves that dump without its memory map. */
static bool is_complete(const char *path)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file(path, UINT64_MAX, &contents));
    struct text text = {buffer_string(&contents), contents.size};
    return text_find(text, "\nMAPPED_LIBRARIES:\n") && text_ends_with(text, "\n");
}

static void weigh(struct jemalloc_dumps *state, const struct session *session, const char *path)
{
    size_t known = state->seen.strings.count;
    if (string_pool_id(&state->seen, text_of(path)) < known || !is_complete(path))
        return;
    AUTO(warnings_deinit) struct warnings unwanted = {0};
    AUTO(profile_release) struct profile *dump = NULL;
    error_destroy(read_profile(path, &session->load->read, &unwanted, &dump));
    double size = dump ? samples_total(&dump->samples, dump->default_metric) : 0;
    if (!dump || (state->largest && size <= state->largest_size))
        return;
    profile_destroy(state->largest);
    state->largest = dump;
    state->largest_size = size;
    dump = NULL;
}

void jemalloc_tend(struct jemalloc_dumps *state, const struct session *session)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    AUTO_FREE string_array series = {0};
    error_destroy(folder_list(session->scratch, &files));
    choose_series(state, &files, &series);
    struct string_pool kept = {0};
    /* A process's last dump may be all that it leaves, or not be whole yet. */
    for (string_array rest = files; rest.count;) {
        string_array dumps = take_process(&rest);
        for (size_t i = 0; i + 2 < dumps.count; i++) {
            weigh(state, session, dumps.items[i]);
            if (is_in_series(state, dumps.items[i]))
                string_pool_id(&kept, text_of(dumps.items[i]));
            else
                unlink(dumps.items[i]);
        }
    }
    string_pool_deinit(&state->seen);
    state->seen = kept;
}

/* With `is_peak`, what the dump has in use becomes its peak, and is all that it has. */
static void add_peak_metric(struct profile *dump, bool is_peak)
{
    uint32_t peak = profile_add_metric(dump, PEAK_METRIC, UNIT_BYTES);
    for (size_t row = 0; is_peak && row < dump->samples.rows.count; row++) {
        double *values = dump->samples.values.items + row * dump->metrics.count;
        values[peak] = values[dump->default_metric];
        memset(values, 0, peak * sizeof *values);
    }
}

struct error *jemalloc_gather(struct jemalloc_dumps *state, const struct session *session,
                              const string_array *files, struct profile **profile)
{
    array_each (file, files)
        weigh(state, session, *file);
    AUTO_FREE string_array last_dumps = {0};
    for (string_array rest = *files; rest.count;) {
        string_array dumps = take_process(&rest);
        if (!is_complete(array_last(&dumps)) && !--dumps.count)
            continue;
        array_push(&last_dumps, array_last(&dumps));
        if (!text_ends_with(text_of(array_last(&dumps)), ".f.heap"))
            warnings_note(session->warnings, "a process ended without calling exit, so its last "
                                             "periodic dump stands for its end");
    }
    if (!last_dumps.count || !state->largest)
        return NULL;
    if (last_dumps.count > 1)
        warnings_note(session->warnings,
                      "adding up %zu processes; what a forked child inherits counts in both, and "
                      "the peak and the series are each of one",
                      last_dumps.count);
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(draft_read(&draft, &(struct inputs){.profiles = last_dumps}, session->load,
                   session->warnings));
    struct profile *sum = draft.batches.list.items[0].profile;
    add_peak_metric(sum, false);
    add_peak_metric(state->largest, true);
    TRY(profile_merge(sum, state->largest, 1, session->warnings));
    sum->heap = (struct heap_history){1, (uint64_t)(state->largest_size * sum->period)};
    double interval = ldexp(1, (int)exponent_of(session->options->dump_interval, DEFAULT_INTERVAL));
    warnings_note(session->warnings,
                  "the program's own jemalloc made this profile, so sizes are rounded up to its "
                  "classes, and the peak is the largest of its dumps, one per %s allocated",
                  quantity_format(interval, UNIT_BYTES, NULL).text);
    if (state->stride >= WASTEFUL_STRIDE)
        warnings_note(session->warnings,
                      "most dumps were thrown away; with --interval %.0fK the program runs faster",
                      ceil(interval * (double)state->stride / 1024));
    return finish_draft(session, &draft, profile);
}

static int64_t time_written(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
}

struct error *jemalloc_add_series(struct jemalloc_dumps *state, struct session *session,
                                  const string_array *files)
{
    AUTO_FREE string_array series = {0};
    choose_series(state, files, &series);
    if (series.count && !is_complete(array_last(&series)))
        series.count--;
    if (series.count < 2)
        return NULL;
    /* Anything wrong with the names has been said of the last dump. */
    AUTO(warnings_deinit) struct warnings repeated = {0};
    AUTO(draft_deinit) struct draft draft = {0};
    for (size_t run = 0; run < series.count; run++) {
        struct profile *dump;
        TRY(read_profile(series.items[run], &session->load->read, &repeated, &dump));
        mark_run(dump, run);
        TRY(batches_add(&draft.batches, dump, &repeated));
    }
    AUTO(loaded_deinit) struct loaded all = {0};
    TRY(draft_finish(&draft, session->load, &repeated, &all));
    for (uint32_t run = 0; run < series.count; run++) {
        AUTO(profile_release) struct profile *dump = copy_run(all.profile, run);
        dump->start_time = time_written(series.items[run]);
        TRY(series_add(&session->series, session->output, dump));
    }
    return NULL;
}
