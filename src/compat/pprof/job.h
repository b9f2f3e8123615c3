/* From a loaded profile to what one of the Perl tools' output modes writes. */
#pragma once

#include "compat/pprof/reports.h"
#include "load/load.h"
#include "run/request.h"

enum pprof_output {
    PPROF_TEXT,
    PPROF_LIST,
    PPROF_DISASM,
    PPROF_WEBLIST,
    PPROF_CALLGRIND,
    PPROF_COLLAPSED,
    PPROF_RAW,
    PPROF_DOT,
    PPROF_PS,
    PPROF_PDF,
    PPROF_SVG,
    PPROF_GIF,
};

static inline bool pprof_is_listing(enum pprof_output output)
{
    return output == PPROF_LIST || output == PPROF_DISASM || output == PPROF_WEBLIST;
}

struct pprof_job {
    enum pprof_output output;
    struct pprof_choice choice; /* thread "*" makes one report for each */
    struct pprof_layout layout;
    const char *pattern;
    const char *program; /* as the user typed it, or NULL */
    bool stacks;
    bool in_shell; /* text starts with the total and the effect of the command's filters */
};

MUST_USE struct error *pprof_run_job(const struct pprof_job *job, const struct request *request,
                                     struct loaded *loaded, struct warnings *warnings,
                                     struct buffer *out);
