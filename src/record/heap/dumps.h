/*
 * The moments of a run from which its series is chosen. Nobody knows how long the run will be, so
 * they are taken ever more rarely and thinned, and each holds only what changed since the last.
 *
 * They are evenly spaced in the program's work, of which idle time is no part. That is measured in
 * bytes allocated. In a long run the time spent allocating counts as much, so that a start-up that
 * allocates a lot does not take all the dumps.
 */
#pragma once

#include "model/heap_ledger.h"
#include "record/heap/series.h"

struct dump_entry {
    uint32_t account;
    struct heap_amount live, allocated;
};

typedef ARRAY(struct dump_entry) dump_entries;

struct heap_dump {
    uint64_t time;
    double allocated, busy_time;
    dump_entries changes; /* by account */
};

/* Zero it and set `interval` to begin. */
struct heap_dumps {
    uint64_t interval; /* the user's, in bytes, which then alone measure the work; or 0 */
    ARRAY(struct heap_dump) list;
    dump_entries latest; /* each account at the last dump */
    uint64_t time;       /* of the last allocation */
    double busy_time;
};

void dumps_deinit(struct heap_dumps *dumps);
/* After each allocation. */
void dumps_follow(struct heap_dumps *dumps, const struct heap_ledger *ledger);

/* Sets the flag of each account that is in use in some dump. */
void dumps_mark_used(const struct heap_dumps *dumps, bool *is_used);
/* What each account allocated is now that of `heirs[account]`. */
void dumps_move_accounts(struct heap_dumps *dumps, const uint32_t *heirs);

/* Leaves those of the series. */
void dumps_choose(struct heap_dumps *dumps);
