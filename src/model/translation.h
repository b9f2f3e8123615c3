/*
 * Copies rows of one profile into another on demand, and remembers their new ids.
 *
 * Where both describe one module or function differently, the result does not depend on which came
 * first: the lesser path, name or line is kept.
 */
#pragma once

#include "model/builder.h"

struct translation {
    struct profile *into;
    const struct profile *from;
    uint32_t *modules, *functions, *locations, *labels, *label_sets;
    struct map shared_strings;  /* from the address of a file or module name to its id in `into` */
    bool adjust_addresses;      /* move each into the instruction meant, and forget where it ran */
    ARRAY(struct frame) frames; /* scratch */
};

/* Gives an empty profile the metrics, period, comments and other description of `from`. */
void profile_copy_heading(struct profile *into, const struct profile *from);

/* Add a row whose strings are another profile's. */
uint32_t profile_copy_module(struct profile *into, struct module module);
uint32_t profile_copy_label(struct profile *into, struct label label);

/* As strcmp(), with a missing string last. */
static inline int optional_string_order(const char *a, const char *b)
{
    return a == b ? 0 : a && b ? strcmp(a, b) : a ? -1 : 1;
}

/* All modules are copied at once, so that they keep their order. */
void translation_init(struct translation *ids, struct profile *into, const struct profile *from);
void translation_deinit(struct translation *ids);

uint32_t translate_function(struct translation *ids, uint32_t function);
uint32_t translate_labels(struct translation *ids, uint32_t label_set);
/* A copy of a location that has only the listed frames of `from`, innermost first. */
uint32_t translate_frames(struct translation *ids, uint32_t location, struct ids frames);
uint32_t translate_new_location(struct translation *ids, uint32_t location);

/* Copies the events, times 1 or -1. `rows` says where each sample went, or has NO_ID. */
void translate_events(const struct translation *ids, const uint32_t *rows, double sign);

static inline uint32_t translate_module(const struct translation *ids, uint32_t module)
{
    return module == NO_ID ? NO_ID : ids->modules[module];
}

static inline uint32_t translate_location(struct translation *ids, uint32_t location)
{
    uint32_t known = ids->locations[location];
    return known != NO_ID ? known : translate_new_location(ids, location);
}

static inline void translate_stack(struct translation *ids, struct ids stack, id_array *copy)
{
    array_resize(copy, stack.count);
    for (size_t i = 0; i < stack.count; i++)
        copy->items[i] = translate_location(ids, stack.items[i]);
}

static inline struct arc translate_arc(struct translation *ids, struct arc arc)
{
    arc.from = arc.from == NO_ID ? NO_ID : translate_location(ids, arc.from);
    arc.to = translate_location(ids, arc.to);
    return arc;
}
