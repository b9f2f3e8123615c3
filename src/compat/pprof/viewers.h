/* Sends a report of the Perl tools to a file, or to the program that shows it. */
#pragma once

#include "compat/pprof/job.h"

enum pprof_viewer { VIEWER_NONE, VIEWER_GV, VIEWER_EVINCE, VIEWER_BROWSER, VIEWER_KCACHEGRIND };

struct pprof_delivery {
    enum pprof_viewer viewer; /* without one, or with an `output` in the request, it goes there */
    int64_t scale;            /* gv's */
};

/* The picture that a viewer of graphs takes. */
enum pprof_output pprof_picture_for(enum pprof_viewer viewer);

/*
 * A viewer's file is in a private folder. Outside the shell this waits for the viewer and removes
 * it, unless that is a browser, which returns before it has read the file.
 */
MUST_USE struct error *pprof_deliver(const struct pprof_job *job, struct pprof_delivery delivery,
                                     const struct request *request, struct loaded *loaded,
                                     struct warnings *warnings);
