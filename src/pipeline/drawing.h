/* The call graph as a picture, through Graphviz. */
#pragma once

#include "reports/dot.h"

/* `format` is "dot", which needs no Graphviz, or one of its formats, such as "svg" or "pdf". */
MUST_USE struct error *draw_graph(const struct report *report, const struct dot_settings *settings,
                                  const char *format, struct buffer *out);
