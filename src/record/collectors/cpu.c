/* CPU time through gperftools' libprofiler. Every program that the command starts writes a file. */

#include "model/merge.h"
#include "record/collectors/collector.h"
#include "sources/source.h"

static bool mentions(const struct session *session, const char *symbol)
{
    return session->program && binary_mentions(session->program, symbol);
}

static struct error *prepare_cpu(struct session *session)
{
    if (mentions(session, "_mcleanup"))
        return error_create("%s was built with -pg, whose timer displaces libprofiler's; record it "
                            "with --gmon or --perf",
                            session->name);
    if (!mentions(session, "ProfilerStart")) {
        TRY(require_dynamic(session, "record it with --perf, or link it dynamically"));
        TRY(preload(session, "libprofiler.so.0",
                    "libgoogle-perftools4 (Debian, Ubuntu) or gperftools-libs (Fedora)"));
    }
    environment_set(&session->environment, "CPUPROFILE", "%s/cpu", session->scratch);
    if (session->options->frequency)
        environment_set(&session->environment, "CPUPROFILE_FREQUENCY", "%zu",
                        session->options->frequency);
    return NULL;
}

static double sample_count(const struct profile *profile)
{
    return profile ? samples_total(&profile->samples, 0) : -1;
}

/*
 * A child made by fork() is not sampled, but when it exits it writes its copy of the samples so far
 * into its parent's file. Each copy starts with the header again; the fullest is the parent's own.
 */
static struct error *read_fullest_copy(const struct session *session, struct bytes file,
                                       struct profile **fullest)
{
    enum { HEADER_WORDS = 5 };
    bool has_long_words = file.size >= 8 && !memcmp(file.data, "\0\0\0\0\0\0\0", 8);
    size_t header_size = HEADER_WORDS * (has_long_words ? 8 : 4);
    AUTO(warnings_deinit) struct warnings its_warnings = {0};
    for (struct bytes rest = file; rest.size > header_size;) {
        const uint8_t *next = memmem(rest.data + 1, rest.size - 1, file.data, header_size);
        struct bytes copy = {rest.data, next ? (size_t)(next - rest.data) : rest.size};
        rest = (struct bytes){rest.data + copy.size, rest.size - copy.size};

        AUTO(warnings_deinit) struct warnings warnings = {0};
        AUTO(profile_release) struct profile *profile = profile_create();
        struct input input = {session->name, copy, session->load->read, &warnings};
        struct error *error = format_read(&input, profile);
        if (error && !rest.size && !*fullest)
            return error;
        if (!error && sample_count(profile) >= sample_count(*fullest)) {
            profile_destroy(*fullest);
            *fullest = profile;
            profile = NULL;
            warnings_deinit(&its_warnings);
            its_warnings = warnings;
            warnings = (struct warnings){0};
        }
        error_destroy(error);
    }
    warnings_append(session->warnings, &its_warnings);
    return NULL;
}

/* The busiest process comes first, and so gives the profile its name. */
static struct error *add_process(const struct session *session, struct profile **process,
                                 double *busiest, struct profile **sum)
{
    double count = sample_count(*process);
    if (count > *busiest) {
        struct profile *others = *sum;
        *sum = *process;
        *process = others;
        *busiest = count;
    }
    return sample_count(*process) > 0 ? profile_merge(*sum, *process, 1, session->warnings) : NULL;
}

static struct error *gather_cpu(struct session *session, const string_array *files,
                                struct profile **profile)
{
    double busiest = -1;
    AUTO(profile_release) struct profile *sum = NULL;
    array_each (file, files) {
        AUTO(buffer_deinit) struct buffer contents = {0};
        AUTO(profile_release) struct profile *process = NULL;
        TRY(source_read(*file, session->load->read.max_size, &contents));
        TRY(read_fullest_copy(session, buffer_bytes(&contents), &process));
        TRY(add_process(session, &process, &busiest, &sum));
    }
    if (!sum)
        return error_no_profile(session, "libprofiler");
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(batches_add(&draft.batches, sum, session->warnings));
    sum = NULL;
    return finish_draft(session, &draft, profile);
}

const struct collector cpu_collector = {
    .prepare = prepare_cpu,
    .gather = gather_cpu,
    .coverage_advice =
        "libprofiler cannot sample faster than the kernel's tick (often 250 Hz), and misses forked "
        "children and processes that end by _exit or a signal; lower --frequency or record with "
        "--perf",
};
