/*
 * Adds samples on a second thread, so that a reader decodes the next ones meanwhile. They are added
 * in order, so the result is that of profile_add_sample(). Until the feed is finished, nothing else
 * may touch the profile's samples or metrics. A small profile never starts the thread.
 */
#pragma once

#include <pthread.h>

#include "model/builder.h"

struct sample_batch {
    struct samples *table;
    struct memory_account *account; /* the reader's */
    id_array words;                 /* for each sample: its depth, its labels, its stack */
    double_array values;
};

/* It must stay in place. */
struct sample_feed {
    struct profile *profile;
    bool may_use_thread, is_running;
    pthread_t thread;
    struct sample_batch filling, draining;
};

/* `jobs` is as for parallel_for(). */
void sample_feed_init(struct sample_feed *feed, struct profile *profile, size_t jobs);
void sample_feed_add(struct sample_feed *feed, struct ids stack, uint32_t labels,
                     const double *values);
/* Returns once every sample so far is in the profile, which may be touched until the next. */
void sample_feed_catch_up(struct sample_feed *feed);
/* The same, for the last time. Accepts a zeroed or finished feed. */
void sample_feed_finish(struct sample_feed *feed);
