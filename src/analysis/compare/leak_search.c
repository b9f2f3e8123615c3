#include "analysis/compare/leak_search.h"

#include "analysis/compare/shape.h"
#include "analysis/compare/statistics.h"
#include "base/containers/sort.h"

/* One stack, with the samples that it has in the dumps. */
struct stack_course {
    uint32_t sample;
    size_t first, end; /* in `search.order` */
    double growth;
};

struct stack_group {
    uint32_t frame;
    uint32_t fastest, last_member; /* stacks */
    uint32_t row;                  /* of the members; NO_ID if they have several */
    uint64_t members;              /* a hash of them */
    double growth;
    uint32_t slot; /* of its values; NO_ID if it is not tested */
};

struct leak_search {
    const struct run_table *table;
    struct keyed_id *order; /* the samples, by stack */
    ARRAY(struct stack_course) stacks;
    ARRAY(struct stack_group) groups;
    struct map group_ids;
    id_array of_stack; /* the groups of one stack */
    id_array frames;

    uint32_t tested;
    struct measurements sums; /* for each slot, then for all samples, then for one stack */
};

static void search_deinit(struct leak_search *search)
{
    free(search->order);
    free(search->stacks.items);
    free(search->groups.items);
    map_deinit(&search->group_ids);
    free(search->of_stack.items);
    free(search->frames.items);
    measurements_deinit(&search->sums);
}

static struct stack_walk walk_at(const struct slice *slice, uint32_t sample)
{
    return (struct stack_walk){slice, sample,
                               .value = samples_values(slice->samples, sample)[slice->metric]};
}

static void find_stacks(struct leak_search *search, struct ids samples)
{
    const struct run_table *table = search->table;
    const struct sample *rows = table->slice->samples->rows.items;
    search->order = allocate(samples.count, sizeof *search->order);
    for (size_t i = 0; i < samples.count; i++)
        search->order[i] = (struct keyed_id){rows[samples.items[i]].stack, samples.items[i]};
    sort_keyed_ids(search->order, samples.count);
    for (size_t i = 0; i < samples.count; i++) {
        uint32_t sample = search->order[i].id;
        if (!i || search->order[i].key != search->order[i - 1].key)
            array_push(&search->stacks, (struct stack_course){sample, i});
        array_last(&search->stacks).end = i + 1;
        array_last(&search->stacks).growth +=
            walk_at(table->slice, sample).value *
            slope_weight(run_of_sample(table, sample), table->run_count);
    }
}

enum group_kind { SAME_NODE, SAME_FRAME, SAME_STACK };

static void join_group(struct leak_search *search, enum group_kind kind, uint32_t key,
                       uint32_t frame, uint32_t stack)
{
    uint32_t *id = map_slot(&search->group_ids, map_pair(kind, key));
    if (*id == NO_ID) {
        *id = (uint32_t)search->groups.count;
        array_push(&search->groups, (struct stack_group){frame, stack, NO_ID, .slot = NO_ID});
    }
    /* A recursive stack is a member only once. */
    if (search->groups.items[*id].last_member != stack)
        array_push(&search->of_stack, *id);
    search->groups.items[*id].last_member = stack;
}

/* Sets `of_stack`, innermost first. */
static void list_groups(struct leak_search *search, uint32_t stack, uint32_t alone)
{
    const struct slice *slice = search->table->slice;
    uint32_t sample = search->stacks.items[stack].sample;
    slice_stack(slice, sample, &search->frames);
    search->of_stack.count = 0;
    array_each (frame, &search->frames) {
        join_group(search, SAME_NODE, slice->nodes->of_frame[*frame], *frame, stack);
        join_group(search, SAME_FRAME, *frame, *frame, stack);
    }
    if (slice->samples->rows.items[sample].stack == alone)
        join_group(search, SAME_STACK, 0, search->frames.items[0], stack);
}

static void form_groups(struct leak_search *search, uint32_t alone)
{
    const struct stack_course *stacks = search->stacks.items;
    for (uint32_t stack = 0; stack < search->stacks.count; stack++) {
        list_groups(search, stack, alone);
        uint32_t row = search->table->slice->nodes->of_frame[search->frames.items[0]];
        array_each (id, &search->of_stack) {
            struct stack_group *group = &search->groups.items[*id];
            group->row = !group->members || group->row == row ? row : NO_ID;
            group->members += hash_word(stack) | 1;
            group->growth += stacks[stack].growth;
            if (stacks[stack].growth > stacks[group->fastest].growth)
                group->fastest = stack;
        }
    }
}

/* Of groups with the same members only the innermost counts. Returns how many differ. */
static size_t choose_groups(struct leak_search *search, bool spans_rows)
{
    AUTO(map_deinit) struct map seen = {0};
    size_t most = MAX_RUN_TABLE_CELLS / 8 / search->table->run_count;
    array_each (group, &search->groups) {
        group->last_member = NO_ID;
        if (spans_rows && group->row != NO_ID)
            continue;
        uint32_t *known = map_slot(&seen, group->members);
        if (*known == NO_ID && group->growth > 0 && search->tested < most)
            group->slot = search->tested++;
        *known = 0;
    }
    return seen.count;
}

static struct measurements sums_at(const struct leak_search *search, size_t slot)
{
    return measurements_row(search->sums, slot, search->table->run_count);
}

static void add_stack(const struct leak_search *search, size_t slot)
{
    struct measurements own = sums_at(search, search->tested + 1);
    struct measurements sum = sums_at(search, slot);
    size_t count = search->table->run_count;
    for (size_t run = 0; run < count; run++) {
        sum.values[run] += own.values[run];
        sum.variances[run] += own.variances[run];
    }
}

static void measure_groups(struct leak_search *search, uint32_t alone)
{
    size_t count = search->table->run_count;
    measurements_init(&search->sums, (search->tested + 2) * count);
    struct measurements own = sums_at(search, search->tested + 1);
    for (uint32_t id = 0; id < search->stacks.count; id++) {
        const struct stack_course *stack = &search->stacks.items[id];
        memset(own.values, 0, count * sizeof *own.values);
        memset(own.variances, 0, count * sizeof *own.variances);
        for (size_t i = stack->first; i < stack->end; i++) {
            struct stack_walk walk = walk_at(search->table->slice, search->order[i].id);
            run_table_add(search->table, &walk, own);
        }
        add_stack(search, search->tested);
        list_groups(search, id, alone);
        array_each (group, &search->of_stack)
            if (search->groups.items[*group].slot != NO_ID)
                add_stack(search, search->groups.items[*group].slot);
    }
}

/* Memory that merely passes from one caller to another leaves their sum level, beyond doubt. */
static bool only_changes_hands(const struct leak_search *search, double growth)
{
    size_t count = search->table->run_count;
    struct line_fit all = fit_line(sums_at(search, search->tested).values, count);
    return all.slope < STOPPED * growth &&
           growth - all.slope > slope_critical(count, 1) * all.slope_error;
}

/* How far the slope stands out from the swings and the sampling error. */
static double clarity(struct measurements sum, size_t count)
{
    struct line_fit fit = fit_line(sum.values, count);
    double sampling = sqrt(sum.variances[0] + sum.variances[count - 1]) / (double)count;
    return fit.slope / (fit.slope_error + sampling + 1e-6);
}

static bool search_for_leak(struct leak_search *search, struct ids samples, uint32_t alone,
                            struct leak_finding *found)
{
    size_t count = search->table->run_count;
    find_stacks(search, samples);
    if (search->stacks.count < 2)
        return false;
    form_groups(search, alone);
    size_t tests = choose_groups(search, alone == NO_ID);
    if (!search->tested)
        return false;
    measure_groups(search, alone);

    double critical = slope_critical(count, tests);
    const struct stack_group *best = NULL;
    for (size_t id = 0; id < search->groups.count; id++) {
        const struct stack_group *group = &search->groups.items[id];
        if (group->slot == NO_ID)
            continue;
        struct measurements sum = sums_at(search, group->slot);
        if (series_shape(&(struct series){sum.values, sum.variances, count, critical}) ==
                SHAPE_LEAK &&
            !only_changes_hands(search, group->growth) &&
            (!best || clarity(sum, count) > clarity(sums_at(search, best->slot), count)))
            best = group;
    }
    if (!best)
        return false;
    *found = (struct leak_finding){best->frame, search->stacks.items[best->fastest].sample,
                                   allocate(count, sizeof(double)), best->growth};
    memcpy(found->values, sums_at(search, best->slot).values, count * sizeof(double));
    return true;
}

bool search_row_for_leak(const struct run_table *table, struct ids samples, uint32_t fastest,
                         struct leak_finding *found)
{
    AUTO(search_deinit) struct leak_search search = {table};
    return search_for_leak(&search, samples, table->slice->samples->rows.items[fastest].stack,
                           found);
}

bool search_callers_for_leak(const struct run_table *table, struct ids samples,
                             struct leak_finding *found)
{
    AUTO(search_deinit) struct leak_search search = {table};
    return search_for_leak(&search, samples, NO_ID, found);
}
