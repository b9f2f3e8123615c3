#include "formats/perf/order.h"

#include "base/budget.h"
#include "formats/perf/metrics.h"

/* `perf inject` sorts the records and drops the rounds; one buffer is seldom this long in order. */
enum { SMALLEST_BATCH = 1 << 20, SURELY_SORTED = 64 << 20 };

void record_order_deinit(struct record_order *order)
{
    buffer_deinit(&order->bytes);
    free(order->held.items);
    free(order->due.items);
}

static struct bytes bytes_of(const struct record_order *order, size_t id)
{
    size_t start = order->held.items[id].start;
    size_t end = id + 1 < order->held.count ? order->held.items[id + 1].start : order->bytes.size;
    return (struct bytes){(const uint8_t *)order->bytes.data + start, end - start};
}

static void keep_later(struct record_order *order, uint64_t time)
{
    size_t count = 0, size = 0;
    for (size_t id = 0; id < order->held.count; id++) {
        if (order->held.items[id].time <= time)
            continue;
        struct bytes record = bytes_of(order, id);
        memmove(order->bytes.data + size, record.data, record.size);
        order->held.items[count++] = (struct held_record){order->held.items[id].time, size};
        size += record.size;
    }
    order->held.count = count;
    order->size_left = order->bytes.size = size;
}

static struct error *release_until(struct record_order *order, uint64_t time)
{
    order->due.count = 0;
    for (uint32_t id = 0; id < order->held.count; id++)
        if (order->held.items[id].time <= time)
            array_push(&order->due, (struct keyed_id){order->held.items[id].time, id});
    /* The sort's scratch is freed at once, which would never be credited. */
    struct memory_account *account = memory_account;
    memory_account = NULL;
    sort_keyed_ids(order->due.items, order->due.count);
    memory_account = account;
    array_each (entry, &order->due)
        TRY(order->handle(order->context, bytes_of(order, entry->id), entry->key));
    keep_later(order, time);
    return NULL;
}

/* Waiting for the held bytes to grow by half keeps the work linear, whatever the times. */
static bool has_grown(const struct record_order *order, size_t least)
{
    return order->bytes.size >= MAX(least, order->size_left + order->size_left / 2);
}

struct error *record_order_add(struct record_order *order, struct bytes record, uint64_t time)
{
    array_push(&order->held, (struct held_record){time, order->bytes.size});
    buffer_add(&order->bytes, record.data, record.size);
    if (time && perf_time_is_real(time)) {
        order->has_disorder |= time < order->newest;
        order->newest = MAX(order->newest, time);
    }
    if (order->has_rounds || order->has_disorder || !has_grown(order, SURELY_SORTED))
        return NULL;
    order->assumed_over = MIN(order->held.items[order->held.count / 2].time, order->newest);
    return release_until(order, order->assumed_over);
}

struct error *record_order_end_round(struct record_order *order)
{
    uint64_t over = order->newest_of_last_round;
    order->newest_of_last_round = order->newest;
    order->has_rounds = true;
    return has_grown(order, SMALLEST_BATCH) ? release_until(order, over) : NULL;
}

struct error *record_order_finish(struct record_order *order)
{
    return release_until(order, UINT64_MAX);
}
