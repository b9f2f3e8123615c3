/* Memory, through our own sampler (src/preload), and through a jemalloc that is linked in. */
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "model/merge.h"
#include "model/units.h"
#include "record/heap/coverage.h"
#include "record/heap/jemalloc.h"
#include "record/heap/named_accounts.h"
#include "record/heap/ring.h"
#include "record/heap/sampler_file.h"
#include "symbols/binary/open.h"

enum { DEFAULT_SAMPLE_BYTES = 32 << 10, FEW_DUMPS = 4 };

struct heap_recorder {
    struct own_allocator own;
    struct jemalloc_dumps jemalloc;
    int sampler_fd;
    uint64_t inherited_rss;
    struct ring_reader reader;
    struct heap_tracker tracker;
};

static void release_heap(struct session *session)
{
    struct heap_recorder *heap = session->state;
    if (!heap)
        return;
    ring_deinit(&heap->reader);
    tracker_deinit(&heap->tracker);
    jemalloc_dumps_deinit(&heap->jemalloc);
    close_fd(&heap->sampler_fd);
    free(heap);
}

static struct error *require_our_kind(const struct session *session)
{
    AUTO(binary_release) struct binary *ourselves = NULL;
    error_destroy(binary_open("/proc/self/exe", &ourselves));
    const struct binary *program = session->program;
    if (program && ourselves &&
        (program->machine != ourselves->machine ||
         program->encoding.word_size != ourselves->encoding.word_size))
        return error_create("%s is for another kind of processor, so the heap sampler cannot be "
                            "loaded into it; use a hotarc that is built like it",
                            session->name);
    return NULL;
}

static struct error *prepare_sampler(struct session *session, struct heap_recorder *heap)
{
    const struct record_options *options = session->options;
    TRY(require_our_kind(session));
    uint64_t sample_bytes = options->sample_bytes ? options->sample_bytes : DEFAULT_SAMPLE_BYTES;
    AUTO_FREE char *setting = NULL;
    TRY(ring_create(&heap->reader, sample_bytes, &setting));
    environment_set(&session->environment, RING_VARIABLE, "%s", setting);
    AUTO_FREE char *profiling = jemalloc_settings(session);
    if (!*heap->own.variable)
        snprintf(heap->reader.ring->jemalloc_settings, SETTINGS_SIZE, "%s", profiling);

    AUTO_FREE char *sampler = NULL;
    TRY(sampler_file_find(&sampler, &heap->sampler_fd));
    if (options->collector)
        TRY(preload(session, options->collector));
    const char *others = environment_get(&session->environment, "LD_PRELOAD");
    environment_set(&session->environment, "LD_PRELOAD", "%s%s%s", sampler, others ? ":" : "",
                    others ? others : "");
    /* The sampler asks this of AddressSanitizer too, but the program may override that. */
    const char *checks = getenv("ASAN_OPTIONS");
    if (session->program && binary_mentions(session->program, "__asan_init"))
        environment_set(&session->environment, "ASAN_OPTIONS", "verify_asan_link_order=0:%s",
                        checks ? checks : "");

    tracker_init(&heap->tracker, sample_bytes, options->dump_interval);
    heap->tracker.ignores_pages = *heap->own.variable; /* they are jemalloc's */
    return NULL;
}

/* As in `env TZ=UTC ./server`, the program may be a later word of the command. */
static struct own_allocator find_own_allocator(const struct session *session)
{
    struct own_allocator own = own_allocator_of(session->program);
    for (size_t i = 1; i < session->command->count && !own.name && !own.replaces_malloc; i++) {
        const char *word = session->command->items[i];
        struct own_allocator other = {0};
        if (access(word, X_OK) == 0)
            other = own_allocator_at(word);
        if (*other.variable)
            own = other;
        own.replaces_malloc = false; /* the first word's can be seen */
    }
    return own;
}

static struct error *prepare_heap(struct session *session)
{
    struct heap_recorder *heap = session->state = allocate_zeroed(1, sizeof *heap);
    heap->sampler_fd = -1;
    heap->own = find_own_allocator(session);
    TRY(series_check(session->output));
    heap->inherited_rss = inheritable_rss();
    if (!*heap->own.variable && heap->own.name && heap->own.replaces_malloc) {
        AUTO_FREE char *advice = own_allocator_advice(&heap->own, session->name);
        return error_create("%s", advice);
    }
    struct error *obstacle = require_dynamic(
        session, "link it dynamically, or with a jemalloc that was built with --enable-prof");
    if (!*heap->own.variable) {
        TRY(obstacle);
        announce_hidden_allocator(session, &heap->own);
        return prepare_sampler(session, heap);
    }
    jemalloc_prepare(session, heap->own.variable);
    jemalloc_dumps_expect(&heap->jemalloc);
    /* Under a prefix it serves only a part of the program, and the C library the rest. */
    bool has_other_heap = !obstacle && !heap->own.replaces_malloc;
    error_destroy(obstacle);
    return has_other_heap ? prepare_sampler(session, heap) : NULL;
}

static struct error *attach_heap(struct session *session)
{
    struct heap_recorder *heap = session->state;
    if (!heap->reader.ring)
        return NULL;
    tracker_start(&heap->tracker);
    return ring_start(&heap->reader, &heap->tracker);
}

static bool has_jemalloc(struct heap_recorder *heap)
{
    if (heap->reader.ring && heap->reader.ring->has_jemalloc)
        jemalloc_dumps_expect(&heap->jemalloc);
    return heap->jemalloc.stride;
}

static void tend_heap(struct session *session)
{
    struct heap_recorder *heap = session->state;
    if (has_jemalloc(heap))
        jemalloc_tend(&heap->jemalloc, session);
}

static void finish_sampling(const struct session *session, struct heap_recorder *heap)
{
    ring_stop(&heap->reader);
    size_t running = tracker_finish(&heap->tracker);
    dumps_choose(&heap->tracker.dumps);
    if (heap->reader.is_damaged)
        warnings_add(session->warnings, WARN_LOST_SAMPLES,
                     "the program wrote over the sampler's memory, so the profile ends there");
    else if (heap->reader.ring->lost)
        warnings_add(
            session->warnings, WARN_LOST_SAMPLES,
            "%s samples and frees were lost while a process was stopped inside the sampler",
            quantity_format((double)heap->reader.ring->lost, UNIT_COUNT, NULL).text);
    if (heap->tracker.ended_processes > 1)
        warnings_note(session->warnings,
                      "of %zu processes, the peak is of those that ran at one time, the RSS is the "
                      "largest one's, and what was left at exit is added up; --by process tells "
                      "them apart",
                      heap->tracker.ended_processes);
    if (running)
        warnings_note(session->warnings,
                      "%zu process%s still running; the profile ends where the command did",
                      running, running == 1 ? " is" : "es are");
    if (heap->tracker.accounts.is_thinned)
        warnings_note(session->warnings,
                      "there were too many different stacks to keep, so of those whose memory was "
                      "all freed, fewer stand for the rest");
}

static void describe_series(const struct session *session)
{
    AUTO_FREE char *folder = series_folder(session->output);
    size_t count = session->series.count;
    if (count)
        warnings_note(session->warnings, "wrote %zu dumps; `hotarc trend %s` shows what grows",
                      count, folder);
    const struct heap_recorder *heap = session->state;
    if (folder && count < FEW_DUMPS && (session->options->dump_interval || heap->jemalloc.stride))
        warnings_note(session->warnings,
                      "dumps were taken too seldom for a trend of this program; lower --interval");
}

/* Where there are two heaps, the peak is the sum of theirs, and the series that of the larger. */
static struct error *add_sampled(struct session *session, struct heap_recorder *heap,
                                 struct profile **profile, bool *has_series)
{
    AUTO(named_accounts_deinit) struct named_accounts named = {0};
    /* What is wrong with the names in a launcher's heap would be told as if that were the whole. */
    AUTO(warnings_deinit) struct warnings unwanted = {0};
    struct session naming = *session;
    if (*profile && heap->tracker.accounts.ledger.peak < heap->jemalloc.largest_size / 10)
        naming.warnings = &unwanted;
    TRY(named_accounts_init(&named, &heap->tracker, &naming));
    array_each (warning, &session->warnings->list)
        profile_add_caveat(named.all, *warning);
    *has_series = !*profile || heap->tracker.accounts.ledger.peak > heap->jemalloc.largest_size;
    if (*has_series)
        TRY(named_accounts_add_series(&named, session));
    if (!*profile) {
        *profile = named_accounts_profile(&named);
        return NULL;
    }
    AUTO(profile_release) struct profile *sampled = named_accounts_profile(&named);
    TRY(profile_merge(*profile, sampled, 1, session->warnings));
    uint64_t variance = (*profile)->heap.peak_variance;
    if (*has_series)
        heap_history_copy(&(*profile)->heap, &sampled->heap);
    (*profile)->heap.peak_variance = variance;
    (*profile)->heap.runs = 1;
    return NULL;
}

static struct error *gather_heap(struct session *session, const string_array *files,
                                 struct profile **profile)
{
    struct heap_recorder *heap = session->state;
    if (heap->reader.ring)
        finish_sampling(session, heap);
    if (has_jemalloc(heap))
        TRY(jemalloc_gather(&heap->jemalloc, session, files, profile));
    else if (session->options->raw_folder)
        warnings_note(session->warnings, "the heap sampler has no files of its own for --keep-raw");
    if (!*profile && *own_allocator_of(session->program).variable) {
        AUTO_FREE char *advice = own_allocator_advice(&heap->own, session->name);
        return error_create("no profile was written: %s", advice);
    }
    if (!*profile && !heap->tracker.last_process)
        return error_create("no profile was written: the heap sampler was not loaded into %s, "
                            "which may be static or have raised privileges",
                            session->name);
    if (!*profile)
        TRY(check_heap_coverage(session, &heap->tracker, &heap->own, heap->inherited_rss));

    bool has_series = false;
    if (!*profile || heap->tracker.accounts.ledger.allocated > 0)
        TRY(add_sampled(session, heap, profile, &has_series));
    if (!has_series)
        TRY(jemalloc_add_series(&heap->jemalloc, session, files));
    (*profile)->origin_count = (*profile)->origins.count = 1; /* the dumps are parts of one run */
    (*profile)->heap.peak_rss = session->child.peak_rss;
    describe_series(session);
    return NULL;
}

const struct collector heap_collector = {.prepare = prepare_heap,
                                         .attach = attach_heap,
                                         .tend = tend_heap,
                                         .gather = gather_heap,
                                         .release = release_heap};
