/* Where the threads of a recording waited, told so that idle ones do not bury the answer. */
#pragma once

#include "model/profile.h"

/* The user's innermost function on a blocked stack, and the library's function that it called. */
struct wait_site {
    uint32_t function, call; /* the same if the stack has only one kind */
    double longest;          /* of any one thread */
    double sum;
    size_t threads;
    bool is_idle; /* its threads did next to nothing else, as in a pool without work */
};

typedef ARRAY(struct wait_site) wait_site_array;

/* The longest first, and the idle ones last. The profile has the metrics `cpu` and `wait`. */
void find_wait_sites(const struct profile *profile, wait_site_array *sites);
