/*
 * hotarc's own collector of CPU and waiting time. One thread samples by the first method that is
 * allowed, polls for waits, and unwinds and adds up as it goes. It is a thread of its own because a
 * tracer is one: when it ends, the kernel lets go of whatever it still traces.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "record/collectors/collector.h"
#include "record/sampler/summing_up.h"
#include "record/sampler/waits.h"

/* Descriptors that stay free however many threads there are. */
enum { SPARE_FDS = 64 };

struct sampling {
    struct session *session;
    struct sampler sampler;
    struct rlimit file_limit; /* as it was */
    pthread_t thread;
    sem_t progress; /* posted when it has started or been refused, and when the profile is whole */
    struct error *refusal;
    atomic_bool is_leaving_slowly;
};

static struct profile *create_profile(const char *name)
{
    struct profile *profile = profile_create();
    profile_add_metric(profile, "samples", UNIT_COUNT);
    profile->default_metric = profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    profile_add_metric(profile, "wait", UNIT_NANOSECONDS);
    profile_add_metric(profile, "wall", UNIT_NANOSECONDS);
    profile->kind = PROFILE_CPU;
    profile->traits = TRAIT_RUNNING_KERNEL;
    profile->period_unit = UNIT_NANOSECONDS;
    profile->stored_size = UINT32_MAX; /* the budget for reading a file does not apply */
    profile_add_origin(profile, name, "recording");
    return profile;
}

static struct error *start_method(struct sampler *sampler, enum sampling_method choice)
{
    const struct method *methods[] = {&perf_events_method, &tracing_method};
    AUTO(buffer_deinit) struct buffer causes = {0};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (choice != METHOD_AUTO && choice != METHOD_PERF_EVENTS + i)
            continue;
        sampler->method = methods[i];
        struct error *refusal = methods[i]->start(sampler);
        if (!refusal)
            return NULL;
        buffer_printf(&causes, "%sby %s: %s", causes.size ? ". Nor " : "", methods[i]->name,
                      refusal->message);
        error_destroy(refusal);
    }
    return error_create("cannot record %s", buffer_string(&causes));
}

static int64_t own_cpu_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000 * MILLISECOND + used.tv_nsec;
}

/* Polls come at uneven times, so as not to keep step with the program, and take a tenth of a core
 * at most. */
static int64_t poll_and_plan(struct sampler *sampler)
{
    const int64_t longest_pause = 250L * MILLISECOND;
    size_t known_code = sampler->profile->locations.count;
    int64_t before = own_cpu_time();
    poll_threads(sampler);
    /* Meeting new code costs much, but only once. */
    int64_t cost = known_code == sampler->profile->locations.count ? own_cpu_time() - before : 0;
    int64_t now = monotonic_now();
    int64_t pause = POLL_INTERVAL / 2 + (int64_t)(hash_word((uint64_t)now) % POLL_INTERVAL);
    return now + MIN(MAX(pause, 9 * cost), longest_pause);
}

static bool is_over(const struct sampling *sampling, int64_t now)
{
    const struct sampler *sampler = &sampling->sampler;
    double seconds = sampling->session->options->seconds;
    if (seconds > 0 && (double)(now - sampler->started_at) >= seconds * 1000 * MILLISECOND)
        return true;
    return sampler->child ? sampler->child->has_ended
                          : sampling->session->guard->interruption || !sampler->tasks.threads.count;
}

static void sample_until_over(struct sampling *sampling)
{
    struct sampler *sampler = &sampling->sampler;
    struct session *session = sampling->session;
    int64_t next_poll = sampler->started_at;
    for (int64_t now = next_poll; !is_over(sampling, now); now = monotonic_now()) {
        int64_t patience = MAX(MIN(next_poll - now, 2 * POLL_INTERVAL), 0);
        child_pass_on(&session->child, signal_guard_take(session->guard, patience));
        sampler->method->collect(sampler);
        child_follow_stop(&session->child);
        if (monotonic_now() >= next_poll)
            next_poll = poll_and_plan(sampler);
    }
    sampler->method->collect(sampler);
}

/* The profile is being named and written meanwhile, so nothing of it may be touched. */
static void leave_program(struct sampling *sampling, const struct method *method, void *state)
{
    struct session *session = sampling->session;
    struct child *child = &session->child;
    for (bool must_end = false; !method->leave(state, must_end);) {
        struct held_signal signal = signal_guard_take(session->guard, 5 * POLL_INTERVAL);
        child_pass_on(child, signal);
        must_end = sampling->is_leaving_slowly && !child->pid &&
                   (signal.number == SIGINT || signal.number == SIGTERM);
    }
}

static void *run_sampling(void *opaque)
{
    struct sampling *sampling = opaque;
    struct sampler *sampler = &sampling->sampler;
    sampler->started_at = monotonic_now();
    sampling->refusal = start_method(sampler, sampling->session->options->method);
    if (sampling->refusal) {
        sem_post(&sampling->progress);
        return NULL;
    }
    struct thread *root = sampler->child ? tasks_find(&sampler->tasks, sampler->target) : NULL;
    int64_t root_time_before = root ? root->cpu.running_before : 0;
    if (root) {
        root->next_poll = INT64_MAX; /* until its exec it is a copy of us */
        sampler->started_at = root->polled_at = monotonic_now();
    }
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    sampler->profile->start_time = (int64_t)date.tv_sec * 1000 * MILLISECOND + date.tv_nsec;
    timeline_cover(&sampler->profile->timeline, sampler->started_at);
    sem_post(&sampling->progress);

    sample_until_over(sampling);
    sum_up(sampler, root_time_before);
    sampling->session->outlives_recording = sampling->session->child.pid != 0;
    const struct method *method = sampler->method;
    void *state = sampler->state;
    bool has_left = method->leave(state, false);
    sem_post(&sampling->progress);
    if (!has_left)
        leave_program(sampling, method, state);
    return NULL;
}

static void await_progress(struct sampling *sampling)
{
    while (sem_wait(&sampling->progress) != 0)
        continue;
}

static struct error *prepare(struct session *session)
{
    (void)session;
    AUTO(close_fd) int fd = proc_open(getpid(), "schedstat");
    struct run_times times;
    return read_run_times(fd, &times)
               ? NULL
               : error_create(
                     "cannot record: /proc is not mounted, or the kernel keeps no scheduler "
                     "statistics there (CONFIG_SCHED_INFO); use --perf");
}

static struct error *attach(struct session *session)
{
    const struct record_options *options = session->options;
    struct sampling *sampling = session->state = allocate_zeroed(1, sizeof *sampling);
    struct sampler *sampler = &sampling->sampler;
    sampling->session = session;
    sampler->profile = sampler->tasks.files.profile = create_profile(session->name);
    sampler->warnings = session->warnings;
    sampler->child = options->pid ? NULL : &session->child;
    sampler->target = options->pid ? options->pid : session->child.pid;
    sampler->period =
        options->frequency
            ? MAX(1000L * MILLISECOND / (int64_t)MIN(options->frequency, INT32_MAX), 1)
            : 0;
    stack_reader_init(&sampler->stacks, &sampler->tasks);

    /* The program exists already, so its own limit stays as it was. */
    getrlimit(RLIMIT_NOFILE, &sampling->file_limit);
    struct rlimit raised = {sampling->file_limit.rlim_max, sampling->file_limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    sampler->tasks.highest_kept_fd = sysconf(_SC_OPEN_MAX) - SPARE_FDS;

    sem_init(&sampling->progress, 0, 0);
    errno = pthread_create(&sampling->thread, NULL, run_sampling, sampling);
    if (errno) {
        sampling->session = NULL;
        return error_errno("cannot start a thread");
    }
    await_progress(sampling);
    return sampling->refusal;
}

static void await_recording(struct session *session)
{
    await_progress(session->state);
}

static struct error *gather(struct session *session, const string_array *files,
                            struct profile **profile)
{
    (void)files;
    struct sampler *sampler = &((struct sampling *)session->state)->sampler;
    size_t wanted = session->options->frequency;
    double frequency = 1000.0 * MILLISECOND / (double)sampler->period;
    if (frequency < 0.99 * (double)wanted)
        warnings_note(session->warnings, "%s can sample only %.0f times a second here",
                      sampler->method->name, frequency);
    stack_reader_deinit(&sampler->stacks);
    AUTO(draft_deinit) struct draft draft = {code_files_take(&sampler->tasks.files)};
    struct profile *unnamed = sampler->profile;
    sampler->profile = NULL;

    TRY(batches_add(&draft.batches, unnamed, session->warnings));
    return finish_draft(session, &draft, profile);
}

static void release(struct session *session)
{
    enum { PATIENCE_SECONDS = 2 };
    struct sampling *sampling = session->state;
    if (!sampling)
        return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (sampling->session && pthread_timedjoin_np(sampling->thread, NULL, &deadline) != 0) {
        sampling->is_leaving_slowly = true;
        session->options->announce(
            "the recording is over, but a process cannot be let go unharmed; "
            "waiting until it ends");
        pthread_join(sampling->thread, NULL);
    }
    setrlimit(RLIMIT_NOFILE, &sampling->file_limit);
    sem_destroy(&sampling->progress);
    stack_reader_deinit(&sampling->sampler.stacks);
    tasks_deinit(&sampling->sampler.tasks);
    free(sampling->sampler.put_off.items);
    profile_destroy(sampling->sampler.profile);
    free(sampling);
    session->state = NULL;
}

const struct collector sampler_collector = {.prepare = prepare,
                                            .attach = attach,
                                            .await = await_recording,
                                            .gather = gather,
                                            .release = release};
