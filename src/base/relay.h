/*
 * Fills a few slots in turn, on a second thread, ahead of whoever takes them. The taker sees the
 * same slots with or without that thread, which a short job never starts.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/memory.h"

enum { RELAY_SLOTS = 4 };

/* Set the first three and zero the rest. It must stay in place. */
struct relay {
    bool (*fill)(void *context, size_t slot); /* false if that was the last */
    void *context;
    size_t jobs; /* as for parallel_for() */

    size_t taken;
    bool has_thread;
    atomic_bool must_stop;
    struct memory_account *account; /* the taker's */
    pthread_t thread;
    sem_t empty, full;
};

/* The next slot, filled; the one before is given up. Not for after the last. */
size_t relay_take(struct relay *relay);
/* Afterwards nothing is being filled, and nothing may be taken. */
void relay_stop(struct relay *relay);
