/* The stacks, as flat lists of numbers, from which the page draws and filters. */
#include "reports/abridge.h"
#include "reports/page/sections.h"
#include "reports/text/labels.h"

static void write_tree(struct buffer *out, const struct call_tree *tree)
{
    buffer_puts(out, ",\n\"tree\":[");
    for (size_t id = 1; id < tree->branches.count; id++) {
        const struct tree_branch *branch = &tree->branches.items[id];
        page_comma(out, id - 1);
        buffer_u64(out, (uint64_t)branch->node * 2 + branch->inlined, 0);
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

void write_page_stacks(struct buffer *out, const struct page *page)
{
    const struct folded_stacks *stacks = page->parts->stacks;
    const struct profile *profile = page->slice.profile;
    write_tree(out, &stacks->tree);

    AUTO_FREE uint32_t *number_of_set = ids_create(sequences_count(&profile->label_sets));
    AUTO_FREE id_array sets = {0};
    buffer_printf(out, ",\n\"foldedStacks\":%zu,\"unlabelledStacks\":%zu,\"samples\":[",
                  stacks->folded_count, stacks->unlabelled_count);
    for (size_t i = 0; i < stacks->rows.count; i++) {
        const struct folded_row *row = &stacks->rows.items[i];
        if (number_of_set[row->labels] == NO_ID) {
            number_of_set[row->labels] = (uint32_t)sets.count;
            array_push(&sets, row->labels);
        }
        page_comma(out, i);
        page_id(out, row->branch);
        page_pair(out, row->leaf == NO_ID ? row->is_folded : row->leaf + 2,
                  number_of_set[row->labels]);
        for (size_t metric = 0; metric < page->metric_count; metric++)
            page_value(out, stacks->values.items[i * page->metric_count + metric]);
    }
    buffer_putc(out, ']');
    write_label_sets(out, profile, IDS_OF(&sets));
}
