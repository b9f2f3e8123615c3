/* The reading end of the ring (preload/events.h): a thread that hands the events to a tracker. */
#pragma once

#include "record/heap/tracker.h"

/* A zeroed one is closed. It must stay in place. */
struct ring_reader {
    struct heap_ring *ring;
    int fd;
    struct heap_tracker *tracker;
    pthread_t thread;
    bool is_running, is_damaged;
    atomic_bool is_stopping;
};

/* The caller frees `*setting`, the value for RING_VARIABLE. */
MUST_USE struct error *ring_create(struct ring_reader *reader, uint64_t sample_bytes,
                                   char **setting);
/* The tracker belongs to the thread until ring_stop(). */
MUST_USE struct error *ring_start(struct ring_reader *reader, struct heap_tracker *tracker);
/* Reads what is left, and tells processes that are still running to send no more. */
void ring_stop(struct ring_reader *reader);
void ring_deinit(struct ring_reader *reader);
