/*
 * The files are cut into runs. Each thread adds up one run at a time, then waits for its turn to
 * add that to the sum. The runs depend only on the number of files, so every number of threads does
 * the same additions in the same order, and no more than one partial sum a thread is in memory.
 */
#include "load/read.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "formats/foreign.h"
#include "load/expansion.h"
#include "sources/folder.h"
#include "sources/source.h"

/* Enough runs to keep the cores busy, but long ones, since their sums are added by one thread. */
enum { FEWEST_RUNS = 24, LONGEST_RUN = 512 };
/* A fault that every host of a fleet has is reported only so many times. */
enum { MAX_REPEATED_WARNINGS = 20 };

/* A glance finds most formats that must be held whole. No format looks beyond the second. */
static const size_t head_sizes[] = {64 << 10, 8 << 20};

/* What some of the files come to. */
struct subtotal {
    struct batches batches;
    struct warnings warnings;
    struct error *error;
};

struct fleet {
    const string_array *paths;
    const struct load_options *options;
    struct read_options read;
    size_t run_length;

    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn;
    atomic_bool failed;

    /* These belong to the thread whose turn it is. */
    struct subtotal sum;
    size_t repeats[WARNING_CODE_COUNT];
};

void reading_init(struct reading *reading, const struct load_options *options,
                  const string_array *programs, const struct binary *first)
{
    *reading = (struct reading){options->read, dwarf_unwinder_of(programs, &options->symbols)};
    reading->options.unwinder = &reading->unwinder.unwinder;
    reading->options.jobs = options->jobs;
    if (first)
        reading->options.encoding = first->encoding;
    if (first && first->kind == BINARY_WINDOWS)
        reading->options.system = SYSTEM_WINDOWS;
}

/* Some profilers record into a folder. */
static struct error *explain_folder(const char *path, struct error *error)
{
    AUTO(owned_strings_deinit) string_array entries = {0};
    error_destroy(folder_list(path, &entries));
    AUTO_FREE char *advice = foreign_folder_advice(&entries);
    if (!advice)
        return error;
    error_destroy(error);
    return error_create("%s: %s", path, advice);
}

/* Whether `input` was set up as a stream. If no format claims its head, it will be refused. */
static bool try_stream(struct stream *stream, struct input *input)
{
    /* Held whole, gzip is several times faster, and so little of it cannot stand for much. */
    if (stream->is_stored_over && text_starts_with(buffer_text(&stream->stored), "\x1f\x8b"))
        return false;
    struct input head = *input;
    head.stream = stream;
    const char *forced = input->options.format;
    const struct format *format = NULL;
    for (size_t i = 0; i < COUNT_OF(head_sizes); i++) {
        bool is_last = i + 1 == COUNT_OF(head_sizes);
        if (is_last && stream->is_file && !stream->decompressor &&
            stream->file_size <= head_sizes[i])
            return false;
        if (!stream_fill_head(stream, head_sizes[i]))
            return false;
        struct text text = buffer_text(&stream->head);
        if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
            return false;
        if (text_starts_with(text, "\xef\xbb\xbf"))
            text = text_after(text, 3);
        head.bytes = (struct bytes){(const uint8_t *)text.data, text.length};
        format = forced ? format_named(forced) : format_recognize(&head);
        if (format && !format->reads_streams)
            return false;
    }
    if (!format && !lines_next_content(&(struct lines){input_text(&head)}))
        return false;
    head.options.format = format ? format->name : forced;
    head.stored_size = stream_stored_size(stream);
    *input = head;
    return true;
}

static struct error *read_whole(struct stream *stream, struct input *input)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    TRY(stream_take_error(stream));
    TRY(stream_take_stored(stream, &contents));
    input->stored_size = contents.size;
    TRY(source_decode(input->name, &contents, input->options.max_size));
    stream_deinit(stream);
    stream->head = contents;
    contents = (struct buffer){0};
    input->bytes = buffer_bytes(&stream->head);
    return NULL;
}

struct error *read_input(const char *path, const struct read_options *options,
                         struct warnings *warnings, struct stream *stream, struct input *input)
{
    *input = (struct input){source_name(path), .options = *options, .warnings = warnings};
    AUTO(budget_close) struct budget budget; /* only to name the file if memory runs out */
    budget_open(&budget, input->name, 0, UINT64_MAX);
    struct error *error = source_open(path, options->max_size, stream);
    if (error)
        return is_folder(path) ? explain_folder(path, error) : error;
    return try_stream(stream, input) ? NULL
                                     : error_prefix(read_whole(stream, input), "%s", input->name);
}

struct error *read_profile(const char *path, const struct read_options *options,
                           struct warnings *warnings, struct profile **profile)
{
    *profile = NULL;
    AUTO(stream_deinit) struct stream stream = {.fd = -1};
    struct input input = {0};
    TRY(read_input(path, options, warnings, &stream, &input));
    *profile = profile_create();
    struct error *error = format_read(&input, *profile);
    if (!error)
        error = error_prefix(check_expansion(*profile, options->max_size), "%s", input.name);
    if (error)
        profile_release(profile);
    return error;
}

struct error *read_or_skip_profile(const char *path, const struct read_options *options,
                                   bool keep_going, struct warnings *warnings,
                                   struct profile **profile)
{
    struct error *error = read_profile(path, options, warnings, profile);
    if (!error || error->kind != ERROR_FAILED || !keep_going)
        return error;
    warnings_add(warnings, WARN_SKIPPED_FILE, "%s; it is left out", error->message);
    error_destroy(error);
    return NULL;
}

static void add_file(const struct fleet *fleet, struct subtotal *run, const char *path)
{
    struct profile *profile;
    run->error = read_or_skip_profile(path, &fleet->read, fleet->options->keep_going,
                                      &run->warnings, &profile);
    if (profile)
        run->error = batches_add(&run->batches, profile, &run->warnings);
}

/* Files that were left out are all named, since they may have to be fetched again. */
static void keep_warning(struct fleet *fleet, const struct warning *warning)
{
    size_t *repeats = &fleet->repeats[warning->code];
    struct warnings *kept = &fleet->sum.warnings;
    size_t before = kept->list.count;
    if (*repeats < MAX_REPEATED_WARNINGS)
        warnings_add(kept, warning->code, "%s", warning->message);
    else
        ++*repeats;
    if (warning->code != WARN_SKIPPED_FILE)
        *repeats += kept->list.count - before;
}

static void add_run(struct fleet *fleet, struct subtotal *run)
{
    array_each (warning, &run->warnings.list)
        keep_warning(fleet, warning);
    array_each (batch, &run->batches.list) {
        if (!fleet->sum.error)
            fleet->sum.error =
                batches_add(&fleet->sum.batches, batch->profile, &fleet->sum.warnings);
        else
            profile_destroy(batch->profile);
    }
    run->batches.list.count = 0;
    if (!fleet->sum.error) {
        fleet->sum.error = run->error;
        run->error = NULL;
    }
    fleet->failed = fleet->sum.error != NULL;
}

static void read_run(void *context, size_t number, size_t worker)
{
    (void)worker;
    struct fleet *fleet = context;
    struct subtotal run = {0};
    size_t end = MIN((number + 1) * fleet->run_length, fleet->paths->count);
    for (size_t i = number * fleet->run_length; i < end && !run.error && !fleet->failed; i++) {
        add_file(fleet, &run, fleet->paths->items[i]);
        progress_advance(fleet->options->progress, 1);
    }

    pthread_mutex_lock(&fleet->lock);
    while (fleet->turn != number)
        pthread_cond_wait(&fleet->turn_changed, &fleet->lock);
    if (!fleet->failed)
        add_run(fleet, &run);
    fleet->turn++;
    pthread_cond_broadcast(&fleet->turn_changed);
    pthread_mutex_unlock(&fleet->lock);

    batches_deinit(&run.batches);
    warnings_deinit(&run.warnings);
    error_destroy(run.error);
}

struct error *read_profiles(const string_array *paths, const struct load_options *options,
                            struct warnings *warnings, struct batches *batches)
{
    if (paths->count == 1) {
        struct profile *only;
        TRY(read_profile(paths->items[0], &options->read, warnings, &only));
        return batches_add(batches, only, warnings);
    }
    struct fleet fleet = {
        .paths = paths,
        .options = options,
        .read = options->read,
        .run_length = MIN(paths->count / FEWEST_RUNS + 1, LONGEST_RUN),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
    };
    fleet.read.jobs = 1;
    progress_step(options->progress, "reading profiles", paths->count);
    parallel_for(options->jobs, (paths->count + fleet.run_length - 1) / fleet.run_length, read_run,
                 &fleet);

    warnings_append(warnings, &fleet.sum.warnings);
    for (enum warning_code code = NOTE; code < WARNING_CODE_COUNT; code++)
        if (fleet.repeats[code] > MAX_REPEATED_WARNINGS)
            warnings_add(warnings, code, "%zu more %s like those are not shown",
                         fleet.repeats[code] - MAX_REPEATED_WARNINGS, code ? "warnings" : "notes");
    warnings_deinit(&fleet.sum.warnings);
    *batches = fleet.sum.batches;
    TRY(fleet.sum.error);
    return batches->list.count
               ? NULL
               : error_create("none of the %zu profiles could be read", paths->count);
}
