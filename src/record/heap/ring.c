#include "record/heap/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/heap/sampler_file.h"

static void init_shared_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

struct error *ring_create(struct ring_reader *reader, uint64_t sample_bytes, char **setting)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct heap_ring))
        return error_create("cannot write to the memory shared with the program: --heap needs a "
                            "file size limit (ulimit -f) of 3 MiB or more");
    int fd = memfd_create("hotarc-heap-ring", MFD_CLOEXEC);
    uint64_t key;
    struct heap_ring *ring = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, sizeof *ring) == 0 && getentropy(&key, sizeof key) == 0)
        ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) {
        struct error *error = error_errno("cannot share memory with the program");
        if (fd >= 0)
            close(fd);
        return error;
    }
    *reader = (struct ring_reader){ring, fd};
    ring->key = key;
    ring->sample_bytes = sample_bytes;
    init_shared_lock(&ring->lock);
    init_shared_lock(&ring->recorder);
    pthread_mutex_lock(&ring->recorder);
    AUTO_FREE char *path = path_of_descriptor(fd);
    *setting = string_format("%" PRIu64 ":%s", key, path);
    return access(path, W_OK) == 0 ? NULL : error_errno("--heap needs /proc: %s", path);
}

/* Events from `position` on. The program can write over them, so nothing is taken on trust. */
struct event_walk {
    struct ring_reader *reader;
    uint64_t position, end;
    struct heap_event event;
    struct bytes more;
};

static bool walk_next(struct event_walk *walk)
{
    while (walk->position < walk->end && !walk->reader->is_damaged) {
        size_t offset = walk->position % RING_SIZE;
        const uint8_t *start = (const uint8_t *)walk->reader->ring->words + offset;
        struct heap_event *event = &walk->event;
        memcpy(event, start, sizeof(uint64_t));
        size_t size = event->size;
        size_t least = event->kind == HEAP_SKIP ? sizeof(uint64_t) : sizeof *event;
        if (size < least || size % sizeof(uint64_t) || size > RING_SIZE - offset ||
            walk->end - walk->position > RING_SIZE) {
            walk->reader->is_damaged = true;
            walk->reader->ring->is_closed = true;
            break;
        }
        walk->position += size;
        if (event->kind != HEAP_SKIP) {
            memcpy(event, start, sizeof *event);
            walk->more = (struct bytes){start + sizeof *event, size - sizeof *event};
            return true;
        }
    }
    return false;
}

static void preview(struct ring_reader *reader, uint64_t start, uint64_t end)
{
    for (struct event_walk walk = {reader, start, end}; walk_next(&walk);)
        tracker_preview(reader->tracker, &walk.event, walk.position);
}

/*
 * A process that is found dead has ended right after its last event. That may have been written
 * while we were looking, which is why the ring is previewed a second time.
 */
static void read_batch(struct ring_reader *reader, uint64_t *position)
{
    struct heap_ring *ring = reader->ring;
    uint64_t end = ring->written;
    preview(reader, *position, end);
    if (tracker_find_dead(reader->tracker))
        preview(reader, end, ring->written);
    tracker_end_dead(reader->tracker, *position);
    for (struct event_walk walk = {reader, *position, end}; walk_next(&walk);)
        tracker_take(reader->tracker, &walk.event, walk.more, walk.position);
    ring->read = *position = end;
}

static void *read_until_stopped(void *context)
{
    struct ring_reader *reader = context;
    struct heap_ring *ring = reader->ring;
    const struct timespec patience = {.tv_nsec = 10L * 1000 * 1000};
    uint64_t position = 0;
    while (!reader->is_stopping) {
        syscall(SYS_futex, &ring->is_wanted, FUTEX_WAIT, 0, &patience, NULL, 0);
        ring->is_wanted = 0;
        read_batch(reader, &position);
    }
    read_batch(reader, &position);
    return NULL;
}

struct error *ring_start(struct ring_reader *reader, struct heap_tracker *tracker)
{
    reader->tracker = tracker;
    errno = pthread_create(&reader->thread, NULL, read_until_stopped, reader);
    reader->is_running = errno == 0;
    return reader->is_running ? NULL : error_errno("cannot start a thread");
}

void ring_stop(struct ring_reader *reader)
{
    if (!reader->is_running)
        return;
    reader->ring->is_closed = true;
    reader->is_stopping = true;
    reader->ring->is_wanted = 1;
    syscall(SYS_futex, &reader->ring->is_wanted, FUTEX_WAKE, 1, NULL, NULL, 0);
    pthread_join(reader->thread, NULL);
    reader->is_running = false;
}

void ring_deinit(struct ring_reader *reader)
{
    if (!reader->ring)
        return;
    ring_stop(reader);
    pthread_mutex_unlock(&reader->ring->recorder);
    munmap(reader->ring, sizeof *reader->ring);
    close(reader->fd);
    reader->ring = NULL;
}
