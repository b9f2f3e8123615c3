/* The call graph in Graphviz's DOT language. A box's id is "n" and its node in the slice. */
#pragma once

#include "analysis/graph/outline.h"
#include "reports/report.h"

struct dot_settings {
    struct outline_limits limits;
    const struct graph *graph; /* of the slice, with edges, if the caller has it; else NULL */
    /*
     * For a page: without heading or background, and with a line for self in every box. An arrow's
     * id is "e", or "b" if it is dashed, then "CALLER.CALLEE".
     */
    bool bare;
};

/* About as much as can be read on a laptop's screen. */
#define DEFAULT_OUTLINE_LIMITS                                      \
    {                                                               \
        .nodes = 24, .node_fraction = 0.005, .edge_fraction = 0.005 \
    }

/* The inside of a quoted string: `text`, escaped and abridged to what Graphviz takes. */
void write_dot_text(struct buffer *out, const char *text);

void write_dot(struct buffer *out, const struct report *report,
               const struct dot_settings *settings);

/* Graphviz's SVG with a script that, in a browser, fits it to the window and moves and zooms it. */
void write_movable_svg(struct buffer *out, const char *svg);
