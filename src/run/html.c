#include "run/html.h"

#include "analysis/compare/sides.h"
#include "export/writer.h"
#include "reports/text/diff.h"
#include "reports/text/trend.h"
#include "run/drawing.h"
#include "run/runs.h"
#include "sources/source.h"

enum { MAX_DIFF_ROWS = 5000, MAX_TREND_ROWS = 200 };
/* Frames in all stacks. A larger profile would outweigh the page, which offers its folded form. */
enum { MAX_DOWNLOAD_FRAMES = 2000000 };

static struct error *draw_for_page(const struct report *report, const struct graph *graph,
                                   struct buffer *out)
{
    struct dot_settings settings = {DEFAULT_OUTLINE_LIMITS, graph, .bare = true};
    return draw_graph(report, &settings, "svg", out);
}

static struct error *export_download(const struct report *report, const struct page_parts *parts,
                                     struct buffer *out)
{
    const struct slice *slice = report->slice;
    if (parts->download_is_folded) {
        AUTO(profile_release) struct profile *folded = folded_stacks_profile(parts->stacks, slice);
        return export_whole(folded, slice->metric, out);
    }
    AUTO(warnings_deinit) struct warnings losses = {0}; /* of no interest to the page's author */
    return export_write(
        writers[0], &(struct export_job){slice->profile, slice, .warnings = &losses}, true, out);
}

static struct error *report_html(const struct report *report, struct buffer *out)
{
    const struct slice *slice = report->slice;
    struct page_parts parts = *(const struct page_parts *)report->settings;
    if (slice->view->options.mean)
        return error_usage("means do not add up, so the report cannot show --mean");
    AUTO(folded_stacks_deinit) struct folded_stacks stacks;
    folded_stacks_init(&stacks, slice, PAGE_FOLDING);
    parts.stacks = &stacks;
    parts.draw_graph = draw_for_page;

    parts.download_is_folded = slice->samples->stacks.items.count > MAX_DOWNLOAD_FRAMES;
    AUTO(buffer_deinit) struct buffer download = {0};
    struct error *error = export_download(report, &parts, &download);
    if (error)
        warnings_note(report->warnings, "the report lacks its download: %s", error->message);
    error_destroy(error);
    parts.download = buffer_bytes(&download);
    write_page(out, report, &parts);
    return NULL;
}

struct error *html_of_profile(const struct request *request, struct loaded *loaded,
                              struct page_parts options, struct warnings *warnings)
{
    struct request page = *request;
    page.settings = &options;
    return run_picture(&page, loaded, report_html, warnings);
}

/* `table` is of a slice that already has the label roots. */
static struct error *html_of_runs(const struct request *request, struct runs *runs,
                                  const struct run_table *table, const double *factors,
                                  struct page_parts *parts, struct warnings *warnings)
{
    AUTO(profile_release) struct profile *sum = profile_of_runs(table, factors);
    struct request page = *request;
    page.settings = parts;
    page.label_roots = NULL;
    return run_report_on(&page, sum, &runs->loaded, report_html, warnings);
}

struct error *html_of_comparison(const struct request *request, struct page_parts options,
                                 struct warnings *warnings)
{
    AUTO(runs_deinit) struct runs runs = {0};
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(diff_deinit) struct diff diff = {0};
    TRY(load_comparison(&request->inputs, &request->versus, request, warnings, &runs));
    TRY(prepare(request, runs.loaded.profile, &runs.loaded, warnings, &prepared));
    size_t new_count = runs.names.count - runs.old_count;
    TRY(diff_init(&diff, &prepared.slice, runs.old_count, new_count));

    AUTO(buffer_deinit) struct buffer json = {0};
    prepared.report.options = &(struct report_options){FORMAT_JSON, .rows = MAX_DIFF_ROWS};
    report_diff(&prepared.report, &diff, NULL, &json);
    options.diff = buffer_string(&json);
    AUTO_FREE char *remark = string_format("%zu old and %zu new runs; values are means per run. %s",
                                           runs.old_count, new_count, diff_noise_sentence(&diff));
    options.remark = runs.names.count > 2 ? remark : diff_noise_sentence(&diff);
    AUTO_FREE double *factors = allocate(runs.names.count, sizeof *factors);
    for (size_t run = 0; run < runs.names.count; run++)
        factors[run] = run < runs.old_count ? -1 / (double)runs.old_count : 1 / (double)new_count;
    return html_of_runs(request, &runs, &diff.table, factors, &options, warnings);
}

struct error *html_of_series(const struct request *request, struct page_parts options,
                             struct warnings *warnings)
{
    AUTO(runs_deinit) struct runs runs = {0};
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(trend_deinit) struct trend trend = {0};
    TRY(load_series(&request->inputs, request, warnings, &runs));
    TRY(prepare(request, runs.loaded.profile, &runs.loaded, warnings, &prepared));
    TRY(trend_init(&trend, &prepared.slice, runs.names.count));

    AUTO(buffer_deinit) struct buffer json = {0};
    prepared.report.options = &(struct report_options){FORMAT_JSON, .rows = MAX_TREND_ROWS};
    report_trend(&prepared.report, &trend, &runs.names, &json);
    options.trend = buffer_string(&json);
    AUTO_FREE double *factors = allocate_zeroed(runs.names.count, sizeof *factors);
    factors[runs.names.count - 1] = 1;
    return html_of_runs(request, &runs, &trend.table, factors, &options, warnings);
}
