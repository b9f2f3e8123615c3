/* Granularity: which frames count as the same row. */
#pragma once

#include "analysis/view/options.h"
#include "model/profile.h"

/* What a row of a table, or a box in a picture, stands for. */
struct node {
    const char *name;
    const char *module, *file; /* NULL if unknown or not one */
    uint32_t line;             /* by line or address; 0 if unknown */
    uint32_t function;         /* NO_ID by file or module */
    uint32_t frame;            /* the first that counts toward it */
    const char *symbol;        /* the function's; NULL if unknown or not one */
};

/* Its linkage name. NULL if the profile has only a demangled name, or none. */
const char *function_symbol(const struct function *function);

/* A zeroed one is empty. */
struct nodes {
    struct node *items;
    size_t count, capacity;
    uint32_t *of_frame;
    enum granularity granularity;
    struct string_pool names;
};

void nodes_init(struct nodes *nodes, const struct profile *profile,
                const struct view_options *options);
void nodes_deinit(struct nodes *nodes);
