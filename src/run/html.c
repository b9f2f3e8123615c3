#include "run/html.h"

#include "analysis/compare/sides.h"
#include "reports/text/diff.h"
#include "reports/text/trend.h"
#include "run/drawing.h"
#include "run/runs.h"
#include "sources/source.h"

enum { MAX_DIFF_ROWS = 5000, MAX_TREND_ROWS = 200 };

static struct error *draw_for_page(const struct report *report, const struct graph *graph,
                                   struct buffer *out)
{
    struct dot_settings settings = {DEFAULT_OUTLINE_LIMITS, graph, .bare = true};
    return draw_graph(report, &settings, "svg", out);
}

static struct error *report_html(const struct report *report, struct buffer *out)
{
    const struct slice *slice = report->slice;
    struct page_parts parts = *(const struct page_parts *)report->settings;
    if (slice->view->options.mean)
        return error_usage("means do not add up, so the report cannot show --mean");
    parts.draw_graph = draw_for_page;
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

/* For a profile made of runs that have been cut to the range and given the label roots. */
static struct request request_for_sum(const struct request *request, struct page_parts *parts)
{
    struct request page = *request;
    page.settings = parts;
    page.label_roots = page.time = NULL;
    return page;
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
    struct gate any_growth = diff_judge(&diff, 0);
    report_diff(&prepared.report, &diff, &any_growth, &json);
    options.diff = buffer_string(&json);
    AUTO_FREE char *remark = string_format("%zu old and %zu new runs; values are means per run. %s",
                                           runs.old_count, new_count, diff_noise_sentence(&diff));
    options.remark = runs.names.count > 2 ? remark : diff_noise_sentence(&diff);
    AUTO_FREE double *factors = allocate(runs.names.count, sizeof *factors);
    for (size_t run = 0; run < runs.names.count; run++)
        factors[run] = run < runs.old_count ? -1 / (double)runs.old_count : 1 / (double)new_count;
    AUTO(profile_release) struct profile *sum = profile_of_runs(&diff.table, factors);
    struct request page = request_for_sum(request, &options);
    return run_report_on(&page, sum, &runs.loaded, report_html, warnings);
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
    size_t leaks = 0;
    array_each (row, &trend.rows)
        leaks += row->shape == SHAPE_LEAK;
    prepared.report.options =
        &(struct report_options){FORMAT_JSON, .rows = MAX(leaks, MAX_TREND_ROWS)};
    report_trend(&prepared.report, &trend, &runs.names, &json);
    options.trend = buffer_string(&json);

    struct request page = request_for_sum(request, &options);
    AUTO_FREE double *factors = allocate_zeroed(runs.names.count, sizeof *factors);
    factors[runs.names.count - 1] = 1;
    AUTO(profile_release) struct profile *last = profile_of_runs(&trend.table, factors);
    AUTO(prepared_deinit) struct prepared download = {0};
    TRY(prepare(&page, last, &runs.loaded, warnings, &download));
    options.download = &download.slice;
    AUTO(profile_release) struct profile *growth = profile_of_series(&trend.table, MAX_PAGE_EVENTS);
    return run_report_on(&page, growth, &runs.loaded, report_html, warnings);
}
