/* Resolves the wanted addresses of one compile unit, in one walk of its DIEs and its line table. */
#pragma once

#include "symbols/dwarf/reader.h"

/* Iterates over the addresses that a DIE covers. Set the first three fields to begin. */
struct coverage {
    struct dwarf_reader *reader;
    const u64_array *addresses; /* ascending */
    Dwarf_Die *die;
    size_t position; /* in `addresses` */
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
};

bool coverage_next(struct coverage *at);

struct unit_task {
    size_t query;
    Dwarf_Off offset;    /* of the unit's DIE */
    u64_array addresses; /* ascending */
    id_array positions;  /* of each in the query */

    ARRAY(struct source_frame) frames; /* the result, address after address */
    id_array frame_counts;
    const char *fault; /* as in struct source_frames */
};

void dwarf_resolve_unit(struct dwarf_reader *reader, struct unit_task *task);
