/*
 * The net change of sampled runs: what clearly grew, less what clearly shrank. It is measured
 * against the rest of the program, which cancels the machine's speed, so it is far sharper than the
 * total.
 */
#pragma once

#include "analysis/compare/paired_graph.h"
#include "analysis/compare/tester.h"

struct net {
    struct change change;
    /* The loosest bound and largest spread of this, the total, and this with any other row. */
    double at_most, spread;
    double speed; /* multiplies new costs to what they would be at the old runs' speed */
    ARRAY(struct change) branches; /* nodes whose callees changed clearly only when added up */
};

/* `net` starts as the total, and stays so if no sharper test is sound. `rows` is by row. */
void net_refine(struct net *net, struct tester *tester, const struct change *rows,
                const struct paired_graph *graph);
