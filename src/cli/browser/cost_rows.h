/* Draws rows of costs and names as `top` does. Only those in view are written. */
#pragma once

#include "cli/browser/pane.h"

struct cost_row {
    struct cost cost;
    bool has_self, has_total;
    double whole;               /* what its percentages are of; 0 for none */
    double bar;                 /* from -1 to 1 */
    const char *before, *after; /* around the name; may be NULL */
    const char *label;          /* in place of a node's name */
    bool is_bold;
};

/* Columns only widen, so that scrolling does not shake them. Zero at first. */
struct cost_columns {
    int value, calls, module;
    bool hides_self, hides_self_share;
    const char *title;         /* of the names */
    enum sort_order sorted_by; /* the column to mark; SORT_DEFAULT for none */
};

typedef struct cost_row cost_row_source(const struct pane *pane, const struct pane_row *row);

void draw_cost_rows(struct pane *pane, struct cost_columns *columns, cost_row_source *row_of);
