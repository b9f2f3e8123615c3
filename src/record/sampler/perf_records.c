#include "record/sampler/perf_records.h"

#include "formats/perf/registers.h"
#include "record/sampler/ledger.h"
#include "record/sampler/rings.h"
#include "record/sampler/waits.h"

/* Who wrote a record, and when. A sample has it after its address; the others end with it. */
struct record_source {
    pid_t pid, tid;
    int64_t time;
    uint64_t event;
};

static struct perf_event_header header_of(struct bytes record)
{
    struct perf_event_header header;
    memcpy(&header, record.data, sizeof header);
    return header;
}

static struct record_source source_of(struct bytes record)
{
    struct record_source source;
    bool is_sample = header_of(record).type == PERF_RECORD_SAMPLE;
    size_t offset = is_sample ? sizeof(struct perf_event_header) + sizeof(uint64_t)
                              : record.size - sizeof source;
    memcpy(&source, record.data + offset, sizeof source);
    return source;
}

int64_t perf_record_stamp(struct bytes record)
{
    return source_of(record).time;
}

/* A thread that is not known was announced in a record that was lost. */
static struct thread *thread_of(struct sampler *sampler, pid_t pid, pid_t tid, int64_t time)
{
    struct thread *thread = tasks_find(&sampler->tasks, tid);
    if (!thread) {
        thread = tasks_add(&sampler->tasks, pid, tid, NULL, time);
        thread->is_sampled = true;
    }
    return thread;
}

/* One that started while we attached can have both inherited events and its own. */
static bool is_of_family(struct thread *thread, const struct map *family_of_event, uint64_t event)
{
    pid_t family = (pid_t)map_get(family_of_event, event);
    thread->event_family = thread->event_family ? thread->event_family : family;
    return thread->event_family == family;
}

static void read_chain(struct sampler *sampler, struct cursor *in)
{
    bool in_kernel = false;
    enum address_role role = ROLE_INSTRUCTION;
    for (uint64_t count = cursor_u64(in); count && !cursor_failed(in); count--) {
        uint64_t address = cursor_u64(in);
        bool is_marker = address >= PERF_CONTEXT_MAX;
        if (is_marker)
            in_kernel = address == PERF_CONTEXT_KERNEL;
        else if (in_kernel)
            push_kernel_address(&sampler->stacks, address, role);
        else if (address)
            array_push(&sampler->stacks.chain, address);
        role = is_marker ? ROLE_INSTRUCTION : ROLE_RETURN;
    }
}

/* For a processor whose stacks we cannot unwind. */
static void push_chain(struct stack_reader *stacks, const struct process *process)
{
    for (size_t i = 0; i < stacks->chain.count; i++)
        push_user_address(stacks, process, stacks->chain.items[i],
                          i ? ROLE_RETURN : ROLE_INSTRUCTION);
    if (stacks->chain.count >= PERF_MAX_STACK_DEPTH)
        push_mark(stacks, TRUNCATED_MARK);
}

static void push_user_frames(struct stack_reader *stacks, struct thread *thread, struct cursor *in)
{
    const struct process *process = thread->process;
    uint64_t abi = cursor_u64(in);
    if (abi != PERF_SAMPLE_REGS_ABI_64) {
        stacks->chain.count =
            abi == PERF_SAMPLE_REGS_ABI_32 ? MIN(stacks->chain.count, 1) : stacks->chain.count;
        push_chain(stacks, process);
        if (abi == PERF_SAMPLE_REGS_ABI_32) /* its frame pointers are usually left out */
            push_mark(stacks, TRUNCATED_MARK);
        return;
    }
    struct stack_snapshot snapshot = {own_architecture()};
    snapshot_take_registers(&snapshot, snapshot.architecture->perf_mask, in);
    cursor_u64(in);
    snapshot.stack.size = cursor_left(in);
    snapshot.stack.data = cursor_take(in, snapshot.stack.size);
    /* In the middle of an exec, the registers are those of a program that is gone. */
    if (!stacks->stack.count || !process->is_reported ||
        layout_find(&process->code, process->layout, snapshot_pc(&snapshot)))
        read_stack(stacks, thread, &snapshot, MAY_HAVE_MOVED);
}

static void follow_sample(struct sampler *sampler, struct thread *thread, struct cursor in,
                          int64_t time)
{
    cursor_take(&in, sizeof(uint64_t) + sizeof(struct record_source));
    read_chain(sampler, &in);
    push_user_frames(&sampler->stacks, thread, &in);
    sampler->stacks.chain.count = 0;
    if (!sampler->stacks.stack.count)
        push_mark(&sampler->stacks, KERNEL_MARK);
    ledger_add_samples(sampler, thread, time, 1, sampler->period);
    thread->next_poll = 0;
}

static struct text take_name(struct cursor *in)
{
    const char *name = (const char *)in->bytes.data + in->offset;
    return (struct text){name, strnlen(name, cursor_left(in))};
}

static void follow_mapping(struct sampler *sampler, struct thread *thread, struct cursor in)
{
    struct listed_mapping listed;
    cursor_u64(&in);
    listed.start = cursor_u64(&in);
    listed.end = listed.start + cursor_u64(&in);
    listed.offset = cursor_u64(&in);
    cursor_u64(&in); /* the device */
    listed.inode = cursor_u64(&in);
    cursor_take(&in, 2 * sizeof(uint64_t));
    listed.path = take_name(&in);
    process_map(&sampler->tasks, thread->process, listed);
}

static void follow_name(struct sampler *sampler, struct cursor in, bool is_exec, int64_t time)
{
    pid_t pid = (pid_t)cursor_u32(&in);
    struct thread *thread = thread_of(sampler, pid, (pid_t)cursor_u32(&in), time);
    if (is_exec)
        follow_exec(sampler, thread, time);
    thread_rename(&sampler->tasks, thread, take_name(&in));
}

static void follow_fork(struct sampler *sampler, struct cursor in, int64_t time)
{
    pid_t pid = (pid_t)cursor_u32(&in);
    cursor_u32(&in);
    pid_t tid = (pid_t)cursor_u32(&in);
    pid_t creator = (pid_t)cursor_u32(&in);
    struct thread *earlier = tasks_find(&sampler->tasks, tid);
    if (earlier && !earlier->events_ended_at)
        return; /* attaching has found it already */
    if (earlier)
        finish_thread(sampler, earlier, earlier->events_ended_at);
    tasks_add(&sampler->tasks, pid, tid, tasks_find(&sampler->tasks, creator), time)->is_sampled =
        true;
}

/* News of mappings may be among what was lost. */
static void follow_loss(struct sampler *sampler, struct cursor in)
{
    cursor_u64(&in);
    sampler->lost_samples += cursor_u64(&in);
    array_each (thread, &sampler->tasks.threads)
        (*thread)->process->is_reported = false;
}

/* Under the id of a first thread that has ended, it is one that is calling exec. NULL if unknown.
 */
static struct thread *find_writer(struct sampler *sampler, const struct map *family_of_event,
                                  struct record_source source)
{
    struct thread *thread = tasks_find(&sampler->tasks, source.tid);
    if (source.tid != source.pid || (thread && !thread->events_ended_at))
        return thread;
    if (thread && !is_of_family(thread, family_of_event, source.event))
        return thread; /* its second set of events is ending too */
    array_each (other, &sampler->tasks.threads) {
        struct thread *survivor = *other;
        if (survivor->process->pid == source.pid && !survivor->events_ended_at) {
            succeed_leader(sampler, survivor, source.time);
            return survivor;
        }
    }
    return thread;
}

void follow_perf_record(struct sampler *sampler, const struct map *family_of_event,
                        struct bytes record)
{
    struct perf_event_header header = header_of(record);
    struct record_source source = source_of(record);
    struct cursor in =
        cursor_of(record, (struct encoding){8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__});
    cursor_seek(&in, sizeof header);
    struct thread *thread = find_writer(sampler, family_of_event, source);
    if (!thread && source.tid > 0 && header.type == PERF_RECORD_SAMPLE)
        thread = thread_of(sampler, source.pid, source.tid, source.time);

    if (header.type == PERF_RECORD_FORK) {
        follow_fork(sampler, in, source.time);
    } else if (header.type == PERF_RECORD_COMM) {
        follow_name(sampler, in, header.misc & PERF_RECORD_MISC_COMM_EXEC, source.time);
    } else if (header.type == PERF_RECORD_LOST) {
        follow_loss(sampler, in);
    } else if (header.type == PERF_RECORD_THROTTLE) {
        sampler->lost_samples++;
    } else if (thread && header.type == PERF_RECORD_MMAP2) {
        follow_mapping(sampler, thread, in);
    } else if (thread && header.type == PERF_RECORD_EXIT) {
        thread->events_ended_at = source.time;
        thread->next_poll = 0;
    } else if (thread && header.type == PERF_RECORD_SAMPLE) {
        if (is_of_family(thread, family_of_event, source.event))
            follow_sample(sampler, thread, in, source.time);
    }
}
