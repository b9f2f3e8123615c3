/*
 * Turns the sampler's events into accounts. It keeps the live samples of each running process, and
 * of the past only sums. `position` is where in the ring an event ends.
 */
#pragma once

#include "base/cursor.h"
#include "preload/events.h"
#include "record/heap/stack_accounts.h"

struct heap_process;

struct sampled_block {
    struct heap_amount amount;
    uint32_t account;
};

struct heap_tracker {
    struct profile *profile; /* has the modules, locations and labels that the accounts refer to */
    struct stack_accounts accounts;
    struct heap_dumps dumps;
    uint64_t sample_bytes;
    bool ignores_pages;

    int64_t start, now, looked_at; /* on the monotonic clock; the last is the `now` before */
    ARRAY(struct heap_process *) processes; /* those running, by number */
    ARRAY(struct sampled_block) blocks;
    id_array spare_blocks, stack;
    size_t named_threads;

    uint32_t last_process;  /* the highest number so far */
    size_t ended_processes; /* that allocated something and did not exec */
    uint64_t most_code;     /* bytes, in any one process */
    uint64_t reserved;      /* bytes in all reservations */
    uint64_t largest_reservation;
    const char *reserver; /* the path of the module that made it; or NULL */
};

void tracker_init(struct heap_tracker *tracker, uint64_t sample_bytes, uint64_t dump_interval);
/* Accepts a zeroed one. */
void tracker_deinit(struct heap_tracker *tracker);
/* Times count from here. */
void tracker_start(struct heap_tracker *tracker);

/* Each event is previewed, perhaps twice, before it is taken. */
void tracker_preview(struct heap_tracker *tracker, const struct heap_event *event,
                     uint64_t position);
void tracker_take(struct heap_tracker *tracker, const struct heap_event *event, struct bytes more,
                  uint64_t position);

/* Asks the kernel. True if a process was newly found dead. */
bool tracker_find_dead(struct heap_tracker *tracker);
/* Ends the dead ones that have no events after `position`. The others end with their last. */
void tracker_end_dead(struct heap_tracker *tracker, uint64_t position);
/* Ends the run. Returns how many processes are still running. */
size_t tracker_finish(struct heap_tracker *tracker);
