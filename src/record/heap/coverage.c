#include "record/heap/coverage.h"

#include <malloc.h>
#include <unistd.h>

#include "base/files.h"
#include "model/units.h"

/* Bytes for data, stacks and the ring; and for each live sample in the sampler's own tables. */
enum { UNSEEN_ANYWAY = 16 << 20, SAMPLE_COST = 150 };
/* Bytes. A heap smaller than this is that of a shell or the like, which only started the work. */
enum { LAUNCHER_HEAP = 1 << 20 };
/* RSS is far above the peak if it is this many times as much, beyond what is unseen anyway. */
#define FAR 2
/* A peak whose error is this part of it is only a rough guess. */
#define ROUGH 0.2
#define NEXT_TO_NOTHING 0.1

uint64_t inheritable_rss(void)
{

#ifdef __GLIBC__
    malloc_trim(0); /* of what an earlier run left */
#endif
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file("/proc/self/statm", UINT64_MAX, &contents));
    struct text fields = text_of(buffer_string(&contents));
    uint64_t size, resident, of_files;
    return text_take_u64(&fields, &size) && text_take_u64(&fields, &resident) &&
                   text_take_u64(&fields, &of_files)
               ? (resident - of_files) * (uint64_t)getpagesize()
               : 0;
}

/* NULL if it has no allocator of its own. Python carries a mimalloc that it leaves idle. */
static char *advice_for(struct own_allocator own, const char *path, bool is_far)
{
    bool is_suspect =
        own.replaces_malloc || (own.name && (is_far || !own_allocator_is(&own, "mimalloc")));
    return is_suspect ? own_allocator_advice(&own, path) : NULL;
}

void announce_hidden_allocator(const struct session *session, const struct own_allocator *own)
{
    AUTO_FREE char *advice = own->name ? advice_for(*own, session->name, false) : NULL;
    if (!advice)
        return;
    AUTO_FREE char *message = string_format("%s; recording what else it allocates", advice);
    progress_hide(session->load->progress);
    session->options->announce(message);
}

/* The command may only have started the program that has the allocator. */
static char *advice_for_others(const struct session *session, const struct profile *profile,
                               bool is_far)
{
    char *advice = NULL;
    AUTO_FREE char *first = realpath(session->path, NULL);
    array_each (module, &profile->modules)
        if (!advice && module->is_main && module->path &&
            !(first && strcmp(module->path, first) == 0))
            advice = advice_for(own_allocator_at(module->path), module->path, is_far);
    /* A static program never reports. */
    array_each (word, session->command)
        if (!advice && is_far && access(*word, X_OK) == 0)
            advice = advice_for(own_allocator_at(*word), *word, is_far);
    return advice;
}

static void note_few_samples(const struct session *session, const struct heap_tracker *tracker)
{
    const struct heap_ledger *ledger = &tracker->accounts.ledger;
    if (tracker->sample_bytes > 1 &&
        ROUGH * ledger->peak <= sqrt((double)ledger->history.peak_variance))
        warnings_note(session->warnings, "so small a heap has only a few samples; "
                                         "--sample-bytes 1 counts every block");
}

struct error *check_heap_coverage(const struct session *session, const struct heap_tracker *tracker,
                                  const struct own_allocator *own, uint64_t inherited_rss)
{
    double seen = tracker->accounts.ledger.peak;
    double rss = (double)session->child.peak_rss;
    double expected = FAR * (seen + (double)tracker->most_code) + UNSEEN_ANYWAY +
                      SAMPLE_COST * (double)tracker->blocks.count;
    bool is_far = rss > MAX(expected, (double)inherited_rss + UNSEEN_ANYWAY);
    /* One that can profile is a later word of the command here, and never ran. */
    AUTO_FREE char *advice = *own->variable ? NULL : advice_for(*own, session->name, is_far);
    /* A malloc of the program's own may only pass the calls on. */
    bool is_sure = is_far || (advice && (own->name || !tracker->accounts.ledger.allocated));
    if (!advice) {
        advice = advice_for_others(session, tracker->profile, is_far);
        is_sure |= seen < LAUNCHER_HEAP;
    }
    bool is_reserved = (double)tracker->reserved >= rss - expected;
    if (!advice && is_far && is_reserved && tracker->reserver)
        advice = library_allocator_advice(tracker->reserver);
    if (!is_far && !advice) {
        note_few_samples(session, tracker);
        if (tracker->ended_processes == 1 && rss > 0 && seen > FAR * rss + UNSEEN_ANYWAY)
            warnings_note(session->warnings, "the heap is far above the RSS, so most of what was "
                                             "asked for was never touched, or was swapped out");
        return NULL;
    }

    AUTO_FREE char *finding = string_format(
        "the peak RSS was %s, but the heap that was seen peaked at %s",
        quantity_format(rss, UNIT_BYTES, NULL).text, quantity_format(seen, UNIT_BYTES, NULL).text);
    if (advice && is_sure && seen < NEXT_TO_NOTHING * rss)
        return error_create("no profile was written: %s; %s", finding, advice);
    if (advice)
        warnings_add(session->warnings, WARN_LOW_COVERAGE, "%s; %s", finding, advice);
    else
        warnings_add(
            session->warnings, WARN_LOW_COVERAGE,
            "%s; the rest may be %smapped files, static data, stacks, the allocator's "
            "overhead and fragments, or in a static or Go program that the command started",
            finding,
            is_reserved ? "pages mapped with MAP_NORESERVE, as an allocator of a program's or "
                          "library's own does, or "
                        : "");
    return NULL;
}
