#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MAX_WORKERS = 256 };

struct queue {
    parallel_task *run;
    void *context;
    size_t task_count;
    atomic_size_t next_task;
    atomic_size_t next_worker;
};

size_t parallel_workers(size_t jobs, size_t task_count)
{
    if (task_count < 2)
        return 1;
    if (!jobs) {
        cpu_set_t cores;
        jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    }
    return MIN(MIN(jobs, task_count), MAX_WORKERS);
}

static void *work(void *opaque)
{
    struct queue *queue = opaque;
    size_t worker = queue->next_worker++;
    for (size_t task = queue->next_task++; task < queue->task_count; task = queue->next_task++)
        queue->run(queue->context, task, worker);
    return NULL;
}

void parallel_for(size_t jobs, size_t task_count, parallel_task *run, void *context)
{
    struct queue queue = {.run = run, .context = context, .task_count = task_count};
    pthread_t threads[MAX_WORKERS];
    size_t wanted = parallel_workers(jobs, task_count) - 1;
    size_t started = 0;
    /* If a thread cannot be had, the others do its share. */
    while (started < wanted && pthread_create(&threads[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}
