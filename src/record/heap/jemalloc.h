/*
 * Has a jemalloc that is linked into the program profile itself. It dumps at exit, and each time a
 * fixed number of bytes has been allocated. The largest dump stands for the peak. No one interval
 * suits every program, so it is short, and the dumps are thinned while they come.
 */
#pragma once

#include "record/collectors/collector.h"

/* A zeroed one is not in use. */
struct jemalloc_dumps {
    uint64_t stride;         /* dumps are kept if their number is a multiple of this */
    struct string_pool seen; /* the dumps that are still there and were weighed */
    struct profile *largest;
    double largest_size;
};

/* Those that make it dump into the scratch folder, for the caller to free. */
char *jemalloc_settings(const struct session *session);
/* Puts them in the environment. `variable` is its MALLOC_CONF. */
void jemalloc_prepare(struct session *session, const char *variable);
void jemalloc_dumps_expect(struct jemalloc_dumps *state);
void jemalloc_tend(struct jemalloc_dumps *state, const struct session *session);
/* `*profile` stays NULL if there is no dump. */
MUST_USE struct error *jemalloc_gather(struct jemalloc_dumps *state, const struct session *session,
                                       const string_array *files, struct profile **profile);
MUST_USE struct error *jemalloc_add_series(struct jemalloc_dumps *state, struct session *session,
                                           const string_array *files);
void jemalloc_dumps_deinit(struct jemalloc_dumps *state);
