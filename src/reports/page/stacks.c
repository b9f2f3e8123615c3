/* The stacks, as flat lists of numbers, from which the page draws and filters. */
#include "analysis/graph/graph_arcs.h"
#include "model/builder.h"
#include "reports/abridge.h"
#include "reports/page/sections.h"
#include "reports/text/labels.h"

/* With more, the page has no call counts under its filters. */
enum { MAX_PAGE_ARCS = 200000 };

static void write_tree(struct buffer *out, const struct call_tree *tree, struct first_uses *sites)
{
    buffer_puts(out, ",\n\"tree\":[");
    for (size_t id = 1; id < tree->branches.count; id++) {
        const struct tree_branch *branch = &tree->branches.items[id];
        page_comma(out, id - 1);
        buffer_u64(out, number_of(sites, branch->node), 0);
        buffer_putc(out, ',');
        buffer_u64(out, id - branch->parent, 0);
    }
    buffer_putc(out, ']');
}

static void write_label_sets(struct buffer *out, const struct profile *profile, struct ids sets)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    buffer_puts(out, ",\n\"labelSets\":[");
    for (size_t set = 0; set < sets.count; set++) {
        struct ids labels = sequences_get(&profile->label_sets, sets.items[set]);
        page_comma(out, set);
        buffer_putc(out, '[');
        for (size_t i = 0; i < labels.count; i++) {
            text.size = 0;
            describe_label(&text, &profile->labels.items[labels.items[i]], LONGEST_SHOWN_TEXT);
            page_comma(out, i);
            page_text(out, buffer_string(&text));
        }
        buffer_putc(out, ']');
    }
    buffer_putc(out, ']');
}

static void write_samples(struct buffer *out, const struct page *page, struct first_uses *sites)
{
    const struct folded_stacks *stacks = &page->stacks;
    const struct profile *profile = page->slice.profile;
    AUTO(first_uses_deinit)
    struct first_uses sets = {ids_create(sequences_count(&profile->label_sets))};
    bool is_multiple[MAX_METRICS];
    for (uint32_t metric = 0; metric < page->metric_count; metric++)
        is_multiple[metric] = factor_from_previous(page, metric) != 0;
    buffer_printf(out, ",\n\"foldedStacks\":%zu,\"unlabelledStacks\":%zu,\"samples\":[",
                  stacks->folded_count, stacks->unlabelled_count);
    for (size_t i = 0; i < stacks->rows.count; i++) {
        const struct folded_row *row = &stacks->rows.items[i];
        uint32_t leaf = row->leaf == NO_ID ? 0 : number_of(sites, row->leaf) + 1;
        page_comma(out, i);
        page_id(out, row->branch);
        page_pair(out, 2.0 * leaf + row->is_folded,
                  row->is_unlabelled ? -1.0 : number_of(&sets, row->labels));
        for (size_t metric = 0; metric < page->metric_count; metric++)
            if (!is_multiple[metric])
                page_value(out, stacks->values.items[i * page->metric_count + metric]);
    }
    buffer_putc(out, ']');
    write_label_sets(out, profile, IDS_OF(&sets.used));
}

enum { FROM, FROM_HOST, TO, RECURSIVE, COUNTED, ARC_KEY_SIZE };

static void find_arc_key(const struct page *page, uint32_t id, uint32_t key[ARC_KEY_SIZE])
{
    const struct slice *slice = &page->slice;
    const struct arc *arc = &slice->profile->arcs.items[id];
    const uint32_t *site_of_frame = page->sites.nodes.of_frame;
    struct frame_span to = slice->view->spans[arc->to];
    key[FROM] = key[FROM_HOST] = NO_ID;
    if (arc->from != NO_ID) {
        struct frame_span from = slice->view->spans[arc->from];
        key[FROM] = site_of_frame[from.first];
        key[FROM_HOST] = site_of_frame[from.first + from.count - 1];
    }
    key[TO] = site_of_frame[to.first + to.count - 1];
    key[RECURSIVE] = slice->calls.callers[id] == slice->calls.callees[id];
    key[COUNTED] = arc_is_counted(slice, arc);
}

/* The calls that were counted, which stacks estimated from them do not show. */
static void write_arcs(struct buffer *out, const struct page *page, struct first_uses *sites)
{
    const struct slice *slice = &page->slice;
    enum granularity granularity = slice->nodes->granularity;
    bool has_calls = slice->profile->evidence != EVIDENCE_STACKS && granularity != BY_FILE &&
                     granularity != BY_MODULE;
    AUTO(sequences_deinit) struct sequences keys = {0};
    AUTO_FREE ARRAY(call_sum) calls = {0};
    for (uint32_t id = 0; has_calls && id < slice->profile->arcs.count; id++) {
        uint32_t key[ARC_KEY_SIZE];
        find_arc_key(page, id, key);
        uint32_t callee = slice->nodes->of_frame[page->sites.nodes.items[key[TO]].frame];
        if (arc_enters_own_clone(slice, id) || page->importance[callee] < 0)
            continue;
        uint32_t row = sequences_intern(&keys, (struct ids){key, ARC_KEY_SIZE});
        while (row >= calls.count)
            array_push(&calls, 0);
        add_calls_of(&calls.items[row], &slice->profile->arcs.items[id]);
    }
    buffer_puts(out, ",\n\"arcs\":[");
    for (uint32_t row = 0; calls.count <= MAX_PAGE_ARCS && row < calls.count; row++) {
        const uint32_t *key = sequences_get(&keys, row).items;
        page_comma(out, row);
        for (size_t end = FROM; end <= TO; end++) {
            page_id(out, number_of(sites, key[end]));
            buffer_putc(out, ',');
        }
        buffer_printf(out, "%u,%.0f", key[RECURSIVE], key[COUNTED] ? (double)calls.items[row] : -1);
    }
    buffer_putc(out, ']');
}

void write_page_stacks(struct buffer *out, struct page *page)
{
    sites_init(page);
    folded_stacks_init(&page->stacks, &page->sites.slice,
                       page->joins_functions ? TIGHT_PAGE_FOLDING : PAGE_FOLDING);
    AUTO(first_uses_deinit) struct first_uses sites = {ids_create(page->sites.nodes.count)};
    write_tree(out, &page->stacks.tree, &sites);
    write_samples(out, page, &sites);
    write_arcs(out, page, &sites);
    write_sites(out, page, IDS_OF(&sites.used));
}
