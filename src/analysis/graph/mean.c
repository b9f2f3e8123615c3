#include "analysis/graph/mean.h"

#include <float.h>
#include <math.h>

void mean_tree_init(struct call_tree *tree, const struct slice *slice,
                    const struct call_tree_options *options)
{
    const struct samples *samples = slice->samples;
    uint32_t counted = mean_count_metric(slice);
    /* What cost nothing still lowers a mean, so it must reach its branch. */
    AUTO_FREE double *weights = allocate(samples->rows.count, sizeof *weights);
    for (size_t row = 0; row < samples->rows.count; row++) {
        const double *values = samples_values(samples, row);
        weights[row] = fabs(values[slice->metric]) + (values[counted] == 0 ? 0 : DBL_MIN);
    }
    struct call_tree_options weighted = *options;
    weighted.weights = weights;
    call_tree_init(tree, slice, &weighted);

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
