/*
 * Where growth enters a program. A function grows if its own code got slower, but also if it is
 * called more, and then the cause is above it: the first caller that is not itself called more.
 * Without call counts, it is the first caller whose other costs have not grown alike.
 */
#pragma once

#include "analysis/compare/moves.h"
#include "analysis/compare/net.h"

struct cause {
    uint32_t node;
    uint32_t caller;    /* NO_ID if the growth is under all its callers */
    bool is_more_calls; /* from `caller`; else it is each call's cost, or calls are not counted */
    struct pair calls;  /* from `caller`, or else from all */
    double amount;      /* the growth of self costs that leads here */
};

typedef ARRAY(struct cause) cause_array;

/* The few largest, in that order. Cost that only moved has no cause. */
void find_causes(const struct moves *moves, const struct net *net, cause_array *causes);
