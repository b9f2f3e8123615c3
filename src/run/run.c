#include "run/run.h"

#include "analysis/view/label_roots.h"
#include "analysis/view/thread_frames.h"
#include "base/escape.h"
#include "model/merge.h"
#include "sources/output.h"

void kept_view_deinit(struct kept_view *kept)
{
    view_deinit(&kept->view);
    stack_order_deinit(&kept->order);
    profile_release(&kept->derived);
    free(kept->key);
    kept->key = NULL;
}

/* Equal for requests whose views match the same. The caller frees it. */
static char *view_key(const struct request *request, const struct view_options *options)
{
    const char *patterns[] = {request->time,      request->label_roots, options->focus,
                              options->ignore,    options->hide,        options->show,
                              options->show_from, options->prune_from,  options->subject};
    const string_array lists[] = {
        {patterns, COUNT_OF(patterns)}, options->label_focus, options->label_ignore};
    struct buffer key = {0};
    buffer_printf(&key, "%d %d %d %d %d %d", request->view.granularity, request->lists_threads,
                  options->no_inlines, options->keep_clones, options->blame_user_code,
                  options->drops_wrappers);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        buffer_putc(&key, ';');
        array_each (string, &lists[i])
            escape_json(&key, *string);
    }
    return buffer_release(&key);
}

static struct error *make_view(struct kept_view *kept, const struct request *request,
                               const struct profile *profile, const struct view_options *options)
{
    enum granularity by = request->view.granularity;
    bool needs_cut = request->time && !profile->timeline.is_cut;
    if (!needs_cut && !request->label_roots && !is_by_thread(by))
        return view_init(&kept->view, profile, options);
    if (request->label_roots && profile->evidence != EVIDENCE_STACKS)
        return error_usage("--label-root needs a profile with stacks and labels");
    kept->derived = profile_copy(profile);
    struct time_range range;
    TRY(time_range_parse(request->time, &range));
    if (needs_cut)
        TRY(profile_cut(kept->derived, range));
    if (request->label_roots)
        add_label_roots(kept->derived, request->label_roots);
    if (!is_by_thread(by))
        return view_init(&kept->view, kept->derived, options);
    /* No thread has the same id in two runs. */
    bool shows_ids = !request->versus.count && !request->load.bases.count;
    uint32_t *frames = NULL;
    TRY(add_thread_frames(kept->derived, by, shows_ids, &frames));
    struct error *error = view_init(&kept->view, kept->derived, options);
    kept->view.thread_frames = frames;
    return error;
}

static struct error *keep_view(struct kept_view *kept, const struct request *request,
                               const struct profile *profile)
{
    struct view_options options = request->view;
    options.jobs = request->load.jobs;
    if (is_by_thread(options.granularity) && !request->lists_threads)
        options.granularity = BY_FUNCTION;
    options.drops_wrappers =
        profile->kind == PROFILE_HEAP && !request->keep_wrappers && !request->load.all_frames;
    options.subject = options.drops_wrappers ? request->report.pattern : NULL;
    AUTO_FREE char *key = view_key(request, &options);
    if (kept->key && strcmp(kept->key, key) == 0) {
        kept->view.options = options; /* the strings were the last request's */
        return NULL;
    }
    kept_view_deinit(kept);
    TRY(make_view(kept, request, profile, &options));
    kept->key = string_copy(key);
    return NULL;
}

struct error *prepare(const struct request *request, const struct profile *profile,
                      struct loaded *loaded, struct warnings *warnings, struct prepared *prepared)
{
    *prepared = (struct prepared){
        .report = {&prepared->slice, &request->report, request->settings, &loaded->bindings,
                   &request->load.symbols, warnings},
    };
    struct slice_options options = {.needs_stacks = request->needs_stacks, .warnings = warnings};
    struct kept_view *kept =
        request->kept && profile == loaded->profile ? request->kept : &prepared->own;
    TRY(keep_view(kept, request, profile));
    struct stack_order *order =
        kept->view.profile == loaded->profile ? &loaded->order : &kept->order;
    if (request->walks_often && !order->samples)
        stack_order_init(order, kept->view.profile, request->load.jobs);
    kept->view.order = order;
    TRY(choose_metric(kept->view.profile, request->metric, &options.metric));
    if (request->view.mean && options.metric == profile_find_metric(profile, PEAK_METRIC))
        return error_usage("--mean needs a count of blocks, which " PEAK_METRIC " does not have");
    slice_init(&prepared->slice, &kept->view, options);
    return NULL;
}

void prepared_deinit(struct prepared *prepared)
{
    slice_deinit(&prepared->slice);
    kept_view_deinit(&prepared->own);
}

struct error *run_report_on(const struct request *request, const struct profile *profile,
                            struct loaded *loaded, report_writer *write_report,
                            struct warnings *warnings)
{
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(output_deinit) struct output output = {0};
    progress_step(request->load.progress, "writing the report", 0);
    TRY(prepare(request, profile, loaded, warnings, &prepared));
    TRY(request_open_output(request, &output));
    prepared.report.output_fd = output.fd;
    TRY(write_report(&prepared.report, &output.buffer));
    return output_commit(&output);
}
