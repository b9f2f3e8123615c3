/* A perf event's attributes, and the samples whose layout they decide. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

enum sample_field {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_IDENTIFIER = 1 << 16,
};

struct perf_event {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* 0 if perf chose a frequency instead */
    uint64_t sample_fields, read_format, branch_fields, user_registers;
    unsigned excluded;    /* of event_names.h's scope */
    uint32_t depth_limit; /* of its call chains; 0 for whatever the kernel's was */
    bool other_records_have_ids, is_inherited;
    bool has_samples, lacks_times; /* as found in the records */
    struct text name;              /* empty if the file gives none */
};

/* Reads a perf_event_attr, as long as its own size field says. */
struct perf_event perf_event_read(struct cursor *in);
/* Its recorded name, or the usual one; the caller frees it. */
NEVER_NULL char *perf_event_name(const struct perf_event *event);
/* It takes no samples and only carries the other records. */
bool perf_event_is_dummy(const struct perf_event *event);
bool perf_event_is_clock(const struct perf_event *event);
/* It marks what happened, rather than sampling a cost. */
bool perf_event_is_tracing(const struct perf_event *event);
/* The kind of core that alone counts it, or 0. */
uint32_t perf_event_cores(const struct perf_event *event);
bool perf_event_uses_lbr_stacks(const struct perf_event *event);

struct perf_sample {
    uint64_t ip, period;
    int32_t pid, tid;       /* -1 if not recorded */
    struct cursor counters; /* (value, id) pairs, `counter_stride` bytes apart */
    uint64_t counter_count;
    size_t counter_id_offset, counter_stride;
    struct cursor chain;     /* u64 entries */
    struct cursor registers; /* u64 each, for the bits of `user_registers`; empty if none */
    bool registers_are_64_bit;
    struct bytes stack;
};

/* `body` follows the record's header. False if it is shorter than its fields. */
bool perf_sample_read(const struct perf_event *event, struct cursor body,
                      struct perf_sample *sample);

/* 0 if the record does not say. `event` is any event for the id, and its own for the time. */
uint64_t perf_record_id(const struct perf_event *event, struct cursor body, bool is_sample);
uint64_t perf_record_time(const struct perf_event *event, struct cursor body, bool is_sample);
