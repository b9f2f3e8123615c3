/* Where the threads of a recording waited, told so that idle ones do not bury the answer. */
#pragma once

#include "model/profile.h"

/*
 * The user's innermost frame on a blocked stack, and the library's that it called. Without any user
 * code, it is the call into the leaf's library. They are the same if the stack has only one kind.
 */
struct wait_frames {
    uint32_t caller, call;
};

struct wait_frames find_wait_frames(const struct profile *profile, struct ids stack);

struct wait_site {
    uint32_t function, call; /* the functions of those frames */
    double longest;          /* of any one thread */
    double sum;
    size_t threads;
    bool is_idle; /* its threads did next to nothing else, as in a pool without work */
};

typedef ARRAY(struct wait_site) wait_site_array;

/* The longest first, and the idle ones last. The profile has the metrics `cpu` and `wait`. */
void find_wait_sites(const struct profile *profile, wait_site_array *sites);
