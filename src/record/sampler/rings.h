/*
 * The buffers, one for each processor, that perf events write to. A thread empties them into a
 * queue whenever they fill up, so that nothing is lost while the sampler opens a large file.
 */
#pragma once

#include <linux/perf_event.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/containers/array.h"

struct ring {
    int processor, fd;
    struct perf_event_mmap_page *page; /* the data follows it */
};

/* It must stay in place. */
struct rings {
    ARRAY(struct ring) list;
    size_t size; /* of each one's data */
    pthread_t drainer;
    int stop_fd; /* -1 if there is no drainer */

    pthread_mutex_t lock;
    struct buffer queue;
    uint64_t dropped; /* samples, because the queue was full */
};

/* Every event must have this `sample_type`, perhaps with a snapshot, and this clock. */
#define SAMPLE_FIELDS \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN)
#define SNAPSHOT_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define EVENT_CLOCK CLOCK_MONOTONIC

int open_perf_event(struct perf_event_attr *attributes, pid_t tid, int processor);

/* False, with errno set, if that is not allowed. It needs rings_close() in either case. */
bool rings_open(struct rings *rings);
void rings_close(struct rings *rings);

/*
 * Appends all whole records so far, and gives the number of samples dropped since the last call.
 * A sample's stack is cut to the part that holds anything, and nothing follows it.
 */
uint64_t rings_take(struct rings *rings, struct buffer *records);
