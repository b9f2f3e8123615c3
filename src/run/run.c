#include "run/run.h"

#include "analysis/view/label_roots.h"
#include "sources/output.h"

struct error *prepare(const struct request *request, struct loaded *loaded,
                      struct warnings *warnings, struct prepared *prepared)
{
    *prepared = (struct prepared){
        .report = {&prepared->view, &request->report, request->settings, &loaded->bindings,
                   &request->load.symbols, warnings},
    };
    if (request->label_roots && loaded->profile->evidence != EVIDENCE_STACKS)
        return error_usage("--label-root needs a profile with stacks and labels");
    if (request->label_roots)
        prepared->derived = profile_with_label_roots(loaded->profile, request->label_roots);
    struct view_options options = request->view;
    options.jobs = request->load.jobs;
    options.warnings = warnings;
    return view_init(&prepared->view, prepared->derived ? prepared->derived : loaded->profile,
                     &options);
}

void prepared_deinit(struct prepared *prepared)
{
    view_deinit(&prepared->view);
    profile_release(&prepared->derived);
}

struct error *run_report(const struct request *request, struct loaded *loaded,
                         report_writer *write_report, struct warnings *warnings)
{
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(output_deinit) struct output output = {0};
    progress_step(request->load.progress, "writing the report", 0);
    TRY(prepare(request, loaded, warnings, &prepared));
    TRY(output_open(&output, request->output));
    output.progress = request->load.progress;
    TRY(write_report(&prepared.report, &output.buffer));
    return output_commit(&output);
}
