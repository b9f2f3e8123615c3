#include "record/heap/stack_accounts.h"

#include "base/containers/sort.h"

enum { MOST_SPARE_BYTES = 24 << 20 };

void stack_accounts_deinit(struct stack_accounts *accounts)
{
    array_each (key, &accounts->keys)
        free(key->stack);
    free(accounts->keys.items);
    free(accounts->closed.items);
    index_deinit(&accounts->index);
    heap_ledger_deinit(&accounts->ledger);
}

struct account_search {
    const struct stack_accounts *accounts;
    struct ids stack;
    uint32_t labels;
};

static bool account_matches(const void *opaque, uint32_t id)
{
    const struct account_search *search = opaque;
    const struct account_key *key = &search->accounts->keys.items[id];
    return key->labels == search->labels && key->depth == search->stack.count &&
           memcmp(key->stack, search->stack.items, key->depth * sizeof *key->stack) == 0;
}

static uint32_t intern(struct stack_accounts *accounts, struct ids stack, uint32_t labels,
                       uint32_t new_id)
{
    uint64_t hash = hash_add(hash_bytes(stack.items, stack.count * sizeof *stack.items), labels);
    return index_intern(&accounts->index, hash, account_matches,
                        &(struct account_search){accounts, stack, labels}, new_id);
}

static size_t size_of(const struct account_key *key)
{
    return sizeof *key + sizeof(struct heap_account) + 2 * sizeof(struct dump_entry) +
           key->depth * sizeof *key->stack;
}

uint32_t stack_accounts_find(struct stack_accounts *accounts, struct ids stack, uint32_t labels)
{
    uint32_t new_id =
        accounts->closed.count ? array_last(&accounts->closed) : (uint32_t)accounts->keys.count;
    uint32_t id = intern(accounts, stack, labels, new_id);
    if (id != new_id)
        return id;
    if (accounts->closed.count) {
        accounts->closed.count--;
    } else {
        heap_ledger_open(&accounts->ledger);
        array_push(&accounts->keys, (struct account_key){0});
    }
    struct account_key *key = &accounts->keys.items[id];
    *key = (struct account_key){allocate(stack.count, sizeof *key->stack), (uint32_t)stack.count,
                                labels};
    memcpy(key->stack, stack.items, stack.count * sizeof *key->stack);
    accounts->size += size_of(key);
    return id;
}

static bool holds_nothing(const struct heap_ledger *ledger, uint32_t id)
{
    double values[LEDGER_COLUMNS];
    heap_ledger_values(ledger, id, values);
    return values[LEDGER_INUSE] == 0 && values[LEDGER_INUSE + 1] == 0 && values[LEDGER_PEAK] == 0;
}

/* Stacks that start alike end up next to each other. */
static int by_stack(const void *context, uint32_t a, uint32_t b)
{
    const struct account_key *keys = context;
    for (size_t i = 0; i < MIN(keys[a].depth, keys[b].depth); i++)
        if (keys[a].stack[i] != keys[b].stack[i])
            return COMPARE(keys[a].stack[i], keys[b].stack[i]);
    return COMPARE(keys[a].depth, keys[b].depth);
}

/* One of the two, chosen by chance in proportion to its bytes, gets those of both. */
static void join_pair(struct stack_accounts *accounts, uint32_t a, uint32_t b, uint32_t *heirs)
{
    struct heap_account *all = accounts->ledger.accounts.items;
    double chance = (double)(hash_add(hash_word(map_pair(a, b)), accounts->ledger.time) >> 11);
    bool a_wins = chance * 0x1p-53 * (all[a].allocated.bytes + all[b].allocated.bytes) <
                  all[a].allocated.bytes;
    uint32_t heir = a_wins ? a : b;
    uint32_t gone = a_wins ? b : a;
    heap_amount_add(&all[heir].allocated, all[gone].allocated, 1);
    all[gone] = (struct heap_account){0};
    heirs[gone] = heir;
    struct account_key *key = &accounts->keys.items[gone];
    accounts->size -= size_of(key);
    free(key->stack);
    *key = (struct account_key){0};
    array_push(&accounts->closed, gone);
    accounts->is_thinned = true;
}

static void rebuild_index(struct stack_accounts *accounts)
{
    index_deinit(&accounts->index);
    for (uint32_t id = 0; id < accounts->keys.count; id++) {
        const struct account_key *key = &accounts->keys.items[id];
        if (key->stack)
            intern(accounts, (struct ids){key->stack, key->depth}, key->labels, id);
    }
}

void stack_accounts_bound(struct stack_accounts *accounts, struct heap_dumps *dumps)
{
    if (accounts->size < MAX(MOST_SPARE_BYTES, accounts->size_kept / 2 * 3))
        return;
    const struct account_key *keys = accounts->keys.items;
    AUTO_FREE bool *is_used = allocate_zeroed(accounts->keys.count, sizeof *is_used);
    dumps_mark_used(dumps, is_used);
    AUTO_FREE id_array spare = {0};
    for (uint32_t id = 0; id < accounts->keys.count; id++)
        if (keys[id].stack && !is_used[id] && holds_nothing(&accounts->ledger, id))
            array_push(&spare, id);
    sort_ids(spare.items, spare.count, by_stack, keys);
    AUTO_FREE uint32_t *heirs = ids_in_order(accounts->keys.count);
    /* What a line allocates itself stays exact. */
    for (size_t i = 0; i + 1 < spare.count; i++) {
        if (keys[spare.items[i]].stack[0] == keys[spare.items[i + 1]].stack[0]) {
            join_pair(accounts, spare.items[i], spare.items[i + 1], heirs);
            i++;
        }
    }
    dumps_move_accounts(dumps, heirs);
    rebuild_index(accounts);
    accounts->size_kept = accounts->size;
}
