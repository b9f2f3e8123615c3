#include "record/heap/pages.h"

#include <search.h>
#include <unistd.h>

struct page_run {
    uint64_t start, end;
    uint32_t account; /* NO_ID for a mere reservation */
    double objects;   /* 1 for one of the pieces of a mapping, 0 for the others */
};

typedef ARRAY(struct page_run) run_array;

static uint64_t end_of_page(uint64_t address)
{
    uint64_t size = (uint64_t)getpagesize();
    return address > UINT64_MAX - size ? UINT64_MAX : (address + size - 1) / size * size;
}

/* Runs that overlap are equal, so a search finds one that a range touches. */
static int by_address(const void *a, const void *b)
{
    const struct page_run *left = a;
    const struct page_run *right = b;
    return left->end <= right->start ? -1 : left->start >= right->end;
}

static void insert(struct page_map *pages, struct page_run run)
{
    if (run.start >= run.end)
        return;
    struct page_run *kept = allocate(1, sizeof *kept);
    *kept = run;
    if (!tsearch(kept, &pages->tree, by_address))
        out_of_memory();
}

/* Takes what lies within a range out of the tree, but not off its accounts. */
static void cut_out(struct page_map *pages, uint64_t start, uint64_t length, run_array *pieces)
{
    struct page_run range = {start, end_of_page(start + MIN(length, UINT64_MAX - start))};
    for (struct page_run **node; length && (node = tfind(&range, &pages->tree, by_address));) {
        AUTO_FREE struct page_run *run = *node;
        tdelete(run, &pages->tree, by_address);
        bool has_before = run->start < range.start;
        bool has_after = run->end > range.end;
        insert(pages, (struct page_run){run->start, range.start, run->account, run->objects});
        insert(pages,
               (struct page_run){range.end, run->end, run->account, has_before ? 0 : run->objects});
        array_push(pieces,
                   (struct page_run){MAX(run->start, range.start), MIN(run->end, range.end),
                                     run->account, has_before || has_after ? 0 : run->objects});
    }
}

static struct heap_amount amount_of(struct page_run run)
{
    return (struct heap_amount){run.objects, (double)(run.end - run.start)};
}

static void add(struct page_map *pages, struct page_run run)
{
    if (run.account != NO_ID)
        heap_ledger_allocate(pages->ledger, run.account, amount_of(run));
    insert(pages, run);
}

bool pages_unmap(struct page_map *pages, uint64_t start, uint64_t length, bool *was_used)
{
    AUTO_FREE run_array pieces = {0};
    cut_out(pages, start, length, &pieces);
    *was_used = false;
    array_each (piece, &pieces) {
        if (piece->account != NO_ID)
            heap_ledger_free(pages->ledger, piece->account, amount_of(*piece));
        *was_used |= piece->account != NO_ID;
    }
    return pieces.count > 0;
}

void pages_map(struct page_map *pages, uint64_t start, uint64_t length, uint32_t account)
{
    bool was_used;
    pages_unmap(pages, start, length, &was_used);
    if (length <= UINT64_MAX - start)
        add(pages, (struct page_run){start, start + length, account, 1});
}

void pages_protect(struct page_map *pages, uint64_t start, uint64_t length, uint32_t account)
{
    AUTO_FREE run_array pieces = {0};
    cut_out(pages, start, length, &pieces);
    array_each (piece, &pieces) {
        if ((piece->account == NO_ID) == (account == NO_ID)) {
            insert(pages, *piece);
            continue;
        }
        if (piece->account != NO_ID)
            heap_ledger_free(pages->ledger, piece->account, amount_of(*piece));
        add(pages, (struct page_run){piece->start, piece->end, account, 1});
    }
}

void pages_release(struct page_map *pages, bool is_left)
{
    AUTO_FREE run_array pieces = {0};
    cut_out(pages, 0, UINT64_MAX, &pieces);
    array_each (piece, &pieces)
        if (piece->account != NO_ID)
            (is_left ? heap_ledger_leave : heap_ledger_free)(pages->ledger, piece->account,
                                                             amount_of(*piece));
}
