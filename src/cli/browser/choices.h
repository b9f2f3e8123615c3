/* What the user has chosen to count. A change makes new choices, so that Back finds the old ones.
 */
#pragma once

#include "analysis/view/picks.h"
#include "run/run.h"

struct choices {
    struct view_options view; /* its lists are borrowed */
    const char *metric, *time;
    const char *thread;           /* the name of the chosen thread, pool or process; or NULL */
    const char *thread_labels[2]; /* the conditions that select it, as --label takes them */
};

/* Whatever must outlive the view that it came from, until the browser ends. Zeroed, it is empty. */
struct keepsakes {
    struct string_pool strings;
    ARRAY(void *) blocks;
};

void keepsakes_deinit(struct keepsakes *kept);
/* NULL for NULL. */
const char *keep_string(struct keepsakes *kept, const char *string);
struct node keep_node(struct keepsakes *kept, struct node node);
/* A copy to change. */
NEVER_NULL struct choices *choices_copy(struct keepsakes *kept, const struct choices *choices);

/* Puts a row of the slice before `earlier`. */
NEVER_NULL const struct pick *pick_row(struct keepsakes *kept, const struct slice *slice,
                                       uint32_t node, const struct pick *earlier);
/* `node` is a thread, pool or process. NO_ID is all of them. */
MUST_USE struct error *choose_thread(struct keepsakes *kept, struct choices *choices,
                                     const struct slice *slice, enum granularity by, uint32_t node);
bool is_chosen_thread(const struct choices *choices, const struct slice *slice, uint32_t node);
/* Leaves only the metric, and what counts as a function. */
void choices_clear_filters(struct choices *choices);
/* "thread worker (12) · focus parse", escaped; nothing without filters. */
void write_filters(struct buffer *out, const struct choices *choices);
