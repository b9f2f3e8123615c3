/*
 * Visits a unit's DIEs in file order, without recursion, entering only those that the caller picks:
 *
 *     die_walk_enter(&walk, unit, 0);
 *     for (struct die_visit at; die_walk_next(&walk, &at);)
 *         if (is_interesting(&at.die))
 *             die_walk_enter(&walk, &at.die, 0);
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/containers/array.h"

struct die_visit {
    Dwarf_Die die;
    uint32_t mark; /* the one given for its parent */
    uint32_t depth;
};

/* A zeroed walk is ready. */
struct die_walk {
    ARRAY(struct die_visit) pending;
    const void *latest;
    uint32_t depth;
    const char *fault; /* why some DIEs were left out; or NULL */
};

void die_walk_deinit(struct die_walk *walk);
/* Makes the children of the unit, or of the latest DIE, come next. */
void die_walk_enter(struct die_walk *walk, Dwarf_Die *parent, uint32_t mark);
bool die_walk_next(struct die_walk *walk, struct die_visit *visit);

/* Whether a DIE with this tag only groups others, which may be functions or inlined calls. */
bool tag_groups_code(int tag);
