#include "reports/text/trend.h"
#include "cli/command.h"
#include "run/runs.h"
#include "sources/output.h"

enum { ENOUGH_DUMPS = 4 };

static struct error *run_trend(struct request *request, struct outcome *outcome)
{
    if (request->report.sort != SORT_DEFAULT)
        return error_usage(
            "--sort does not apply to a trend, which lists the likeliest leak first");
    AUTO(runs_deinit) struct runs runs = {0};
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(trend_deinit) struct trend trend = {0};
    AUTO(output_deinit) struct output output = {0};
    TRY(load_series(&request->inputs, request, &outcome->warnings, &runs));
    TRY(prepare(request, runs.loaded.profile, &runs.loaded, &outcome->warnings, &prepared));
    TRY(trend_init(&trend, &prepared.slice, runs.names.count));
    trend.times = runs.times.count ? runs.times.items : NULL;
    if (trend.cumulative)
        warnings_note(&outcome->warnings,
                      "%s counts freed memory too, so it always grows; leaks show in inuse_space",
                      slice_metric(&prepared.slice)->name);
    else if (runs.names.count < ENOUGH_DUMPS)
        warnings_note(&outcome->warnings,
                      "%zu dumps can hardly tell a leak from a cache that is filling; take more",
                      runs.names.count);

    progress_hide(request->load.progress);
    TRY(request_open_output(request, &output));
    report_trend(&prepared.report, &trend, &runs.names, &output.buffer);
    return output_commit(&output);
}

const struct command trend_command = {
    .name = "trend",
    .operands = "DUMP...",
    .summary = "what grows across a series of heap dumps",
    .description =
        "Follows each function through the dumps of one process, in the order of their\n"
        "sequence numbers. It tells a leak from a cache that swings or has filled up, and\n"
        "shows where each leak is allocated. A folder stands for the dumps in it.\n",
    .examples = "hotarc trend jeprof.4242.*.heap\n"
                "hotarc record --heap -- ./server; hotarc trend hotarc.dumps\n"
                "hotarc trend app.*.heap --by line\n",
    .lists_threads = true,
    .groups = {TABLE_GROUPS},
    .run = run_trend,
};
