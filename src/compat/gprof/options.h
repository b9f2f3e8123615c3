/* GNU gprof's command line. */
#pragma once

#include "compat/gprof/counts.h"
#include "compat/gprof/report.h"
#include "export/gmon.h"

enum gprof_output {
    GPROF_FLAT = 1 << 0,
    GPROF_GRAPH = 1 << 1,
    GPROF_COUNTS = 1 << 2,
    GPROF_SOURCE = 1 << 3,
    GPROF_FUNCTION_ORDER = 1 << 4,
    GPROF_FILE_ORDER = 1 << 5,
    GPROF_SUM = 1 << 6,
    GPROF_FILE_INFO = 1 << 7,
};

struct gprof_options {
    unsigned outputs;  /* none means the usual ones */
    unsigned declined; /* those that are then left out */
    struct gprof_request request;
    struct gprof_style style;
    struct annotation_style annotation;
    bool separate_files;
    string_array source_paths; /* each is a list with colons */
    const char *symbol_list, *object_map;
    const char *input_format; /* NULL to recognise it */
    enum gmon_layout sum_layout;

    const char *program;
    string_array profiles;
    const char *message; /* the help or the version, to print instead of doing anything */
    string_array words;  /* the arguments, with each @file read; owns the strings above */
};

/* Needs gprof_options_deinit() even after an error. */
MUST_USE struct error *gprof_options_parse(struct gprof_options *options, int count,
                                           char **arguments, struct warnings *warnings);
void gprof_options_deinit(struct gprof_options *options);
