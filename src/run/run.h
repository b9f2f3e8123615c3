/* From a loaded profile to a finished report. */
#pragma once

#include "load/load.h"
#include "run/request.h"

/* A view with the profile that it needed made. A shell keeps one until the options change. */
struct kept_view {
    char *key;               /* the options that it was made for; NULL if there is none */
    struct profile *derived; /* for a time range, labels as roots, or threads as frames */
    struct view view;
    struct stack_order order; /* unless the view is of the loaded profile */
};

/* Accepts a zeroed one. */
void kept_view_deinit(struct kept_view *kept);

/* A request's slice of a profile, ready for a report. It must stay in place. */
struct prepared {
    struct kept_view own;
    struct slice slice;
    struct report report;
};

/*
 * `profile` is the loaded one, or one made from it that has the same modules. Needs
 * prepared_deinit() even after an error; so does a zeroed one.
 */
MUST_USE struct error *prepare(const struct request *request, const struct profile *profile,
                               struct loaded *loaded, struct warnings *warnings,
                               struct prepared *prepared);
void prepared_deinit(struct prepared *prepared);

/* Prepares the slice and writes the report to the request's output. */
MUST_USE struct error *run_report_on(const struct request *request, const struct profile *profile,
                                     struct loaded *loaded, report_writer *write_report,
                                     struct warnings *warnings);

static inline struct error *run_report(const struct request *request, struct loaded *loaded,
                                       report_writer *write_report, struct warnings *warnings)
{
    return run_report_on(request, loaded->profile, loaded, write_report, warnings);
}
