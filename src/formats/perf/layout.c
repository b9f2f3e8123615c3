#include "formats/perf/layout.h"

/*
 * A link, which is a root or a half of a node, stands for an aligned range of addresses. It holds
 * IS_NODE plus the node that divides the range; or else the version that mapped all of it, which is
 * one more than the mapping's position, and 0 for none.
 */
#define IS_NODE ((uint32_t)1 << 31)

/* A mapping adds at most two nodes for each bit, so that this many keep below IS_NODE. */
enum { MAX_MAPPINGS = 16 * 1000 * 1000 };

enum { RECENT_ADDRESSES = 1 << 16 };

struct recent_address {
    uint64_t address;
    uint32_t version;
    uint32_t location_plus_one; /* 0 marks a free entry */
};

enum { RECENT_PAGES = 1024, PAGE_BITS = 12 };

/* How far the search for any address of a page goes. A zeroed one is true of the empty layout. */
struct recent_page {
    uint64_t page;
    uint32_t version, link;
};

void layout_table_deinit(struct layout_table *table)
{
    free(table->mappings.items);
    free(table->nodes.items);
    free(table->recent);
    free(table->pages);
    *table = (struct layout_table){0};
}

void layout_table_copy(struct layout_table *copy, const struct layout_table *table)
{
    array_each (mapping, &table->mappings)
        array_push(&copy->mappings, *mapping);
    array_each (node, &table->nodes)
        array_push(&copy->nodes, *node);
    copy->pages = allocate_zeroed(RECENT_PAGES, sizeof *copy->pages);
}

struct code_layout layout_fork(const struct layout_table *table, struct code_layout *parent)
{
    parent->first_own_node = (uint32_t)table->nodes.count;
    return *parent;
}

/* A node that divides the range of `link` as it is now, and that only this layout has. */
static uint32_t own_node(struct layout_table *table, const struct code_layout *layout,
                         uint32_t link)
{
    struct layout_node node = {{link, link}};
    if (link & IS_NODE) {
        if (link - IS_NODE >= layout->first_own_node)
            return link - IS_NODE;
        node = table->nodes.items[link - IS_NODE];
    }
    array_push(&table->nodes, node);
    return (uint32_t)table->nodes.count - 1;
}

/* The link for the addresses `first` to `last` once the newest mapping is laid over `link`. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each bit of an address */
static uint32_t overlay(struct layout_table *table, const struct code_layout *layout, uint32_t link,
                        uint64_t first, uint64_t last)
{
    const struct mapping *added = &array_last(&table->mappings);
    if (last < added->start || first >= added->end)
        return link;
    if (first >= added->start && last < added->end)
        return layout->version;
    uint32_t id = own_node(table, layout, link);
    struct layout_node node = table->nodes.items[id];
    uint64_t middle = first + (last - first) / 2;
    node.halves[0] = overlay(table, layout, node.halves[0], first, middle);
    node.halves[1] = overlay(table, layout, node.halves[1], middle + 1, last);
    table->nodes.items[id] = node;
    return IS_NODE + id;
}

struct error *layout_add(struct layout_table *table, struct code_layout *layout,
                         struct mapping mapping)
{
    if (table->mappings.count == MAX_MAPPINGS)
        return error_create("it has more than the limit of %d mappings", MAX_MAPPINGS);
    if (!table->pages)
        table->pages = allocate_zeroed(RECENT_PAGES, sizeof *table->pages);
    array_push(&table->mappings, mapping);
    layout->version = (uint32_t)table->mappings.count;
    layout->root = overlay(table, layout, layout->root, 0, UINT64_MAX);
    return NULL;
}

const struct mapping *layout_find(const struct layout_table *table, struct code_layout layout,
                                  uint64_t address)
{
    if (!table->pages)
        return NULL;
    uint64_t page = address >> PAGE_BITS;
    struct recent_page *recent = &table->pages[hash_add(page, layout.version) % RECENT_PAGES];
    if (recent->page != page || recent->version != layout.version) {
        *recent = (struct recent_page){page, layout.version, layout.root};
        for (int bit = 63; bit >= PAGE_BITS && recent->link & IS_NODE; bit--)
            recent->link = table->nodes.items[recent->link - IS_NODE].halves[address >> bit & 1];
    }
    uint32_t link = recent->link;
    for (address <<= 64 - PAGE_BITS; link & IS_NODE; address <<= 1)
        link = table->nodes.items[link - IS_NODE].halves[address >> 63];
    return link ? &table->mappings.items[link - 1] : NULL;
}

uint32_t layout_locate(struct layout_table *table, struct code_layout layout, uint64_t address,
                       enum address_role role)
{
    if (!table->recent)
        table->recent = allocate_zeroed(2 * (size_t)RECENT_ADDRESSES, sizeof *table->recent);
    size_t pair = hash_add(hash_word(address), layout.version) % RECENT_ADDRESSES;
    struct recent_address *recent = &table->recent[2 * pair + (role == ROLE_RETURN)];
    if (!recent->location_plus_one || recent->version != layout.version ||
        recent->address != address) {
        uint64_t meant = address_adjust((struct address){.role = role}, address);
        const struct mapping *mapping = layout_find(table, layout, meant);
        *recent = (struct recent_address){
            address, layout.version, mapping_locate(table->profile, mapping, address, role) + 1};
    }
    return recent->location_plus_one - 1;
}
