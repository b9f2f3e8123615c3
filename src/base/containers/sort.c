#include "base/containers/sort.h"

#include "base/containers/search.h"

void sort_ids(uint32_t *ids, size_t count, id_order *order, const void *context)
{
    if (count < 2)
        return;
    uint32_t small[64];
    AUTO_FREE uint32_t *large = count > COUNT_OF(small) ? allocate(count, sizeof *ids) : NULL;
    uint32_t *from = ids;
    uint32_t *to = large ? large : small;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t middle = MIN(start + run, count);
            size_t end = MIN(middle + run, count);
            for (size_t at = start, left = start, right = middle; at < end; at++) {
                bool take_left =
                    right == end || (left < middle && order(context, from[left], from[right]) <= 0);
                to[at] = take_left ? from[left++] : from[right++];
            }
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    if (from != ids)
        memcpy(ids, from, count * sizeof *ids);
}

void sort_keyed_ids(struct keyed_id *items, size_t count)
{
    uint64_t differing_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing_bits |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    AUTO_FREE struct keyed_id *scratch = allocate(count, sizeof *items);
    struct keyed_id *from = items;
    struct keyed_id *to = scratch;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(differing_bits >> shift & 0xff))
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift & 0xff) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].key >> shift & 0xff]++] = from[i];
        struct keyed_id *placed = to;
        to = from;
        from = placed;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* The bits of a double that is not negative are in its order. */
struct keyed_id *heaviest_first(const double *weights, size_t count)
{
    struct keyed_id *order = allocate(count, sizeof *order);
    for (uint32_t id = 0; id < count; id++) {
        uint64_t bits;
        memcpy(&bits, &weights[id], sizeof bits);
        order[id] = (struct keyed_id){~bits, id};
    }
    sort_keyed_ids(order, count);
    return order;
}

size_t seek_keyed_id(const struct keyed_id *items, size_t count, uint64_t key)
{
    return FIRST_WHERE(at, count, items[at].key >= key);
}

uint32_t *ids_in_order(size_t count)
{
    uint32_t *ids = allocate(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)i;
    return ids;
}
