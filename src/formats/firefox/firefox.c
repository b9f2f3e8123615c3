/* The Firefox Profiler's processed format, which samply writes: each thread's samples in time. */
#include "formats/firefox/stacks.h"
#include "formats/mapping.h"
#include "formats/named.h"
#include "model/threads.h"

#define MILLISECOND 1e6

struct firefox_reader {
    struct profile *profile;
    struct firefox_file file;
    struct stack_tree shared_tree;
    double interval;  /* nanoseconds; 0 if unknown */
    double cpu_scale; /* to nanoseconds; 0 if the file counts cycles */
};

static void reader_deinit(struct firefox_reader *reader)
{
    firefox_file_deinit(&reader->file);
    stack_tree_deinit(&reader->shared_tree);
}

static bool recognize_firefox(const struct input *input)
{
    return json_has(input, "meta.preprocessedProfileVersion");
}

static bool is(const char *string, const char *wanted)
{
    return string && strcmp(string, wanted) == 0;
}

static uint32_t need_metric(struct profile *profile, const char *name, enum unit unit)
{
    uint32_t metric = profile_find_metric(profile, name);
    return metric == NO_ID ? profile_add_metric(profile, name, unit) : metric;
}

/* Where one thread's samples go. A metric that it does not have is NO_ID. */
struct thread_metrics {
    uint32_t weight, wall, cpu, cpu_samples;
    double weight_scale;
    bool weight_lasts;
};

static struct thread_metrics metrics_of(const struct firefox_reader *reader,
                                        const struct firefox_tables *thread)
{
    struct profile *profile = reader->profile;
    struct thread_metrics metrics = {NO_ID, NO_ID, NO_ID, NO_ID, 1};
    if (is(thread->weight_type, "tracing-ms")) {
        metrics.weight = need_metric(profile, "wall", UNIT_NANOSECONDS);
        metrics.weight_scale = MILLISECOND;
        metrics.weight_lasts = true;
    } else if (is(thread->weight_type, "bytes")) {
        metrics.weight = need_metric(profile, "space", UNIT_BYTES);
    } else {
        metrics.weight = need_metric(profile, "samples", UNIT_COUNT);
        if (reader->interval)
            metrics.wall = need_metric(profile, "wall", UNIT_NANOSECONDS);
    }
    bool has_cpu = false;
    array_each (delta, &thread->cpu_deltas)
        has_cpu |= *delta > 0;
    if (has_cpu && reader->file.cpu_unit) {
        bool is_time = reader->cpu_scale;
        metrics.cpu = need_metric(profile, is_time ? "cpu" : "cycles",
                                  is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
        metrics.cpu_samples =
            need_metric(profile, is_time ? "cpu_samples" : "cycles_samples", UNIT_COUNT);
    }
    return metrics;
}

static double real_at(const double_array *column, size_t row, double otherwise)
{
    return row < column->count && !isnan(column->items[row]) ? column->items[row] : otherwise;
}

struct firefox_sample {
    uint32_t row;
    double weight, cpu;
    int64_t time, previous_time;
};

static void add_costs(const struct firefox_reader *reader, const struct thread_metrics *metrics,
                      struct firefox_sample sample)
{
    struct profile *profile = reader->profile;
    row_add_timed(profile, (struct timed_cost){sample.time, sample.row, metrics->weight,
                                               sample.weight * metrics->weight_scale,
                                               metrics->weight_lasts});
    if (metrics->wall != NO_ID) {
        /* samply sums up a wait in one heavy sample at its end. */
        bool is_wait = sample.weight > 1;
        int64_t before = is_wait ? whole_nanoseconds((sample.weight - 1) * reader->interval) : 0;
        row_add_timed(profile, (struct timed_cost){MAX(sample.time - before, sample.previous_time),
                                                   sample.row, metrics->wall,
                                                   sample.weight * reader->interval, is_wait});
    }
    if (metrics->cpu != NO_ID && sample.cpu > 0) {
        row_add_timed(profile, (struct timed_cost){sample.time, sample.row, metrics->cpu,
                                                   copysign(sample.cpu, sample.weight)});
        row_add(profile, sample.row, metrics->cpu_samples, copysign(1, sample.weight));
    }
}

static uint32_t labels_of(struct profile *profile, const struct firefox_tables *thread)
{
    bool is_main = is(thread->name, "GeckoMain") && thread->process_name;
    return profile_add_thread(profile, thread->process_name, known_id(thread->pid),
                              is_main ? thread->process_name : thread->name, known_id(thread->tid));
}

static struct error *add_samples(struct firefox_reader *reader, const struct firefox_tables *thread,
                                 struct stack_tree *tree)
{
    const id_array *stacks = &thread->columns[SAMPLED_STACK];
    struct thread_metrics metrics = metrics_of(reader, thread);
    uint32_t labels = labels_of(reader->profile, thread);
    if (MAX(thread->times.count, thread->time_deltas.count) < stacks->count)
        return error_create("there are fewer times than samples");
    struct firefox_sample sample = {.time = INT64_MIN};
    double clock = 0;
    for (size_t i = 0; i < stacks->count; i++) {
        if (stacks->items[i] != NO_ID && stacks->items[i] >= tree->nodes.count)
            return error_create("sample %zu refers to a stack that the file does not have", i);
        TRY(stack_tree_row(tree, stacks->items[i], labels, &sample.row));
        clock = real_at(&thread->times, i, clock + real_at(&thread->time_deltas, i, 0));
        sample.previous_time = sample.time;
        sample.time = whole_nanoseconds(clock * MILLISECOND);
        sample.weight = real_at(&thread->weights, i, 1);
        sample.cpu =
            real_at(&thread->cpu_deltas, i, 0) * (reader->cpu_scale ? reader->cpu_scale : 1);
        /* The first can hold all that the thread used before it was sampled. */
        if (!i && reader->cpu_scale && reader->interval)
            sample.cpu = MIN(sample.cpu, fabs(sample.weight) * reader->interval);
        add_costs(reader, &metrics, sample);
    }
    return NULL;
}

static struct error *add_thread(struct firefox_reader *reader, const struct firefox_tables *thread)
{
    if (!thread->columns[SAMPLED_STACK].count)
        return NULL;
    if (reader->shared_tree.nodes.count)
        return add_samples(reader, thread, &reader->shared_tree);
    AUTO(stack_tree_deinit) struct stack_tree tree = {reader->profile};
    TRY(firefox_build_tree(&reader->file, thread, &tree));
    return add_samples(reader, thread, &tree);
}

static void choose_default_metric(struct profile *profile)
{
    static const char *const worst_first[] = {"space", "samples", "wall", "cycles", "cpu"};
    if (!profile->metrics.count)
        profile_add_metric(profile, "samples", UNIT_COUNT);
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        if (profile_find_metric(profile, worst_first[i]) != NO_ID)
            profile->default_metric = profile_find_metric(profile, worst_first[i]);
}

static void mark_program(struct profile *profile)
{
    array_each (module, &profile->modules) {
        module->is_main = module->path && path_could_be_program(module->path);
        if (module->is_main)
            return;
    }
}

static struct error *read_firefox(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit) struct firefox_reader reader = {profile, .shared_tree.profile = profile};
    const struct firefox_file *file = &reader.file;
    TRY(firefox_file_read(&reader.file, input, profile));
    if (!file->version || !file->threads.count)
        return error_create("a processed Firefox profile needs \"threads\" and "
                            "\"meta\".\"preprocessedProfileVersion\"");
    reader.interval =
        file->interval > 0 ? (double)whole_nanoseconds(file->interval * MILLISECOND) : 0;
    reader.cpu_scale = is(file->cpu_unit, "ns")                               ? 1
                       : is(file->cpu_unit, "µs") || is(file->cpu_unit, "us") ? 1000
                                                                              : 0;
    TRY(error_prefix(firefox_build_tree(file, &file->shared, &reader.shared_tree), "version %u",
                     file->version));
    for (size_t i = 0; i < file->threads.count; i++)
        TRY(error_prefix(add_thread(&reader, &file->threads.items[i]), "version %u, thread %zu",
                         file->version, i));
    settle_local_functions(profile);
    mark_program(profile);
    choose_default_metric(profile);
    infer_profile_kind(profile);
    if (profile_find_metric(profile, "samples") != NO_ID) {
        profile->period = reader.interval;
        profile->period_unit = UNIT_NANOSECONDS;
    }
    profile->start_time = MAX(whole_nanoseconds(file->start_time * MILLISECOND), 0);
    profile->duration = profile->timeline.end - profile->timeline.begin;
    return NULL;
}

const struct format firefox_format = {
    "firefox",           "the Firefox Profiler's format, as from samply",
    recognize_firefox,   read_firefox,
    TRAIT_STRAY_CALLERS, .reads_streams = true,
    .is_text = true};
