/*
 * Spells out a C++ function's name from DWARF, in the demangler's style. GCC records no linkage
 * name for a function with internal linkage, and its bare name would not tell overloads apart.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/containers/array.h"
#include "base/containers/map.h"

struct die_child {
    Dwarf_Die die;
    uint32_t lambda_number; /* 0 unless it is a lambda's type */
};

struct child_list {
    uint32_t first, count;
};

/* DWARF has no links to parents, so children are listed for searching. A zeroed one is empty. */
struct die_tree {
    struct map list_of_parent;
    ARRAY(struct child_list) lists;
    ARRAY(struct die_child) children;
};

void die_tree_deinit(struct die_tree *tree);

/* The DIE that an attribute of `die` refers to. `target` may be `die`. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* An attribute of the DIE, or of its abstract origin or declaration; NULL if none has it. */
Dwarf_Attribute *die_inherited(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *space);
const char *die_name(Dwarf_Die *die);

/*
 * Appends "scope::name(parameters)", with "..." for what is too deep or too long to spell. False,
 * with nothing added, unless it is a C++ function.
 */
bool spell_function(struct die_tree *tree, Dwarf_Die *function, struct buffer *out);
