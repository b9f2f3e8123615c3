#include "compat/pprof/selection.h"

#include <math.h>

#include "base/pattern.h"
#include "model/builder.h"

enum filter { RETAIN, EXCLUDE, FOCUS, IGNORE, COMMAND_FOCUS, COMMAND_IGNORE, FILTER_COUNT };

#define BIT(filter) (1U << (filter))

static bool has_metric(const struct profile *profile, const char *name)
{
    return profile_find_metric(profile, name) != NO_ID;
}

static const char *heap_metric(const struct profile *profile, enum pprof_heap_value value,
                               struct warnings *warnings)
{
    static const char *const names[] = {"inuse_space", "inuse_objects", "alloc_space",
                                        "alloc_objects"};
    if (value < PPROF_ALLOC_SPACE || has_metric(profile, names[value]) ||
        !(profile->traits & TRAIT_MAY_OMIT_FREED))
        return names[value];
    warnings_note(warnings,
                  "this profile does not record freed allocations, so --%s shows those in use",
                  names[value]);
    return names[value - PPROF_ALLOC_SPACE];
}

/* NULL for the profile's default. */
static const char *choose_value(const struct profile *profile, const struct pprof_choice *choice,
                                struct view_options *options, struct warnings *warnings)
{
    if (has_metric(profile, "inuse_space"))
        return heap_metric(profile, choice->heap_value, warnings);
    if (has_metric(profile, "delay") && has_metric(profile, "contentions")) {
        options->mean = choice->lock_value == PPROF_MEAN_DELAY;
        return choice->lock_value == PPROF_CONTENTIONS ? "contentions" : "delay";
    }
    return has_metric(profile, "samples") ? "samples" : NULL;
}

static const char *thread_of(const struct profile *profile, uint32_t label_set)
{
    const struct label *thread = profile_find_label(profile, label_set, "thread");
    return thread ? thread->text : NULL;
}

static int by_number(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    int order = COMPARE(strlen(left), strlen(right));
    return order ? order : strcmp(left, right);
}

void pprof_threads(const struct profile *profile, string_array *threads)
{
    AUTO(map_deinit) struct map seen = {0};
    array_each (row, &profile->samples.rows) {
        const char *thread = thread_of(profile, row->labels);
        uint32_t *known = map_slot(&seen, (uintptr_t)thread);
        if (thread && *known == NO_ID)
            array_push(threads, thread);
        *known = 0;
    }
    if (threads->count)
        qsort(threads->items, threads->count, sizeof *threads->items, by_number);
}

static bool matches_any_level(const struct pprof_names *names, uint32_t id, struct pattern *pattern,
                              struct buffer *scratch)
{
    const struct location *location = &names->profile->locations.items[id];
    for (uint32_t level = 0; level < location->frame_count; level++) {
        const struct frame *frame = &names->profile->frames.items[location->first_frame + level];
        scratch->size = 0;
        pprof_put_place(frame, scratch);
        if (pattern_matches(pattern, names->short_names[frame->function]) ||
            pattern_matches(pattern, buffer_string(scratch)))
            return true;
    }
    scratch->size = 0;
    pprof_put_address(names->profile, id, scratch);
    return pattern_matches(pattern, buffer_string(scratch));
}

/* Sets a filter's bit for each location that it matches. */
static struct error *mark_locations(const struct pprof_names *names, enum filter filter,
                                    const char *source, uint8_t *marks)
{
    static const char *const options[] = {"--retain", "--exclude",         "--focus",
                                          "--ignore", "the focus pattern", "the ignore pattern"};
    AUTO(pattern_release) struct pattern *pattern = NULL;
    AUTO(buffer_deinit) struct buffer scratch = {0};
    TRY(pattern_create(source, options[filter], &pattern));
    for (uint32_t id = 0; id < names->profile->locations.count; id++) {
        const char *host = names->short_names[location_host(names->profile, id)->function];
        if (filter <= EXCLUDE ? pattern_matches(pattern, host)
                              : matches_any_level(names, id, pattern, &scratch))
            marks[id] |= BIT(filter);
    }
    return pattern_check(pattern);
}

/* One row of sums per stack, whatever its labels; `present` tells which stacks have any. */
static double *add_up_stacks(const struct slice *slice, const char *thread, bool *present)
{
    const struct samples *samples = slice->samples;
    size_t width = samples->metric_count;
    size_t size = sequences_count(&samples->stacks) * width;
    double *sums = allocate_zeroed(size, sizeof *sums);
    for (size_t row = 0; row < samples->rows.count; row++) {
        struct sample sample = samples->rows.items[row];
        const char *own = thread ? thread_of(slice->profile, sample.labels) : NULL;
        if (thread && (!own || strcmp(own, thread) != 0))
            continue;
        present[sample.stack] = true;
        for (size_t metric = 0; metric < width; metric++)
            sums[sample.stack * width + metric] += samples_values(samples, row)[metric];
    }
    /* Values are printed truncated, so a rounding error must not take 3 down to 2. */
    for (size_t i = 0; i < size; i++)
        sums[i] = fabs(sums[i] - round(sums[i])) < 1e-6 ? round(sums[i]) + 0.0 : sums[i];
    return sums;
}

/* Leaves in `kept` the frames that stay, and returns the filters that any of them matches. */
static unsigned filter_stack(struct ids stack, const uint8_t *marks, unsigned given, id_array *kept)
{
    unsigned matched = 0;
    kept->count = 0;
    for (size_t i = 0; i < stack.count; i++) {
        unsigned mark = marks[stack.items[i]];
        if (given & ~mark & BIT(RETAIN) || mark & BIT(EXCLUDE))
            continue;
        matched |= mark;
        array_push(kept, stack.items[i]);
    }
    return matched;
}

static void add_row(double *sums, const double *values, size_t width)
{
    for (size_t metric = 0; metric < width; metric++)
        sums[metric] += values[metric];
}

static void select_stacks(struct pprof_selection *selection, const struct pprof_choice *choice,
                          const uint8_t *marks, unsigned given)
{
    const struct samples *samples = selection->slice.samples;
    size_t width = selection->stacks.metric_count = samples->metric_count;
    size_t count = sequences_count(&samples->stacks);
    AUTO_FREE bool *present = allocate_zeroed(count, sizeof *present);
    AUTO_FREE double *sums = add_up_stacks(&selection->slice, choice->thread, present);
    AUTO_FREE id_array kept = {0};
    double total[MAX_METRICS] = {0};
    double focused[MAX_METRICS] = {0};
    double shown[MAX_METRICS] = {0};
    for (uint32_t stack = 0; stack < count; stack++) {
        const double *values = sums + stack * width;
        if (!present[stack] || (choice->drop_negative && values[selection->slice.metric] < 0))
            continue;
        add_row(total, values, width);
        unsigned matched =
            filter_stack(sequences_get(&samples->stacks, stack), marks, given, &kept);
        if (!kept.count || matched & BIT(IGNORE) ||
            given & ~matched & (BIT(FOCUS) | BIT(COMMAND_FOCUS)))
            continue;
        add_row(focused, values, width);
        if (matched & BIT(COMMAND_IGNORE))
            continue;
        add_row(shown, values, width);
        samples_add(&selection->stacks, IDS_OF(&kept), NO_LABELS, values);
    }
    selection->total = pprof_value(selection, total);
    selection->focused = pprof_value(selection, focused);
    selection->shown = pprof_value(selection, shown);
}

struct error *pprof_selection_init(struct pprof_selection *selection, const struct profile *profile,
                                   const struct bindings *bindings,
                                   const struct pprof_choice *choice, struct warnings *warnings)
{
    *selection = (struct pprof_selection){0};
    struct view_options options = {.no_inlines = choice->no_inlines, .keep_clones = true};
    struct slice_options value = {.needs_stacks = true};
    TRY(choose_metric(profile, choose_value(profile, choice, &options, warnings), &value.metric));
    TRY(view_init(&selection->view, profile, &options));
    slice_init(&selection->slice, &selection->view, value);
    pprof_names_init(&selection->names, profile, bindings, choice->keep_templates);

    const char *sources[FILTER_COUNT] = {choice->retain,        choice->exclude,
                                         choice->focus,         choice->ignore,
                                         choice->command_focus, choice->command_ignore};
    AUTO_FREE uint8_t *marks = allocate_zeroed(profile->locations.count, 1);
    unsigned given = 0;
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
        if (!sources[filter])
            continue;
        given |= BIT(filter);
        TRY(mark_locations(&selection->names, filter, sources[filter], marks));
    }
    select_stacks(selection, choice, marks, given);
    slice_deinit(&selection->slice);
    value.samples = &selection->stacks;
    slice_init(&selection->slice, &selection->view, value);
    return NULL;
}

void pprof_selection_deinit(struct pprof_selection *selection)
{
    slice_deinit(&selection->slice);
    view_deinit(&selection->view);
    pprof_names_deinit(&selection->names);
    samples_deinit(&selection->stacks);
}

double pprof_value(const struct pprof_selection *selection, const double *sums)
{
    const struct slice *slice = &selection->slice;
    if (!slice->view->options.mean)
        return sums[slice->metric];
    return mean_per_count(sums[slice->metric],
                          sums[profile_find_metric(slice->profile, "contentions")]);
}

void pprof_calls(const struct pprof_selection *selection, const uint32_t *key_of_frame,
                 struct samples *calls)
{
    *calls = (struct samples){.metric_count = selection->stacks.metric_count};
    for (struct stack_walk walk = {.slice = &selection->slice}; stack_walk_next(&walk);) {
        for (size_t i = 1; i < walk.frames.count; i++) {
            uint32_t pair[] = {key_of_frame[walk.frames.items[i - 1]],
                               key_of_frame[walk.frames.items[i]]};
            if (pair[0] != NO_ID && pair[1] != NO_ID)
                samples_add(calls, (struct ids){pair, 2}, NO_LABELS,
                            samples_values(&selection->stacks, walk.row));
        }
    }
}
