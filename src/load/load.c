#include "load/load.h"

#include "base/containers/sort.h"
#include "load/counterparts.h"
#include "model/calls.h"
#include "model/merge.h"

struct error *load_collect(const string_array *operands, const struct load_options *options,
                           struct warnings *warnings, struct inputs *inputs)
{
    TRY(inputs_collect(inputs, operands, options, warnings));
    if (!inputs->profiles.count && default_profile())
        array_push(&inputs->profiles, string_copy(default_profile()));
    if (inputs->profiles.count) {
        inputs_add_running_sum(inputs, &options->output);
        return NULL;
    }
    if (inputs->programs.count)
        return error_create(
            "%s: this is a program, not a profile; give its profile too, or make one "
            "with `hotarc record -- %s`",
            inputs->programs.items[0], inputs->programs.items[0]);
    return error_usage(
        "no profile was given, and there is no gmon.out, perf.data or hotarc.pb.gz here");
}

struct error *load_collect_base(const struct inputs *inputs, const struct load_options *options,
                                struct warnings *warnings, struct inputs *base)
{
    struct load_options unlisted = *options;
    unlisted.files_from = NULL;
    base->program_given = inputs->programs.count ? inputs->programs.items[0] : NULL;
    TRY(inputs_collect(base, &options->bases, &unlisted, warnings));
    if (!base->programs.count)
        array_each (program, &inputs->programs)
            array_push(&base->programs, string_copy(*program));
    return base->profiles.count ? NULL : error_usage("--base needs a profile");
}

struct error *load_inputs(const struct inputs *inputs, const struct load_options *options,
                          struct warnings *warnings, struct loaded *loaded)
{
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(draft_read(&draft, inputs, options, warnings));
    return draft_finish(&draft, options, warnings, loaded);
}

/* `kinds` numbers the stacks, so that those which count as one have the same number. */
static void zero_shrunken_stacks(struct samples *samples, const uint32_t *kinds)
{
    size_t width = samples->metric_count;
    for (uint32_t metric = 0; metric < width; metric++) {
        AUTO_FREE double *changes =
            allocate_zeroed(sequences_count(&samples->stacks), sizeof *changes);
        for (size_t row = 0; row < samples->rows.count; row++)
            changes[kinds[samples->rows.items[row].stack]] += samples_values(samples, row)[metric];
        for (size_t row = 0; row < samples->rows.count; row++)
            if (changes[kinds[samples->rows.items[row].stack]] < 0)
                samples->values.items[row * width + metric] = 0;
    }
}

/* The addresses of two builds never meet, so their stacks are alike if their functions are. */
static uint32_t *number_by_functions(const struct profile *profile)
{
    const struct sequences *stacks = &profile->samples.stacks;
    uint32_t *kinds = ids_create(sequences_count(stacks));
    AUTO(sequences_deinit) struct sequences seen = {0};
    AUTO_FREE id_array functions = {0};
    for (uint32_t id = 0; id < sequences_count(stacks); id++) {
        struct ids stack = sequences_get(stacks, id);
        functions.count = 0;
        for (size_t i = 0; i < stack.count; i++) {
            const struct location *location = &profile->locations.items[stack.items[i]];
            for (uint32_t level = 0; level < location->frame_count; level++)
                array_push(&functions,
                           frame_function(profile, location->first_frame + level, false));
        }
        kinds[id] = sequences_intern(&seen, IDS_OF(&functions));
    }
    return kinds;
}

/* The two sides, which `loaded` owns, and what will be their difference. */
struct subtraction {
    struct profile *old, *new, *difference;
};

static struct subtraction begin_subtraction(struct loaded *loaded, struct loaded *before)
{
    struct subtraction sides = {loaded_take(before), loaded_take(loaded), profile_create()};
    *loaded = (struct loaded){sides.difference, loaded->bindings, sides.old, sides.new};
    /* A cost is estimated from one side's counts, not from their change. */
    if (sides.new->evidence == sides.old->evidence) {
        estimate_call_costs(sides.new);
        estimate_call_costs(sides.old);
    }
    return sides;
}

static struct error *subtract(struct subtraction sides, struct loaded *loaded, bool drop_negative,
                              bool are_two_builds, struct warnings *warnings)
{
    struct samples *samples = &sides.difference->samples;
    TRY(profile_merge(sides.difference, sides.new, 1, warnings));
    TRY(profile_merge(sides.difference, sides.old, -1, warnings));
    if (drop_negative) {
        AUTO_FREE uint32_t *kinds = are_two_builds
                                        ? number_by_functions(sides.difference)
                                        : ids_in_order(sequences_count(&samples->stacks));
        zero_shrunken_stacks(samples, kinds);
    }
    bindings_cover_modules(&loaded->bindings, sides.difference);
    return NULL;
}

struct error *load_subtract(struct loaded *loaded, struct loaded *before, bool drop_negative,
                            struct warnings *warnings)
{
    return subtract(begin_subtraction(loaded, before), loaded, drop_negative, false, warnings);
}

/* Self costs that had cancelled could not be carried up each side's own calls. */
static void label_as_base(struct profile *profile)
{
    struct label label = {profile_string(profile, BASE_LABEL), profile_string(profile, "true")};
    uint32_t id = profile_add_label(profile, label);
    uint32_t labels = profile_add_label_set(profile, &id, 1);
    array_each (sample, &profile->samples.rows)
        sample->labels = labels;
}

static struct error *subtract_base(struct loaded *loaded, struct loaded *before, bool drop_negative,
                                   struct warnings *warnings)
{
    struct subtraction sides = begin_subtraction(loaded, before);
    bool are_two_builds = adopt_counterparts(sides.old, sides.new);
    if (sides.old->evidence != EVIDENCE_STACKS && !drop_negative)
        label_as_base(sides.old);
    TRY(subtract(sides, loaded, drop_negative, are_two_builds, warnings));
    sides.difference->has_base = true;
    array_each (metric, &sides.difference->metrics)
        metric->base_total =
            samples_total(&sides.old->samples, profile_find_metric(sides.old, metric->name));
    return NULL;
}

struct error *load(const string_array *operands, const struct load_options *options,
                   struct warnings *warnings, struct loaded *loaded)
{
    AUTO(inputs_deinit) struct inputs inputs = {0};
    TRY(load_collect(operands, options, warnings, &inputs));
    TRY(load_inputs(&inputs, options, warnings, loaded));
    if (!options->bases.count)
        return NULL;
    AUTO(inputs_deinit) struct inputs base = {0};
    AUTO(loaded_deinit) struct loaded before = {0};
    TRY(load_collect_base(&inputs, options, warnings, &base));
    TRY(load_inputs(&base, options, warnings, &before));
    return subtract_base(loaded, &before, options->drop_negative, warnings);
}

struct error *load_join_builds(struct loaded *new, struct loaded *old, struct warnings *warnings)
{
    AUTO(profile_release) struct profile *earlier = loaded_take(old);
    struct profile *both = loaded_take(new);
    new->profile = both;
    if (profile_find_metric(earlier, both->metrics.items[both->default_metric].name) == NO_ID) {
        AUTO_FREE char *old_names = profile_metric_names(earlier);
        AUTO_FREE char *new_names = profile_metric_names(both);
        return error_create("%s (%s) and %s (%s) measure different things and cannot be compared",
                            earlier->origins.items[0].name, old_names, both->origins.items[0].name,
                            new_names);
    }
    adopt_counterparts(earlier, both);
    array_each (arc, &earlier->arcs)
        arc->is_base = true;
    TRY(profile_merge(both, earlier, 1, warnings));
    bindings_cover_modules(&new->bindings, both);
    return NULL;
}
