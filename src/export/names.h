/* Function names for formats that know a function by little more than its name. */
#pragma once

#include "model/profile.h"

enum naming {
    NAMING_KEEP_CLONES = 1 << 0,
    /* What the format holds beside the name, and so tells namesakes apart by. */
    NAMING_HAS_MODULES = 1 << 1,
    NAMING_HAS_FILES = 1 << 2,
    /* What it cannot quote. */
    NAMING_NO_CONTROLS = 1 << 3,
    NAMING_NO_SEMICOLONS = 1 << 4,
};

/*
 * Renames the functions of a snapshot so that no two become one: "helper [parse.c]". Unless clones
 * are kept, their frames go to their source functions.
 */
void name_for_export(struct profile *snapshot, unsigned naming);

/* A row's stack as function ids, root first. */
void function_stack(const struct profile *snapshot, size_t row, id_array *functions);
/* One metric's stacks in that form. `stacks` must be zeroed. */
void function_stacks(const struct profile *snapshot, uint32_t metric, struct samples *stacks);
