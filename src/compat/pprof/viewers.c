#include "compat/pprof/viewers.h"

#include <inttypes.h>

#include "base/files.h"
#include "cli/terminal.h"
#include "sources/folder.h"
#include "sources/output.h"
#include "sources/tool.h"

enum pprof_output pprof_picture_for(enum pprof_viewer viewer)
{
    if (viewer == VIEWER_GV)
        return PPROF_PS;
    return viewer == VIEWER_EVINCE ? PPROF_PDF : PPROF_SVG;
}

static struct error *write_to(const char *path, const struct pprof_job *job,
                              const struct request *request, struct loaded *loaded,
                              struct warnings *warnings)
{
    bool is_binary =
        job->output == PPROF_RAW || job->output == PPROF_PDF || job->output == PPROF_GIF;
    if (is_binary && is_terminal_output(path))
        return error_usage("this output is binary, so it is not written to a terminal; add >FILE");
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    output.progress = request->load.progress;
    progress_step(output.progress, "writing the report", 0);
    TRY(pprof_run_job(job, request, loaded, warnings, &output.buffer));
    progress_hide(output.progress);
    return output_commit(&output);
}

static struct error *launch(struct pprof_delivery delivery, const char *path, bool wait)
{
    /* Ctrl-C ends the viewer, and leaves us to remove its file. */
    AUTO(interrupt_restore) struct sigaction before;
    interrupt_catch(&before);
    if (delivery.viewer == VIEWER_BROWSER)
        return tool_browse(path);
    if (delivery.viewer == VIEWER_GV) {
        AUTO_FREE char *scale = string_format("--scale=%" PRId64, delivery.scale);
        return tool_launch((const char *[]){"gv", scale, path, NULL}, "gv", wait);
    }
    const char *program = delivery.viewer == VIEWER_EVINCE ? "evince" : "kcachegrind";
    return tool_launch((const char *[]){program, path, NULL}, program, wait);
}

struct error *pprof_deliver(const struct pprof_job *job, struct pprof_delivery delivery,
                            const struct request *request, struct loaded *loaded,
                            struct warnings *warnings)
{
    static const char *const names[] = {
        [PPROF_WEBLIST] = "listing.html", [PPROF_CALLGRIND] = "callgrind.out",
        [PPROF_PS] = "graph.ps",          [PPROF_PDF] = "graph.pdf",
        [PPROF_SVG] = "graph.svg",
    };
    if (delivery.viewer == VIEWER_NONE || request->output)
        return write_to(request->output, job, request, loaded, warnings);

    AUTO(scratch_release) char *folder = NULL;
    TRY(scratch_create(&folder));
    AUTO_FREE char *path = path_join(folder, names[job->output]);
    bool wait = !job->in_shell && delivery.viewer != VIEWER_BROWSER;
    TRY(write_to(path, job, request, loaded, warnings));
    TRY(launch(delivery, path, wait));
    if (!wait) { /* a viewer that is still running needs its file */
        warnings_note(warnings, "showing %s", path);
        free(folder);
        folder = NULL;
    }
    return NULL;
}
