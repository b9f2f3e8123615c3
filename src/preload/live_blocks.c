#include "preload/live_blocks.h"

enum { FEWEST_SLOTS_LOG = 10 };

struct live_block {
    const void *address;
    size_t size;
};

/* Zeros are an empty table, which is what a forked child finds. */
struct live_table {
    size_t count;
    struct live_block slots[];
};

static _Alignas(SHIFT_BITS + 1) const uint64_t no_filter[(SHIFT_BITS + 1) / sizeof(uint64_t)];
const char *_Atomic live_filter = (const char *)no_filter + SHIFT_BITS;

struct live_set {
    struct live_table *table;
    _Atomic uint64_t *filter;
    size_t capacity;
    unsigned shift;
};
static struct live_set live;

static size_t home_of(const struct live_set *set, const void *block)
{
    return (size_t)(block_hash(block) >> set->shift);
}

static uint64_t bits_of(const void *block)
{
    uint64_t hash = block_hash(block);
    return 1ULL << (hash >> FIRST_BIT_AT & 63) | 1ULL << (hash >> SECOND_BIT_AT & 63);
}

static size_t slot_after(const struct live_set *set, size_t slot)
{
    return (slot + 1) & (set->capacity - 1);
}

static size_t find_slot(const struct live_set *set, const void *block)
{
    size_t at = home_of(set, block);
    while (set->table->slots[at].address && set->table->slots[at].address != block)
        at = slot_after(set, at);
    return at;
}

static void insert(const struct live_set *set, struct live_block block)
{
    struct live_block *slot = &set->table->slots[find_slot(set, block.address)];
    set->table->count += !slot->address;
    *slot = block;
    _Atomic uint64_t *word = &set->filter[home_of(set, block.address)];
    atomic_store_explicit(word, *word | bits_of(block.address), memory_order_relaxed);
}

static size_t table_size(size_t capacity)
{
    return sizeof(struct live_table) + capacity * sizeof(struct live_block);
}

/* The old filter stays, since another thread may be reading it. */
static bool grow(void)
{
    struct live_set old = live;
    struct live_set new = {.shift = old.table ? old.shift - 1 : 64 - FEWEST_SLOTS_LOG};
    new.capacity = (size_t)1 << (64 - new.shift);
    size_t filter_size = new.capacity * sizeof *new.filter;
    new.filter = map_pages(filter_size + table_size(new.capacity), -1);
    if (!new.filter)
        return false;
    wipe_on_fork(new.filter, filter_size + table_size(new.capacity));
    new.table = (void *)(new.filter + new.capacity);
    for (size_t i = 0; old.table && i < old.capacity; i++)
        if (old.table->slots[i].address)
            insert(&new, old.table->slots[i]);
    live = new;
    live_filter = (const char *)new.filter + new.shift;
    if (old.table)
        unmap_pages(old.table, table_size(old.capacity));
    return true;
}

bool live_blocks_add(const void *block, size_t size)
{
    if ((!live.table || live.table->count * 2 >= live.capacity) && !grow())
        return false;
    insert(&live, (struct live_block){block, size});
    return true;
}

/* Moves later blocks of the run back, so that no gap lies between a block and its home. */
static void vacate(size_t gap)
{
    struct live_block *slots = live.table->slots;
    size_t mask = live.capacity - 1;
    for (size_t at = slot_after(&live, gap); slots[at].address; at = slot_after(&live, at)) {
        if (((at - home_of(&live, slots[at].address)) & mask) >= ((at - gap) & mask)) {
            slots[gap] = slots[at];
            gap = at;
        }
    }
    slots[gap].address = NULL;
    live.table->count--;
}

bool live_blocks_remove(const void *block, size_t *size)
{
    if (!live.table)
        return false;
    const struct live_block *slots = live.table->slots;
    size_t slot = find_slot(&live, block);
    if (!slots[slot].address)
        return false;
    *size = slots[slot].size;
    vacate(slot);
    size_t home = home_of(&live, block);
    uint64_t word = 0;
    for (size_t at = home; slots[at].address; at = slot_after(&live, at))
        word |= home_of(&live, slots[at].address) == home ? bits_of(slots[at].address) : 0;
    atomic_store_explicit(&live.filter[home], word, memory_order_relaxed);
    return true;
}

void live_blocks_reset(void)
{
    live = (struct live_set){0};
    live_filter = (const char *)no_filter + SHIFT_BITS;
}
