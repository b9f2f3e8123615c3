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

uint64_t sequence_hash(struct ids sequence)
{
    return hash_bytes(sequence.items, sequence.count * sizeof *sequence.items);
}

uint32_t sequences_intern_hashed(struct sequences *table, struct ids sequence, uint64_t hash)
{
    struct sequence_key key = {table, sequence};
    size_t bytes = sequence.count * sizeof(uint32_t);
    uint32_t id = index_intern(&table->index, hash, sequence_matches, &key, table->ends.count);
    if (id == table->ends.count) {
        array_reserve(&table->items, sequence.count);
        if (bytes)
            memcpy(table->items.items + table->items.count, sequence.items, bytes);
        table->items.count += sequence.count;
        array_push(&table->ends, table->items.count);
    }
    return id;
}

uint32_t sequences_intern(struct sequences *table, struct ids sequence)
{
    return sequences_intern_hashed(table, sequence, sequence_hash(sequence));
}

void sequences_lengthen(struct sequences *table, const bool *is_chosen, uint32_t item)
{
    size_t shift = 0;
    for (uint32_t id = 0; id < sequences_count(table); id++)
        shift += is_chosen[id];
    array_reserve(&table->items, shift);
    table->items.count += shift;
    for (uint32_t id = (uint32_t)sequences_count(table); shift;) {
        struct ids old = sequences_get(table, --id);
        uint32_t *end = table->items.items + (table->ends.items[id] += shift);
        if (is_chosen[id]) {
            *--end = item;
            shift--;
        }
        memmove(end - old.count, old.items, old.count * sizeof *old.items);
    }
    /* Their old places in the index stay, and match nothing. */
    for (uint32_t id = 0; id < sequences_count(table); id++) {
        struct sequence_key key = {table, sequences_get(table, id)};
        if (is_chosen[id])
            index_intern(&table->index, sequence_hash(key.sequence), sequence_matches, &key, id);
    }
}
