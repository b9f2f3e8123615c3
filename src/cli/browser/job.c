#include "cli/browser/job.h"

static void *work(void *opaque)
{
    struct job *job = opaque;
    job->error = job->run(job->context);
    job->is_busy = false;
    return NULL;
}

void job_start(struct job *job, struct error *(*run)(void *context), void *context)
{
    job->run = run;
    job->context = context;
    job->is_busy = true;
    job->has_thread = pthread_create(&job->thread, NULL, work, job) == 0;
    if (!job->has_thread)
        work(job);
}

struct error *job_finish(struct job *job)
{
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    job->has_thread = false;
    struct error *error = job->error;
    job->error = NULL;
    return error;
}
