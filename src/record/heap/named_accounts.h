/* From a finished tracker to profiles. The stacks are named once, for the run and all its dumps. */
#pragma once

#include "record/collectors/collector.h"
#include "record/heap/tracker.h"

/* A zeroed one is empty. */
struct named_accounts {
    const struct heap_tracker *tracker;
    struct profile *all; /* a row for each account */
    uint32_t *account_of_row;
};

/* Takes the tracker's profile. Needs named_accounts_deinit() even after an error. */
MUST_USE struct error *named_accounts_init(struct named_accounts *named,
                                           struct heap_tracker *tracker,
                                           const struct session *session);
void named_accounts_deinit(struct named_accounts *named);

NEVER_NULL struct profile *named_accounts_profile(const struct named_accounts *named);
MUST_USE struct error *named_accounts_add_series(const struct named_accounts *named,
                                                 struct session *session);
