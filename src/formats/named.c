#include "formats/named.h"

#include <limits.h>

#include "base/files.h"
#include "model/units.h"

bool take_line_number(struct text *place, uint32_t *line)
{
    const char *colon = place->length ? memrchr(place->data, ':', place->length) : NULL;
    if (!colon)
        return false;
    struct text digits = text_between(colon + 1, text_end(*place));
    int64_t number;
    if (!text_take_i64(&digits, &number) || digits.length)
        return false;
    *line = number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
    *place = text_between(place->data, colon);
    return true;
}

const char *source_path(struct profile *profile, const char *file)
{
    bool may_be_url = file && starts_with(file, "file:") && !is_longer_than(file, PATH_MAX);
    AUTO_FREE char *path = may_be_url ? path_from_url(file) : NULL;
    return path ? profile_string(profile, path) : file;
}

struct namesake_key {
    const struct function *functions, *wanted;
};

static bool is_namesake(const void *opaque, uint32_t id)
{
    const struct namesake_key *key = opaque;
    return key->functions[id].linkage_name == key->wanted->linkage_name &&
           key->functions[id].module == key->wanted->module;
}

void settle_local_functions(struct profile *profile)
{
    size_t count = profile->functions.count;
    AUTO_FREE struct function *functions = profile->functions.items;
    AUTO(index_deinit) struct index names = {0};
    index_reserve(&names, count);
    for (uint32_t id = 0; id < count; id++) {
        struct function *function = &functions[id];
        uint64_t hash =
            hash_add(hash_word((uintptr_t)function->linkage_name), (uintptr_t)function->module);
        uint32_t first = index_intern(&names, hash, is_namesake,
                                      &(struct namesake_key){functions, function}, id);
        functions[first].is_local = function->is_local = first != id;
    }

    /* Their identity has changed, so they are indexed anew. No two become one, so ids stay. */
    memset(&profile->functions, 0, sizeof profile->functions);
    array_reserve(&profile->functions, count);
    index_deinit(&profile->function_index);
    index_reserve(&profile->function_index, count);
    for (uint32_t id = 0; id < count; id++) {
        if (profile_add_function(profile, functions[id]) != id)
            array_push(&profile->functions, functions[id]);
        profile->functions.items[id].origin = functions[id].origin;
    }
}

double add_named_metric(struct profile *profile, const char *name, const char *unit_name)
{
    const struct unit_name *unit = unit_name ? unit_named(text_of(unit_name)) : NULL;
    AUTO_FREE char *numbered = NULL;
    if (profile_find_metric(profile, name) != NO_ID)
        name = numbered = string_format("%s_%zu", name, profile->metrics.count + 1);
    uint32_t id = profile_add_metric(profile, name, unit ? unit->unit : UNIT_COUNT);
    if (!unit && unit_name && strcmp(unit_name, "count") != 0)
        profile->metrics.items[id].count_unit = profile_string(profile, unit_name);
    return unit ? unit->size : 1;
}

void infer_profile_kind(struct profile *profile)
{
    static const struct {
        const char *metric;
        enum profile_kind kind;
    } kinds[] = {{"cpu", PROFILE_CPU},
                 {"inuse_space", PROFILE_HEAP},
                 {"alloc_space", PROFILE_HEAP},
                 {"contentions", PROFILE_CONTENTION}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (profile_find_metric(profile, kinds[i].metric) != NO_ID)
            profile->kind = kinds[i].kind;
}
