/* What the pictures need from beyond their slice: Graphviz, and both sides of a --base. */
#pragma once

#include "reports/pictures/dot.h"
#include "run/run.h"

/* Lays out DOT text and appends the picture, in a format such as "svg" or "pdf". */
MUST_USE struct error *run_graphviz(const struct buffer *dot, const char *format,
                                    struct buffer *out);

/* `format` is "dot", which needs no Graphviz, or one of its formats, such as "svg" or "pdf". */
MUST_USE struct error *draw_graph(const struct report *report, const struct dot_settings *settings,
                                  const char *format, struct buffer *out);

/* As run_report(), but with --base the slice has both sides (analysis/compare/sides.h). */
MUST_USE struct error *run_picture(const struct request *request, struct loaded *loaded,
                                   report_writer *write_report, struct warnings *warnings);
