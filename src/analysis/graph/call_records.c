#include "analysis/graph/call_records.h"

#include "model/builder.h"
#include "model/calls.h"

struct record_collector {
    struct call_records *costs;
    const struct profile *profile;
    uint32_t *files; /* by frame */
};

static void add_record(const struct record_collector *collector, const uint32_t *key,
                       const double *values, uint64_t calls)
{
    u64_array *counts = &collector->costs->calls;
    uint32_t row =
        samples_add(&collector->costs->records, (struct ids){key, KEY_LENGTH}, NO_LABELS, values);
    if (row == counts->count)
        array_push(counts, 0);
    add_saturating(&counts->items[row], calls);
}

static void enter(const struct record_collector *collector, uint32_t *key, uint32_t routine,
                  uint32_t frame)
{
    key[KEY_ROUTINE] = routine;
    key[KEY_FILE] = collector->files[frame];
    key[KEY_LINE] = collector->profile->frames.items[frame].line;
    key[KEY_CALLEE] = NO_ID;
    key[KEY_CALLEE_LINE] = 0;
}

static void add_call(const struct record_collector *collector, uint32_t *key, uint32_t callee,
                     const double *values, uint64_t calls)
{
    key[KEY_CALLEE] = callee;
    key[KEY_CALLEE_LINE] = collector->profile->functions.items[callee / 2].start_line;
    add_record(collector, key, values, calls);
}

static void add_stacks(const struct record_collector *collector)
{
    const struct profile *profile = collector->profile;
    AUTO_FREE uint32_t *last_row = ids_create(profile->functions.count);
    for (uint32_t row = 0; row < profile->samples.rows.count; row++) {
        const double *values = samples_values(&profile->samples, row);
        struct ids stack = samples_stack(&profile->samples, row);
        uint32_t key[KEY_LENGTH] = {NO_ID};
        while (stack.count) {
            const struct location *location = &profile->locations.items[stack.items[--stack.count]];
            for (uint32_t frame = location->first_frame + location->frame_count;
                 frame-- > location->first_frame;) {
                uint32_t function = profile->frames.items[frame].function;
                uint32_t routine = function * 2 + (last_row[function] == row);
                last_row[function] = row;
                if (key[KEY_ROUTINE] != NO_ID)
                    add_call(collector, key, routine, values, 0);
                enter(collector, key, routine, frame);
            }
        }
        add_record(collector, key, values, 0);
    }
}

/* With arcs, inlined code stays in its host, under the file and line where it was written. */
static void enter_location(const struct record_collector *collector, uint32_t *key,
                           uint32_t location)
{
    const struct profile *profile = collector->profile;
    enter(collector, key, location_host(profile, location)->function * 2,
          profile->locations.items[location].first_frame);
}

static void add_arcs(const struct record_collector *collector, bool keep_clones)
{
    const struct profile *profile = collector->profile;
    uint32_t key[KEY_LENGTH];
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        enter_location(collector, key, samples_stack(&profile->samples, row).items[0]);
        add_record(collector, key, samples_values(&profile->samples, row), 0);
    }
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        AUTO(calls_deinit) struct calls calls;
        calls_init(&calls, profile, metric, keep_clones);
        double values[MAX_METRICS] = {0};
        for (size_t id = 0; id < profile->arcs.count; id++) {
            const struct arc *arc = &profile->arcs.items[id];
            if (arc->from == NO_ID)
                continue;
            values[metric] = calls.costs[id];
            enter_location(collector, key, arc->from);
            add_call(collector, key, location_host(profile, arc->to)->function * 2, values,
                     metric || arc->is_base ? 0 : arc->calls);
        }
    }
}

void call_records_init(struct call_records *costs, struct profile *snapshot, bool keep_clones)
{
    *costs = (struct call_records){.records = {.metric_count = snapshot->metrics.count}};
    AUTO_FREE uint32_t *files = ids_create(snapshot->frames.count);
    for (size_t id = 0; id < snapshot->frames.count; id++) {
        const char *file = frame_file(snapshot, &snapshot->frames.items[id]);
        if (file)
            files[id] = string_pool_id(&snapshot->strings, text_of(file));
    }
    struct record_collector collector = {costs, snapshot, files};
    if (snapshot->evidence == EVIDENCE_STACKS)
        add_stacks(&collector);
    else
        add_arcs(&collector, keep_clones);
}

void call_records_deinit(struct call_records *costs)
{
    samples_deinit(&costs->records);
    free(costs->calls.items);
}
