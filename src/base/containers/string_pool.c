#include "base/containers/string_pool.h"

struct string_key {
    const struct string_pool *pool;
    struct text text;
};

static bool string_matches(const void *opaque, uint32_t id)
{
    const struct string_key *key = opaque;
    return text_equal(key->pool->strings.items[id], key->text);
}

void string_pool_deinit(struct string_pool *pool)
{
    free(pool->strings.items);
    index_deinit(&pool->index);
    arena_deinit(&pool->arena);
    *pool = (struct string_pool){0};
}

uint32_t string_pool_id(struct string_pool *pool, struct text text)
{
    struct string_key key = {pool, text};
    uint32_t id = index_intern(&pool->index, hash_bytes(text.data, text.length), string_matches,
                               &key, pool->strings.count);
    if (id == pool->strings.count) {
        text.data = arena_copy(&pool->arena, text.data, text.length);
        array_push(&pool->strings, text);
    }
    return id;
}

uint32_t string_pool_find(const struct string_pool *pool, struct text text)
{
    struct string_key key = {pool, text};
    uint64_t hash = hash_bytes(text.data, text.length);
    return pool->strings.count
               ? index_probe(&pool->index, hash, string_matches, &key)->id_plus_one - 1
               : NO_ID;
}

const char *string_pool_add(struct string_pool *pool, struct text text)
{
    uint32_t id = string_pool_id(pool, text);
    return pool->strings.items[id].data;
}
