#include "symbols/dwarf/die_walk.h"

#include <dwarf.h>

/* To find a DIE's sibling, libdw may read all that is inside it: once more for each level. */
enum { MAX_DIE_DEPTH = 1000 };

static const char damaged[] = "its DWARF is damaged";

void die_walk_deinit(struct die_walk *walk)
{
    free(walk->pending.items);
}

void die_walk_enter(struct die_walk *walk, Dwarf_Die *parent, uint32_t mark)
{
    struct die_visit child = {.mark = mark, .depth = walk->depth + 1};
    int status = dwarf_child(parent, &child.die);
    if (status < 0)
        walk->fault = damaged;
    else if (status == 0 && child.depth > MAX_DIE_DEPTH)
        walk->fault = "its DWARF is nested beyond the limit of 1,000 levels";
    else if (status == 0)
        array_push(&walk->pending, child);
}

bool die_walk_next(struct die_walk *walk, struct die_visit *visit)
{
    /* Damaged sibling links can lead back to DIEs that were seen. */
    while (walk->pending.count &&
           (uintptr_t)array_last(&walk->pending).die.addr <= (uintptr_t)walk->latest) {
        walk->pending.count--;
        walk->fault = damaged;
    }
    if (!walk->pending.count)
        return false;
    *visit = array_last(&walk->pending);
    walk->latest = visit->die.addr;
    walk->depth = visit->depth;
    int status = dwarf_siblingof(&visit->die, &array_last(&walk->pending).die);
    if (status != 0)
        walk->pending.count--;
    if (status < 0)
        walk->fault = damaged;
    return true;
}

bool tag_groups_code(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}
