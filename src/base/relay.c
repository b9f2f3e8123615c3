#include "base/relay.h"

#include "base/parallel.h"

/* A whole round of the slots, so that the thread begins with the first. */
enum { TAKEN_ALONE = 2 * RELAY_SLOTS };

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *fill_ahead(void *opaque)
{
    struct relay *relay = opaque;
    memory_account = relay->account;
    bool has_more = true;
    for (size_t slot = 0; has_more; slot = (slot + 1) % RELAY_SLOTS) {
        await(&relay->empty);
        has_more = !relay->must_stop && relay->fill(relay->context, slot);
        sem_post(&relay->full);
    }
    return NULL;
}

size_t relay_take(struct relay *relay)
{
    if (relay->taken == TAKEN_ALONE && parallel_workers(relay->jobs, 2) > 1) {
        relay->account = memory_account;
        sem_init(&relay->empty, 0, RELAY_SLOTS - 1);
        sem_init(&relay->full, 0, 0);
        relay->has_thread = pthread_create(&relay->thread, NULL, fill_ahead, relay) == 0;
    }
    size_t slot = relay->taken++ % RELAY_SLOTS;
    if (relay->has_thread) {
        sem_post(&relay->empty);
        await(&relay->full);
    } else {
        relay->fill(relay->context, slot);
    }
    return slot;
}

void relay_stop(struct relay *relay)
{
    if (!relay->has_thread)
        return;
    relay->must_stop = true;
    sem_post(&relay->empty);
    pthread_join(relay->thread, NULL);
    sem_destroy(&relay->empty);
    sem_destroy(&relay->full);
    relay->has_thread = false;
}
