/* Copies rows of one profile into another on demand, and remembers their new ids. */
#pragma once

#include "model/builder.h"

struct translation {
    struct profile *into;
    const struct profile *from;
    uint32_t *modules, *functions, *locations, *label_sets;
    ARRAY(struct frame) frames; /* scratch */
};

/* Gives an empty profile the metrics, period, comments and other description of `from`. */
void profile_copy_heading(struct profile *into, const struct profile *from);

/* All modules are copied at once, so that they keep their order. */
void translation_init(struct translation *ids, struct profile *into, const struct profile *from);
void translation_deinit(struct translation *ids);

uint32_t translate_function(struct translation *ids, uint32_t function);
uint32_t translate_labels(struct translation *ids, uint32_t label_set);
/* A copy of a location that has only the listed frames of `from`, innermost first. */
uint32_t translate_frames(struct translation *ids, uint32_t location, struct ids frames);
uint32_t translate_new_location(struct translation *ids, uint32_t location);

static inline uint32_t translate_module(const struct translation *ids, uint32_t module)
{
    return module == NO_ID ? NO_ID : ids->modules[module];
}

static inline uint32_t translate_location(struct translation *ids, uint32_t location)
{
    uint32_t known = ids->locations[location];
    return known != NO_ID ? known : translate_new_location(ids, location);
}
