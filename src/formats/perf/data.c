/* perf.data: samples with call chains or stack snapshots, among records of what processes did. */
#include <inttypes.h>

#include "formats/perf/deferred.h"
#include "formats/perf/machine.h"
#include "formats/perf/metrics.h"
#include "formats/perf/registers.h"

/* Entries of a call chain from here up say whose frames follow. */
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_DEFERRED ((uint64_t)-640)

enum { MISC_FILTERED_OUT = 0x8000 };

struct perf_reader {
    const struct input *input;
    struct profile *profile;
    struct perf_file file;
    struct machine machine;
    struct perf_metrics metrics;
    struct map counter_ids, counter_of_thread;
    u64_array counters; /* their last values */
    struct deferred deferred;
    ARRAY(struct counted_sample) counted; /* what the current sample stands for */
    id_array stack;

    void *unwinding;
    unwound_frames unwound;

    double lost_records, lost_samples; /* as the file claims, so that 64 bits may not hold them */
    uint64_t samples, strays, not_unwound, broken_chains;
};

static void reader_deinit(struct perf_reader *reader)
{
    if (reader->unwinding)
        reader->input->options.unwinder->end(reader->unwinding);
    machine_deinit(&reader->machine);
    perf_file_deinit(&reader->file);
    map_deinit(&reader->counter_ids);
    map_deinit(&reader->counter_of_thread);
    deferred_deinit(&reader->deferred);
    perf_metrics_deinit(&reader->metrics);
    free(reader->counters.items);
    free(reader->stack.items);
    free(reader->counted.items);
    free(reader->unwound.items);
}

/* A stack while it is put together. */
struct sample_stack {
    struct code_layout process;
    enum processor_mode mode; /* of the sample */
    uint64_t leaf;            /* 0 once it is on the stack, or if the sample has none */
    bool has_user_frames;
    size_t chain_depth; /* as the kernel counts toward its limit */
    bool lacks_chain;   /* the one with this cookie */
    uint64_t cookie;
};

static void push_location(struct perf_reader *reader, const struct sample_stack *stack,
                          enum processor_mode mode, uint64_t address, enum address_role role)
{
    array_push(&reader->stack,
               mode == MODE_USER
                   ? layout_locate(&reader->machine.layouts, stack->process, address, role)
                   : machine_locate_system(&reader->machine, mode, address, role));
}

static void push_leaf(struct perf_reader *reader, struct sample_stack *stack)
{
    if (stack->leaf)
        push_location(reader, stack, stack->mode, stack->leaf, ROLE_INSTRUCTION);
    stack->leaf = 0;
}

/*
 * The sample's own address is where the event happened. With a precise event, the chain is taken a
 * little later: it starts further on, or even in the kernel.
 */
static void push_address(struct perf_reader *reader, struct sample_stack *stack,
                         enum processor_mode mode, uint64_t address, enum address_role role)
{
    bool is_replaced = stack->leaf && mode == stack->mode;
    if (stack->leaf && stack->mode == MODE_USER && mode == MODE_KERNEL)
        return;
    push_leaf(reader, stack);
    if (!is_replaced)
        push_location(reader, stack, mode, address, role);
    stack->has_user_frames |= mode == MODE_USER;
}

static enum processor_mode mode_after(uint64_t marker)
{
    switch (-marker) {
    case 32:
        return MODE_HYPERVISOR;
    case 512:
    case -MARKER_DEFERRED:
        return MODE_USER;
    case 2048:
    case 2176:
        return MODE_GUEST_KERNEL;
    case 2560:
        return MODE_GUEST_USER;
    default:
        return MODE_KERNEL;
    }
}

static void push_chain(struct perf_reader *reader, struct sample_stack *stack, struct cursor chain)
{
    enum processor_mode mode = stack->mode;
    bool was_deferred = false;
    enum address_role role = ROLE_INSTRUCTION;
    while (cursor_left(&chain) >= 8) {
        uint64_t address = cursor_u64(&chain);
        if (address >= FIRST_MARKER) {
            mode = mode_after(address);
            role = ROLE_INSTRUCTION;
            if (address == MARKER_DEFERRED && !was_deferred) {
                stack->cookie = cursor_u64(&chain);
                stack->lacks_chain = !deferred_find_chain(&reader->deferred, stack->cookie, &chain);
                stack->chain_depth = 0;
            }
            was_deferred |= address == MARKER_DEFERRED;
            continue;
        }
        stack->chain_depth++;
        if (address) {
            push_address(reader, stack, mode, address, role);
            role = ROLE_RETURN;
        }
    }
    if (stack->has_user_frames && reader->stack.count > 1) {
        const struct location *root = &reader->profile->locations.items[array_last(&reader->stack)];
        reader->broken_chains += root->address.space == ADDRESS_UNMAPPED;
    }
}

static bool take_snapshot(const struct perf_reader *reader, const struct perf_event *event,
                          struct perf_sample *sample, struct stack_snapshot *snapshot)
{
    /* An old stream does not name its machine, but only Arm has this many registers. */
    snapshot->architecture =
        reader->file.architecture.length ? architecture_named(reader->file.architecture)
        : event->user_registers & register_bit(REGISTER_COUNT - 1) ? &aarch64_architecture
                                                                   : &x86_64_architecture;
    if (!sample->registers_are_64_bit || !snapshot->architecture)
        return false;
    snapshot_take_registers(snapshot, event->user_registers, &sample->registers);
    snapshot->stack = sample->stack;
    return true;
}

/* A process as the unwinder sees it. */
struct process_code {
    const struct layout_table *table;
    struct code_layout layout;
};

static bool find_code(const void *opaque, uint64_t address, struct mapped_code *code)
{
    const struct process_code *process = opaque;
    const struct mapping *mapping = layout_find(process->table, process->layout, address);
    if (mapping)
        *code =
            (struct mapped_code){mapping->start, mapping->end, mapping->offset, mapping->module};
    return mapping != NULL;
}

static void push_unwound(struct perf_reader *reader, const struct perf_event *event,
                         struct perf_sample *sample, struct sample_stack *stack)
{
    struct code_layout process = stack->process;
    const struct unwinder *unwinder = reader->input->options.unwinder;
    struct process_code code = {&reader->machine.layouts, process};
    struct stack_snapshot snapshot = {.process = &code, .find_code = find_code};
    if (!unwinder || !take_snapshot(reader, event, sample, &snapshot)) {
        reader->not_unwound++;
        return;
    }
    if (!reader->unwinding)
        reader->unwinding = unwinder->begin(unwinder, reader->profile);
    stack->chain_depth = 0; /* the stack no longer ends where the chain does */
    bool is_whole = unwinder->unwind(reader->unwinding, &snapshot, &reader->unwound);
    array_each (frame, &reader->unwound)
        if (frame->address || frame == reader->unwound.items)
            push_address(reader, stack, MODE_USER, frame->address, frame->role);
    push_leaf(reader, stack);
    if (!is_whole)
        array_push(&reader->stack, profile_add_mark(reader->profile, TRUNCATED_MARK));
}

static struct recorded_event describe_event(struct profile *profile, const struct perf_event *event)
{
    AUTO_FREE char *name = perf_event_is_dummy(event) ? NULL : perf_event_name(event);
    return (struct recorded_event){
        .name = profile_string(profile, name),
        .has_periods = true,
        .lacks_times = !(event->sample_fields & SAMPLE_TIME),
        .excluded = event->excluded,
        .cores = perf_event_cores(event),
        .is_clock = perf_event_is_clock(event),
        .is_tracing = perf_event_is_tracing(event),
    };
}

static void list_new_events(struct perf_reader *reader)
{
    for (size_t id = reader->metrics.events.count; id < reader->file.events.count; id++)
        array_push(&reader->metrics.events,
                   describe_event(reader->profile, &reader->file.events.items[id]));
}

static void count_sample(struct perf_reader *reader, struct counted_sample sample)
{
    if (sample.event != NO_ID && reader->metrics.events.items[sample.event].name)
        array_push(&reader->counted, sample);
}

/* Threads that inherit an event each count from 0, under its one id. */
static uint64_t *last_count(struct perf_reader *reader, uint64_t id, int32_t tid)
{
    uint32_t *number = map_slot(&reader->counter_ids, id);
    *number = MIN(*number, (uint32_t)reader->counter_ids.count);
    uint32_t *counter = map_slot(&reader->counter_of_thread, map_pair(*number, (uint32_t)tid));
    if (*counter == NO_ID) {
        *counter = (uint32_t)reader->counters.count;
        array_push(&reader->counters, 0);
    }
    return &reader->counters.items[*counter];
}

/* With counter values in a sample, each event of the group has grown since its last one. */
static void count_changes(struct perf_reader *reader, struct perf_sample *sample,
                          struct counted_sample change)
{
    bool is_inherited = reader->file.events.items[change.event].is_inherited;
    for (uint64_t i = 0; i < sample->counter_count; i++) {
        cursor_seek(&sample->counters, i * sample->counter_stride);
        uint64_t value = cursor_u64(&sample->counters);
        cursor_seek(&sample->counters, i * sample->counter_stride + sample->counter_id_offset);
        uint64_t id = cursor_u64(&sample->counters);
        uint64_t *last = last_count(reader, id, is_inherited ? sample->tid : -1);
        /* A lower count is that of a new thread with an old one's number. */
        change.period = value >= *last ? value - *last : is_inherited ? value : 0;
        change.event = map_get(&reader->file.event_of_id, id);
        *last = value;
        if (change.period)
            count_sample(reader, change);
    }
}

/* As it is kept until its chain comes; what it stands for and its body follow. */
struct waiting_sample {
    uint32_t event, misc;
    size_t count, size;
};

static void wait_for_chain(struct perf_reader *reader, const struct perf_record *record,
                           uint32_t event, uint64_t cookie)
{
    struct buffer *waiting = deferred_wait(&reader->deferred, cookie);
    struct waiting_sample sample = {event, record->misc, reader->counted.count,
                                    record->body.bytes.size};
    buffer_add(waiting, &sample, sizeof sample);
    buffer_add(waiting, reader->counted.items, sample.count * sizeof *reader->counted.items);
    buffer_add(waiting, record->body.bytes.data, sample.size);
}

static struct error *add_counted(struct perf_reader *reader, const struct perf_record *record,
                                 uint32_t id, struct perf_sample *sample, bool may_wait)
{
    /* More than a group of real events would repeat, so that a long recording is not charged. */
    enum { FREE_FRAMES = 4096 };
    const struct perf_event *event = &reader->file.events.items[id];
    struct sample_stack stack = {machine_layout(&reader->machine, sample->pid),
                                 MAX(record->misc & MISC_MODE, MODE_KERNEL), sample->ip};
    reader->stack.count = 0;
    push_chain(reader, &stack, sample->chain);
    if (stack.lacks_chain && may_wait) {
        wait_for_chain(reader, record, id, stack.cookie);
        return NULL;
    }
    if (!stack.has_user_frames && sample->registers.bytes.size)
        push_unwound(reader, event, sample, &stack);
    push_leaf(reader, &stack);
    if (event->depth_limit && stack.chain_depth == event->depth_limit)
        array_push(&reader->stack, profile_add_mark(reader->profile, TRUNCATED_MARK));
    uint64_t frames = (uint64_t)reader->stack.count * MAX(reader->counted.count, 1);
    TRY(budget_spend_frames(frames > FREE_FRAMES ? frames : 0));
    array_each (counted, &reader->counted)
        perf_add_sample(&reader->metrics, IDS_OF(&reader->stack), *counted,
                        event->depth_limit ? 0 : stack.chain_depth);
    return NULL;
}

static struct error *add_waiting(struct perf_reader *reader, struct bytes samples)
{
    for (struct cursor in = {samples}; cursor_left(&in);) {
        struct waiting_sample waiting;
        memcpy(&waiting, cursor_take(&in, sizeof waiting), sizeof waiting);
        reader->counted.count = 0;
        for (struct counted_sample counted; waiting.count--; array_push(&reader->counted, counted))
            memcpy(&counted, cursor_take(&in, sizeof counted), sizeof counted);
        struct bytes body = {cursor_take(&in, waiting.size), waiting.size};
        struct perf_record record = {RECORD_SAMPLE, (uint16_t)waiting.misc,
                                     cursor_of(body, reader->file.encoding)};
        struct perf_sample sample;
        if (perf_sample_read(&reader->file.events.items[waiting.event], record.body, &sample))
            TRY(add_counted(reader, &record, waiting.event, &sample, false));
    }
    return NULL;
}

static struct error *read_sample(struct perf_reader *reader, const struct perf_record *record,
                                 uint64_t time)
{
    uint32_t id = reader->file.events.count ? perf_record_event(&reader->file, record) : NO_ID;
    struct perf_sample sample;
    if (id == NO_ID || !perf_sample_read(&reader->file.events.items[id], record->body, &sample)) {
        reader->strays++;
        return NULL;
    }
    list_new_events(reader);
    struct counted_sample counted = {id, machine_labels(&reader->machine, sample.pid, sample.tid),
                                     sample.period, time};
    reader->samples++;
    reader->counted.count = 0;
    if (sample.counter_count)
        count_changes(reader, &sample, counted);
    else
        count_sample(reader, counted);
    return add_counted(reader, record, id, &sample, true);
}

static struct error *read_record(void *opaque, struct bytes bytes, uint64_t time)
{
    struct perf_reader *reader = opaque;
    struct perf_record record = perf_record_of(reader->file.encoding, bytes);
    reader->profile->encoding = reader->file.encoding;
    machine_learn(&reader->machine, &reader->file);
    switch (record.type) {
    case RECORD_SAMPLE:
        return read_sample(reader, &record, time);
    case RECORD_DEFERRED_CHAIN:
        return add_waiting(reader, deferred_add_chain(&reader->deferred, record.body));
    case RECORD_LOST:
        cursor_u64(&record.body);
        reader->lost_records += (double)cursor_u64(&record.body);
        return NULL;
    case RECORD_LOST_SAMPLES:
        if (!(record.misc & MISC_FILTERED_OUT)) /* by `--filter`, as was asked */
            reader->lost_samples += (double)cursor_u64(&record.body);
        return NULL;
    default:
        return machine_update(&reader->machine, record);
    }
}

static struct error *finish_metrics(struct perf_reader *reader)
{
    list_new_events(reader);
    bool leader_has_samples = false; /* the rest of its group is counted in them */
    struct recorded_event *recorded = reader->metrics.events.items;
    array_each (event, &reader->file.events) {
        bool is_read = event->sample_fields & SAMPLE_READ;
        leader_has_samples |= is_read && event->has_samples;
        recorded->has_samples = event->has_samples || (is_read && leader_has_samples);
        recorded->lacks_times |= event->lacks_times;
        const char *name = recorded++->name;
        if (name && perf_event_uses_lbr_stacks(event))
            warnings_add(
                reader->input->warnings, WARN_UNSUPPORTED,
                "%s: call stacks from --call-graph lbr are not supported, so callers are missing; "
                "give hotarc the output of `perf script` instead",
                reader->input->name);
    }
    return perf_metrics_finish(&reader->metrics);
}

static void warn_of_losses(const struct perf_reader *reader)
{
    const struct input *input = reader->input;
    double lost = MAX(reader->lost_records, reader->lost_samples); /* perf reports some twice */
    perf_warn_lost(input, lost, (double)reader->samples);
    if (reader->strays)
        warnings_add(input->warnings, WARN_LOST_SAMPLES,
                     "%s: %" PRIu64
                     " samples are damaged or belong to no event, and were left out; record again",
                     input->name, reader->strays);
    if (reader->not_unwound)
        warnings_add(
            input->warnings, WARN_UNSUPPORTED,
            "%s: --call-graph dwarf can be unwound only for x86-64 and AArch64, so %" PRIu64
            " samples lack their "
            "callers; give hotarc the output of `perf script` instead",
            input->name, reader->not_unwound);
    if (reader->file.has_hardware_trace)
        warnings_add(
            input->warnings, WARN_UNSUPPORTED,
            "%s: its hardware trace (such as Intel PT) is not decoded; give hotarc the output of "
            "`perf script --itrace=i100usg` instead",
            input->name);
    if (reader->broken_chains > reader->samples / 5)
        warnings_note(
            input->warnings,
            "%s: %" PRIu64 " of %" PRIu64
            " stacks end at an address that is not code, so callers and totals cannot be trusted; "
            "build with -fno-omit-frame-pointer, or record with --call-graph dwarf",
            input->name, reader->broken_chains, reader->samples);
}

static bool recognize_perf_data(const struct input *input)
{
    return text_starts_with(input_text(input), "PERFILE2") ||
           text_starts_with(input_text(input), "2ELIFREP");
}

static struct error *read_perf_data(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct perf_reader reader = {.input = input, .profile = profile, .metrics.profile = profile};
    machine_init(&reader.machine, profile, input->name);
    TRY(perf_file_read(input, &reader.file, read_record, &reader));
    array_each (samples, &reader.deferred.waiting)
        TRY(add_waiting(&reader, buffer_bytes(samples)));
    machine_learn(&reader.machine, &reader.file);
    machine_finish(&reader.machine);
    profile->encoding = reader.file.encoding;
    TRY(finish_metrics(&reader));
    warn_of_losses(&reader);
    return NULL;
}

const struct format perf_data_format = {"perf-data",
                                        "Linux perf.data",
                                        recognize_perf_data,
                                        read_perf_data,
                                        TRAIT_STRAY_CALLERS | TRAIT_MAPPED_AS_LOADED,
                                        .reads_streams = true};
