/* From a loaded profile to a finished report. */
#pragma once

#include "load/load.h"

/* A request's view of a loaded profile, ready for a report. It must stay in place. */
struct prepared {
    struct profile *derived; /* the profile with labels as roots, if that was asked for */
    struct view view;
    struct report report;
};

/* Needs prepared_deinit() even after an error; so does a zeroed one. */
MUST_USE struct error *prepare(const struct request *request, struct loaded *loaded,
                               struct warnings *warnings, struct prepared *prepared);
void prepared_deinit(struct prepared *prepared);

/* Prepares the view and writes the report to the request's output. */
MUST_USE struct error *run_report(const struct request *request, struct loaded *loaded,
                                  report_writer *write_report, struct warnings *warnings);
