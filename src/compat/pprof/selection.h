/*
 * A profile as the Perl pprof's options select from it: one value, perhaps one thread, and filters
 * that match short names, addresses and FILE:LINE. The result is an ordinary slice whose samples
 * are the chosen stacks, each once and without labels.
 */
#pragma once

#include "analysis/view/slice.h"
#include "compat/pprof/names.h"

enum pprof_heap_value {
    PPROF_INUSE_SPACE,
    PPROF_INUSE_OBJECTS,
    PPROF_ALLOC_SPACE,
    PPROF_ALLOC_OBJECTS
};
enum pprof_lock_value { PPROF_TOTAL_DELAY, PPROF_CONTENTIONS, PPROF_MEAN_DELAY };

struct pprof_choice {
    enum pprof_heap_value heap_value;
    enum pprof_lock_value lock_value;
    bool drop_negative;
    bool keep_templates;
    bool no_inlines; /* listings charge inlined code to the line that calls it */
    const char *thread;
    const char *retain, *exclude;               /* frames */
    const char *focus, *ignore;                 /* stacks */
    const char *command_focus, *command_ignore; /* one shell command's, on top of those */
};

struct pprof_selection {
    struct view view;
    struct slice slice;
    struct pprof_names names;
    struct samples stacks;
    /* Before any filter; after all but `command_ignore`; after all. */
    double total, focused, shown;
};

/* `selection` must stay in place. It needs deinit even after an error; so does a zeroed one. */
MUST_USE struct error *pprof_selection_init(struct pprof_selection *selection,
                                            const struct profile *profile,
                                            const struct bindings *bindings,
                                            const struct pprof_choice *choice,
                                            struct warnings *warnings);
void pprof_selection_deinit(struct pprof_selection *selection);

/* The chosen value of a row of sums, one per metric. */
double pprof_value(const struct pprof_selection *selection, const double *sums);

/*
 * Each adjacent pair of keys as a "stack" of callee and caller, with the sums of every time that it
 * occurs: unlike in the Graph, recursion counts again at each level. A key may be NO_ID.
 */
void pprof_calls(const struct pprof_selection *selection, const uint32_t *key_of_frame,
                 struct samples *calls);

/* The values of the `thread` label that have samples, in numerical order. */
void pprof_threads(const struct profile *profile, string_array *threads);
