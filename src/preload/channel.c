#include "preload/channel.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/prctl.h>

#include "preload/system.h"

static struct heap_ring *ring;
static uint32_t *process; /* its number, or 0; on a page that fork wipes */
static bool kernel_wipes;
static char setting[128]; /* a copy, since a server may write its title over the environment */

static const char *take_number(const char *text, uint64_t *number)
{
    for (*number = 0; *text >= '0' && *text <= '9'; text++)
        *number = *number * 10 + (uint64_t)(*text - '0');
    return text;
}

bool channel_open(void)
{
    const char *value = variable_value(RING_VARIABLE);
    if (!value)
        return false;
    strncpy(setting, value - strlen(RING_VARIABLE "="), sizeof setting - 1);
    uint64_t key;
    if (*(value = take_number(value, &key)) != ':')
        return false;
    int fd = open_file(value + 1, O_RDWR);
    if (fd < 0)
        return false;
    /* A program that outlives its recording may find another file at that path. */
    uint64_t found;
    if (syscall(SYS_read, fd, &found, sizeof found) == sizeof found && found == key)
        ring = map_pages(sizeof *ring, fd);
    syscall(SYS_close, fd);
    process = ring ? map_pages(sizeof *process, -1) : NULL;
    kernel_wipes = process && wipe_on_fork(process, sizeof *process);
    return process != NULL;
}

bool channel_is_closed(void)
{
    return atomic_load_explicit(&ring->is_closed, memory_order_relaxed);
}

const char *channel_setting(void)
{
    return ring && !channel_is_closed() ? setting : NULL;
}

const char *channel_jemalloc_settings(void)
{
    return ring->jemalloc_settings;
}

void channel_note_jemalloc(void)
{
    ring->has_jemalloc = true;
}

uint64_t channel_sample_bytes(void)
{
    return ring->sample_bytes;
}

/* A process that a debugger stopped with the lock in hand must not stop all the others. */
static int wait_for_lock(void)
{
    enum { SPINS = 200, WAITS = 5 };
    int result = EBUSY;
    for (int i = 0; i < SPINS && result == EBUSY; i++)
        result = pthread_mutex_trylock(&ring->lock);
    for (int i = 0; i < WAITS && (result == EBUSY || result == ETIMEDOUT) && !ring->is_jammed;
         i++) {
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec++;
        result = pthread_mutex_timedlock(&ring->lock, &limit);
    }
    return result;
}

bool channel_lock(void)
{
    if (channel_is_closed())
        return false;
    int result = wait_for_lock();
    /* An event counts only once `written` has moved, so a dead writer leaves nothing half done. */
    if (result == EOWNERDEAD)
        result = pthread_mutex_consistent(&ring->lock);
    atomic_store_explicit(&ring->is_jammed, result != 0, memory_order_relaxed);
    if (result)
        ring->lost++;
    return result == 0;
}

void channel_unlock(void)
{
    pthread_mutex_unlock(&ring->lock);
}

static void wake_recorder(void)
{
    if (!ring->is_wanted && !atomic_exchange(&ring->is_wanted, 1))
        syscall(SYS_futex, &ring->is_wanted, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool wait_for_room(uint64_t end)
{
    while (end - ring->read > RING_SIZE && !channel_is_closed()) {
        if (pthread_mutex_trylock(&ring->recorder) != EBUSY) {
            ring->is_closed = true;
            pthread_mutex_unlock(&ring->recorder);
        }
        wake_recorder();
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return !channel_is_closed();
}

static char *place_of(uint64_t position)
{
    return (char *)ring->words + position % RING_SIZE;
}

void channel_send(struct heap_event event, const void *more, size_t size)
{
    event.size = (uint32_t)(sizeof event + (size + 7) / 8 * 8);
    event.process = *process;
    event.time = monotonic_time();
    uint64_t start = atomic_load_explicit(&ring->written, memory_order_relaxed);
    uint32_t before_wrap = RING_SIZE - start % RING_SIZE;
    uint32_t skipped = before_wrap < event.size ? before_wrap : 0;
    uint64_t end = start + skipped + event.size;
    if (!wait_for_room(end))
        return;
    if (skipped)
        memcpy(place_of(start), &(struct heap_event){skipped, HEAP_SKIP}, sizeof(uint64_t));
    char *place = place_of(start + skipped);
    memset(place + event.size - sizeof(uint64_t), 0, sizeof(uint64_t));
    memcpy(place, &event, sizeof event);
    if (size)
        memcpy(place + sizeof event, more, size);
    atomic_store_explicit(&ring->written, end, memory_order_release);
    if (end - ring->read > RING_SIZE / 4)
        wake_recorder();
}

bool channel_is_new_process(void)
{
    return !*process;
}

/* In a PID namespace, getpid() is not what the recorder sees. */
static uint64_t visible_pid(void)
{
    char text[16] = "";
    uint64_t pid;
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", text, sizeof text - 1);
    take_number(text, &pid);
    return pid ? pid : (uint64_t)syscall(SYS_getpid);
}

void channel_announce(void)
{
    char name[NAME_SIZE] = "";
    syscall(SYS_prctl, PR_GET_NAME, name);
    *process = ++ring->processes;
    channel_send((struct heap_event){.kind = HEAP_START, .address = visible_pid()}, name,
                 sizeof name);
}

bool channel_after_fork(void)
{
    if (!kernel_wipes)
        *process = 0;
    return !kernel_wipes;
}
