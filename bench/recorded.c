/* Programs to record. Each prints its own elapsed and CPU seconds, and the time at which it ends.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { IDLE_THREADS = 1000, IDLE_SECONDS = 20, EXCHANGES = 500000, NUMBERS = 1 << 16, SORTS = 250 };

static int there[2], back[2];

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void compute(void)
{
    static int numbers[NUMBERS];
    for (int turn = 0; turn < SORTS; turn++) {
        for (int i = 0; i < NUMBERS; i++)
            numbers[i] = (int)random();
        qsort(numbers, NUMBERS, sizeof *numbers, by_value);
    }
}

static void *echo(void *unused)
{
    char byte;
    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
        continue;
    return unused;
}

/* On one processor, so that every byte costs two context switches. */
static void ping_pong(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t partner;
    if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
        pthread_create(&partner, NULL, echo, NULL))
        abort();
    char byte = 0;
    for (int i = 0; i < EXCHANGES; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            abort();
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void idle(void)
{
    pthread_t thread;
    for (int i = 0; i < IDLE_THREADS; i++)
        if (pthread_create(&thread, NULL, rest, NULL))
            abort();
    struct timespec left = {IDLE_SECONDS};
    while (nanosleep(&left, &left) != 0)
        continue;
}

int main(int argc, char **argv)
{
    double start = now(CLOCK_MONOTONIC);
    const char *mode = argv[argc - 1];
    (strcmp(mode, "compute") == 0 ? compute : strcmp(mode, "idle") == 0 ? idle : ping_pong)();
    printf("%f %f %f\n", now(CLOCK_MONOTONIC) - start, now(CLOCK_PROCESS_CPUTIME_ID),
           now(CLOCK_MONOTONIC));
}
