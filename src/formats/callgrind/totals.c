#include "formats/callgrind/totals.h"

#include "model/calls.h"
#include "model/units.h"

/* What a share with one decimal can show. */
#define VISIBLE 1.0005

/* The summary may count more than the lines list. For memory, Xdebug's is the peak instead. */
static void add_unlisted(struct profile *profile, const double *summary)
{
    double rest[MAX_METRICS] = {0};
    bool any = false;
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        double listed = samples_total(&profile->samples, metric);
        if (profile->metrics.items[metric].unit != UNIT_BYTES && summary[metric] > listed)
            rest[metric] = summary[metric] - listed;
        any |= rest[metric] > 0;
    }
    if (!any)
        return;
    uint32_t location = profile_add_mark(profile, "[unlisted]");
    profile_add_sample(profile, (struct ids){&location, 1}, NO_LABELS, rest);
}

/* Of a function, or of a cycle of them. */
static double largest_total(const struct profile *profile, const struct calls *calls,
                            uint32_t metric)
{
    const uint32_t *cycle_of = calls->cycles.of_node;
    AUTO_FREE double *totals = allocate_zeroed(calls->cycles.count, sizeof *totals);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        uint32_t leaf = samples_stack(&profile->samples, row).items[0];
        totals[cycle_of[calls_function_at(calls, profile, leaf)]] +=
            samples_values(&profile->samples, row)[metric];
    }
    for (uint32_t arc = 0; arc < profile->arcs.count; arc++)
        if (!calls_within_cycle(calls, arc))
            totals[cycle_of[calls->callers[arc]]] +=
                profile->arc_costs.items[arc * profile->metrics.count + metric];
    double largest = 0;
    for (size_t cycle = 0; cycle < calls->cycles.count; cycle++)
        largest = MAX(largest, totals[cycle]);
    return largest;
}

void callgrind_reconcile(const struct input *input, struct profile *profile, const double *summary)
{
    add_unlisted(profile, summary);
    AUTO(calls_deinit) struct calls calls;
    calls_init(&calls, profile, 0, false);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        double whole = samples_total(&profile->samples, metric);
        double largest = largest_total(profile, &calls, metric);
        if (whole <= 0 || largest <= whole * VISIBLE)
            continue;
        warnings_add(input->warnings, WARN_EXCESS_COST,
                     "%s: its calls cost more %s than all its functions do, so totals reach %s; "
                     "the file leaves out some of the code that was called",
                     input->name, profile->metrics.items[metric].name,
                     percent_format(largest, whole).text);
        return;
    }
}
