/* What surrounds a pane: the heading, the tabs, the filters, and two lines of status. */
#pragma once

#include "cli/browser/pane.h"

struct status_lines {
    const char *message; /* escaped; it takes the place of the line about the cursor. Or NULL */
    const char *prompt, *typed; /* they take the place of the hints; or NULL */
    bool is_busy;
};

/* What the screen has left for a pane with these choices. */
struct area pane_area(const struct choices *choices);
/* Draws and shows everything. `menu` may be NULL; so may `pane`, while the first is being made. */
void draw_screen(struct pane *pane, struct pane *menu, struct status_lines status);
