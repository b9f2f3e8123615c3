#include "analysis/graph/mean.h"

#include <float.h>
#include <math.h>

uint32_t mean_count_metric(const struct view *view)
{
    struct text name = text_of(view_metric(view)->name);
    struct text family = text_take_until(&name, '_');
    AUTO_FREE char *objects = string_format("%.*s_objects", TEXT_ARGS(family));
    uint32_t metric = profile_find_metric(view->profile, objects);
    return metric == NO_ID ? 0 : metric;
}

void mean_tree_init(struct call_tree *tree, const struct view *view,
                    const struct call_tree_options *options)
{
    const struct samples *samples = view->samples;
    uint32_t counted = mean_count_metric(view);
    /* What cost nothing still lowers a mean, so it must reach its branch. */
    AUTO_FREE double *weights = allocate(samples->rows.count, sizeof *weights);
    for (size_t row = 0; row < samples->rows.count; row++) {
        const double *values = samples_values(samples, row);
        weights[row] = fabs(values[view->metric]) + (values[counted] == 0 ? 0 : DBL_MIN);
    }
    struct call_tree_options weighted = *options;
    weighted.weights = weights;
    call_tree_init(tree, view, &weighted);

    AUTO_FREE double *own = allocate_zeroed(tree->branches.count, sizeof *own);
    AUTO_FREE double *all = allocate_zeroed(tree->branches.count, sizeof *all);
    for (size_t row = 0; row < samples->rows.count; row++) {
        struct sample_end end = tree->ends[row];
        if (end.branch == NO_ID)
            continue;
        all[end.branch] += samples_values(samples, row)[counted];
        own[end.branch] += end.last == NO_ID ? samples_values(samples, row)[counted] : 0;
    }
    for (size_t id = tree->branches.count - 1; id > 0; id--) {
        struct tree_branch *branch = &tree->branches.items[id];
        all[branch->parent] += all[id];
        branch->self = mean_per_count(branch->self, own[id]);
        branch->total = mean_per_count(branch->total, all[id]);
    }
}
