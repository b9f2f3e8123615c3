#include "analysis/view/view.h"

#include <math.h>

#include "analysis/view/estimate.h"
#include "analysis/view/filters.h"
#include "analysis/view/label_filter.h"
#include "analysis/view/nodes.h"
#include "model/units.h"

static struct error *choose_metric(struct view *view)
{
    const struct profile *profile = view->profile;
    const char *name = view->options.metric;
    view->metric = profile->default_metric;
    if (!name)
        return NULL;
    view->metric = profile_find_metric(profile, name);
    if (view->metric == NO_ID) { /* perf's users know a metric by its event's name */
        struct text event = event_metric_name(text_of(name));
        AUTO_FREE char *plain = string_copy_n(event.data, event.length);
        view->metric = profile_find_metric(profile, plain);
    }
    if (view->metric != NO_ID)
        return NULL;
    AUTO_FREE char *names = profile_metric_names(profile);
    bool wants_allocations = profile->kind == PROFILE_HEAP && starts_with(name, "alloc_");
    return error_usage(
        "this profile has no metric '%s'; it has %s%s", name, names,
        wants_allocations ? " (jemalloc records allocations only with prof_accum:true)" : "");
}

/* Arcs answer only the plainest question themselves. The rest need stacks, which are estimated. */
static void choose_samples(struct view *view)
{
    const struct profile *profile = view->profile;
    const struct view_options *options = &view->options;
    view->samples = &profile->samples;
    view->has_stacks = profile->evidence == EVIDENCE_STACKS;
    if (view->has_stacks) {
        view->basis = profile->estimated_stacks ? BASIS_ESTIMATED : BASIS_MEASURED;
        return;
    }
    calls_init(&view->calls, profile, view->metric, options->keep_clones);
    view->has_stacks = options->needs_stacks || view->filtered || options->granularity == BY_FILE ||
                       options->granularity == BY_MODULE;
    bool recorded = profile->evidence == EVIDENCE_COSTED_ARCS && !view->has_stacks &&
                    !profile->estimated_stacks;
    view->basis = recorded ? BASIS_RECORDED : BASIS_ESTIMATED;
    if (!view->has_stacks)
        return;
    bool is_whole = estimate_stacks(profile, &view->calls, view->metric, &view->estimated);
    view->samples = &view->estimated;
    if (!is_whole && options->warnings)
        warnings_note(options->warnings,
                      "the stacks estimated from this call graph reach the limit of about 33 "
                      "million frames, so some stop short of their roots and outer totals are too "
                      "low; `hotarc callgraph` without filters needs no stacks");
}

static void find_spans(struct view *view)
{
    const struct profile *profile = view->profile;
    view->spans = allocate(profile->locations.count, sizeof *view->spans);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        uint32_t count = view->options.no_inlines ? 1 : location->frame_count;
        view->spans[id] =
            (struct frame_span){location->first_frame + location->frame_count - count, count};
    }
}

struct error *view_init(struct view *view, const struct profile *profile,
                        const struct view_options *options)
{
    *view = (struct view){.profile = profile, .options = *options};
    TRY(choose_metric(view));
    find_spans(view);
    TRY(mark_frames(view));
    TRY(label_filter_apply(view));
    view->filtered = view->frame_marks || view->labels_pass;
    choose_samples(view);
    assign_nodes(view);
    AUTO_FREE double *values = samples_by_stack(&profile->samples, view->metric);
    for (size_t stack = 0; stack < sequences_count(&profile->samples.stacks); stack++) {
        view->total += values[stack];
        view->scale += fabs(values[stack]);
    }
    return NULL;
}

void view_deinit(struct view *view)
{
    calls_deinit(&view->calls);
    samples_deinit(&view->estimated);
    string_pool_deinit(&view->names);
    free(view->nodes.items);
    free(view->node_of_frame);
    free(view->spans);
    free(view->frame_marks);
    free(view->labels_pass);
    *view = (struct view){0};
}

/* Few locations have more frames. Writing this many each time saves a branch on the count. */
enum { USUAL_FRAMES = 4 };

static inline void add_frames(const struct view *view, struct ids locations, id_array *frames)
{
    const struct frame_span *spans = view->spans;
    size_t count = 0;
    for (size_t i = 0; i < locations.count; i++)
        count += spans[locations.items[i]].count;
    array_resize(frames, count + USUAL_FRAMES);
    uint32_t *next = frames->items;
    for (size_t i = 0; i < locations.count; i++) {
        struct frame_span span = spans[locations.items[i]];
        for (uint32_t k = 0; k < USUAL_FRAMES; k++)
            next[k] = span.first + k;
        for (uint32_t k = USUAL_FRAMES; k < span.count; k++)
            next[k] = span.first + k;
        next += span.count;
    }
    frames->count = count;
}

void view_location_frames(const struct view *view, uint32_t location, id_array *frames)
{
    add_frames(view, (struct ids){&location, 1}, frames);
}

bool view_stack(const struct view *view, size_t row, id_array *frames)
{
    frames->count = 0;
    if (view->labels_pass && !view->labels_pass[view->samples->rows.items[row].labels])
        return false;
    add_frames(view, samples_stack(view->samples, row), frames);
    if (view->frame_marks)
        filter_frames(view, frames);
    return frames->count > 0;
}

bool stack_walk_next(struct stack_walk *walk)
{
    const struct view *view = walk->view;
    while (walk->next_row + walk->skipped_tail < view->samples->rows.count) {
        walk->row = walk->next_row++;
        walk->value = samples_values(view->samples, walk->row)[view->metric];
        if ((walk->value != 0 || walk->visits_zeros) && view_stack(view, walk->row, &walk->frames))
            return true;
    }
    free(walk->frames.items);
    walk->frames = (id_array){0};
    return false;
}
