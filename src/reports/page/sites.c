#include "reports/abridge.h"
#include "reports/page/sections.h"

/*
 * A file is known by the first frame that is in it. A part is a function or one of its clones. An
 * owner is the function that filters match, if the rows are something else.
 */
enum { NODE, FILE_FRAME, LINE, INSTRUCTION, PART, INLINED, WRAPPER, OWNER, SITE_KEY_SIZE };

static void find_sites(struct page *page)
{
    const struct profile *profile = page->slice.profile;
    const struct nodes *rows = page->slice.nodes;
    struct sites *sites = &page->sites;
    AUTO_FREE bool *is_listed = allocate_zeroed(rows->count, sizeof *is_listed);
    array_each (node, &page->listed)
        is_listed[*node] = true;
    AUTO(map_deinit) struct map first_of_file = {0};
    sites->nodes = (struct nodes){.of_frame = ids_create(profile->frames.count),
                                  .granularity = rows->granularity};
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        uint32_t node = rows->of_frame[id];
        bool is_joined = rows->granularity == BY_FUNCTION && rows->items[node].function == NO_ID;
        uint32_t *file = map_slot(&first_of_file, (uintptr_t)frame_file(profile, frame));
        *file = MIN(*file, id);
        const uint32_t key[SITE_KEY_SIZE] = {
            [NODE] = node,
            [FILE_FRAME] = is_joined ? NO_ID : *file,
            [LINE] = is_listed[node] ? frame->line : NO_ID,
            [INSTRUCTION] = page->instruction_of_location[frame->location],
            [PART] = rows->items[node].function == NO_ID ? NO_ID : frame->function,
            [INLINED] = frame_is_inlined(profile, id),
            [WRAPPER] = page->slice.view->is_wrapper && page->slice.view->is_wrapper[id],
            [OWNER] =
                rows->granularity == BY_FUNCTION ? NO_ID : view_function(page->slice.view, id),
        };
        uint32_t site = sequences_intern(&sites->keys, (struct ids){key, SITE_KEY_SIZE});
        if (site == sites->nodes.count) {
            array_push(&sites->nodes, rows->items[node]);
            sites->nodes.items[site].frame = id;
        }
        sites->nodes.of_frame[id] = site;
    }
}

/* Recorded costs divide each metric among callers in its own way, so each has its own estimate. */
static void estimate_each_metric(struct page *page)
{
    struct samples *all = &page->sites.estimated;
    *all = (struct samples){.metric_count = page->metric_count};
    AUTO_FREE double *values = allocate_zeroed(page->metric_count, sizeof *values);
    for (uint32_t metric = 0; metric < page->metric_count; metric++) {
        AUTO(slice_deinit) struct slice slice;
        slice_init(&slice, page->slice.view, (struct slice_options){metric, .needs_stacks = true});
        for (size_t row = 0; row < slice.samples->rows.count; row++) {
            values[metric] = samples_values(slice.samples, row)[metric];
            if (values[metric] != 0)
                samples_add(all, samples_stack(slice.samples, row),
                            slice.samples->rows.items[row].labels, values);
        }
        values[metric] = 0;
    }
}

void sites_init(struct page *page)
{
    const struct slice *stacks = page->report->slice;
    struct sites *sites = &page->sites;
    find_sites(page);
    struct slice_options options = {stacks->metric, .needs_stacks = true, .nodes = &sites->nodes,
                                    .samples = stacks->samples};
    if (stacks->profile->evidence == EVIDENCE_COSTED_ARCS && page->metric_count > 1) {
        estimate_each_metric(page);
        options.samples = &sites->estimated;
    }
    sites->view = *stacks->view;
    sites->view.is_wrapper = NULL;
    slice_init(&sites->slice, &sites->view, options);
}

void sites_deinit(struct sites *sites)
{
    slice_deinit(&sites->slice);
    samples_deinit(&sites->estimated);
    sequences_deinit(&sites->keys);
    nodes_deinit(&sites->nodes);
}

static void write_owners(struct buffer *out, const struct profile *profile, struct ids owners)
{
    buffer_puts(out, ",\n\"owners\":[");
    for (size_t i = 0; i < owners.count; i++) {
        const struct function *function = &profile->functions.items[owners.items[i]];
        page_comma(out, i);
        buffer_puts(out, "{\"forms\":[],\"name\":");
        page_text(out, function->name);
        AUTO_FREE char *module =
            abridged(function->module ? function->module : "", LONGEST_SHOWN_TEXT);
        json_key(out, "module");
        page_text(out, module);
        buffer_putc(out, '}');
    }
    buffer_putc(out, ']');
}

void write_sites(struct buffer *out, struct page *page, struct ids sites)
{
    const struct profile *profile = page->slice.profile;
    AUTO(map_deinit) struct map files = {0};
    AUTO(first_uses_deinit) struct first_uses owners = {ids_create(profile->functions.count)};
    buffer_puts(out, ",\n\"sites\":[");
    for (size_t i = 0; i < sites.count; i++) {
        const uint32_t *key = sequences_get(&page->sites.keys, sites.items[i]).items;
        page->importance[key[NODE]] = MAX(page->importance[key[NODE]], 0);
        uint32_t *file = map_slot(&files, key[FILE_FRAME]);
        if (*file == NO_ID && key[FILE_FRAME] != NO_ID)
            *file = page_file(page, frame_file(profile, &profile->frames.items[key[FILE_FRAME]]));
        uint32_t fields[SITE_KEY_SIZE];
        memcpy(fields, key, sizeof fields);
        fields[FILE_FRAME] = *file;
        fields[OWNER] = number_of(&owners, key[OWNER]);
        for (size_t field = 0; field < SITE_KEY_SIZE; field++) {
            page_comma(out, i + field);
            page_id(out, fields[field]);
        }
    }
    buffer_putc(out, ']');
    write_owners(out, profile, IDS_OF(&owners.used));
}
