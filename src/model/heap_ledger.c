#include "model/heap_ledger.h"

#include "model/builder.h"

enum { MOST_LEVELS = 2048, FIRST_STEP = 1000 };

void heap_ledger_deinit(struct heap_ledger *ledger)
{
    free(ledger->accounts.items);
    heap_history_deinit(&ledger->history);
    *ledger = (struct heap_ledger){0};
}

static uint64_t whole(double value)
{
    return value <= 0 ? 0 : value < 0x1p63 ? (uint64_t)value : INT64_MAX;
}

static void start_history(struct heap_history *history)
{
    if (history->runs)
        return;
    *history = (struct heap_history){.runs = 1, .step = FIRST_STEP};
    array_push(&history->levels, 0);
}

uint32_t heap_ledger_open(struct heap_ledger *ledger)
{
    start_history(&ledger->history);
    array_push(&ledger->accounts, (struct heap_account){0});
    return (uint32_t)ledger->accounts.count - 1;
}

static void double_step(struct heap_history *history)
{
    uint64_t *levels = history->levels.items;
    size_t count = history->levels.count;
    for (size_t i = 0; i < count; i += 2)
        levels[i / 2] = i + 1 < count ? MAX(levels[i], levels[i + 1]) : levels[i];
    history->levels.count = (count + 1) / 2;
    history->step *= 2;
}

void heap_ledger_advance(struct heap_ledger *ledger, uint64_t time)
{
    struct heap_history *history = &ledger->history;
    start_history(history);
    ledger->time = MAX(ledger->time, MIN(time, (uint64_t)1 << 62));
    if (ledger->time < history->levels.count * history->step)
        return;
    while (ledger->time / history->step >= MOST_LEVELS)
        double_step(history);
    while (history->levels.count <= ledger->time / history->step)
        array_push(&history->levels, whole(ledger->live));
}

static inline struct heap_account *change(struct heap_ledger *ledger, uint32_t id,
                                          struct heap_amount block, double sign)
{
    struct heap_account *account = &ledger->accounts.items[id];
    if (account->peak_number != ledger->peak_number) {
        account->peak_number = ledger->peak_number;
        account->at_peak = account->live.bytes;
    }
    heap_amount_add(&account->live, block, sign);
    ledger->live += sign * block.bytes;
    if (block.objects > 1) /* it was sampled with the probability 1 / objects */
        ledger->variance += sign * block.bytes * block.bytes * (1 - 1 / block.objects);
    return account;
}

void heap_ledger_allocate(struct heap_ledger *ledger, uint32_t account, struct heap_amount block)
{
    heap_amount_add(&change(ledger, account, block, 1)->allocated, block, 1);
    ledger->allocated += block.bytes;
    struct heap_history *history = &ledger->history;
    array_last(&history->levels) = MAX(array_last(&history->levels), whole(ledger->live));
    if (ledger->live <= ledger->peak)
        return;
    ledger->peak = ledger->live;
    ledger->peak_number++;
    history->peak_time = ledger->time;
    history->peak_variance = whole(ledger->variance);
}

void heap_ledger_free(struct heap_ledger *ledger, uint32_t account, struct heap_amount block)
{
    change(ledger, account, block, -1);
}

void heap_ledger_leave(struct heap_ledger *ledger, uint32_t account, struct heap_amount block)
{
    heap_amount_add(&change(ledger, account, block, -1)->left, block, 1);
}

void heap_ledger_add_metrics(struct profile *profile, size_t columns)
{
    profile->kind = PROFILE_HEAP;
    profile->period_unit = UNIT_BYTES;
    profile_add_metric(profile, "inuse_objects", UNIT_COUNT);
    profile->default_metric = profile_add_metric(profile, "inuse_space", UNIT_BYTES);
    profile_add_metric(profile, "alloc_objects", UNIT_COUNT);
    profile_add_metric(profile, "alloc_space", UNIT_BYTES);
    if (columns > LEDGER_PEAK)
        profile_add_metric(profile, PEAK_METRIC, UNIT_BYTES);
}

void heap_ledger_values(const struct heap_ledger *ledger, uint32_t id,
                        double values[LEDGER_COLUMNS])
{
    const struct heap_account *account = &ledger->accounts.items[id];
    values[LEDGER_INUSE] = account->live.objects + account->left.objects;
    values[LEDGER_INUSE + 1] = account->live.bytes + account->left.bytes;
    values[LEDGER_ALLOCATED] = account->allocated.objects;
    values[LEDGER_ALLOCATED + 1] = account->allocated.bytes;
    values[LEDGER_PEAK] =
        account->peak_number == ledger->peak_number ? account->at_peak : account->live.bytes;
}

void heap_ledger_describe(const struct heap_ledger *ledger, struct profile *profile)
{
    heap_history_copy(&profile->heap, &ledger->history);
    profile->duration = (int64_t)ledger->time;
}
