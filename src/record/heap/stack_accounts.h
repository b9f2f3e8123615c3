/*
 * An account for each stack and thread. A recursive program has new stacks without end, so once
 * there are too many, those that matter only to what was allocated in all are thinned.
 */
#pragma once

#include "record/heap/dumps.h"

struct account_key {
    uint32_t *stack; /* location ids; NULL if the account is closed */
    uint32_t depth, labels;
};

/* A zeroed one is empty. */
struct stack_accounts {
    struct heap_ledger ledger;
    ARRAY(struct account_key) keys; /* by account */
    struct index index;
    id_array closed;
    size_t size, size_kept; /* in bytes: now, and after the last thinning */
    bool is_thinned;
};

void stack_accounts_deinit(struct stack_accounts *accounts);
/* `stack` is not empty. */
uint32_t stack_accounts_find(struct stack_accounts *accounts, struct ids stack, uint32_t labels);
/* Thins them if it is time to. The totals stay as they are, and every estimate unbiased. */
void stack_accounts_bound(struct stack_accounts *accounts, struct heap_dumps *dumps);
