#include "reports/timeline/timeline.h"
#include "analysis/view/thread_frames.h"
#include "cli/command.h"
#include "model/time_range.h"

static struct error *parse_step(const char *value, void *field)
{
    int64_t *step = field;
    return time_parse(text_of(value), step) && *step > 0
               ? NULL
               : error_usage("not a time such as 0.5 or 100ms");
}

static const struct option_spec own_options[] = {
    {"step", 0, OPTION_CUSTOM, offsetof(struct timeline_settings, step), "TIME",
     .help = "the length of one column or value, such as 100ms", .parse = parse_step},
    {0},
};
static const struct option_group own_group = {"Options of timeline", own_options,
                                              .in_settings = true};

static bool chooses_stacks(const struct view_options *view)
{
    return view->focus || view->ignore || view->show || view->show_from ||
           view->label_focus.count || view->label_ignore.count;
}

static struct error *draw_heap(struct request *request, struct loaded *loaded,
                               struct warnings *warnings)
{
    bool is_other_metric = request->metric && strcmp(request->metric, PEAK_METRIC) != 0 &&
                           strcmp(request->metric, "inuse_space") != 0;
    if (is_other_metric || chooses_stacks(&request->view))
        return error_usage("a heap recording keeps the times of its bytes in use as a whole; "
                           "`hotarc trend` follows parts of it through its dumps");
    request->metric = PEAK_METRIC;
    if (request->view.granularity == BY_THREAD)
        request->view.granularity = BY_FUNCTION;
    request->lists_threads = true;
    return run_report(request, loaded, report_heap_timeline, warnings);
}

static struct error *draw_timeline(const struct request *given, struct loaded *loaded,
                                   struct warnings *warnings)
{
    if (given->report.sort != SORT_DEFAULT || given->view.mean)
        return error_usage("--sort and --mean do not apply to a timeline");
    const struct profile *profile = loaded->profile;
    struct request request = *given;
    if (profile->heap.levels.count && profile->heap.step)
        return draw_heap(&request, loaded, warnings);
    TRY(profile_require_times(profile));
    if (request.view.granularity == BY_THREAD && !names_threads(profile, BY_THREAD)) {
        warnings_note(warnings, "this profile does not say which thread did what, so the rows are "
                                "functions");
        request.view.granularity = BY_FUNCTION;
    }
    return run_report(&request, loaded, report_timeline, warnings);
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = "INPUT...",
    .summary = "when each thread ran, and the phases of the run",
    .description =
        "Draws the cost over time, with a row for each thread or what --by names, and\n"
        "lists the run's phases with the range to give to --time. For a heap recording it\n"
        "draws the memory in use and marks the peak.\n",
    .examples = "hotarc timeline hotarc.pb.gz\n"
                "hotarc timeline perf.data --by function --time 2..3\n",
    .groups = {&own_group, TABLE_GROUPS},
    .settings_size = sizeof(struct timeline_settings),
    .uses_times = true,
    .prefers_threads = true,
    .use_profile = draw_timeline,
};
