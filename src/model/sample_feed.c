#include "model/sample_feed.h"

#include "base/parallel.h"

enum { BATCH_WORDS = 1 << 18 };

enum { HASHED_AHEAD = 16 };

/* Hashes a few stacks first, so that they wait for the index together. */
static void drain_some(const struct sample_batch *batch, const uint32_t **words,
                       const double **values)
{
    struct samples *table = batch->table;
    struct ids stacks[HASHED_AHEAD];
    uint64_t hashes[HASHED_AHEAD];
    size_t count = 0;
    for (; count < HASHED_AHEAD && *words < batch->words.items + batch->words.count; count++) {
        stacks[count] = (struct ids){*words + 2, **words};
        *words += 2 + stacks[count].count;
        hashes[count] = sequence_hash(stacks[count]);
        index_prefetch(&table->stacks.index, hashes[count]);
    }
    for (size_t i = 0; i < count; i++, *values += table->metric_count) {
        uint32_t stack = sequences_intern_hashed(&table->stacks, stacks[i], hashes[i]);
        samples_add_row(table, (struct sample){stack, stacks[i].items[-1]}, *values);
    }
}

static void *drain(void *opaque)
{
    struct sample_batch *batch = opaque;
    const struct sample_batch own = *batch; /* the original shares a cache line with the other */
    const uint32_t *words = own.words.items;
    const double *values = own.values.items;
    memory_account = own.account;
    while (own.words.count && words < own.words.items + own.words.count)
        drain_some(&own, &words, &values);
    batch->words.count = batch->values.count = 0;
    return NULL;
}

static void await(struct sample_feed *feed)
{
    if (feed->is_running)
        pthread_join(feed->thread, NULL);
    feed->is_running = false;
}

static void hand_over(struct sample_feed *feed)
{
    await(feed);
    struct sample_batch empty = feed->draining;
    feed->draining = feed->filling;
    feed->filling = empty;
    feed->is_running = pthread_create(&feed->thread, NULL, drain, &feed->draining) == 0;
    if (!feed->is_running)
        drain(&feed->draining);
}

void sample_feed_init(struct sample_feed *feed, struct profile *profile, size_t jobs)
{
    *feed = (struct sample_feed){.profile = profile,
                                 .may_use_thread = parallel_workers(jobs, 2) > 1,
                                 .filling = {&profile->samples, memory_account},
                                 .draining = {&profile->samples, memory_account}};
}

void sample_feed_catch_up(struct sample_feed *feed)
{
    await(feed);
    drain(&feed->filling);
}

void sample_feed_add(struct sample_feed *feed, struct ids stack, uint32_t labels,
                     const double *values)
{
    struct sample_batch *batch = &feed->filling;
    if (!feed->may_use_thread || !stack.count) { /* an empty stack adds to other tables too */
        sample_feed_catch_up(feed);
        profile_add_sample(feed->profile, stack, labels, values);
        return;
    }
    array_reserve(&batch->words, 2 + stack.count);
    uint32_t *words = batch->words.items + batch->words.count;
    words[0] = (uint32_t)stack.count;
    words[1] = labels;
    memcpy(words + 2, stack.items, stack.count * sizeof *words);
    batch->words.count += 2 + stack.count;
    for (size_t metric = 0; metric < feed->profile->metrics.count; metric++)
        array_push(&batch->values, values[metric]);
    if (batch->words.count >= BATCH_WORDS)
        hand_over(feed);
}

void sample_feed_finish(struct sample_feed *feed)
{
    sample_feed_catch_up(feed);
    free(feed->filling.words.items);
    free(feed->filling.values.items);
    free(feed->draining.words.items);
    free(feed->draining.values.items);
    *feed = (struct sample_feed){0};
}
