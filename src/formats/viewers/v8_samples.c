/* Turns the samples of a V8 run into costs. */
#include "base/containers/search.h"
#include "formats/cut_stacks.h"
#include "formats/viewers/v8.h"

/* V8 keeps 255 frames. It leaves out a few of its own, and adds the calls that it inlined. */
enum { SHALLOWEST_CUT = 250, DEEPEST_CUT = 512 };

/* The first nodes of the tree are the run's; then comes one for each of its lines. */
struct run_tree {
    struct v8_reader *reader;
    const struct v8_run *run;
    uint32_t labels;
    struct stack_tree tree;
    struct map node_of_id;
    double *ticks; /* by line: its node's up to and with it */
};

static void run_tree_deinit(struct run_tree *tree)
{
    stack_tree_deinit(&tree->tree);
    map_deinit(&tree->node_of_id);
    free(tree->ticks);
}

static struct error *link_nodes(struct run_tree *tree)
{
    const struct v8_run *run = tree->run;
    TRY(budget_spend(0));
    array_reserve(&tree->tree.nodes, run->nodes.count + run->lines.count);
    array_each (node, &run->nodes) {
        uint32_t location = tree->reader->locations.items[node->frame];
        uint32_t added = stack_tree_add(&tree->tree, (struct tree_link){NO_ID, location});
        if (map_get(&tree->node_of_id, node->id) != NO_ID)
            return error_create("node %u does not have an id of its own", added);
        if (node->id != NO_ID)
            *map_slot(&tree->node_of_id, node->id) = added;
    }
    struct tree_node *nodes = tree->tree.nodes.items;
    for (size_t i = 0; i < run->nodes.count; i++) {
        uint32_t parent = run->nodes.items[i].parent;
        nodes[i].link.parent =
            run->is_nested && parent < i ? parent : map_get(&tree->node_of_id, parent);
    }
    array_each (child, &run->children) {
        uint32_t node = map_get(&tree->node_of_id, child->id);
        if (node != NO_ID)
            nodes[node].link.parent = map_get(&tree->node_of_id, child->parent);
    }
    return NULL;
}

static void add_line_nodes(struct run_tree *tree)
{
    const struct v8_run *run = tree->run;
    struct profile *profile = tree->tree.profile;
    for (size_t i = 0; i < run->lines.count; i++)
        stack_tree_add(&tree->tree, (struct tree_link){NO_ID, NO_ID});
    for (size_t i = 0; i < run->nodes.count; i++) {
        const struct v8_node *node = &run->nodes.items[i];
        struct tree_link link = tree->tree.nodes.items[i].link;
        double ticks = 0;
        for (size_t line = node->first_line; line < node->first_line + node->line_count; line++) {
            tree->ticks[line] = ticks += run->lines.items[line].ticks;
            if (link.location != NO_ID) {
                struct frame frame = *location_host(profile, link.location);
                frame.line = run->lines.items[line].line;
                link.location = profile_add_frame_location(profile, frame);
            }
            tree->tree.nodes.items[run->nodes.count + line].link = link;
        }
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

/*
 * A node says how often each of its lines was hit, but not when. Its samples are dealt to the lines
 * in that proportion, with a stride that spreads each line over the whole run.
 */
static uint64_t dealing_stride(uint64_t count)
{
    uint64_t stride = (uint64_t)((double)count * 0.618) + 1;
    while (count && common_divisor(stride, count) != 1)
        stride++;
    return stride;
}

/* `share` is from 0 to 1. */
static uint32_t node_of_line(const struct run_tree *tree, const struct v8_node *node, double share)
{
    const double *ticks = tree->ticks + node->first_line;
    double tick = share * ticks[node->line_count - 1];
    size_t line = FIRST_WHERE(at, node->line_count - 1, ticks[at] >= tick);
    return (uint32_t)(tree->run->nodes.count + node->first_line + line);
}

static struct error *find_row(struct run_tree *tree, uint32_t node, uint32_t *row)
{
    struct profile *profile = tree->tree.profile;
    size_t known = profile->samples.rows.count;
    TRY(stack_tree_row(&tree->tree, node, tree->labels, row));
    size_t depth = *row == known ? samples_stack(&profile->samples, *row).count : 0;
    if (depth >= SHALLOWEST_CUT && depth <= DEEPEST_CUT)
        depths_set(&tree->reader->depths, *row, SHALLOWEST_CUT);
    return NULL;
}

/* What is known of a node's samples while they are dealt. */
struct dealing {
    uint32_t count, next;
    uint32_t stride;
};

static uint32_t leaf_of_sample(struct run_tree *tree, struct dealing *dealings, uint32_t node)
{
    tree->reader->sample_count++;
    if (node == NO_ID) {
        tree->reader->undefined_count++;
        return NO_ID;
    }
    if (!tree->run->lines.count || !tree->run->nodes.items[node].line_count)
        return node;
    struct dealing *dealing = &dealings[node];
    dealing->stride = dealing->stride ? dealing->stride : (uint32_t)dealing_stride(dealing->count);
    double share = (dealing->next + 0.5) / dealing->count;
    dealing->next = (uint32_t)(((uint64_t)dealing->next + dealing->stride) % dealing->count);
    return node_of_line(tree, &tree->run->nodes.items[node], share);
}

/* In microseconds. */
struct run_clock {
    const struct v8_run *run;
    double start, end, now;
};

static int64_t time_of_sample(struct run_clock *clock, size_t sample)
{
    const struct v8_run *run = clock->run;
    double share = (double)sample / (double)run->samples.count;
    double time = run->deltas.count   ? clock->now + run->deltas.items[sample]
                  : run->stamps.count ? run->stamps.items[sample]
                                      : clock->start + (clock->end - clock->start) * share;
    clock->now = isnan(time) ? clock->now : time;
    return whole_nanoseconds(clock->now * 1000);
}

/* If the file does not say, the last sample is as long as the others are on average. */
static int64_t time_of_end(const struct run_clock *clock, int64_t first, int64_t last)
{
    int64_t mean = (last - first) / (int64_t)MAX(clock->run->samples.count - 1, 1);
    return whole_nanoseconds(clock->end ? clock->end * 1000 : (double)last + (double)mean);
}

/* A sample needs its node, and then that node's row; in a large run neither is in the cache. */
static void prefetch_samples(const struct run_tree *tree, size_t current)
{
    enum { NEAR = 16, FAR = 32 };
    const id_array *samples = &tree->run->samples;
    if (samples->count - current <= FAR)
        return;
    uint32_t far = samples->items[current + FAR], near = samples->items[current + NEAR];
    if (far != NO_ID) {
        __builtin_prefetch(&tree->run->nodes.items[far].line_count);
        __builtin_prefetch(&tree->tree.nodes.items[far].row);
    }
    if (near != NO_ID && tree->tree.nodes.items[near].row != NO_ID)
        __builtin_prefetch(
            samples_values(&tree->tree.profile->samples, tree->tree.nodes.items[near].row));
}

/* Each sample has the time until the next. A clock that ran backwards stands still instead. */
static struct error *add_samples(struct run_tree *tree, struct run_clock clock, int64_t *covered)
{
    const struct v8_run *run = tree->run;
    struct profile *profile = tree->tree.profile;
    size_t count = run->samples.count;
    size_t times = run->deltas.count ? run->deltas.count : run->stamps.count;
    if (times && times < count)
        return error_create("there are fewer times than samples");
    AUTO_FREE struct dealing *dealings = allocate_zeroed(run->nodes.count, sizeof *dealings);
    array_each (sample, &run->samples) { /* in a loop of their own, the cache misses overlap */
        *sample = map_get(&tree->node_of_id, *sample);
        if (*sample != NO_ID && run->lines.count)
            dealings[*sample].count++;
    }

    int64_t first = time_of_sample(&clock, 0), now = first, earlier_end = *covered;
    for (size_t i = 0; i < count; i++) {
        prefetch_samples(tree, i);
        int64_t next =
            i + 1 < count ? time_of_sample(&clock, i + 1) : time_of_end(&clock, first, now);
        struct timed_cost cost = {now, .metric = tree->reader->cpu_metric, .lasts = true};
        *covered = now = MAX(now, next);
        if (cost.time < earlier_end)
            continue;
        cost.weight = (double)(now - cost.time);
        TRY(find_row(tree, leaf_of_sample(tree, dealings, run->samples.items[i]), &cost.row));
        row_add(profile, cost.row, tree->reader->samples_metric, 1);
        if (times)
            row_add_timed(profile, cost);
        else
            row_add(profile, cost.row, cost.metric, cost.weight);
    }
    *covered = MAX(*covered, earlier_end);
    return NULL;
}

static struct error *add_hits(struct run_tree *tree, size_t node, double hits, double period)
{
    uint32_t row;
    if (hits == 0)
        return NULL;
    TRY(find_row(tree, (uint32_t)node, &row));
    row_add(tree->tree.profile, row, tree->reader->samples_metric, hits);
    row_add(tree->tree.profile, row, tree->reader->cpu_metric, hits * period);
    return NULL;
}

/* Without a list of samples, the nodes share the time as they were hit. */
static struct error *add_hit_counts(struct run_tree *tree, double nanoseconds)
{
    const struct v8_run *run = tree->run;
    double all = 0;
    array_each (node, &run->nodes)
        all += node->hits;
    for (size_t i = 0; all > 0 && i < run->nodes.count; i++) {
        const struct v8_node *node = &run->nodes.items[i];
        size_t end = (size_t)node->first_line + node->line_count;
        double given = 0;
        for (size_t line = node->first_line; line < end; line++) {
            double hits = round(node->hits * (tree->ticks[line] / tree->ticks[end - 1])) - given;
            TRY(add_hits(tree, run->nodes.count + line, hits, nanoseconds / all));
            given += hits;
        }
        TRY(add_hits(tree, i, node->hits - given, nanoseconds / all));
    }
    return NULL;
}

struct error *v8_add_run(struct v8_reader *reader, struct v8_run *run, uint32_t labels,
                         int64_t *covered)
{
    struct profile *profile = reader->profile;
    AUTO(run_tree_deinit)
    struct run_tree tree = {reader, run, labels, .tree.profile = profile,
                            .ticks = allocate(run->lines.count, sizeof(double))};
    TRY(link_nodes(&tree));
    add_line_nodes(&tree);
    double unit = run->is_nested ? 1e6 : 1; /* the old form gives these two in seconds */
    struct run_clock clock = {run, run->start * unit, run->end * unit, run->start * unit};
    int64_t start = whole_nanoseconds(clock.start * 1000);
    int64_t length = MAX(whole_nanoseconds(clock.end * 1000) - start, 0);
    profile->duration = MAX(profile->duration, clock.end ? length : 0);
    if (!run->samples.count)
        return add_hit_counts(&tree, (double)length);
    if (run->deltas.count || (run->stamps.count && run->start))
        timeline_cover(&profile->timeline, start);
    return add_samples(&tree, clock, covered);
}

struct error *v8_finish(struct v8_reader *reader, const struct input *input)
{
    struct profile *profile = reader->profile;
    if (reader->undefined_count && reader->undefined_count == reader->sample_count)
        return error_create("sample 0 refers to a node that the file does not have");
    if (reader->undefined_count)
        warnings_note(input->warnings,
                      "%s: %zu samples refer to nodes that the file does not have, and are "
                      "under " NO_STACK_MARK,
                      input->name, reader->undefined_count);
    mark_cut_stacks(profile, &reader->depths, 0);
    bool has_time = samples_total(&profile->samples, reader->cpu_metric) > 0;
    profile->default_metric = has_time ? reader->cpu_metric : reader->samples_metric;
    return NULL;
}
