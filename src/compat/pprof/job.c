#include "compat/pprof/job.h"

#include "export/raw.h"
#include "run/drawing.h"

static struct error *write_picture(struct pprof_report report, enum pprof_output output,
                                   struct buffer *out)
{
    static const char *const formats[] = {
        [PPROF_PS] = "ps2", [PPROF_PDF] = "pdf", [PPROF_SVG] = "svg", [PPROF_GIF] = "gif"};
    struct pprof_layout layout = *report.layout;
    layout.fit_page = output == PPROF_PDF;
    layout.thick_edges = output == PPROF_SVG;
    report.layout = &layout;
    AUTO(buffer_deinit) struct buffer dot = {0};
    AUTO(buffer_deinit) struct buffer picture = {0};
    TRY(pprof_write_dot(&report, &dot));
    TRY(run_graphviz(&dot, formats[output], &picture));
    if (output == PPROF_SVG)
        write_movable_svg(out, buffer_string(&picture));
    else
        buffer_add(out, picture.data, picture.size);
    return NULL;
}

static void write_raw(const struct pprof_report *report, struct buffer *out)
{
    const struct pprof_selection *selection = report->selection;
    struct symbolized_contents contents = {selection->slice.profile, &selection->stacks,
                                           selection->slice.metric,  selection->names.tags,
                                           report->program,          selection->names.full_names};
    symbolized_write(&contents, report->warnings, out);
}

static bool has_heading(const struct pprof_job *job, const struct pprof_selection *selection)
{
    if (job->in_shell)
        return job->output <= PPROF_DISASM;
    return job->output == PPROF_TEXT && selection->total != 0;
}

static struct error *write_report(const struct pprof_job *job, const struct pprof_report *report,
                                  struct buffer *out)
{
    if (has_heading(job, report->selection))
        pprof_write_heading(report, &job->choice, out);
    switch (job->output) {
    case PPROF_TEXT:
        if (job->stacks)
            pprof_write_stacks(report, out);
        pprof_write_table(report, out);
        return NULL;
    case PPROF_LIST:
        return pprof_write_list(report, out);
    case PPROF_DISASM:
        return pprof_write_disasm(report, out);
    case PPROF_WEBLIST:
        return pprof_write_weblist(report, out);
    case PPROF_CALLGRIND:
        pprof_write_callgrind(report, out);
        return NULL;
    case PPROF_COLLAPSED:
        pprof_write_collapsed(report, out);
        return NULL;
    case PPROF_RAW:
        write_raw(report, out);
        return NULL;
    case PPROF_DOT:
        return pprof_write_dot(report, out);
    default:
        return write_picture(*report, job->output, out);
    }
}

static struct error *run_once(const struct pprof_job *job, const struct request *request,
                              struct loaded *loaded, struct warnings *warnings, struct buffer *out)
{
    struct pprof_choice choice = job->choice;
    choice.no_inlines = pprof_is_listing(job->output);
    AUTO(pprof_selection_deinit) struct pprof_selection selection = {0};
    TRY(pprof_selection_init(&selection, loaded->profile, &loaded->bindings, &choice, warnings));
    struct pprof_report report = {&selection,
                                  &job->layout,
                                  job->program ? job->program : profile_title(loaded->profile),
                                  job->pattern,
                                  &request->report.source_maps,
                                  &loaded->bindings,
                                  &request->load.symbols,
                                  warnings};
    return write_report(job, &report, out);
}

struct error *pprof_run_job(const struct pprof_job *job, const struct request *request,
                            struct loaded *loaded, struct warnings *warnings, struct buffer *out)
{

    const char *wanted = job->choice.thread;
    if (!wanted)
        return run_once(job, request, loaded, warnings, out);

    AUTO_FREE string_array threads = {0};
    pprof_threads(loaded->profile, &threads);
    bool wants_all = strcmp(wanted, "*") == 0;

    struct pprof_job one = *job;
    one.choice.thread = NULL;
    array_each (thread, &threads) {
        if (!wants_all && strcmp(wanted, *thread) != 0)
            continue;
        one.choice.thread = *thread;
        TRY(run_once(&one, request, loaded, warnings, out));
    }
    if (!one.choice.thread)
        warnings_note(warnings,
                      "the profile has no samples of thread %s; `hotarc labels` lists its threads",
                      wanted);
    return NULL;
}
