/* The ways of loading that only the Perl tools' options ask for. */
#pragma once

#include "load/load.h"
#include "run/request.h"

struct pprof_load_options {
    string_array libraries; /* that ran at their link-time addresses and are not in the map */
    bool keep_signal_frames;
};

/* As load(). */
MUST_USE struct error *pprof_load(const struct request *request,
                                  const struct pprof_load_options *options,
                                  struct warnings *warnings, struct loaded *loaded);

/*
 * --symbols: standard input has a memory map and one address a line. Appends a short name, or
 * "??", for each address.
 */
MUST_USE struct error *pprof_name_addresses(const struct request *request, bool keep_templates,
                                            struct warnings *warnings, struct buffer *out);
