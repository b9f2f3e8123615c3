#include "model/stack_order.h"

#include "base/containers/sort.h"
#include "base/parallel.h"
#include "model/frame_spans.h"

enum { LEVEL_BITS = 2, KEY_LEVELS = 24, LOOKAHEAD = 8, FEWEST_TO_SORT_AGAIN = 8 };

struct ordering {
    const struct samples *samples;
    const struct frame_span *spans;
    struct stack_order *order;
    struct keyed_id *rows;
};

/*
 * Two bits of a running hash for each level, from `depth` toward the leaf. Stacks that part get
 * different keys within a level or two, which is near enough and far quicker than comparing them.
 */
static uint64_t key_of(struct ids stack, size_t depth)
{
    size_t levels = MIN(stack.count - MIN(depth, stack.count), KEY_LEVELS);
    uint64_t key = 0;
    uint32_t hash = 0;
    for (size_t level = 1; level <= levels; level++) {
        hash = (hash ^ stack.items[stack.count - depth - level]) * 0x9e3779b1U;
        key = key << LEVEL_BITS | hash >> (32 - LEVEL_BITS);
    }
    return key << LEVEL_BITS * (KEY_LEVELS - levels);
}

static void key_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    const struct ordering *self = context;
    size_t end = walk_part_start(self->samples, part + 1);
    for (size_t row = walk_part_start(self->samples, part); row < end; row++)
        self->rows[row] =
            (struct keyed_id){key_of(samples_stack(self->samples, row), 0), (uint32_t)row};
}

/* Each step toward a row's stack misses the cache, so each is begun some rows ahead. */
static struct ids fetch_stack(const struct samples *samples, const struct keyed_id *at,
                              const struct keyed_id *end)
{
    const ptrdiff_t ahead = LOOKAHEAD;
    if (end - at > 3 * ahead) {
        __builtin_prefetch(&samples->rows.items[at[3 * ahead].id]);
        __builtin_prefetch(samples_values(samples, at[3 * ahead].id));
        __builtin_prefetch(
            &samples->stacks.ends.items[samples->rows.items[at[2 * ahead].id].stack]);
        struct ids coming = samples_stack(samples, at[ahead].id);
        __builtin_prefetch(coming.items);
        __builtin_prefetch(coming.items + coming.count / 2);
        __builtin_prefetch(coming.items + coming.count);
    }
    return samples_stack(samples, at->id);
}

/* Rows that are in order down to `depth`. */
struct row_run {
    struct keyed_id *first, *end;
    size_t depth;
};

typedef ARRAY(struct row_run) run_array;

static void find_ties(struct row_run run, run_array *ties)
{
    for (struct keyed_id *first = run.first, *next = first; first < run.end; first = next) {
        while (next < run.end && next->key == first->key)
            next++;
        if (next - first >= FEWEST_TO_SORT_AGAIN)
            array_push(ties, (struct row_run){first, next, run.depth + KEY_LEVELS});
    }
}

static void sort_ties(const struct samples *samples, struct row_run sorted)
{
    AUTO_FREE run_array ties = {0};
    find_ties(sorted, &ties);
    while (ties.count) {
        struct row_run run = ties.items[--ties.count];
        size_t deepest = 0;
        for (struct keyed_id *at = run.first; at < run.end; at++) {
            struct ids stack = fetch_stack(samples, at, run.end);
            at->key = key_of(stack, run.depth);
            deepest = MAX(deepest, stack.count);
        }
        sort_keyed_ids(run.first, (size_t)(run.end - run.first));
        if (deepest > run.depth + KEY_LEVELS)
            find_ties(run, &ties);
    }
}

static size_t count_shared(struct ids a, struct ids b)
{
    size_t shared = 0, most = MIN(a.count, b.count);
    while (shared < most && a.items[a.count - 1 - shared] == b.items[b.count - 1 - shared])
        shared++;
    return shared;
}

static void finish_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    const struct ordering *self = context;
    const struct samples *samples = self->samples;
    struct row_run run = {self->rows + walk_part_start(samples, part),
                          self->rows + walk_part_start(samples, part + 1)};
    sort_ties(samples, run);
    id_array own = {0};
    AUTO_FREE id_array frames_within = {0}; /* by how many locations, from the root */
    array_push(&frames_within, 0);
    struct ids previous = {0};
    for (const struct keyed_id *at = run.first; at < run.end; at++) {
        struct ids stack = fetch_stack(samples, at, run.end);
        size_t shared = previous.items ? count_shared(stack, previous) : 0;
        add_frames_root_first(self->spans, (struct ids){stack.items, stack.count - shared}, &own);
        array_resize(&frames_within, stack.count + 1);
        uint32_t *within = frames_within.items;
        for (size_t depth = shared; depth < stack.count; depth++)
            within[depth + 1] =
                within[depth] + self->spans[stack.items[stack.count - 1 - depth]].count;
        size_t place = (size_t)(at - self->rows);
        self->order->rows[place] =
            (struct ordered_row){at->id, samples->rows.items[at->id].labels, within[shared],
                                 within[stack.count] - within[shared]};
        memcpy(self->order->values + place * samples->metric_count, samples_values(samples, at->id),
               samples->metric_count * sizeof(double));
        previous = stack;
    }
    self->order->own[part] = own;
}

void stack_order_init(struct stack_order *order, const struct profile *profile, size_t jobs)
{
    const struct samples *samples = &profile->samples;
    *order = (struct stack_order){0};
    if (walk_part_count(samples) == 1)
        return;
    AUTO_FREE struct keyed_id *rows = allocate(samples->rows.count, sizeof *rows);
    AUTO_FREE struct frame_span *spans = find_frame_spans(profile, true);
    struct ordering self = {samples, spans, order, rows};
    parallel_for(jobs, WALK_PARTS, key_part, &self);
    sort_keyed_ids(rows, samples->rows.count);
    *order = (struct stack_order){samples, allocate(samples->rows.count, sizeof *order->rows),
                                  allocate(samples->values.count, sizeof *order->values)};
    parallel_for(jobs, WALK_PARTS, finish_part, &self);
}

void stack_order_deinit(struct stack_order *order)
{
    free(order->rows);
    free(order->values);
    for (size_t part = 0; part < WALK_PARTS; part++)
        free(order->own[part].items);
    *order = (struct stack_order){0};
}
