/* Ever shorter forms of a name, of which a box shows the longest that fits. */
#pragma once

#include "reports/short_names.h"

enum { LABEL_FORMS = 3 };

/* As "a::B<…>::f(…) const", "a::B::f" and "f". Each is NULL if it is no shorter than the last. */
struct box_labels {
    const char *forms[LABEL_FORMS];
    struct buffer bare;
};

/* `names` must have the node. The result of an earlier call is lost. */
void box_labels_set(struct box_labels *labels, const struct slice *slice,
                    const struct short_names *names, uint32_t node);
void box_labels_deinit(struct box_labels *labels);
