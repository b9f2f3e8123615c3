#include "load/load.h"

#include <math.h>

#include "load/collector_frames.h"
#include "load/diagnosis.h"
#include "load/dump_names.h"
#include "load/expansion.h"
#include "load/read.h"
#include "model/calls.h"
#include "model/merge.h"
#include "symbols/name/counters.h"
#include "symbols/name/naming.h"
#include "symbols/name/runtime_code.h"

/* No real cost comes near this; beyond it, sums could reach infinity. */
#define LARGEST_TOTAL 1e100

static struct error *check_totals(const struct profile *profile, struct warnings *warnings)
{
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        double size = 0;
        for (size_t row = 0; row < profile->samples.rows.count; row++)
            size += fabs(samples_values(&profile->samples, row)[metric]);
        const char *name = profile->metrics.items[metric].name;
        if (!(size < LARGEST_TOTAL))
            return error_create("%s: the values of %s overflow when added",
                                profile->origins.items[0].name, name);
        /* Rounding nanoseconds away loses nothing that anyone measured. */
        if (size >= 0x1p53 && profile->metrics.items[metric].unit != UNIT_NANOSECONDS)
            warnings_add(warnings, "saturated",
                         "the values of %s add up to more than 2^53, so only their first 15 digits "
                         "are exact",
                         name);
    }
    return NULL;
}

struct error *load_finish(const struct load_options *options, struct warnings *warnings,
                          struct loaded *loaded)
{
    struct profile *profile = loaded->profile;
    struct symbol_options symbols = options->symbols;
    symbols.jobs = options->jobs;
    symbols.bind_only = options->skip_naming;
    symbols.progress = options->progress;
    progress_step(options->progress, "naming addresses", 0);
    name_runtime_code(profile, &loaded->bindings, &symbols, warnings);
    bindings_find(&loaded->bindings, profile, &symbols, warnings);
    if (options->skip_naming)
        return NULL;

    const char *file = profile->origins.items[0].name;
    TRY(error_prefix(spread_histograms(profile, &loaded->bindings), "%s", file));
    sharpen_callers(profile, &loaded->bindings);
    name_locations(profile, &loaded->bindings, &symbols, warnings);

    TRY(error_prefix(check_expansion(profile), "%s", file));
    if (!options->all_frames)
        TRY(error_prefix(drop_collector_frames(profile), "%s", file));
    TRY(check_totals(profile, warnings));
    diagnose(profile, &loaded->bindings, warnings);
    return NULL;
}

struct error *load_inputs(const struct inputs *inputs, const struct load_options *options,
                          struct warnings *warnings, struct loaded *loaded)
{
    array_each (path, &inputs->programs)
        TRY(bindings_give(&loaded->bindings, *path));
    struct reading reading;
    reading_init(&reading, options, &inputs->programs,
                 loaded->bindings.given.count ? loaded->bindings.given.items[0] : NULL);
    struct load_options informed = *options;
    informed.read = reading.options;

    progress_step(options->progress, "reading", 0);
    TRY(read_profiles(&inputs->profiles, &informed, warnings, &loaded->profile));
    note_added_dumps(loaded->profile, warnings);
    return load_finish(options, warnings, loaded);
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

/* Each side is named from its own programs, so the two may be different builds. */
static struct error *subtract_base(const struct inputs *inputs, const struct load_options *options,
                                   struct warnings *warnings, struct loaded *loaded)
{
    struct load_options plain = *options;
    plain.files_from = NULL;
    AUTO(inputs_deinit)
    struct inputs base_inputs = {.program_given =
                                     inputs->programs.count ? inputs->programs.items[0] : NULL};
    TRY(inputs_collect(&base_inputs, &options->bases, &plain, warnings));
    if (!base_inputs.profiles.count)
        return error_usage("--base needs a profile");
    struct inputs base = base_inputs;
    if (!base.programs.count)
        base.programs = inputs->programs;
    AUTO(loaded_deinit) struct loaded before = {0};
    TRY(load_inputs(&base, &plain, warnings, &before));

    loaded->after = loaded->profile;
    loaded->before = before.profile;
    before.profile = NULL;
    /* Counts cannot be subtracted, so each side's become costs first. */
    if (loaded->after->evidence == loaded->before->evidence) {
        estimate_call_costs(loaded->after);
        estimate_call_costs(loaded->before);
    }
    loaded->profile = profile_create();
    TRY(profile_merge(loaded->profile, loaded->after, 1, warnings));
    TRY(profile_merge(loaded->profile, loaded->before, -1, warnings));
    if (options->drop_negative)
        zero_shrunken_stacks(&loaded->profile->samples);
    bindings_cover_modules(&loaded->bindings, loaded->profile);
    return NULL;
}

struct error *load(const string_array *operands, const struct load_options *options,
                   struct warnings *warnings, struct loaded *loaded)
{
    AUTO(inputs_deinit) struct inputs inputs = {0};
    TRY(inputs_collect(&inputs, operands, options, warnings));
    if (!inputs.profiles.count && default_profile())
        array_push(&inputs.profiles, string_copy(default_profile()));
    if (!inputs.profiles.count && inputs.programs.count)
        return error_create(
            "%s: this is a program, not a profile; give its profile too, or make one "
            "with `hotarc record -- %s`",
            inputs.programs.items[0], inputs.programs.items[0]);
    if (!inputs.profiles.count)
        return error_usage(
            "no profile was given, and there is no gmon.out, perf.data or hotarc.pb.gz here");
    TRY(load_inputs(&inputs, options, warnings, loaded));
    return options->bases.count ? subtract_base(&inputs, options, warnings, loaded) : NULL;
}

void loaded_deinit(struct loaded *loaded)
{
    profile_destroy(loaded->profile);
    profile_destroy(loaded->before);
    profile_destroy(loaded->after);
    bindings_deinit(&loaded->bindings);
    *loaded = (struct loaded){0};
}
