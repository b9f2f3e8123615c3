#include "formats/perf/event.h"

#include <inttypes.h>

#include "formats/perf/metrics.h"

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE, TYPE_RAW, TYPE_BREAKPOINT };
enum { SOFTWARE_TASK_CLOCK = 1, SOFTWARE_DUMMY = 9, SOFTWARE_BPF_OUTPUT = 10 };
enum { SMALLEST_ATTRIBUTES = 64 };
enum { FLAG_INHERIT = 1, FLAG_FREQUENCY = 10, FLAG_SAMPLE_ID_ALL = 18 };
enum { READ_ENABLED = 1, READ_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };
enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

/* Bit fields fill a big-endian word from the top. */
static bool has_flag(uint64_t flags, unsigned bit, bool big_endian)
{
    return flags >> (big_endian ? 63 - bit : bit) & 1;
}

static struct cursor take_part(struct cursor *in, uint64_t count, size_t size)
{
    const uint8_t *data = cursor_take(in, cursor_has(in, count, size) ? count * size : UINT64_MAX);
    return cursor_of((struct bytes){data, data ? count * size : 0}, in->encoding);
}

struct perf_event perf_event_read(struct cursor *in)
{
    struct perf_event event = {.type = cursor_u32(in)};
    uint32_t size = cursor_u32(in);
    struct cursor fields = take_part(in, MAX(size, SMALLEST_ATTRIBUTES) - 8, 1);
    event.config = cursor_u64(&fields);
    event.period = cursor_u64(&fields);
    event.sample_fields = cursor_u64(&fields);
    event.read_format = cursor_u64(&fields);
    uint64_t flags = cursor_u64(&fields);
    cursor_take(&fields, 24);
    event.branch_fields = cursor_u64(&fields);
    event.user_registers = cursor_u64(&fields);
    cursor_take(&fields, 20);
    event.depth_limit = cursor_u16(&fields);
    if (has_flag(flags, FLAG_FREQUENCY, in->encoding.big_endian))
        event.period = 0;
    event.other_records_have_ids = has_flag(flags, FLAG_SAMPLE_ID_ALL, in->encoding.big_endian);
    event.is_inherited = has_flag(flags, FLAG_INHERIT, in->encoding.big_endian);
    static const unsigned exclusions[] = {4, 5, 6, 19, 20}; /* in the order of the scope's bits */
    for (unsigned i = 0; i < COUNT_OF(exclusions); i++)
        event.excluded |= (unsigned)has_flag(flags, exclusions[i], in->encoding.big_endian) << i;
    return event;
}

char *perf_event_name(const struct perf_event *event)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses"};
    static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                           "context-switches", "cpu-migrations", "minor-faults",
                                           "major-faults"};
    if (event->name.length)
        return string_copy_n(event->name.data, event->name.length);
    if (event->type == TYPE_HARDWARE && (uint32_t)event->config < COUNT_OF(hardware))
        return string_copy(hardware[(uint32_t)event->config]);
    if (event->type == TYPE_SOFTWARE && event->config < COUNT_OF(software))
        return string_copy(software[event->config]);
    return string_format("event-%u-0x%" PRIx64, event->type, event->config);
}

bool perf_event_is_dummy(const struct perf_event *event)
{
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_DUMMY;
}

bool perf_event_is_clock(const struct perf_event *event)
{
    return event->type == TYPE_SOFTWARE && event->config <= SOFTWARE_TASK_CLOCK;
}

static bool is_bpf_output(const struct perf_event *event)
{
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT;
}

bool perf_event_is_tracing(const struct perf_event *event)
{
    static const char *const tracers[] = {"intel_pt", "intel_bts", "cs_etm", "arm_spe"};
    for (size_t i = 0; i < COUNT_OF(tracers); i++)
        if (event->name.length && text_starts_with(event->name, tracers[i]))
            return true;
    return event->type == TYPE_TRACEPOINT || event->type == TYPE_BREAKPOINT || is_bpf_output(event);
}

uint32_t perf_event_cores(const struct perf_event *event)
{
    return event->type == TYPE_HARDWARE || event->type == TYPE_CACHE ? event->config >> 32 : 0;
}

bool perf_event_uses_lbr_stacks(const struct perf_event *event)
{
    return event->sample_fields & SAMPLE_BRANCH_STACK && event->branch_fields & BRANCH_CALL_STACK;
}

/* The size of some 8-byte fields, given as bits. */
static size_t size_of(uint64_t fields)
{
    size_t size = 0;
    for (; fields; fields &= fields - 1)
        size += 8;
    return size;
}

static void read_counters(uint64_t format, struct cursor *in, struct perf_sample *sample)
{
    size_t times = size_of(format & (READ_ENABLED | READ_RUNNING));
    bool is_group = format & READ_GROUP;
    uint64_t count = is_group ? cursor_u64(in) : 1;
    cursor_take(in, is_group ? times : 0);
    sample->counter_id_offset = 8 + (is_group ? 0 : times);
    sample->counter_stride = sample->counter_id_offset + size_of(format & (READ_ID | READ_LOST));
    sample->counters = take_part(in, count, sample->counter_stride);
    sample->counter_count = format & READ_ID ? count : 0;
}

static void read_user_state(const struct perf_event *event, struct cursor *in,
                            struct perf_sample *sample)
{
    enum { ABI_64 = 2, BRANCH_SIZE = 24 };
    if (event->sample_fields & SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_u64(in);
        cursor_take(in, size_of(event->branch_fields & BRANCH_INDEX));
        take_part(in, count, BRANCH_SIZE + size_of(event->branch_fields & BRANCH_COUNTERS));
    }
    uint64_t abi = event->sample_fields & SAMPLE_REGS_USER ? cursor_u64(in) : 0;
    sample->registers = take_part(in, abi ? size_of(event->user_registers) : 0, 1);
    sample->registers_are_64_bit = abi == ABI_64;
    sample->stack = take_part(in, cursor_u64(in), 1).bytes;
    if (sample->stack.size) {
        uint64_t filled = cursor_u64(in);
        sample->stack.size = MIN(sample->stack.size, filled);
    }
}

/* A BPF program writes these, on behalf of a thread that is not running. */
static bool read_wait(struct cursor raw, struct perf_sample *sample)
{
    sample->pid = (int32_t)cursor_u32(&raw);
    sample->tid = (int32_t)cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    sample->chain = take_part(&raw, cursor_u64(&raw), 8);
    sample->ip = 0;
    return !cursor_failed(&raw);
}

bool perf_sample_read(const struct perf_event *event, struct cursor body,
                      struct perf_sample *sample)
{
    uint64_t fields = event->sample_fields;
    *sample =
        (struct perf_sample){.period = event->period ? event->period : 1, .pid = -1, .tid = -1};
    cursor_take(&body, size_of(fields & SAMPLE_IDENTIFIER));
    if (fields & SAMPLE_IP)
        sample->ip = cursor_u64(&body);
    if (fields & SAMPLE_TID) {
        sample->pid = (int32_t)cursor_u32(&body);
        sample->tid = (int32_t)cursor_u32(&body);
    }
    cursor_take(&body, size_of(fields & (SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID |
                                         SAMPLE_CPU)));
    if (fields & SAMPLE_PERIOD)
        sample->period = cursor_u64(&body);
    if (fields & SAMPLE_READ)
        read_counters(event->read_format, &body, sample);
    if (fields & SAMPLE_CALLCHAIN)
        sample->chain = take_part(&body, cursor_u64(&body), 8);
    struct cursor raw = take_part(&body, fields & SAMPLE_RAW ? cursor_u32(&body) : 0, 1);
    if (fields & SAMPLE_RAW && is_bpf_output(event) && event->name.length &&
        text_starts_with(event->name, OFF_CPU_EVENT))
        return read_wait(raw, sample);
    if (fields & SAMPLE_STACK_USER)
        read_user_state(event, &body, sample);
    return !cursor_failed(&body);
}

static uint64_t word_at(struct cursor body, uint64_t offset)
{
    cursor_seek(&body, offset);
    return cursor_u64(&body);
}

/* A sample has these fields at its start. Other records have them at the end, in another order. */
uint64_t perf_record_id(const struct perf_event *event, struct cursor body, bool is_sample)
{
    uint64_t fields = event->sample_fields;
    if (!is_sample && !event->other_records_have_ids)
        return 0;
    if (fields & SAMPLE_IDENTIFIER)
        return word_at(body, is_sample ? 0 : body.bytes.size - 8);
    if (!(fields & SAMPLE_ID))
        return 0;
    if (is_sample)
        return word_at(body,
                       size_of(fields & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR)));
    return word_at(body,
                   body.bytes.size - size_of(fields & (SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU)));
}

uint64_t perf_record_time(const struct perf_event *event, struct cursor body, bool is_sample)
{
    uint64_t fields = event->sample_fields;
    if (!(fields & SAMPLE_TIME) || (!is_sample && !event->other_records_have_ids))
        return 0;
    if (is_sample)
        return word_at(body, size_of(fields & (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID)));
    uint64_t later = SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;
    return word_at(body, body.bytes.size - size_of(fields & later));
}
