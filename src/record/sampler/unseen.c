#include "record/sampler/unseen.h"

#include "record/sampler/ledger.h"

struct activity {
    double running, waiting;
};

/*
 * For each charge, how long its thread is likely to have run unseen, going by others of its name.
 * Only time in a wait counts as idle: the counters of a thread that runs or queues are behind.
 */
static double *estimate_unseen(const struct sampler *sampler)
{
    size_t count = sampler->put_off.count;
    AUTO(map_deinit) struct map first_of_name = {0};
    AUTO_FREE uint32_t *firsts = allocate(count, sizeof *firsts);
    AUTO_FREE struct activity *sums = allocate_zeroed(count, sizeof *sums);
    for (uint32_t i = 0; i < count; i++) {
        const struct last_charge *last = &sampler->put_off.items[i];
        uint32_t *first = map_slot(&first_of_name,
                                   (uintptr_t)sampler->tasks.identities.items[last->identity].name);
        firsts[i] = *first = MIN(*first, i);
        sums[*first].running += (double)last->running;
        sums[*first].waiting += (double)last->waiting;
    }
    double *estimates = allocate(count, sizeof *estimates);
    for (size_t i = 0; i < count; i++) {
        const struct activity *sum = &sums[firsts[i]];
        double busy = (sum->running + MILLISECOND) / (sum->running + sum->waiting + MILLISECOND);
        estimates[i] = busy * (double)sampler->put_off.items[i].unseen;
    }
    return estimates;
}

/* A `scale` under 0 takes from what is known, since threads can get each other's samples. */
static int64_t owed_with(const struct last_charge *last, double estimate, double scale)
{
    double owed = (double)last->owed;
    return (int64_t)MAX(
        owed + (scale < 0 ? scale * owed : MIN(scale * estimate, (double)last->unseen)), 0);
}

void charge_unseen_time(struct sampler *sampler, int64_t used)
{
    const struct last_charge *charges = sampler->put_off.items;
    AUTO_FREE double *estimates = estimate_unseen(sampler);
    double low = -1, high = 3;
    while (high - low > 1e-4) {
        double middle = (low + high) / 2;
        int64_t total = sampler->charged;
        for (size_t i = 0; i < sampler->put_off.count; i++)
            total += owed_with(&charges[i], estimates[i], middle);
        *(total > used ? &high : &low) = middle;
    }
    for (size_t i = 0; i < sampler->put_off.count; i++)
        ledger_charge_last(sampler, &charges[i], owed_with(&charges[i], estimates[i], low), 0);
}
