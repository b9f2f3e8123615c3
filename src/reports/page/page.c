#include "reports/page/page.h"
#include "analysis/compare/sides.h"
#include "base/escape.h"
#include "export/writer.h"
#include "reports/abridge.h"
#include "reports/page/rows.h"
#include "reports/page/sections.h"
#include "reports/pictures/box_labels.h"
#include "reports/pictures/palette.h"
#include "reports/style.h"
#include "reports/web_files.h"

/* Frames in all stacks. A larger profile would outweigh the page, which offers its folded form. */
enum { MAX_DOWNLOAD_FRAMES = 2000000 };

void page_text(struct buffer *out, const char *text)
{
    AUTO(buffer_deinit) struct buffer visible = {0};
    escape_plain(&visible, text ? text : "");
    escape_json(out, text ? buffer_string(&visible) : NULL);
}

static void write_functions(struct buffer *out, const struct page *page)
{
    const struct slice *slice = &page->slice;
    AUTO_FREE id_array present = {0};
    for (uint32_t node = 0; node < slice->nodes->count; node++)
        if (page->importance[node] >= 0)
            array_push(&present, node);
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, slice, IDS_OF(&present), 0);
    AUTO(box_labels_deinit) struct box_labels labels = {0};

    buffer_puts(out, ",\n\"functions\":[");
    for (uint32_t id = 0; id < slice->nodes->count; id++) {
        const struct node *node = &slice->nodes->items[id];
        page_comma(out, id);
        if (!names.of_node[id]) {
            buffer_puts(out, "null");
            continue;
        }
        box_labels_set(&labels, slice, &names, id);
        AUTO_FREE char *module = abridged(node->module ? node->module : "", LONGEST_SHOWN_TEXT);
        AUTO_FREE char *file = abridged(node->file ? node->file : "", LONGEST_SHOWN_TEXT);
        const char *cells[] = {node->name,
                               module,
                               file,
                               node_color(slice, id),
                               strcmp(labels.forms[0], node->name) != 0 ? labels.forms[0] : NULL,
                               labels.forms[1],
                               labels.forms[2]};
        buffer_putc(out, '[');
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            page_comma(out, i);
            page_text(out, cells[i] ? cells[i] : "");
        }
        buffer_putc(out, ']');
    }
    buffer_putc(out, ']');
}

static void write_warnings(struct buffer *out, const struct warnings *warnings)
{
    buffer_puts(out, ",\n\"warnings\":[");
    size_t count = 0;
    array_each (warning, &warnings->list)
        if (warning->code) {
            page_comma(out, count++);
            page_text(out, warning->message);
        }
    buffer_putc(out, ']');
}

void page_base64(struct buffer *out, struct bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = MIN(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < size; i++)
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= size; i++)
            buffer_putc(out, digits[group >> (18 - 6 * i) & 63]);
        buffer_repeat(out, '=', (ptrdiff_t)(3 - size));
    }
}

static const struct slice *download_slice(const struct page *page)
{
    return page->parts->download ? page->parts->download : page->report->slice;
}

static bool is_download_folded(const struct page *page)
{
    return page->joins_functions ||
           download_slice(page)->samples->stacks.items.count > MAX_DOWNLOAD_FRAMES;
}

static struct error *export_download(const struct page *page, struct buffer *out)
{
    const struct slice *slice = download_slice(page);
    if (is_download_folded(page)) {
        AUTO(folded_stacks_deinit) struct folded_stacks own = {0};
        bool is_other = page->parts->download;
        if (is_other)
            folded_stacks_init(&own, slice, PAGE_FOLDING);
        AUTO(profile_release)
        struct profile *folded = is_other
                                     ? folded_stacks_profile(&own, slice)
                                     : folded_stacks_profile(&page->stacks, &page->sites.slice);
        return export_whole(folded, slice->metric, out);
    }
    AUTO(warnings_deinit) struct warnings losses = {0}; /* of no interest to the page's author */
    return export_write(
        writers[0], &(struct export_job){slice->profile, slice, .warnings = &losses}, true, out);
}

static void write_download(struct buffer *out, const struct page *page)
{
    AUTO(buffer_deinit) struct buffer download = {0};
    struct error *error = export_download(page, &download);
    if (error)
        warnings_note(page->report->warnings, "the report lacks its download: %s", error->message);
    else
        page_base64(out, buffer_bytes(&download));
    error_destroy(error);
}

static void write_description(struct buffer *out, const struct page *page, const char *title)
{
    const struct slice *slice = page->report->slice;
    const struct unit_name *unit = page->report->options->unit;
    buffer_puts(out, "\"title\":");
    page_text(out, title);
    buffer_printf(out, ",\"metric\":%u,\"profiles\":%zu,\"rowName\":\"%s\"", slice->metric,
                  slice->profile->origin_count, granularity_name(slice->nodes->granularity));
    json_key(out, "remark");
    page_text(out, page->parts->remark ? page->parts->remark : "");
    json_flag(out, "filtered", slice->view->filtered);
    json_flag(out, "dropsWrappers", slice->view->options.drops_wrappers);
    json_flag(out, "estimatedStacks", slice->basis == BASIS_ESTIMATED);
    json_flag(out, "estimatedTotals", page->slice.basis == BASIS_ESTIMATED);
    json_flag(out, "noSource", page->parts->no_source);
    json_flag(out, "downloadIsFolded", is_download_folded(page));
    json_number(out, "heapPeriod",
                slice->profile->kind == PROFILE_HEAP ? slice->profile->period : 0);
    if (unit)
        buffer_printf(out, ",\"fixedUnit\":{\"unit\":\"%s\",\"symbol\":\"%s\",\"size\":%.0f}",
                      unit_exported_name(unit->unit), unit->symbol, unit->size);
    buffer_puts(out, ",\"changeColors\":[");
    for (size_t i = 0; i < CHANGE_COLOR_COUNT; i++) {
        page_comma(out, i);
        escape_json(out, change_colors[i]);
    }
    buffer_printf(out, "],\n\"diff\":%s,\n\"trend\":%s",
                  page->parts->diff ? page->parts->diff : "null",
                  page->parts->trend ? page->parts->trend : "null");
}

static void write_document(struct buffer *out, struct page *page)
{
    const char *title =
        page->parts->title ? page->parts->title : profile_title(page->slice.profile);
    buffer_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n<title>");
    escape_xml(out, title);
    buffer_printf(out, " · hotarc</title>\n<style>%s</style>\n</head>\n<body>%s", web_report_style,
                  web_report_body);
    buffer_puts(out, "<script id=\"data\" type=\"application/json\">{");
    write_description(out, page, title);
    write_page_costs(out, page);
    choose_page_listings(page);
    write_page_code(out, page);
    write_page_stacks(out, page);
    write_page_timeline(out, page);
    write_functions(out, page);
    write_page_listings(out, page);
    write_warnings(out, page->report->warnings);
    buffer_puts(out, "}</script>\n<script id=\"proto\" type=\"text/plain\">");
    write_download(out, page);
    buffer_printf(out, "</script>\n<script type=\"module\">%s</script>\n</body>\n</html>\n",
                  web_report_script);
}

void write_page(struct buffer *out, const struct report *report, const struct page_parts *parts)
{
    AUTO(page_rows_deinit) struct page_rows rows;
    page_rows_init(&rows, report->slice);
    struct report shown = *report;
    const struct slice *slice = shown.slice = rows.slice;
    AUTO_FREE char *remark = string_format(
        "%s%sThe %zu thinnest functions are shown as one, " THINNER_FUNCTIONS
        "; `top`, or a report with --focus, shows any.",
        parts->remark ? parts->remark : "", parts->remark ? " " : "", rows.joined_count);
    struct page_parts remarked = *parts;
    if (rows.joined_count) {
        remarked.remark = remark;
        warnings_note(report->warnings,
                      "to stay small, the report shows the %zu thinnest functions as one",
                      rows.joined_count);
    }

    struct page page = {&shown, &remarked, .metric_count = slice->profile->metrics.count,
                        .joins_functions = rows.joined_count > 0,
                        .importance = allocate(slice->nodes->count, sizeof(double))};
    for (size_t node = 0; node < slice->nodes->count; node++)
        page.importance[node] = -1;
    page_slice_init(&page.slice, &page, slice->metric, SIDES_NET);
    write_document(out, &page);
    folded_stacks_deinit(&page.stacks);
    sites_deinit(&page.sites);
    string_pool_deinit(&page.files);
    slice_deinit(&page.slice);
    free(page.instruction_of_location);
    free(page.listed.items);
    free(page.is_listed);
    free(page.importance);
}
