#include "base/containers/sequences.h"

struct sequence_key {
    const struct sequences *table;
    struct ids sequence;
};

static bool sequence_matches(const void *opaque, uint32_t id)
{
    const struct sequence_key *key = opaque;
    struct ids stored = sequences_get(key->table, id);
    return stored.count == key->sequence.count &&
           (!stored.count ||
            memcmp(stored.items, key->sequence.items, stored.count * sizeof(uint32_t)) == 0);
}

void sequences_deinit(struct sequences *table)
{
    free(table->items.items);
    free(table->ends.items);
    index_deinit(&table->index);
    *table = (struct sequences){0};
}

uint32_t sequences_intern(struct sequences *table, struct ids sequence)
{
    struct sequence_key key = {table, sequence};
    size_t bytes = sequence.count * sizeof(uint32_t);
    uint32_t id = index_intern(&table->index, hash_bytes(sequence.items, bytes), sequence_matches,
                               &key, table->ends.count);
    if (id == table->ends.count) {
        array_reserve(&table->items, sequence.count);
        if (bytes)
            memcpy(table->items.items + table->items.count, sequence.items, bytes);
        table->items.count += sequence.count;
        array_push(&table->ends, table->items.count);
    }
    return id;
}
