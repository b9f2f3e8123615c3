/*
 * The command line of the Perl pprof and jeprof. As with Perl's Getopt::Long, options may follow
 * operands, take one or two dashes, ignore case, be cut to a unique prefix and be negated by "no".
 */
#pragma once

#include "compat/pprof/job.h"
#include "compat/pprof/load.h"

enum pprof_tool { TOOL_PPROF = 1, TOOL_JEPROF = 2 };

/* Modes that are not simply an output; they follow those of enum pprof_output. */
enum pprof_mode {
    MODE_GV = PPROF_GIF + 1,
    MODE_EVINCE,
    MODE_WEB,
    MODE_SYMBOLS,
    MODE_INTERACTIVE,
    MODE_COUNT,
};

/* Strings are borrowed from the arguments. */
struct pprof_options {
    enum pprof_tool tool;
    string_array operands;
    int mode; /* an enum pprof_output or enum pprof_mode */
    struct pprof_job job;
    struct pprof_load_options load;
    const char *base, *library_prefixes;
    size_t seconds;
    int64_t scale;
    bool help, version, self_test;

    /* As typed, before they are checked against each other. */
    bool modes[MODE_COUNT], granularities[4], heap_values[4], lock_values[3];
    const char *list, *disasm;
    union {
        bool flag;
        size_t count;
        const char *string;
    } unused;
};

static inline const char *pprof_tool_name(enum pprof_tool tool)
{
    return tool == TOOL_JEPROF ? "jeprof" : "pprof";
}

/* Needs pprof_options_deinit() even after an error. */
MUST_USE struct error *pprof_options_parse(struct pprof_options *options, enum pprof_tool tool,
                                           int count, char *const *arguments);
void pprof_options_deinit(struct pprof_options *options);

void pprof_write_help(enum pprof_tool tool, struct buffer *out);
