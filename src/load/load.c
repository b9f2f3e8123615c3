#include "load/load.h"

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

static void zero_shrunken_stacks(struct samples *samples)
{
    for (uint32_t metric = 0; metric < samples->metric_count; metric++) {
        AUTO_FREE double *changes = samples_by_stack(samples, metric);
        for (size_t row = 0; row < samples->rows.count; row++)
            if (changes[samples->rows.items[row].stack] < 0)
                samples->values.items[row * samples->metric_count + metric] = 0;
    }
}

struct error *load_subtract(struct loaded *loaded, struct loaded *before, bool drop_negative,
                            struct warnings *warnings)
{
    struct profile *old = loaded_take(before);
    struct profile *new = loaded_take(loaded);
    struct profile *difference = profile_create();
    *loaded = (struct loaded){difference, loaded->bindings, old, new};
    /* Counts cannot be subtracted, so each side's become costs first. */
    if (new->evidence == old->evidence) {
        estimate_call_costs(new);
        estimate_call_costs(old);
    }
    TRY(profile_merge(difference, new, 1, warnings));
    TRY(profile_merge(difference, old, -1, warnings));
    if (drop_negative)
        zero_shrunken_stacks(&difference->samples);
    bindings_cover_modules(&loaded->bindings, difference);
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
    return load_subtract(loaded, &before, options->drop_negative, warnings);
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
