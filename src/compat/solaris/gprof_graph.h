/* The call graph of Solaris gprof: a sum or a difference of profiles, and its selection lists. */
#pragma once

#include "compat/solaris/image.h"

struct name_choice {
    const char *name;
    unsigned lists; /* selections, plain or EXCLUDED() */
};

#define HIDDEN_AND_UNTIMED EXCLUDED(SELECT_GRAPH | SELECT_TIME)

struct solaris_graph_options {
    ARRAY(struct name_choice) choices;
    bool no_locals;    /* -a: they are not even symbols */
    bool hides_locals; /* -l */
    bool static_calls; /* -c */
    /* -D: the profile's samples and arcs begin with this one's, and the rest is subtracted. */
    const struct profile *minuend;
};

struct solaris_graph {
    struct solaris_image image;
    bool is_versioned;
    struct histogram histogram; /* of old files, added or subtracted */
    uint64_t stray_ticks;       /* of versioned files: in no routine, and not in the total */
};

/* Fills and analyzes `graph->image.graph`. The profile has at most one histogram. */
void solaris_graph_init(struct solaris_graph *graph, const struct profile *profile,
                        const struct bindings *bindings,
                        const struct solaris_graph_options *options, struct warnings *warnings);
void solaris_graph_deinit(struct solaris_graph *graph);
