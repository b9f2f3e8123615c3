#include "analysis/view/slice.h"

#include <math.h>

#include "analysis/view/estimate.h"
#include "base/cancel.h"
#include "model/event_names.h"

/* perf's users know a metric by its event's name. A part of a sum must not pass for all of it. */
static struct error *choose_event(const struct profile *profile, const char *name, uint32_t *metric)
{
    AUTO(event_spelling_deinit) struct event_spelling wanted = event_spelling_read(text_of(name));
    *metric = profile_find_metric(profile, wanted.metric);
    array_each (label, &profile->labels) {
        if (*metric == NO_ID || !label->text || strcmp(label->key, EVENT_LABEL) != 0)
            continue;
        AUTO(event_spelling_deinit)
        struct event_spelling part = event_spelling_read(text_of(label->text));
        bool is_outside = !(part.scope & wanted.scope & SCOPE_LEVELS) ||
                          !(part.scope & wanted.scope & SCOPE_MACHINES) ||
                          (wanted.cores.length && !text_equal(wanted.cores, part.cores));
        if (is_outside && strcmp(part.metric, wanted.metric) == 0)
            return error_usage("'%s' is a part of the metric %s; choose it with --metric %s "
                               "--label '" EVENT_LABEL "=%s'",
                               name, wanted.metric, wanted.metric, name);
    }
    return NULL;
}

struct error *choose_metric(const struct profile *profile, const char *name, uint32_t *metric)
{
    *metric = profile->default_metric;
    if (!name)
        return NULL;
    *metric = profile_find_metric(profile, name);
    if (*metric == NO_ID)
        TRY(choose_event(profile, name, metric));
    if (*metric != NO_ID)
        return NULL;
    AUTO_FREE char *names = profile_metric_names(profile);
    bool wants_allocations = profile->kind == PROFILE_HEAP && starts_with(name, "alloc_");
    return error_usage(
        "this profile has no metric '%s'; it has %s%s", name, names,
        wants_allocations ? " (jemalloc records allocations only with prof_accum:true)" : "");
}

/* Arcs answer only the plainest question themselves. The rest need stacks, which are estimated. */
static void choose_samples(struct slice *slice)
{
    const struct profile *profile = slice->profile;
    const struct view *view = slice->view;
    const struct slice_options *options = &slice->options;
    slice->samples = options->samples ? options->samples : &profile->samples;
    slice->has_stacks = profile->evidence == EVIDENCE_STACKS;
    if (slice->has_stacks) {
        enum basis exact = profile->arcs.count ? BASIS_RECORDED : BASIS_MEASURED;
        slice->basis = profile->estimated_stacks ? BASIS_ESTIMATED : exact;
        return;
    }
    calls_init(&slice->calls, profile, slice->metric, view->options.keep_clones);
    slice->has_stacks = options->needs_stacks || view->filtered ||
                        view->options.granularity == BY_FILE ||
                        view->options.granularity == BY_MODULE;
    bool recorded = profile->evidence == EVIDENCE_COSTED_ARCS && !slice->has_stacks &&
                    !profile->estimated_stacks;
    slice->basis = recorded ? BASIS_RECORDED : BASIS_ESTIMATED;
    if (!slice->has_stacks)
        slice->samples = &profile->samples;
    if (!slice->has_stacks || options->samples)
        return;
    bool is_whole = estimate_stacks(profile, &slice->calls, slice->metric, &slice->estimated);
    slice->samples = &slice->estimated;
    if (!is_whole && options->warnings)
        warnings_note(options->warnings,
                      "the stacks estimated from this call graph reach the limit of about 33 "
                      "million frames, so some stop short of their roots and outer totals are too "
                      "low; `hotarc callgraph` without filters needs no stacks");
}

static void choose_label_sets(struct slice *slice)
{
    const struct profile *profile = slice->profile;
    const bool *passes_view = slice->view->labels_pass;
    bool wants_later = slice->options.sides == SIDES_LATER;
    const bool *is_wanted = slice->options.label_sets;
    if (!passes_view && !wants_later && !is_wanted)
        return;
    slice->labels_pass = allocate(sequences_count(&profile->label_sets), sizeof(bool));
    for (uint32_t set = 0; set < sequences_count(&profile->label_sets); set++)
        slice->labels_pass[set] = (!passes_view || passes_view[set]) &&
                                  (!is_wanted || is_wanted[set]) &&
                                  !(wants_later && profile_find_label(profile, set, BASE_LABEL));
}

static void add_up(struct slice *slice)
{
    const struct samples *samples = &slice->profile->samples;
    bool is_net = slice->options.sides == SIDES_NET &&
                  samples->rows.count > sequences_count(&samples->stacks);
    AUTO_FREE double *of_stack = is_net ? samples_by_stack(samples, slice->metric) : NULL;
    size_t count = is_net ? sequences_count(&samples->stacks) : samples->rows.count;
    for (size_t i = 0; i < count; i++) {
        double value = is_net ? of_stack[i] : samples_values(samples, i)[slice->metric];
        slice->total += value;
        slice->scale += fabs(value);
    }
}

/* A difference was told its old total. A profile of two sides holds it, as Go's -diff_base does. */
static void find_whole(struct slice *slice)
{
    const struct profile *profile = slice->profile;
    AUTO_FREE bool *is_base = allocate(sequences_count(&profile->label_sets), sizeof *is_base);
    bool has_sides = false;
    for (uint32_t set = 0; !profile->has_base && set < sequences_count(&profile->label_sets); set++)
        has_sides |= is_base[set] = profile_find_label(profile, set, BASE_LABEL) != NULL;
    slice->has_base = profile->has_base || has_sides;
    if (!has_sides)
        slice->whole = profile->has_base ? slice_metric(slice)->base_total : slice->scale;
    for (size_t row = 0; has_sides && row < profile->samples.rows.count; row++)
        if (is_base[profile->samples.rows.items[row].labels])
            slice->whole -= samples_values(&profile->samples, row)[slice->metric];
}

void slice_init(struct slice *slice, const struct view *view, struct slice_options options)
{
    *slice = (struct slice){view, view->profile, options.nodes ? options.nodes : &view->nodes,
                            options, options.metric};
    choose_samples(slice);
    choose_label_sets(slice);
    add_up(slice);
    find_whole(slice);
}

void slice_init_like(struct slice *slice, const struct slice *model, uint32_t metric)
{
    struct slice_options options = model->options;
    options.metric = metric;
    options.samples = model->samples;
    slice_init(slice, model->view, options);
}

void slice_deinit(struct slice *slice)
{
    calls_deinit(&slice->calls);
    samples_deinit(&slice->estimated);
    free(slice->labels_pass);
    *slice = (struct slice){0};
}

bool slice_stack(const struct slice *slice, size_t row, id_array *frames)
{
    uint32_t labels = slice->samples->rows.items[row].labels;
    frames->count = 0;
    if (slice_labels_pass(slice, labels))
        view_stack_frames(slice->view, samples_stack(slice->samples, row), frames);
    view_add_thread(slice->view, labels, frames);
    return frames->count > 0;
}

bool stack_walk_next(struct stack_walk *walk)
{
    const struct slice *slice = walk->slice;
    while (walk->next_row < slice->samples->rows.count && !is_cancelled()) {
        walk->row = walk->next_row++;
        walk->value = samples_values(slice->samples, walk->row)[slice->metric];
        if ((walk->value != 0 || walk->visits_zeros) &&
            slice_stack(slice, walk->row, &walk->frames))
            return true;
    }
    free(walk->frames.items);
    walk->frames = (id_array){0};
    return false;
}

uint32_t mean_count_metric(const struct slice *slice)
{
    struct text name = text_of(slice_metric(slice)->name);
    struct text family = text_take_until(&name, '_');
    AUTO_FREE char *objects = string_format("%.*s_objects", TEXT_ARGS(family));
    uint32_t metric = profile_find_metric(slice->profile, objects);
    return metric == NO_ID ? 0 : metric;
}
