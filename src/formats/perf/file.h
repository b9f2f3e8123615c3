/* The container of a perf.data file, in file or pipe mode: its events, and its records by time. */
#pragma once

#include "base/buffer.h"
#include "base/containers/arena.h"
#include "formats/format.h"
#include "formats/perf/event.h"
#include "formats/perf/order.h"
#include "formats/perf/records.h"

enum record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_DEFERRED_CHAIN = 22,
};

/* In a record's `misc`: where the processor was. */
enum { MISC_MODE = 7 };
enum processor_mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
};

struct perf_build_id {
    struct text path;
    struct bytes id;
};

/* Zero it to begin. In pipe mode it fills up as the records are read. */
struct perf_file {
    struct encoding encoding;
    ARRAY(struct perf_event) events;
    struct map event_of_id;
    ARRAY(struct perf_build_id) build_ids;
    struct text architecture, host, release; /* empty if it does not say */
    bool has_hardware_trace;

    struct arena texts;
};

/* Hands over the records of the types above, whole and by time. */
MUST_USE struct error *perf_file_read(const struct input *input, struct perf_file *file,
                                      record_handler *handle, void *context);
void perf_file_deinit(struct perf_file *file);

/* The position in `events` of the one that wrote a record; NO_ID for a sample of none of them. */
uint32_t perf_record_event(const struct perf_file *file, const struct perf_record *record);

/* A string padded with NULs to `size` bytes, or to the end of what is left. */
struct text perf_take_string(struct cursor *in, uint64_t size);
