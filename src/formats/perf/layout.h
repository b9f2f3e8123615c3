/*
 * Which code a process has mapped where. A new mapping hides whatever it overlaps.
 *
 * A layout is a binary trie over the bits of an address. All layouts of a recording keep their
 * nodes in one table, and a child shares its parent's until either changes them. So a fork, a
 * mapping and a lookup each take a bounded number of steps, in whatever order they come.
 */
#pragma once

#include "formats/mapping.h"

/* A zeroed layout is empty. Copy one only with layout_fork(). */
struct code_layout {
    uint32_t root;
    uint32_t first_own_node; /* earlier nodes may be shared, and must be copied to be changed */
    uint32_t version;        /* layouts of one version hold the same */
};

struct layout_node {
    uint32_t halves[2];
};

/* Zero it and set `profile` to begin. */
struct layout_table {
    struct profile *profile;
    ARRAY(struct mapping) mappings;
    ARRAY(struct layout_node) nodes;
    struct recent_address *recent; /* a cache for layout_locate() */
    struct recent_page *pages;     /* and one for layout_find() */
};

/* Leaves it empty. */
void layout_table_deinit(struct layout_table *table);
/* `copy` must be empty. The layouts of `table` are then its too. */
void layout_table_copy(struct layout_table *copy, const struct layout_table *table);

struct code_layout layout_fork(const struct layout_table *table, struct code_layout *parent);
MUST_USE struct error *layout_add(struct layout_table *table, struct code_layout *layout,
                                  struct mapping mapping);

/* The mapping as it was added, though parts of it may be hidden by now; NULL if there is none. */
const struct mapping *layout_find(const struct layout_table *table, struct code_layout layout,
                                  uint64_t address);
uint32_t layout_locate(struct layout_table *table, struct code_layout layout, uint64_t address,
                       enum address_role role);
