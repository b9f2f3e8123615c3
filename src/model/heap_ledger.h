/*
 * Follows allocations and frees in the order in which they happened, each on the account of some
 * stack. It knows at any time what each account held at the first moment when their sum was
 * highest: an account notes its balance when it first changes after a new peak.
 */
#pragma once

#include "model/profile.h"

struct heap_amount {
    double objects, bytes;
};

struct heap_account {
    struct heap_amount live, allocated;
    struct heap_amount left; /* by processes that have ended */
    double at_peak;          /* if `peak_number` is the ledger's; else `live` has not changed */
    uint64_t peak_number;
};

/* A zeroed one is empty. */
struct heap_ledger {
    ARRAY(struct heap_account) accounts;
    double live, peak, allocated; /* bytes */
    double variance;              /* of `live` */
    uint64_t peak_number;
    uint64_t time;
    struct heap_history history;
};

/* The metrics, as the profiles of the heap formats have them, and then the peak. */
enum ledger_column { LEDGER_INUSE, LEDGER_ALLOCATED = 2, LEDGER_PEAK = 4, LEDGER_COLUMNS };

void heap_ledger_deinit(struct heap_ledger *ledger);
/* Returns the id of a new, empty account. */
uint32_t heap_ledger_open(struct heap_ledger *ledger);

/* Nanoseconds from the start of the run. Time never goes back. */
void heap_ledger_advance(struct heap_ledger *ledger, uint64_t time);
/* `block` is what one block stands for: more than one object if it is a sample. */
void heap_ledger_allocate(struct heap_ledger *ledger, uint32_t account, struct heap_amount block);
void heap_ledger_free(struct heap_ledger *ledger, uint32_t account, struct heap_amount block);
/* The block's process ended without freeing it. */
void heap_ledger_leave(struct heap_ledger *ledger, uint32_t account, struct heap_amount block);

/* Gives an empty profile the metrics, with `peak_space` if there are LEDGER_COLUMNS of them. */
void heap_ledger_add_metrics(struct profile *profile, size_t columns);
/* What is still live counts as in use at the end. */
void heap_ledger_values(const struct heap_ledger *ledger, uint32_t account,
                        double values[LEDGER_COLUMNS]);
/* Gives the profile the history and the duration. */
void heap_ledger_describe(const struct heap_ledger *ledger, struct profile *profile);

static inline void heap_amount_add(struct heap_amount *sum, struct heap_amount more, double factor)
{
    sum->objects += more.objects * factor;
    sum->bytes += more.bytes * factor;
}
