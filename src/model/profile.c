#include "model/profile.h"

#include "base/files.h"

struct profile *profile_create(void)
{
    struct profile *profile = allocate_zeroed(1, sizeof *profile);
    sequences_intern(&profile->label_sets, (struct ids){0}); /* NO_LABELS */
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    array_each (histogram, &profile->histograms)
        free(histogram->bins.items);
    free(profile->histograms.items);
    free(profile->metrics.items);
    free(profile->comments.items);
    free(profile->caveats.items);
    free(profile->timeline.events.items);
    free(profile->origins.items);
    free(profile->modules.items);
    free(profile->locations.items);
    free(profile->frames.items);
    free(profile->functions.items);
    free(profile->labels.items);
    free(profile->arcs.items);
    free(profile->arc_costs.items);
    free(profile->blocks.items);
    heap_history_deinit(&profile->heap);
    sequences_deinit(&profile->label_sets);
    samples_deinit(&profile->samples);
    index_deinit(&profile->module_index);
    index_deinit(&profile->location_index);
    index_deinit(&profile->function_index);
    index_deinit(&profile->label_index);
    index_deinit(&profile->histogram_index);
    string_pool_deinit(&profile->strings);
    free(profile);
}

void profile_release(struct profile **profile)
{
    profile_destroy(*profile);
    *profile = NULL;
}

uint32_t profile_find_metric(const struct profile *profile, const char *name)
{
    for (uint32_t id = 0; id < profile->metrics.count; id++)
        if (strcmp(profile->metrics.items[id].name, name) == 0)
            return id;
    return NO_ID;
}

uint32_t profile_sample_metric(const struct profile *profile, uint32_t metric)
{
    const char *name = profile->metrics.items[metric].name;
    if (text_ends_with(text_of(name), "_samples"))
        return metric;
    if (strcmp(name, "wait") == 0 || strcmp(name, "wall") == 0) /* waits are timed, not counted */
        return NO_ID;
    AUTO_FREE char *own_name = string_format("%s_samples", name);
    uint32_t own = profile_find_metric(profile, own_name);
    return own != NO_ID ? own : profile_find_metric(profile, "samples");
}

char *profile_metric_names(const struct profile *profile)
{
    struct buffer names = {0};
    array_each (metric, &profile->metrics)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", metric->name);
    return buffer_release(&names);
}

const struct label *profile_find_label(const struct profile *profile, uint32_t set, const char *key)
{
    struct ids labels = sequences_get(&profile->label_sets, set);
    for (size_t i = 0; i < labels.count; i++)
        if (strcmp(profile->labels.items[labels.items[i]].key, key) == 0)
            return &profile->labels.items[labels.items[i]];
    return NULL;
}

uint32_t profile_main_module(const struct profile *profile)
{
    for (uint32_t id = 0; id < profile->modules.count; id++)
        if (profile->modules.items[id].is_main)
            return id;
    return NO_ID;
}

static const char *lesser(const char *known, const char *other)
{
    return known && strcmp(known, other) <= 0 ? known : other;
}

/* Among several, the order of the inputs must not choose. */
const char *profile_title(const struct profile *profile)
{
    if (profile->title)
        return profile->title;
    const char *program = NULL;
    const char *file = NULL;
    array_each (module, &profile->modules)
        program = module->is_main ? lesser(program, module->name) : program;
    array_each (origin, &profile->origins)
        file = lesser(file, path_base(origin->name));
    return program ? program : file ? file : "profile";
}
