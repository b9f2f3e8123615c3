/* The table of Solaris prof, in its two layouts, and its summaries. */
#pragma once

#include "base/buffer.h"
#include "compat/solaris/prof_table.h"

struct prof_settings {
    char order; /* 't'ime, 'c'alls, 'n'ame or 'a'ddress */
    char radix; /* of the address column: 'o', 'x', or 0 for none */
    bool unused, no_heading, summary, demangles;
};

/* A versioned file's summary is part of its report. */
void report_prof(const struct prof_table *table, const struct prof_settings *settings, double rate,
                 struct buffer *out);
/* An old file's summary, which goes to standard error. */
void report_old_prof_summary(const struct prof_table *table, struct buffer *out);
