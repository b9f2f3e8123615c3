#include "record/heap/dumps.h"

enum { USUAL_DUMPS = 20, STEPS = 80, MOST_KEPT = 100 };
/* In nanoseconds. A longer pause between allocations is idle time. */
#define LONGEST_BUSY_PAUSE 100e6
#define LONG_RUN 20e9

void dumps_deinit(struct heap_dumps *dumps)
{
    array_each (dump, &dumps->list)
        free(dump->changes.items);
    free(dumps->list.items);
    free(dumps->latest.items);
    *dumps = (struct heap_dumps){0};
}

/* How far the work had come at `dump`, in bytes, if it ends at `end`. */
static double progress(const struct heap_dumps *dumps, const struct heap_dump *dump,
                       const struct heap_dump *end)
{
    double share = dumps->interval ? 0 : dump->busy_time / MAX(end->busy_time, LONG_RUN);
    return dump->allocated + share * end->allocated;
}

static void add_entry(struct dump_entry *sum, struct dump_entry more, double factor)
{
    heap_amount_add(&sum->live, more.live, factor);
    heap_amount_add(&sum->allocated, more.allocated, factor);
}

static bool is_empty(struct heap_amount amount)
{
    return amount.objects == 0 && amount.bytes == 0;
}

static int by_account(const void *a, const void *b)
{
    return COMPARE(((const struct dump_entry *)a)->account,
                   ((const struct dump_entry *)b)->account);
}

static void join_entries(dump_entries *entries)
{
    if (!entries->count)
        return;
    qsort(entries->items, entries->count, sizeof *entries->items, by_account);
    size_t kept = 1;
    for (size_t i = 1; i < entries->count; i++) {
        if (entries->items[i].account == entries->items[kept - 1].account)
            add_entry(&entries->items[kept - 1], entries->items[i], 1);
        else
            entries->items[kept++] = entries->items[i];
    }
    entries->count = entries->capacity = kept;
    entries->items = reallocate(entries->items, kept, sizeof *entries->items);
}

/* The next one, if there is any, takes over its changes. */
static void remove_dump(struct heap_dumps *dumps, size_t position)
{
    struct heap_dump *dump = &dumps->list.items[position];
    size_t later = --dumps->list.count - position;
    if (later) {
        array_each (change, &dump->changes)
            array_push(&dump[1].changes, *change);
        join_entries(&dump[1].changes);
    }
    free(dump->changes.items);
    memmove(dump, dump + 1, later * sizeof *dump);
}

static void remove_most_crowded(struct heap_dumps *dumps)
{
    const struct heap_dump *list = dumps->list.items;
    const struct heap_dump *end = &array_last(&dumps->list);
    size_t chosen = 0;
    double least = progress(dumps, &list[1], end);
    for (size_t i = 1; i + 1 < dumps->list.count; i++) {
        double gap = progress(dumps, &list[i + 1], end) - progress(dumps, &list[i - 1], end);
        if (gap < least) {
            least = gap;
            chosen = i;
        }
    }
    remove_dump(dumps, chosen);
}

static void take_dump(struct heap_dumps *dumps, const struct heap_ledger *ledger,
                      struct heap_dump dump)
{
    while (dumps->latest.count < ledger->accounts.count)
        array_push(&dumps->latest, (struct dump_entry){0});
    for (uint32_t id = 0; id < ledger->accounts.count; id++) {
        const struct heap_account *account = &ledger->accounts.items[id];
        struct dump_entry now = {id, account->live, account->allocated};
        struct dump_entry change = now;
        add_entry(&change, dumps->latest.items[id], -1);
        if (!is_empty(change.live) || !is_empty(change.allocated))
            array_push(&dump.changes, change);
        dumps->latest.items[id] = now;
    }
    array_push(&dumps->list, dump);
    if (dumps->list.count > MOST_KEPT)
        remove_most_crowded(dumps);
}

void dumps_follow(struct heap_dumps *dumps, const struct heap_ledger *ledger)
{
    dumps->busy_time += MIN((double)(ledger->time - dumps->time), LONGEST_BUSY_PAUSE);
    dumps->time = ledger->time;
    struct heap_dump now = {ledger->time, ledger->allocated, dumps->busy_time};
    struct heap_dump last = dumps->list.count ? array_last(&dumps->list) : (struct heap_dump){0};
    double whole = progress(dumps, &now, &now);
    double interval = (double)dumps->interval;
    if ((whole - progress(dumps, &last, &now)) * STEPS > whole &&
        (!dumps->interval || floor(now.allocated / interval) > floor(last.allocated / interval)))
        take_dump(dumps, ledger, now);
}

void dumps_mark_used(const struct heap_dumps *dumps, bool *is_used)
{
    array_each (dump, &dumps->list)
        array_each (change, &dump->changes)
            is_used[change->account] |= !is_empty(change->live);
}

void dumps_move_accounts(struct heap_dumps *dumps, const uint32_t *heirs)
{
    dumps->latest.count = 0;
    array_each (dump, &dumps->list) {
        array_each (change, &dump->changes) {
            change->account = heirs[change->account];
            while (dumps->latest.count <= change->account)
                array_push(&dumps->latest, (struct dump_entry){0});
            add_entry(&dumps->latest.items[change->account], *change, 1);
        }
        join_entries(&dump->changes);
    }
}

void dumps_choose(struct heap_dumps *dumps)
{
    size_t count = dumps->list.count;
    size_t stride = (count + MOST_DUMPS - 1) / MOST_DUMPS;
    size_t wanted = dumps->interval && count ? count / stride : MIN(count, USUAL_DUMPS);
    if (!count || (dumps->interval && wanted == count))
        return;
    const struct heap_dump *list = dumps->list.items;
    const struct heap_dump *end = &list[count - 1];
    bool is_chosen[MOST_KEPT] = {0};
    for (size_t step = 1, at = 0; step <= wanted; step++) {
        double target = progress(dumps, end, end) * (double)step / (double)wanted;
        while (at + 1 < count &&
               progress(dumps, &list[at], end) + progress(dumps, &list[at + 1], end) < 2 * target)
            at++;
        is_chosen[at] = true;
    }
    for (size_t i = count; i-- > 0;)
        if (!is_chosen[i])
            remove_dump(dumps, i);
}
