/* What is asked for. The command line, the shell and the old tools' front ends all make one. */
#pragma once

#include "load/options.h"
#include "reports/report.h"
#include "sources/output.h"

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct request {
    string_array inputs;
    string_array versus; /* the inputs after --vs */
    struct load_options load;
    struct view_options view;
    const char *metric;                            /* NULL for the profile's default */
    bool needs_stacks, walks_often, lists_threads; /* as in struct command */
    bool keep_wrappers;
    const char *label_roots;
    const char *time; /* A..B */
    struct report_options report;
    void *settings; /* the command's own options; owned */
    const char *output;
    enum color_choice color;
    struct paging paging;
    bool no_pager;
    bool strict;
    struct kept_view *kept; /* a shell's, which outlives its requests (run.h); else NULL */
};

/* Strings are borrowed; the arrays that list them, and `settings`, are owned. */
void request_init(struct request *request);
void request_deinit(struct request *request);
/* As output_open(), for the request's report: with its progress line and its pager. */
MUST_USE struct error *request_open_output(const struct request *request, struct output *output);
/* A copy with its own arrays and no settings. */
void request_copy(struct request *copy, const struct request *request);
