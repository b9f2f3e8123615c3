#include "record/sampler/rings.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "model/architecture.h"

/* A sample takes 64 KiB of a ring. A user may lock 512 KiB a processor, and often 8 MiB more. */
enum { LARGEST_RING = 2 << 20, SMALLEST_RING = 256 << 10, ALL_RINGS = 64 << 20 };
enum { LONGEST_QUEUE = 128 << 20, WORD = 8 };

int open_perf_event(struct perf_event_attr *attributes, pid_t tid, int processor)
{
    attributes->size = sizeof *attributes;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->use_clockid = 1;
    attributes->clockid = EVENT_CLOCK;
    return (int)syscall(SYS_perf_event_open, attributes, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static const uint8_t *ring_at(const struct rings *rings, const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->page + page_size() + position % rings->size;
}

/* Records are aligned to words, so none of those wraps around. */
static uint64_t ring_word(const struct rings *rings, const struct ring *ring, uint64_t position)
{
    uint64_t word;
    memcpy(&word, ring_at(rings, ring, position), sizeof word);
    return word;
}

/* The length of a sample without the unused part of its stack. */
static size_t used_length(const struct rings *rings, const struct ring *ring, uint64_t start,
                          size_t length)
{
    enum { WORDS_BEFORE_CHAIN = 5 };
    uint64_t at = start + (uint64_t)WORDS_BEFORE_CHAIN * WORD;
    at += WORD * (1 + ring_word(rings, ring, at));
    if (at >= start + length)
        return length;
    bool has_registers = ring_word(rings, ring, at) != PERF_SAMPLE_REGS_ABI_NONE;
    at +=
        (uint64_t)WORD * (1 + has_registers * __builtin_popcountll(own_architecture()->perf_mask));
    uint64_t used = ring_word(rings, ring, at) ? ring_word(rings, ring, start + length - WORD) : 0;
    return MIN(at + WORD + used / WORD * WORD - start, length);
}

static void drain_ring(struct rings *rings, const struct ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    struct perf_event_header header;
    for (uint64_t at = ring->page->data_tail; at < head; at += header.size) {
        memcpy(&header, ring_at(rings, ring, at), sizeof header);
        struct perf_event_header kept = header;
        if (header.type == PERF_RECORD_SAMPLE && rings->queue.size > LONGEST_QUEUE) {
            rings->dropped++;
            continue;
        }
        if (header.type == PERF_RECORD_SAMPLE)
            kept.size = (uint16_t)used_length(rings, ring, at, header.size);
        uint64_t body = at + sizeof header;
        size_t length = kept.size - sizeof header;
        size_t before_end = MIN(length, rings->size - body % rings->size);
        buffer_add(&rings->queue, &kept, sizeof kept);
        buffer_add(&rings->queue, ring_at(rings, ring, body), before_end);
        buffer_add(&rings->queue, ring_at(rings, ring, 0), length - before_end);
    }
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

static void *keep_draining(void *opaque)
{
    struct rings *rings = opaque;
    AUTO_FREE ARRAY(struct pollfd) watched = {0};
    array_each (ring, &rings->list)
        array_push(&watched, (struct pollfd){ring->fd, POLLIN});
    array_push(&watched, (struct pollfd){rings->stop_fd, POLLIN});
    while (!array_last(&watched).revents) {
        poll(watched.items, watched.count, -1);
        pthread_mutex_lock(&rings->lock);
        for (size_t i = 0; i < rings->list.count; i++)
            if (watched.items[i].revents)
                drain_ring(rings, &rings->list.items[i]);
        pthread_mutex_unlock(&rings->lock);
    }
    return NULL;
}

static void unmap_rings(struct rings *rings)
{
    int cause = errno;
    array_each (ring, &rings->list) {
        if (ring->page != MAP_FAILED)
            munmap(ring->page, page_size() + rings->size);
        close(ring->fd);
    }
    rings->list.count = 0;
    errno = cause;
}

/* The rings belong to idle events of our own, which outlive any thread of the program. */
static bool map_rings(struct rings *rings, int processors)
{
    struct perf_event_attr owner = {.config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = (uint32_t)rings->size / 4};
    for (int processor = 0; processor < processors; processor++) {
        struct ring ring = {processor, open_perf_event(&owner, 0, processor)};
        if (ring.fd < 0 && errno == ENODEV) /* it is offline */
            continue;
        if (ring.fd < 0)
            return false;
        ring.page =
            mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
        array_push(&rings->list, ring);
        if (ring.page == MAP_FAILED) {
            errno = ENOMEM;
            return false;
        }
    }
    return rings->list.count > 0;
}

bool rings_open(struct rings *rings)
{
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    *rings = (struct rings){.size = LARGEST_RING, .stop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    while (rings->size / 2 > SMALLEST_RING && rings->size * (size_t)processors > ALL_RINGS)
        rings->size /= 2;
    for (; !map_rings(rings, processors); rings->size /= 2) {
        unmap_rings(rings);
        if (errno != ENOMEM || rings->size == SMALLEST_RING)
            return false;
    }
    rings->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (rings->stop_fd >= 0 && pthread_create(&rings->drainer, NULL, keep_draining, rings) != 0) {
        close(rings->stop_fd);
        rings->stop_fd = -1;
    }
    return true;
}

void rings_close(struct rings *rings)
{
    if (rings->stop_fd >= 0 && eventfd_write(rings->stop_fd, 1) == 0)
        pthread_join(rings->drainer, NULL);
    close_fd(&rings->stop_fd);
    unmap_rings(rings);
    free(rings->list.items);
    buffer_deinit(&rings->queue);
}

uint64_t rings_take(struct rings *rings, struct buffer *records)
{
    pthread_mutex_lock(&rings->lock);
    array_each (ring, &rings->list)
        drain_ring(rings, ring);
    buffer_add(records, rings->queue.data, rings->queue.size);
    uint64_t dropped = rings->dropped;
    rings->queue.size = rings->dropped = 0;
    pthread_mutex_unlock(&rings->lock);
    return dropped;
}
