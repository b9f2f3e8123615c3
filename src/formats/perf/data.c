/* perf.data: samples with call chains or stack snapshots, among records of what processes did. */
#include <inttypes.h>

#include "formats/perf/machine.h"
#include "formats/perf/metrics.h"
#include "model/unwinder.h"

/* Entries of a call chain from here up say whose frames follow. */
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_DEFERRED ((uint64_t)-640)

struct perf_reader {
    const struct input *input;
    struct profile *profile;
    struct perf_file file;
    struct machine machine;
    ARRAY(struct perf_columns) columns; /* by event */
    struct map counter_of_id;
    u64_array counters;         /* their last values */
    struct map deferred_chains; /* cookie to record */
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
    map_deinit(&reader->counter_of_id);
    map_deinit(&reader->deferred_chains);
    free(reader->columns.items);
    free(reader->counters.items);
    free(reader->stack.items);
    free(reader->unwound.items);
}

static void push_address(struct perf_reader *reader, struct code_layout layout, uint64_t address,
                         enum address_role role)
{
    array_push(&reader->stack, layout_locate(&reader->machine.layouts, layout, address, role));
}

/* Newer kernels leave the user part of a chain to a later record, and a cookie in its place. */
static struct cursor deferred_chain(struct perf_reader *reader, uint64_t cookie)
{
    uint32_t id = map_get(&reader->deferred_chains, cookie);
    if (id == NO_ID)
        return (struct cursor){0};
    struct cursor chain = perf_record_of(&reader->file, reader->file.records.items[id]).body;
    cursor_u64(&chain);
    uint64_t count = cursor_u64(&chain);
    if (cursor_has(&chain, count, 8))
        chain.bytes.size = chain.offset + 8 * count;
    return chain;
}

/* Returns whether it held any of the process's own frames. */
static bool push_chain(struct perf_reader *reader, struct cursor chain, struct code_layout process,
                       bool in_user)
{
    bool has_user_frames = false;
    bool was_deferred = false;
    enum address_role role = ROLE_INSTRUCTION;
    while (cursor_left(&chain) >= 8) {
        uint64_t address = cursor_u64(&chain);
        if (address >= FIRST_MARKER) {
            in_user = address == MARKER_USER || address == MARKER_DEFERRED;
            role = ROLE_INSTRUCTION;
            if (address == MARKER_DEFERRED && !was_deferred)
                chain = deferred_chain(reader, cursor_u64(&chain));
            was_deferred |= address == MARKER_DEFERRED;
        } else if (address) {
            push_address(reader, in_user ? process : reader->machine.kernel, address, role);
            has_user_frames |= in_user;
            role = ROLE_RETURN;
        }
    }
    if (has_user_frames && reader->stack.count > 1) {
        const struct location *root = &reader->profile->locations.items[array_last(&reader->stack)];
        reader->broken_chains += root->address.space == ADDRESS_UNMAPPED;
    }
    return has_user_frames;
}

static bool take_snapshot(const struct perf_reader *reader, const struct perf_event *event,
                          struct perf_sample *sample, struct stack_snapshot *snapshot)
{
    /* By perf's numbering; -1 for the flags and segment registers. */
    static const int dwarf_numbers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                        -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
    struct text architecture = reader->file.architecture;
    if (!sample->registers_are_64_bit || (architecture.length && !text_is(architecture, "x86_64")))
        return false;
    for (size_t bit = 0; bit < COUNT_OF(dwarf_numbers); bit++) {
        uint64_t value = event->user_registers >> bit & 1 ? cursor_u64(&sample->registers) : 0;
        if (dwarf_numbers[bit] >= 0)
            snapshot->registers[dwarf_numbers[bit]] = value;
    }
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
                         struct perf_sample *sample, struct code_layout process)
{
    const struct unwinder *unwinder = reader->input->options.unwinder;
    struct process_code code = {&reader->machine.layouts, process};
    struct stack_snapshot snapshot = {.process = &code, .find_code = find_code};
    if (!unwinder || !take_snapshot(reader, event, sample, &snapshot)) {
        reader->not_unwound++;
        return;
    }
    if (!reader->unwinding)
        reader->unwinding = unwinder->begin(unwinder, reader->profile);
    bool is_whole = unwinder->unwind(reader->unwinding, &snapshot, &reader->unwound);
    array_each (frame, &reader->unwound)
        push_address(reader, process, frame->address, frame->role);
    if (!is_whole)
        array_push(&reader->stack, profile_add_mark(reader->profile, TRUNCATED_MARK));
}

static struct error *add_sample(struct perf_reader *reader, uint32_t event, uint32_t labels,
                                uint64_t period)
{
    TRY(budget_spend_frames(reader->stack.count));
    perf_add_sample(reader->profile, reader->columns.items[event], IDS_OF(&reader->stack), labels,
                    period);
    return NULL;
}

/* With counter values in a sample, each event of the group has grown since its last one. */
static struct error *add_counter_changes(struct perf_reader *reader, struct perf_sample *sample,
                                         uint32_t labels)
{
    for (uint64_t i = 0; i < sample->counter_count; i++) {
        cursor_seek(&sample->counters, i * sample->counter_stride);
        uint64_t value = cursor_u64(&sample->counters);
        cursor_seek(&sample->counters, i * sample->counter_stride + sample->counter_id_offset);
        uint64_t id = cursor_u64(&sample->counters);
        uint32_t *counter = map_slot(&reader->counter_of_id, id);
        if (*counter == NO_ID) {
            *counter = (uint32_t)reader->counters.count;
            array_push(&reader->counters, 0);
        }
        uint64_t *last = &reader->counters.items[*counter];
        uint32_t event = map_get(&reader->file.event_of_id, id);
        if (event != NO_ID && value > *last && reader->columns.items[event].count != NO_ID)
            TRY(add_sample(reader, event, labels, value - *last));
        *last = value;
    }
    return NULL;
}

static struct error *read_sample(struct perf_reader *reader, const struct perf_record *record)
{
    uint32_t id = perf_record_event(&reader->file, record);
    struct perf_sample sample;
    if (id == NO_ID || reader->columns.items[id].count == NO_ID ||
        !perf_sample_read(&reader->file.events.items[id], record->body, &sample)) {
        reader->strays++;
        return NULL;
    }
    struct code_layout process = machine_layout(&reader->machine, sample.pid);
    bool in_user = (record->misc & MISC_MODE) == MODE_USER;
    reader->stack.count = 0;
    if (!push_chain(reader, sample.chain, process, in_user) && sample.registers.bytes.size)
        push_unwound(reader, &reader->file.events.items[id], &sample, process);
    if (!reader->stack.count && sample.ip)
        push_address(reader, in_user ? process : reader->machine.kernel, sample.ip,
                     ROLE_INSTRUCTION);

    uint32_t labels = machine_labels(&reader->machine, sample.pid, sample.tid);
    reader->samples++;
    if (!sample.counter_count)
        return add_sample(reader, id, labels, sample.period);
    TRY(budget_spend_frames(reader->stack.count)); /* even if no counter grew */
    return add_counter_changes(reader, &sample, labels);
}

static struct error *add_metrics(struct perf_reader *reader)
{
    array_each (event, &reader->file.events) {
        if (perf_event_is_dummy(event)) {
            array_push(&reader->columns, (struct perf_columns){NO_ID, NO_ID});
            continue;
        }
        if (reader->profile->metrics.count == MAX_METRICS)
            return error_create("it has more than the limit of %d events", MAX_PERF_EVENTS);
        AUTO_FREE char *name = perf_event_name(event);
        array_push(&reader->columns, perf_add_event(reader->profile, text_of(name), true));
        if (perf_event_uses_lbr_stacks(event))
            warnings_add(
                reader->input->warnings, WARN_UNSUPPORTED,
                "%s: call stacks from --call-graph lbr are not supported, so callers are missing; "
                "give hotarc the output of `perf script` instead",
                reader->input->name);
    }
    return reader->profile->metrics.count ? NULL
                                          : error_create("it has no event that takes samples");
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
        warnings_add(input->warnings, WARN_UNSUPPORTED,
                     "%s: --call-graph dwarf can be unwound only for x86-64, so %" PRIu64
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
    AUTO(reader_deinit) struct perf_reader reader = {.input = input, .profile = profile};
    TRY(perf_file_read(input, &reader.file));
    TRY(add_metrics(&reader));
    profile->encoding = reader.file.encoding;

    machine_init(&reader.machine, profile, &reader.file, input->name);
    for (uint32_t id = 0; id < reader.file.records.count; id++) {
        struct perf_record record = perf_record_of(&reader.file, reader.file.records.items[id]);
        if (record.type == RECORD_DEFERRED_CHAIN)
            *map_slot(&reader.deferred_chains, cursor_u64(&record.body)) = id;
    }

    array_each (entry, &reader.file.order) {
        struct perf_record record =
            perf_record_of(&reader.file, reader.file.records.items[entry->id]);
        if (record.type == RECORD_SAMPLE) {
            TRY(read_sample(&reader, &record));
        } else if (record.type == RECORD_LOST) {
            cursor_u64(&record.body);
            reader.lost_records += (double)cursor_u64(&record.body);
        } else if (record.type == RECORD_LOST_SAMPLES) {
            reader.lost_samples += (double)cursor_u64(&record.body);
        } else {
            TRY(machine_update(&reader.machine, record));
        }
    }
    warn_of_losses(&reader);
    return NULL;
}

const struct format perf_data_format = {"perf-data", "Linux perf.data", recognize_perf_data,
                                        read_perf_data, TRAIT_STRAY_CALLERS};
