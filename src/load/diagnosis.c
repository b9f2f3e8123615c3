/* Warnings about the numbers: too few samples, full counters, and counts that threads spoil. */
#include "load/diagnosis.h"

#include <math.h>

#include "model/units.h"

/* Below this, one sample more or less moves a share by over ten points. */
enum { FEW_SAMPLES = 10 };

static bool is_from_mcount(const struct profile *profile)
{
    return profile->traits & TRAIT_COUNTED_BY_MCOUNT;
}

static const char *likely_causes(const struct profile *profile)
{
    if (profile->timeline.is_cut)
        return "little ran within the range of --time; `hotarc timeline` shows when the work was "
               "done";
    if (is_from_mcount(profile))
        return "the run was short, or its time went to shared libraries, the kernel or waiting, "
               "which gmon.out does not see; run it longer, link with -static, or use "
               "`hotarc record`";
    if (profile->evidence == EVIDENCE_COUNTED_ARCS)
        return "the run was short, or its time went to other modules, the kernel or waiting; "
               "run it longer, or use `hotarc record`";
    switch (profile->kind) {
    case PROFILE_CPU:
        return "the run was short, or the program was waiting rather than computing; run it longer "
               "or sample more often";
    case PROFILE_HEAP:
        return "little was allocated, or sampling was off or too sparse; lower "
               "record's --sample-bytes, TCMALLOC_SAMPLE_PARAMETER or jemalloc's lg_prof_sample";
    case PROFILE_CONTENTION:
        return "no lock was contended, or contention profiling was off; check that it is enabled";
    default:
        return "check that the collector was running while the program worked";
    }
}

static bool has_cost(const struct profile *profile)
{
    array_each (value, &profile->samples.values)
        if (*value != 0)
            return true;
    array_each (cost, &profile->arc_costs)
        if (*cost != 0)
            return true;
    return false;
}

static bool is_nearly_all_waiting(const struct profile *profile)
{
    uint32_t cpu = profile_find_metric(profile, "cpu"), wait = profile_find_metric(profile, "wait");
    return cpu != NO_ID && wait != NO_ID &&
           samples_total(&profile->samples, wait) > 10 * samples_total(&profile->samples, cpu);
}

static void check_sample_count(const struct profile *profile, struct warnings *warnings)
{
    if (!has_cost(profile)) {
        warnings_add(warnings, WARN_NO_SAMPLES, "the profile holds no samples%s: %s",
                     profile->arcs.count ? ", only call counts" : "", likely_causes(profile));
        return;
    }
    if (profile->kind == PROFILE_HEAP &&
        !samples_total(&profile->samples, profile->default_metric) &&
        profile_find_metric(profile, "alloc_space") != NO_ID)
        warnings_note(warnings, "nothing was in use when the profile was written; --metric %s",
                      profile_find_metric(profile, PEAK_METRIC) == NO_ID
                          ? "alloc_space shows what had been allocated"
                          : PEAK_METRIC " shows the peak, and alloc_space what had been allocated");

    uint32_t counted = profile_find_metric(profile, "samples");
    if (profile->kind != PROFILE_CPU || counted == NO_ID || is_nearly_all_waiting(profile))
        return;
    double count = 0;
    for (size_t row = 0; row < profile->samples.rows.count && count < FEW_SAMPLES; row++)
        count += fabs(samples_values(&profile->samples, row)[counted]);
    if (count < FEW_SAMPLES - 0.5)
        warnings_add(warnings, WARN_FEW_SAMPLES,
                     "the profile holds only %.0f sample%s, so every share is a rough guess: %s",
                     count, count < 1.5 ? "" : "s", likely_causes(profile));
}

static void check_heap_stacks(const struct profile *profile, struct warnings *warnings)
{
    const struct samples *samples = &profile->samples;
    if (profile->kind != PROFILE_HEAP)
        return;
    double bare = 0;
    for (size_t row = 0; row < samples->rows.count; row++) {
        struct ids stack = samples_stack(samples, row);
        if (stack.count > 1)
            continue;
        uint32_t function = location_host(profile, stack.items[0])->function;
        if (strcmp(profile->functions.items[function].name, NO_STACK_MARK) == 0)
            bare += samples_values(samples, row)[profile->default_metric];
    }
    if (bare > 0 && bare >= samples_total(samples, profile->default_metric) / 2)
        warnings_add(
            warnings, WARN_NO_STACKS,
            "the stacks are missing for %s, so nothing says where that was allocated; the "
            "allocator could not unwind, so build with -fno-omit-frame-pointer or use "
            "`hotarc record --heap`",
            quantity_format(bare, profile->metrics.items[profile->default_metric].unit, NULL).text);
}

/* A bin at exactly its largest value, in every file that was added, was stopped there. */
static void check_bins(const struct profile *profile, struct warnings *warnings)
{
    size_t full = 0;
    double ticks = 0;
    double all_ticks = 0;
    array_each (histogram, &profile->histograms) {
        array_each (bin, &histogram->bins) {
            full += bin->is_full;
            ticks += bin->is_full ? (double)bin->ticks : 0;
            all_ticks += (double)bin->ticks;
        }
    }
    if (full)
        warnings_add(
            warnings, WARN_SATURATED,
            "%zu histogram bin%s reached the limit of 65,535 samples, so the hottest code (%s of "
            "the profile) took longer than shown; add up several shorter runs, or sample less "
            "often",
            full, full == 1 ? "" : "s", percent_format(ticks, all_ticks).text);
}

static void check_call_counts(const struct profile *profile, struct warnings *warnings)
{
    uint64_t total = 0;
    array_each (arc, &profile->arcs)
        add_saturating(&total, arc->calls);
    if (total == UINT64_MAX)
        warnings_add(warnings, WARN_SATURATED,
                     "the call counts add up to more than 64 bits hold, so a count shown as "
                     "2^64 - 1 is too low; the file is probably damaged");
}

/* Collectors make room for 2 or 3 arcs per 100 bytes of code, and keep the first slot empty. */
static void check_arc_table(const struct profile *profile, struct warnings *warnings)
{
    enum { FEWEST_SLOTS = 50, MOST_SLOTS = 1 << 20 };
    if (!is_from_mcount(profile) || profile->origin_count != 1 || profile->histograms.count != 1)
        return;
    /* glibc, which the scale gives away, writes no file at all once its table overflows. */
    if (profile->histograms.items[0].scale && profile->traits & TRAIT_NO_FILE_ON_OVERFLOW)
        return;
    uint64_t size = profile->histograms.items[0].high - profile->histograms.items[0].low;
    for (uint64_t density = 2; density <= 3; density++) {
        uint64_t slots = MIN(MAX(MIN(size, UINT32_MAX) * density / 100, FEWEST_SLOTS), MOST_SLOTS);
        if (profile->arcs.count == slots - 1)
            warnings_add(
                warnings, WARN_SATURATED,
                "the profile has %zu call arcs, exactly as many as its collector had room for, "
                "so later calls and samples are probably missing; enlarge the table (ARCDENSITY) "
                "or build fewer files with -pg",
                profile->arcs.count);
    }
}

static void check_threads(const struct profile *profile, const struct bindings *bindings,
                          struct warnings *warnings)
{
    static const char *const starters[] = {
        "pthread_create", "thrd_create", "GOMP_parallel", "__kmpc_fork_call",
        "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"};
    uint32_t module = profile_main_module(profile);
    if (!is_from_mcount(profile) || !profile->arcs.count || module >= bindings->of_module.count)
        return;
    const struct binary *program = bindings->of_module.items[module].binary;
    for (size_t i = 0; program && i < COUNT_OF(starters); i++) {
        if (!binary_mentions(program, starters[i]))
            continue;
        warnings_add(
            warnings, WARN_THREADS,
            "%s starts threads, and -pg drops the calls that threads make at the same moment, "
            "so any count and time may be too low; profile one thread, or use `hotarc record`",
            profile->modules.items[module].name);
        return;
    }
}

static void check_cut_stacks(const struct profile *profile, struct warnings *warnings)
{
    const double harmless = 0.05;
    const struct samples *samples = &profile->samples;
    bool has_mark = false;
    array_each (function, &profile->functions)
        has_mark |= function->name[0] == '[' && strcmp(function->name, TRUNCATED_MARK) == 0;
    if (!has_mark || warnings_contain(warnings, WARN_CUT_STACKS))
        return;
    double cut = 0, all = 0;
    for (size_t row = 0; row < samples->rows.count; row++) {
        struct ids stack = samples_stack(samples, row);
        uint32_t root = location_host(profile, stack.items[stack.count - 1])->function;
        double value = fabs(samples_values(samples, row)[profile->default_metric]);
        cut += strcmp(profile->functions.items[root].name, TRUNCATED_MARK) == 0 ? value : 0;
        all += value;
    }
    /* A handful of samples say nothing either way. */
    bool is_time = profile->metrics.items[profile->default_metric].unit == UNIT_NANOSECONDS;
    if (cut > all * harmless && !(is_time && cut < FEW_SAMPLES * profile->period / 2))
        warnings_add(
            warnings, WARN_CUT_STACKS,
            "%s of the profile is in stacks whose outer end is lost, under " TRUNCATED_MARK
            ", so the totals of outer callers are too low; docs/warnings.md has the remedies",
            percent_format(cut, all).text);
}

void diagnose(const struct profile *profile, const struct bindings *bindings,
              struct warnings *warnings)
{
    diagnose_modules(profile, bindings, warnings);
    check_sample_count(profile, warnings);
    check_cut_stacks(profile, warnings);
    check_heap_stacks(profile, warnings);
    check_bins(profile, warnings);
    check_call_counts(profile, warnings);
    check_arc_table(profile, warnings);
    check_threads(profile, bindings, warnings);
}
