/* Small profiles for the unit tests, written as folded stacks. */
#pragma once

#include "model/builder.h"
#include "unit.h"

static inline struct profile *profile_of(const char *metric)
{
    struct profile *profile = profile_create();
    profile_add_origin(profile, "made", "folded");
    profile_add_metric(profile, metric, UNIT_COUNT);
    return profile;
}

static inline uint32_t location_named(struct profile *profile, struct text name)
{
    struct function function = {.name = profile_text(profile, name)};
    return profile_add_frame_location(
        profile, (struct frame){.function = profile_add_function(profile, function)});
}

/* `stack` is such as "main;parse", root first. */
static inline uint32_t add_stack(struct profile *profile, const char *stack, uint32_t labels,
                                 const double *values)
{
    uint32_t locations[16];
    size_t first = COUNT_OF(locations);
    for (struct text rest = text_of(stack); rest.length;)
        locations[--first] = location_named(profile, text_take_until(&rest, ';'));
    struct ids leaf_first = {locations + first, COUNT_OF(locations) - first};
    return profile_add_sample(profile, leaf_first, labels, values);
}

static inline uint32_t labelled(struct profile *profile, const char *key, const char *text)
{
    struct label label = {profile_string(profile, key), profile_string(profile, text)};
    uint32_t id = profile_add_label(profile, label);
    return profile_add_label_set(profile, &id, 1);
}

#define assert_near(actual, expected) assert_float_equal((actual), (expected), 1e-3)
