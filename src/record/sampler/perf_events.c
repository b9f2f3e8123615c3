/* Sampling by perf_event_open: the kernel copies registers and stack, and the program runs on. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/containers/sort.h"
#include "formats/perf/registers.h"
#include "record/sampler/perf_records.h"
#include "record/sampler/refusals.h"
#include "record/sampler/rings.h"

/* Not a round number, so that sampling does not fall in step with the program's own timers. */
enum { DEFAULT_FREQUENCY = 997, SHORTEST_PERIOD = 100 * 1000 };
enum { LARGEST_STACK_COPY = 65528 };

struct perf_events {
    struct rings rings;
    struct perf_event_attr attributes;
    id_array fds;
    struct map family_of_event;
    struct buffer records, held_back;
    ARRAY(struct keyed_id) order;
};

static bool leave(void *state, bool must_end)
{
    (void)must_end;
    struct perf_events *events = state;
    array_each (fd, &events->fds)
        close((int)*fd);
    rings_close(&events->rings);
    map_deinit(&events->family_of_event);
    buffer_deinit(&events->records);
    buffer_deinit(&events->held_back);
    free(events->fds.items);
    free(events->order.items);
    free(events);
    return true;
}

/* With `inherit_stat` each thread would report its time as it ends, but every switch between two
 * would cost as much again, and more with every processor. */
static struct perf_event_attr attributes_for(const struct sampler *sampler, int64_t period)
{
    struct perf_event_attr attributes = {
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)period,
        .sample_type = SAMPLE_FIELDS,
        .disabled = sampler->child != NULL,
        .enable_on_exec = sampler->child != NULL,
        .inherit = 1,

        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
    };
    /* On other processors there is only the kernel's walk along the frame pointers. */
    if (own_architecture()) {
        attributes.sample_type |= SNAPSHOT_FIELDS;
        attributes.sample_regs_user = own_architecture()->perf_mask;
        attributes.sample_stack_user = LARGEST_STACK_COPY;
    }
    return attributes;
}

/* False, with errno set, if that fails. */
static bool open_events(struct perf_events *events, pid_t tid)
{
    struct perf_event_attr *attributes = &events->attributes;
    array_each (ring, &events->rings.list) {
        int fd = open_perf_event(attributes, tid, ring->processor);
        if (fd < 0 && !events->fds.count && (errno == EACCES || errno == EPERM)) {
            attributes->exclude_kernel = attributes->exclude_callchain_kernel = 1;
            fd = open_perf_event(attributes, tid, ring->processor);
        }
        if (fd < 0)
            return false;
        array_push(&events->fds, (uint32_t)fd);
        uint64_t id;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
            ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
            return false;
        *map_slot(&events->family_of_event, id) = (uint32_t)tid;
    }
    return true;
}

/* Events pass only to threads that start later, so each that exists needs its own. */
static bool attach(struct perf_events *events, pid_t pid, id_array *attached)
{
    enum { MOST_ROUNDS = 3 };
    AUTO(map_deinit) struct map tried = {0};
    for (size_t round = 0, known = SIZE_MAX; round < MOST_ROUNDS && known != tried.count; round++) {
        AUTO_FREE id_array tids = {0};
        known = tried.count;
        list_family_threads(pid, &tids);
        array_each (tid, &tids) {
            uint32_t *seen = map_slot(&tried, *tid);
            if (*seen != NO_ID)
                continue;
            *seen = 0;
            if (open_events(events, (pid_t)*tid))
                array_push(attached, *tid);
            else if (errno != ESRCH && (errno != EACCES || *tid == (uint32_t)pid))
                return false;
        }
    }
    return attached->count > 0;
}

static struct error *start(struct sampler *sampler)
{
    struct perf_events *events = allocate_zeroed(1, sizeof *events);
    int64_t period = sampler->period ? MAX(sampler->period, SHORTEST_PERIOD)
                                     : 1000L * MILLISECOND / DEFAULT_FREQUENCY;
    events->attributes = attributes_for(sampler, period);
    AUTO_FREE id_array tids = {0};
    if (sampler->child)
        array_push(&tids, (uint32_t)sampler->target);
    if (!rings_open(&events->rings) || !(sampler->child ? open_events(events, sampler->target)
                                                        : attach(events, sampler->target, &tids))) {
        struct error *error = error_perf_refused(sampler->target, errno);
        leave(events, true);
        return error;
    }
    sampler->state = events;
    sampler->period = period;
    sampler->timer_count = (int64_t)events->rings.list.count;
    sampler->sees_kernel = !events->attributes.exclude_kernel;
    if (sampler->sees_kernel)
        code_files_add_kernel(&sampler->tasks.files);
    array_each (tid, &tids) {
        struct thread *thread = tasks_add_existing(&sampler->tasks, (pid_t)*tid);
        if (!thread)
            continue;
        if (!sampler->child && !thread->process->is_reported)
            process_read_maps(&sampler->tasks, thread);
        thread->is_sampled = thread->process->is_reported = true;
        thread->event_family = thread->tid;
    }
    return NULL;
}

static struct bytes record_at(const struct buffer *records, size_t offset)
{
    struct perf_event_header header;
    memcpy(&header, records->data + offset, sizeof header);
    return (struct bytes){(const uint8_t *)records->data + offset, header.size};
}

/* A record from after we began to read may lack an earlier one from another processor's ring. */
static void collect(struct sampler *sampler)
{
    struct perf_events *events = sampler->state;
    if (sampler->child)
        child_look(sampler->child);
    int64_t complete_until = monotonic_now();
    sampler->lost_samples += rings_take(&events->rings, &events->records);
    events->order.count = 0;
    for (size_t offset = 0; offset < events->records.size;) {
        struct bytes record = record_at(&events->records, offset);
        array_push(&events->order,
                   (struct keyed_id){(uint64_t)perf_record_stamp(record), (uint32_t)offset});
        offset += record.size;
    }
    sort_keyed_ids(events->order.items, events->order.count);
    array_each (entry, &events->order) {
        struct bytes record = record_at(&events->records, entry->id);
        if ((int64_t)entry->key <= complete_until)
            follow_perf_record(sampler, &events->family_of_event, record);
        else
            buffer_add(&events->held_back, record.data, record.size);
    }
    events->records.size = 0;
    buffer_add(&events->records, events->held_back.data, events->held_back.size);
    events->held_back.size = 0;
}

static int64_t counted(const struct sampler *sampler)
{
    const struct perf_events *events = sampler->state;
    int64_t sum = 0, count;
    array_each (fd, &events->fds)
        sum += read((int)*fd, &count, sizeof count) == sizeof count ? count : 0;
    return sum;
}

static bool awaits_end(const struct sampler *sampler, const struct thread *thread)
{
    (void)sampler;
    return thread->process->is_reported && !thread->events_ended_at;
}

const struct method perf_events_method = {"perf events",      start,         collect, awaits_end,
                                          .counted = counted, .leave = leave};
