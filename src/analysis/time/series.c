#include "analysis/time/series.h"

#include "model/time_range.h"

struct time_grid time_grid_of(int64_t begin, int64_t end, int64_t step)
{
    end = MAX(end, begin + 1);
    return (struct time_grid){begin, end, step, (size_t)((end - begin - 1) / step + 1)};
}

struct time_grid time_grid_fit(int64_t begin, int64_t end, size_t most_steps, int64_t least)
{
    static const int tenths[] = {10, 15, 20, 25, 30, 40, 50, 60, 80};
    int64_t needed = MAX((end - begin - 1) / (int64_t)most_steps + 1, least);
    for (int64_t power = 1;; power *= 10)
        for (size_t i = 0; i < COUNT_OF(tenths); i++)
            if (tenths[i] * power >= needed)
                return time_grid_of(begin, end, tenths[i] * power);
}

void time_series_init(struct time_series *series, const struct slice *slice)
{
    const struct profile *profile = slice->profile;
    *series = (struct time_series){slice, profile_timed_sources(profile, slice->metric)};
    series->is_count = series->sources && !(series->sources >> slice->metric & 1) &&
                       slice_metric(slice)->unit == UNIT_COUNT;
    groups_init_by(&series->events, profile->samples.rows.count, &profile->timeline.events, row);
}

void time_series_deinit(struct time_series *series)
{
    groups_deinit(&series->events);
}

/* Weights are rounded, and count no samples. This makes a row's add up to its value. */
static double scale_of(const struct time_series *series, size_t row)
{
    const struct profile *profile = series->slice->profile;
    struct ids events = groups_get(&series->events, (uint32_t)row);
    double sum = 0;
    bool has_gains = false, has_losses = false;
    for (size_t i = 0; i < events.count; i++) {
        const struct event *event = &profile->timeline.events.items[events.items[i]];
        if (!time_series_has(series, event))
            continue;
        sum += event->weight;
        has_losses |= event->weight < 0;
        has_gains |= event->weight >= 0;
    }
    if (sum == 0 || (has_gains && has_losses && !series->is_count))
        return !series->is_count;
    return samples_values(&profile->samples, row)[series->slice->metric] / sum;
}

static size_t step_at(const struct time_grid *grid, int64_t time)
{
    return MIN((size_t)(MAX(time - grid->begin, 0) / grid->step), grid->steps - 1);
}

void time_series_add(const struct time_series *series, size_t row, const struct time_grid *grid,
                     double *values)
{
    const struct event *all = series->slice->profile->timeline.events.items;
    struct ids events = groups_get(&series->events, (uint32_t)row);
    double scale = scale_of(series, row);
    for (size_t i = 0; i < events.count; i++) {
        const struct event *event = &all[events.items[i]];
        if (!time_series_has(series, event))
            continue;
        size_t first = step_at(grid, event->time), last = step_at(grid, event_end(event));
        for (size_t step = first; step <= last; step++)
            values[step] +=
                scale *
                event_weight_within(event, step == first ? INT64_MIN : time_grid_edge(grid, step),
                                    step == last ? INT64_MAX : time_grid_edge(grid, step + 1));
    }
}

double time_series_quantum(const struct time_series *series)
{
    if (series->is_count)
        return 1;
    const struct profile *profile = series->slice->profile;
    double period = profile->period_unit == UNIT_NANOSECONDS ? profile->period : 0;
    double sum = 0, weighted = 0;
    array_each (event, &profile->timeline.events) {
        double weight = time_series_has(series, event) ? fabsf(event->weight) : 0;
        sum += weight;
        weighted += weight * (event->lasts ? MIN(weight, period) : weight);
    }
    return sum > 0 ? weighted / sum : 0;
}
