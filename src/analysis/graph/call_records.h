/*
 * A snapshot as callgrind sees a program: what each line of each function cost, and each call.
 *
 * A function that is already on a stack counts as a second function, its re-entry, which keeps the
 * inclusive cost of the first exact. An inlined call counts as a call.
 */
#pragma once

#include "model/profile.h"

/* Of a record's key. A routine is twice a function's id, plus 1 for its re-entry. */
enum { KEY_ROUTINE, KEY_FILE, KEY_LINE, KEY_CALLEE, KEY_CALLEE_LINE, KEY_LENGTH };

struct call_records {
    /* Its "stacks" are keys. A file is a string's id or NO_ID; self cost has the callee NO_ID. */
    struct samples records;
    u64_array calls; /* by record; 0 if they were not counted */
};

/* Costs of counted arcs are estimated. It may intern strings. */
void call_records_init(struct call_records *costs, struct profile *snapshot, bool keep_clones);
void call_records_deinit(struct call_records *costs);
