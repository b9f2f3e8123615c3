#include "model/samples.h"

#include <math.h>

void samples_deinit(struct samples *samples)
{
    sequences_deinit(&samples->stacks);
    free(samples->rows.items);
    free(samples->values.items);
    free(samples->first_row_of_stack.items);
    map_deinit(&samples->other_rows);
    *samples = (struct samples){0};
}

/* The sample's row, which is the next free one if the sample is new. */
static uint32_t find_row(struct samples *samples, struct sample sample)
{
    uint32_t next = (uint32_t)samples->rows.count;
    if (sample.stack == samples->first_row_of_stack.count) {
        array_push(&samples->first_row_of_stack, next);
        return next;
    }
    uint32_t first = samples->first_row_of_stack.items[sample.stack];
    if (samples->rows.items[first].labels == sample.labels)
        return first;
    uint32_t *row = map_slot(&samples->other_rows, map_pair(sample.stack, sample.labels));
    if (*row == NO_ID)
        *row = next;
    return *row;
}

uint32_t samples_add_row(struct samples *samples, struct sample sample, const double *values)
{
    uint32_t row = find_row(samples, sample);
    if (row == samples->rows.count) {
        array_push(&samples->rows, sample);
        for (size_t metric = 0; metric < samples->metric_count; metric++)
            array_push(&samples->values, values[metric]);
        return row;
    }
    for (size_t metric = 0; metric < samples->metric_count; metric++)
        samples->values.items[row * samples->metric_count + metric] += values[metric];
    return row;
}

uint32_t samples_add(struct samples *samples, struct ids stack, uint32_t labels,
                     const double *values)
{
    struct sample sample = {sequences_intern(&samples->stacks, stack), labels};
    return samples_add_row(samples, sample, values);
}

bool samples_row_is_empty(const struct samples *samples, size_t row)
{
    for (size_t metric = 0; metric < samples->metric_count; metric++)
        if (samples_values(samples, row)[metric] != 0)
            return false;
    return true;
}

double samples_factor(const struct samples *samples, uint32_t metric, uint32_t base)
{
    double factor = 0;
    for (size_t row = 0; row < samples->rows.count; row++) {
        const double *values = samples_values(samples, row);
        if (factor == 0 && values[base] != 0)
            factor = MAX(floor(values[metric] / values[base]), 1);
        if (values[base] != floor(values[base]) || values[metric] != factor * values[base])
            return 0;
    }
    return factor;
}

double *samples_by_stack(const struct samples *samples, uint32_t metric)
{
    double *sums = allocate_zeroed(sequences_count(&samples->stacks), sizeof *sums);
    for (size_t row = 0; row < samples->rows.count; row++)
        sums[samples->rows.items[row].stack] += samples_values(samples, row)[metric];
    return sums;
}

double samples_total(const struct samples *samples, uint32_t metric)
{
    double total = 0;
    for (size_t row = 0; row < samples->rows.count; row++)
        total += samples_values(samples, row)[metric];
    return total;
}
