#include "record/heap/coverage.h"

#include <malloc.h>
#include <unistd.h>

#include "base/files.h"
#include "model/units.h"

/* Bytes for data, stacks and the ring; and for each live sample in the sampler's own tables. */
enum { UNSEEN_ANYWAY = 24 << 20, SAMPLE_COST = 150 };
/* RSS is far above the peak if it is this many times as much, beyond what is unseen anyway. */
#define FAR 2
/* A peak whose error is this part of it is only a rough guess. */
#define ROUGH 0.2
#define NEXT_TO_NOTHING 0.1

uint64_t inheritable_rss(void)
{
    malloc_trim(0); /* of what an earlier run left */
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file("/proc/self/statm", UINT64_MAX, &contents));
    struct text fields = text_of(buffer_string(&contents));
    uint64_t size, resident, of_files;
    return text_take_u64(&fields, &size) && text_take_u64(&fields, &resident) &&
                   text_take_u64(&fields, &of_files)
               ? (resident - of_files) * (uint64_t)getpagesize()
               : 0;
}

static char *advice_for(const char *path)
{
    struct own_allocator own = own_allocator_at(path);
    return own.name ? own_allocator_advice(&own, path) : NULL;
}

/* The command may only have started the program that has the allocator. */
static char *find_advice(const struct session *session, const struct profile *profile,
                         const struct own_allocator *own)
{
    if (own->name || own->replaces_malloc)
        return own_allocator_advice(own, session->name);
    char *advice = NULL;
    for (size_t i = 0; !advice && i < profile->modules.count; i++)
        if (profile->modules.items[i].is_main && profile->modules.items[i].path)
            advice = advice_for(profile->modules.items[i].path);
    return advice;
}

struct error *check_heap_coverage(const struct session *session, const struct heap_tracker *tracker,
                                  const struct own_allocator *own, uint64_t inherited_rss)
{
    double seen = tracker->accounts.ledger.peak;
    double rss = (double)session->child.peak_rss;
    double expected = FAR * (seen + (double)tracker->most_code) + UNSEEN_ANYWAY +
                      SAMPLE_COST * (double)tracker->blocks.count;
    bool is_far = rss > MAX(expected, (double)inherited_rss + UNSEEN_ANYWAY);
    /* Python carries a mimalloc that it does not use unless asked to. */
    bool is_in_use = own->replaces_malloc || (own->name && !own_allocator_is(own, "mimalloc"));
    if (!is_far && (!is_in_use || *own->variable)) {
        if (tracker->sample_bytes > 1 &&
            seen * seen * ROUGH * ROUGH <= (double)tracker->accounts.ledger.history.peak_variance)
            warnings_note(session->warnings, "so small a heap has only a few samples; "
                                             "--sample-bytes 1 counts every block");
        return NULL;
    }

    AUTO_FREE char *advice = find_advice(session, tracker->profile, own);
    AUTO_FREE char *finding = string_format(
        "the peak RSS was %s, but the heap that was seen peaked at %s",
        quantity_format(rss, UNIT_BYTES, NULL).text, quantity_format(seen, UNIT_BYTES, NULL).text);
    if (advice && is_far && seen < NEXT_TO_NOTHING * rss)
        return error_create("no profile was written: %s; %s", finding, advice);
    if (advice)
        warnings_add(session->warnings, WARN_LOW_COVERAGE, "%s; %s", finding, advice);
    else
        warnings_add(
            session->warnings, WARN_LOW_COVERAGE,
            "%s; the rest may be %smapped files, static data, stacks, the allocator's "
            "overhead and fragments, or in a static or Go program that the command started",
            finding,
            (double)tracker->reserved >= rss - expected
                ? "pages mapped with MAP_NORESERVE, as an allocator of a program's or "
                  "library's own does, or "
                : "");
    return NULL;
}
