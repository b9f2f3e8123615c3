/* Makes panes. It keeps the latest studies, and works ahead on them while the user reads. */
#pragma once

#include "cli/browser/job.h"
#include "cli/browser/pane.h"

enum { KEPT_STUDIES = 4 };

struct supply {
    struct workshop *workshop;
    /* Called again and again once work has taken a while; it should pause. True cancels the work.
     */
    bool (*while_waiting)(void *context);
    void *context;

    struct study *studies[KEPT_STUDIES]; /* the latest used first */
    struct job background, foreground;
    struct study *in_background;
};

/* The panes must have been destroyed. */
void supply_deinit(struct supply *supply);

/* `shown` is the pane that is on the screen, or NULL; it is what a menu lies over. */
MUST_USE struct error *supply_pane(struct supply *supply, const struct pane_place *place,
                                   const struct pane *shown, struct area area, struct pane **made);
const struct pane_kind *pane_kind_of(enum pane_id id);
