#include "reports/text/heap_summary.h"

#include <ctype.h>

#include "reports/style.h"

const char *heap_summary_metric(const struct profile *profile)
{
    return profile_find_metric(profile, PEAK_METRIC) == NO_ID ? NULL : PEAK_METRIC;
}

static struct quantity size_of(double bytes)
{
    return quantity_format(round(bytes), UNIT_BYTES, NULL);
}

static void write_total(struct buffer *out, const struct profile *profile, const char *metric,
                        const char *meaning)
{
    uint32_t id = profile_find_metric(profile, metric);
    if (id != NO_ID)
        buffer_printf(
            out, "%s %s · ",
            size_of(samples_total(&profile->samples, id) / (double)profile->heap.runs).text,
            meaning);
}

void write_heap_summary(struct buffer *out, const struct report *report)
{
    const struct profile *profile = report->slice->profile;
    const struct heap_history *heap = &profile->heap;
    uint32_t peak = profile_find_metric(profile, PEAK_METRIC);
    if (peak == NO_ID || !heap->runs)
        return;
    double runs = (double)heap->runs;
    style_begin(out, report->options, STYLE_BOLD);
    buffer_printf(out, "Heap peak %s", size_of(samples_total(&profile->samples, peak) / runs).text);
    style_end(out, report->options, STYLE_BOLD);
    if (profile->period > 0)
        buffer_printf(out, " ± %s (sampling error)",
                      size_of(sqrt((double)heap->peak_variance) / runs).text);
    else
        buffer_puts(out, " (exact)");
    if (heap->levels.count)
        buffer_printf(out, ", after %s of %s",
                      quantity_format((double)heap->peak_time, UNIT_NANOSECONDS, NULL).text,
                      quantity_format((double)profile->duration, UNIT_NANOSECONDS, NULL).text);
    if (heap->runs > 1)
        buffer_printf(out, ", in the mean of %.0f runs", runs);
    buffer_putc(out, '\n');
    write_total(out, profile, "inuse_space", "left at exit");
    write_total(out, profile, "alloc_space", "allocated in all");
    buffer_printf(out, "peak RSS %s\n",
                  heap->peak_rss ? size_of((double)heap->peak_rss / runs).text : "unknown");
    array_each (caveat, &profile->caveats)
        if (caveat->code == WARN_LOW_COVERAGE) {
            style_text(out, report->options, STYLE_HOT,
                       "Much of the memory may be missing from this heap; see the warning below.");
            buffer_putc(out, '\n');
            break;
        }
    buffer_putc(out, '\n');
}

/* The program's own xmalloc() is no known wrapper, but its name and its share give it away. */
void write_wrapper_hint(struct buffer *out, const struct report *report)
{
    const struct slice *slice = report->slice;
    if (strcmp(slice_metric(slice)->name, PEAK_METRIC) != 0 ||
        slice->nodes->granularity != BY_FUNCTION)
        return;
    AUTO_FREE double *self = allocate_zeroed(slice->nodes->count, sizeof *self);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);)
        if (walk.frames.count > 1)
            self[slice->nodes->of_frame[walk.frames.items[0]]] += walk.value;
    for (uint32_t node = 0; node < slice->nodes->count; node++) {
        if (self[node] <= slice->total / 2)
            continue;
        const char *name = slice->profile->functions.items[slice->nodes->items[node].function].name;
        size_t plain = 0;
        while (isalnum((uint8_t)name[plain]) || name[plain] == '_')
            plain++;
        if (!name[plain] && strcasestr(name, "alloc"))
            buffer_printf(out, "For the callers of %s, give `top` --metric %s --hide '^%s$'\n",
                          name, PEAK_METRIC, name);
    }
}
