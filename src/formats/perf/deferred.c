#include "formats/perf/deferred.h"

enum { KEPT_CHAIN_BYTES = 4 << 20 };

void deferred_deinit(struct deferred *deferred)
{
    map_deinit(&deferred->waiting_for_cookie);
    array_each (samples, &deferred->waiting)
        buffer_deinit(samples);
    free(deferred->waiting.items);
    free(deferred->spare.items);
    map_deinit(&deferred->chain_of_cookie);
    buffer_deinit(&deferred->chains);
}

struct buffer *deferred_wait(struct deferred *deferred, uint64_t cookie)
{
    if (!deferred->spare.count) {
        array_push(&deferred->spare, (uint32_t)deferred->waiting.count);
        array_push(&deferred->waiting, (struct buffer){0});
    }
    uint32_t *id = map_slot(&deferred->waiting_for_cookie, cookie);
    if (*id == NO_ID)
        *id = deferred->spare.items[--deferred->spare.count];
    return &deferred->waiting.items[*id];
}

struct bytes deferred_add_chain(struct deferred *deferred, struct cursor body)
{
    struct map *known = &deferred->chain_of_cookie;
    if (deferred->chains.size > KEPT_CHAIN_BYTES) {
        memset(known->entries, 0, known->capacity * sizeof *known->entries);
        deferred->chains.size = known->count = 0;
    }
    uint64_t cookie = cursor_u64(&body);
    uint64_t count = cursor_u64(&body);
    size_t size = 8 * MIN(count, cursor_left(&body) / 8);
    *map_slot(known, cookie) = (uint32_t)deferred->chains.size;
    buffer_add(&deferred->chains, &size, sizeof size);
    buffer_add(&deferred->chains, cursor_take(&body, size), size);

    uint32_t id = map_remove(&deferred->waiting_for_cookie, cookie);
    if (id == NO_ID)
        return (struct bytes){0};
    struct bytes samples = buffer_bytes(&deferred->waiting.items[id]);
    deferred->waiting.items[id].size = 0;
    array_push(&deferred->spare, id);
    return samples;
}

bool deferred_find_chain(const struct deferred *deferred, uint64_t cookie, struct cursor *chain)
{
    uint32_t start = map_get(&deferred->chain_of_cookie, cookie);
    *chain = cursor_of((struct bytes){0}, chain->encoding);
    if (start == NO_ID)
        return false;
    memcpy(&chain->bytes.size, deferred->chains.data + start, sizeof chain->bytes.size);
    chain->bytes.data = (const uint8_t *)deferred->chains.data + start + sizeof chain->bytes.size;
    return true;
}
