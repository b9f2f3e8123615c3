#include "record/sampler/summing_up.h"

#include <inttypes.h>

#include "model/threads.h"
#include "model/units.h"
#include "record/sampler/ledger.h"
#include "record/sampler/unseen.h"
#include "record/sampler/waits.h"

/* The busiest program gives the profile its name. */
static void choose_main_program(struct sampler *sampler)
{
    const double worth_of_waiting = 1e-3;
    struct profile *profile = sampler->profile;
    const struct identity *identities = sampler->tasks.identities.items;
    AUTO_FREE double *weights = allocate_zeroed(profile->modules.count, sizeof *weights);
    uint32_t busiest = NO_ID;
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        const double *values = samples_values(&profile->samples, row);
        uint32_t program =
            identities[identities[profile->samples.rows.items[row].labels].leader].program;
        if (program == NO_ID)
            continue;
        weights[program] += values[CPU_METRIC] + worth_of_waiting * values[WAIT_METRIC];
        busiest = busiest == NO_ID || weights[program] > weights[busiest] ? program : busiest;
    }
    if (busiest != NO_ID)
        profile->modules.items[busiest].is_main = true;
}

static void label_threads(struct sampler *sampler)
{
    struct profile *profile = sampler->profile;
    const struct identity *identities = sampler->tasks.identities.items;
    AUTO_FREE uint32_t *labels = ids_create(sampler->tasks.identities.count);
    AUTO(samples_deinit) struct samples old = profile->samples;
    AUTO_FREE uint32_t *rows = ids_create(old.rows.count);
    profile->samples = (struct samples){.metric_count = METRIC_COUNT};
    for (size_t row = 0; row < old.rows.count; row++) {
        uint32_t id = old.rows.items[row].labels;
        if (samples_row_is_empty(&old, row))
            continue;
        if (labels[id] == NO_ID)
            labels[id] =
                profile_add_thread(profile, identities[identities[id].leader].name,
                                   identities[id].pid, identities[id].name, identities[id].tid);
        rows[row] = profile_add_sample(profile, samples_stack(&old, row), labels[id],
                                       samples_values(&old, row));
    }
    timeline_move_rows(&profile->timeline, rows);
}

static double cpu_under_mark(struct profile *profile, const char *mark)
{
    uint32_t location = profile_add_mark(profile, mark);
    double sum = 0;
    for (size_t row = 0; row < profile->samples.rows.count; row++)
        if (samples_stack(&profile->samples, row).items[0] == location)
            sum += samples_values(&profile->samples, row)[CPU_METRIC];
    return sum;
}

static void warn_of_gaps(const struct sampler *sampler)
{
    const double notable_share = 0.2, notable_time = 50.0 * MILLISECOND;
    struct profile *profile = sampler->profile;
    double kept = samples_total(&profile->samples, SAMPLES_METRIC);
    double lost = (double)sampler->lost_samples;
    if (lost > kept / 100)
        warnings_add(sampler->warnings, WARN_LOST_SAMPLES,
                     "%" PRIu64 " samples (%s) were lost, so their time is under " UNSAMPLED_MARK
                     "; record with a lower --frequency",
                     sampler->lost_samples, percent_format(lost, lost + kept).text);
    double unsampled = cpu_under_mark(profile, UNSAMPLED_MARK);
    if (unsampled > MAX(notable_share * (double)sampler->charged, notable_time) &&
        !warnings_contain(sampler->warnings, WARN_LOW_COVERAGE))
        warnings_add(sampler->warnings, WARN_LOW_COVERAGE,
                     "no sample saw %s of the CPU time (%s), which is under " UNSAMPLED_MARK
                     "; threads and processes lose about %s each in starting and ending, and "
                     "`top --by process` estimates whose time it is",
                     quantity_format(unsampled, UNIT_NANOSECONDS, NULL).text,
                     percent_format(unsampled, (double)sampler->charged).text,
                     quantity_format((double)sampler->period, UNIT_NANOSECONDS, NULL).text);
}

void sum_up(struct sampler *sampler, int64_t root_time_before)
{
    struct profile *profile = sampler->profile;
    struct tasks *tasks = &sampler->tasks;
    struct child *child = sampler->child;
    int64_t now = monotonic_now();
    int64_t counted = sampler->method->counted ? sampler->method->counted(sampler) : INT64_MAX;
    bool is_outlived = false;
    while (tasks->threads.count) {
        struct thread *thread = array_last(&tasks->threads);
        is_outlived |= !thread->events_ended_at && !thread->has_ended;
        finish_thread(sampler, thread,
                      thread->events_ended_at && thread->is_sampled ? thread->events_ended_at
                                                                    : now);
    }
    int64_t used = 0;
    if (child && child->has_ended) {
        child_reap(child);
        used = (int64_t)(child->user_time + child->system_time) - root_time_before;
    }
    /* The kernel's account is the better one, but has only the children that were waited for. */
    charge_unseen_time(sampler, used && !is_outlived ? used : MAX(used, counted));
    ledger_close_all(sampler, used, now);
    timeline_cover(&profile->timeline, now);
    timeline_settle(&profile->timeline);
    profile->duration = now - sampler->started_at;
    profile->period = (double)sampler->period;
    choose_main_program(sampler);
    label_threads(sampler);
    warn_of_gaps(sampler);
    AUTO_FREE char *method =
        string_format("Recorded by %s, %.0f times a second, %s", sampler->method->name,
                      1000.0 * MILLISECOND / (double)sampler->period,
                      sampler->samples_come_late ? "with system time at its call"
                      : sampler->sees_kernel     ? "with kernel stacks"
                                                 : "with system time under " KERNEL_MARK);
    profile_add_comment(profile, method);
}
