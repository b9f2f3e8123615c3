/*
 * Puts perf's records in order of time, holding only the last few megabytes of them.
 *
 * Each processor has its own buffer, so a sample can precede the mapping that it needs. perf marks
 * each round in which it has emptied them all: nothing later is older than the round before that.
 */
#pragma once

#include "base/buffer.h"
#include "base/containers/array.h"
#include "base/containers/sort.h"

typedef struct error *record_handler(void *context, struct bytes record, uint64_t time);

struct held_record {
    uint64_t time; /* 0 if it has none */
    size_t start;
};

/* Zero it, and set the first two. */
struct record_order {
    record_handler *handle;
    void *context;

    struct buffer bytes;
    ARRAY(struct held_record) held; /* as they came */
    ARRAY(struct keyed_id) due;
    size_t size_left; /* by the last release */
    uint64_t newest, newest_of_last_round;
    bool has_rounds, has_disorder;
    uint64_t assumed_over; /* the time up to which records were released with no round to go by */
};

void record_order_deinit(struct record_order *order);
MUST_USE struct error *record_order_add(struct record_order *order, struct bytes record,
                                        uint64_t time);
MUST_USE struct error *record_order_end_round(struct record_order *order);
MUST_USE struct error *record_order_finish(struct record_order *order);
