#include "load/stages.h"

#include <math.h>

#include "load/collector_frames.h"
#include "load/diagnosis.h"
#include "load/dump_names.h"
#include "load/expansion.h"
#include "load/read.h"
#include "sources/source.h"
#include "symbols/find/binder.h"
#include "symbols/name/counters.h"
#include "symbols/name/naming.h"
#include "symbols/name/runtime_code.h"
#include "symbols/name/script_addresses.h"

void draft_deinit(struct draft *draft)
{
    bindings_deinit(&draft->programs);
    batches_deinit(&draft->batches);
}

struct error *draft_read(struct draft *draft, const struct inputs *inputs,
                         const struct load_options *options, struct warnings *warnings)
{
    name_memory_user(source_name(inputs->profiles.items[0]));
    array_each (path, &inputs->programs)
        TRY(bindings_give(&draft->programs, *path));
    struct reading reading;
    reading_init(&reading, options, &inputs->programs,
                 draft->programs.given.count ? draft->programs.given.items[0] : NULL);
    struct load_options informed = *options;
    informed.read = reading.options;
    progress_step(options->progress, "reading", 0);
    TRY(read_profiles(&inputs->profiles, &informed, warnings, &draft->batches));
    array_each (batch, &draft->batches.list)
        note_added_dumps(batch->profile, warnings);
    return NULL;
}

static struct symbol_options symbol_options_of(const struct load_options *options)
{
    struct symbol_options symbols = options->symbols;
    symbols.jobs = options->jobs;
    symbols.progress = options->progress;
    return symbols;
}

void draft_bind(struct draft *draft, const struct load_options *options, struct warnings *warnings)
{
    struct symbol_options symbols = symbol_options_of(options);
    struct batch *first = draft->batches.list.items;
    progress_step(options->progress, "naming addresses", 0);
    first->bindings = draft->programs;
    draft->programs = (struct bindings){0};
    array_each (batch, &draft->batches.list) {
        for (size_t i = 0; batch != first && i < first->bindings.given.count; i++)
            error_destroy(bindings_give(&batch->bindings, first->bindings.given.items[i]->path));
        name_runtime_code(batch->profile, &batch->bindings, &symbols, warnings);
        bindings_find(&batch->bindings, batch->profile, &symbols, warnings);
    }
}

static struct error *spread_within_budget(struct batch *batch, uint64_t max_size)
{
    AUTO(budget_close) struct budget budget;
    budget_open(&budget, batch->profile->origins.items[0].name, batch->profile->stored_size,
                max_size);
    return spread_histograms(batch->profile, &batch->bindings);
}

static struct error *name_batch(struct batch *batch, const struct load_options *options,
                                struct warnings *warnings)
{
    struct symbol_options symbols = symbol_options_of(options);
    struct profile *profile = batch->profile;
    TRY(spread_within_budget(batch, options->read.max_size));
    sharpen_callers(profile, &batch->bindings);
    AUTO_FREE id_array inlined_calls = {0};
    find_inlined_calls(profile, &batch->bindings, &inlined_calls);
    name_locations(profile, &batch->bindings, &symbols, warnings);
    settle_inlined_calls(profile, IDS_OF(&inlined_calls));
    place_script_addresses(profile, &batch->bindings, &symbols, warnings);
    TRY(check_expansion(profile, options->read.max_size));
    return options->all_frames ? NULL : drop_collector_frames(profile);
}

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
            warnings_add(warnings, WARN_SATURATED,
                         "the values of %s add up to more than 2^53, so only their first 15 digits "
                         "are exact",
                         name);
    }
    return NULL;
}

struct error *draft_accept(struct draft *draft, struct warnings *warnings, struct loaded *loaded)
{
    TRY(batches_join(&draft->batches, warnings));
    struct batch *sum = draft->batches.list.items;
    sum->profile->title = NULL;
    sum->profile->title = profile_string(sum->profile, profile_title(sum->profile));
    *loaded = (struct loaded){sum->profile, sum->bindings};
    draft->batches.list.count = 0;
    return NULL;
}

struct error *draft_name(struct draft *draft, const struct load_options *options,
                         struct warnings *warnings, struct loaded *loaded)
{
    array_each (batch, &draft->batches.list)
        TRY(error_prefix(name_batch(batch, options, warnings), "%s",
                         batch->profile->origins.items[0].name));
    TRY(draft_accept(draft, warnings, loaded));
    TRY(check_totals(loaded->profile, warnings));
    size_t earlier = warnings->list.count;
    diagnose(loaded->profile, &loaded->bindings, warnings);
    for (size_t i = earlier; i < warnings->list.count; i++)
        profile_add_caveat((struct profile *)loaded->profile, warnings->list.items[i]);
    return NULL;
}

struct error *draft_finish(struct draft *draft, const struct load_options *options,
                           struct warnings *warnings, struct loaded *loaded)
{
    draft_bind(draft, options, warnings);
    return draft_name(draft, options, warnings, loaded);
}

struct profile *loaded_take(struct loaded *loaded)
{
    struct profile *profile = (struct profile *)loaded->profile;
    loaded->profile = NULL;
    stack_order_deinit(&loaded->order);
    return profile;
}

void loaded_deinit(struct loaded *loaded)
{
    profile_destroy(loaded_take(loaded));
    profile_destroy((struct profile *)loaded->before);
    profile_destroy((struct profile *)loaded->after);
    bindings_deinit(&loaded->bindings);
    *loaded = (struct loaded){0};
}
