/* What every report is given. A report appends to a buffer and does no other output. */
#pragma once

#include "analysis/graph/graph.h"
#include "base/buffer.h"
#include "model/units.h"
#include "symbols/find/bindings.h"

enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN };

/* -n was not given, so the report chooses. 0 means every row. */
#define DEFAULT_ROWS SIZE_MAX

struct report_options {
    enum output_format format;
    enum sort_order sort;
    size_t rows;
    const struct unit_name *unit; /* NULL to fit each value */
    bool color;
    size_t width;             /* of the terminal; 0 if the output goes elsewhere */
    const char *pattern;      /* the RE operand of list, disasm and peek */
    string_array source_maps; /* OLD=NEW */
};

struct report {
    const struct slice *slice;
    const struct report_options *options;
    const void *settings; /* the command's own options; the report's header declares their type */
    struct bindings *bindings;
    const struct symbol_options *symbols;
    struct warnings *warnings; /* those so far, which JSON repeats; the report may add more */
    int output_fd;             /* what the buffer drains to, for asking who can read that */
};

typedef struct error *report_writer(const struct report *report, struct buffer *out);

static inline bool wants_records(const struct report_options *options)
{
    return options->format == FORMAT_JSON || options->format == FORMAT_CSV;
}

/* How many of `count` rows to show: text has a default limit, JSON and CSV have none. */
static inline size_t report_row_count(const struct report_options *options, size_t count,
                                      size_t text_default)
{
    size_t limit = options->rows;
    if (limit == DEFAULT_ROWS)
        limit = wants_records(options) ? 0 : text_default;
    return limit ? MIN(limit, count) : count;
}

/* What percentages are of. Means are no part of any whole, so for them it is 0. */
static inline double report_whole(const struct report *report)
{
    return report->slice->view->options.mean ? 0 : report->slice->whole;
}

/* A value of the slice's metric, for a person. */
static inline struct quantity report_quantity(const struct report *report, double value)
{
    return quantity_format(value, slice_metric(report->slice)->unit, report->options->unit);
}
