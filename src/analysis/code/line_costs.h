/*
 * What each source line of each function cost. An inlined function has lines of its own, and its
 * cost is in the total of the line that calls it; with `no_inlines` it is that line's self cost.
 */
#pragma once

#include "analysis/code/site_costs.h"
#include "analysis/code/source_files.h"

struct line_cost {
    uint32_t function; /* as view_function() gives it */
    const char *file;  /* NULL if unknown */
    uint32_t line;     /* 0 if unknown */
    struct site_cost cost;
};

/* A borrowed run of lines. */
struct line_span {
    const struct line_cost *items;
    size_t count;
};

struct line_costs {
    ARRAY(struct line_cost) lines;
    struct groups of_function;
};

/* `wanted` is by function; NULL for all. */
void line_costs_init(struct line_costs *costs, const struct slice *slice, const bool *wanted);
void line_costs_deinit(struct line_costs *costs);

/* The lines with a cost or calls: those of the function's own file first, then by file and line. */
struct line_span line_costs_of(const struct line_costs *costs, uint32_t function);
/* Takes the lines of one file from the front of `rest`, which must not be empty. */
struct line_span line_span_take_file(struct line_span *rest);

struct line_range {
    uint32_t first, last; /* both 0 if no line is known */
};

/*
 * What to show of one file's lines: from the function's heading, if it is in that file, to its
 * closing brace, if that can be told from the indentation.
 */
struct line_range line_range_of(const struct function *function, struct line_span lines,
                                const struct source_file *source);
