#include "record/heap/tracker.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "base/containers/search.h"
#include "base/files.h"
#include "formats/memory_map.h"
#include "model/threads.h"
#include "model/user_code.h"
#include "record/heap/pages.h"
#include "record/heap/sampler_file.h"

/* Later threads and processes go by the name of their program alone. */
enum { MOST_NAMED_THREADS = 1000 };
/* Nanoseconds before a process that may have been killed is looked at again. */
enum { CHECK_PERIOD = 200 * 1000 * 1000 };

struct heap_process {
    uint32_t number;
    pid_t pid;
    const char *name;
    uint64_t last_position;
    int64_t checked_at;
    bool is_exiting, is_dead, is_replaced, has_allocated;

    struct buffer map_text;
    struct memory_map map; /* its `profile` is NULL until the text is read */
    struct map blocks;     /* by address */
    struct map threads;    /* to their labels */
    uint32_t other_threads;
    struct page_map pages;
    bool unmapped_known, unmapped_used; /* at the last HEAP_UNMAP */
};

static int64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void tracker_init(struct heap_tracker *tracker, uint64_t sample_bytes, uint64_t dump_interval)
{
    *tracker = (struct heap_tracker){
        .profile = profile_create(), .dumps.interval = dump_interval, .sample_bytes = sample_bytes};
    heap_ledger_add_metrics(tracker->profile, LEDGER_COLUMNS);
    tracker->profile->period = sample_bytes > 1 ? (double)sample_bytes : 0;
}

void tracker_start(struct heap_tracker *tracker)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    tracker->profile->start_time = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    tracker->start = tracker->now = monotonic_now();
}

static void advance(struct heap_tracker *tracker, int64_t time)
{
    /* A program may have a clock of its own. */
    if (time > tracker->start && time <= tracker->now)
        heap_ledger_advance(&tracker->accounts.ledger, (uint64_t)(time - tracker->start));
}

static size_t position_of(const struct heap_tracker *tracker, uint32_t number)
{
    struct heap_process *const *list = tracker->processes.items;
    return FIRST_WHERE(at, tracker->processes.count, list[at]->number >= number);
}

static struct heap_process *find_process(const struct heap_tracker *tracker, uint32_t number)
{
    size_t at = position_of(tracker, number);
    return at < tracker->processes.count && tracker->processes.items[at]->number == number
               ? tracker->processes.items[at]
               : NULL;
}

static void release_block(struct heap_tracker *tracker, uint32_t id, bool is_left)
{
    if (id == NO_ID)
        return;
    struct sampled_block block = tracker->blocks.items[id];
    (is_left ? heap_ledger_leave : heap_ledger_free)(&tracker->accounts.ledger, block.account,
                                                     block.amount);
    array_push(&tracker->spare_blocks, id);
}

static void read_memory_map(struct heap_tracker *tracker, struct heap_process *process)
{
    memory_map_deinit(&process->map);
    process->map = (struct memory_map){.profile = tracker->profile};
    struct lines lines = lines_of(text_of(buffer_string(&process->map_text)));
    memory_map_read(&process->map, &lines);
    uint64_t code = 0;
    array_each (mapping, &process->map.mappings)
        if (tracker->profile->modules.items[mapping->module].inode)
            code += mapping->end - mapping->start;
    tracker->most_code = MAX(tracker->most_code, code);
}

/* What a program holds when it execs another is gone, and not left at any exit. */
static void end_process(struct heap_tracker *tracker, struct heap_process *process)
{
    /* A program of which nothing was seen is worth a look. */
    if (!process->map.profile)
        read_memory_map(tracker, process);
    bool is_left = !process->is_replaced;
    for (size_t i = 0; i < process->blocks.capacity; i++)
        if (process->blocks.entries[i].used)
            release_block(tracker, process->blocks.entries[i].id, is_left);
    pages_release(&process->pages, is_left);
    tracker->ended_processes += is_left && process->has_allocated;

    size_t at = position_of(tracker, process->number);
    struct heap_process **list = tracker->processes.items;
    memmove(list + at, list + at + 1, (--tracker->processes.count - at) * sizeof *list);
    buffer_deinit(&process->map_text);
    memory_map_deinit(&process->map);
    map_deinit(&process->blocks);
    map_deinit(&process->threads);
    free(process);
}

void tracker_deinit(struct heap_tracker *tracker)
{
    while (tracker->processes.count)
        end_process(tracker, array_last(&tracker->processes));
    free(tracker->processes.items);
    free(tracker->blocks.items);
    free(tracker->spare_blocks.items);
    free(tracker->stack.items);
    dumps_deinit(&tracker->dumps);
    stack_accounts_deinit(&tracker->accounts);
    profile_destroy(tracker->profile);
}

static void add_process(struct heap_tracker *tracker, const struct heap_event *start)
{
    pid_t pid = (pid_t)MIN(MAX(start->address, 1), INT32_MAX);
    array_each (other, &tracker->processes) {
        if ((*other)->pid == pid && !(*other)->is_dead) {
            (*other)->is_dead = true;
            (*other)->is_replaced = !(*other)->is_exiting;
        }
    }
    struct heap_process *process = allocate(1, sizeof *process);
    *process = (struct heap_process){start->process, pid, .checked_at = start->time,
                                     .pages.ledger = &tracker->accounts.ledger};
    array_push(&tracker->processes, process);
    tracker->last_process = start->process;
}

void tracker_preview(struct heap_tracker *tracker, const struct heap_event *event,
                     uint64_t position)
{
    if (event->kind == HEAP_START && event->process > tracker->last_process)
        add_process(tracker, event);
    struct heap_process *process = find_process(tracker, event->process);
    if (process)
        process->last_position = MAX(process->last_position, position);
    if (process && event->kind == HEAP_EXIT)
        process->is_exiting = true;
}

/* The first thread is a zombie too when it has ended before the others. */
static bool has_ended(pid_t pid)
{
    enum { FIELDS_BEFORE_THREADS = 16 };
    AUTO_FREE char *path = string_format("/proc/%d/stat", (int)pid);
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file(path, UINT64_MAX, &contents));
    const char *after_name = strrchr(buffer_string(&contents), ')');
    if (!after_name)
        return kill(pid, 0) != 0 && errno == ESRCH;
    struct text fields = text_of(after_name + 1);
    bool is_zombie = strchr("ZX", text_take_word(&fields).data[0]);
    for (int i = 0; i < FIELDS_BEFORE_THREADS; i++)
        text_take_word(&fields);
    uint64_t threads;
    return is_zombie && text_take_u64(&fields, &threads) && threads <= 1;
}

bool tracker_find_dead(struct heap_tracker *tracker)
{
    tracker->now = monotonic_now();
    bool found = false;
    array_each (item, &tracker->processes) {
        struct heap_process *process = *item;
        bool is_due = process->is_exiting || tracker->now - process->checked_at > CHECK_PERIOD;
        if (process->is_dead || (!is_due && kill(process->pid, 0) == 0))
            continue;
        process->checked_at = tracker->now;
        found |= process->is_dead = has_ended(process->pid);
    }
    return found;
}

void tracker_end_dead(struct heap_tracker *tracker, uint64_t position)
{
    for (size_t i = tracker->processes.count; i-- > 0;) {
        struct heap_process *process = tracker->processes.items[i];
        if (!process->is_dead || process->last_position > position)
            continue;
        advance(tracker, tracker->looked_at);
        end_process(tracker, process);
    }
    tracker->looked_at = tracker->now;
}

size_t tracker_finish(struct heap_tracker *tracker)
{
    size_t running = 0;
    advance(tracker, tracker->now);
    while (tracker->processes.count) {
        struct heap_process *process = array_last(&tracker->processes);
        running += !has_ended(process->pid);
        end_process(tracker, process);
    }
    return running;
}

static const char *name_in(struct heap_tracker *tracker, struct bytes more)
{
    return profile_text(tracker->profile, (struct text){(const char *)more.data, more.size});
}

static void name_thread(struct heap_tracker *tracker, struct heap_process *process, uint32_t thread,
                        struct bytes name)
{
    bool is_new = map_get(&process->threads, thread) == NO_ID;
    if (is_new && tracker->named_threads == MOST_NAMED_THREADS)
        return;
    tracker->named_threads += is_new;
    *map_slot(&process->threads, thread) = profile_add_thread(
        tracker->profile, process->name, process->pid, name_in(tracker, name), thread);
}

/* Such as the C++ library's pool for exceptions, which a C program gets with its allocator. */
static bool is_runtime_start(const struct profile *profile, const id_array *stack)
{
    for (size_t i = stack->count; i-- > 0;) {
        uint32_t module = profile->locations.items[stack->items[i]].address.module;
        const char *name = module == NO_ID ? "" : profile->modules.items[module].name;
        if ((i + 1 == stack->count && !starts_with(name, "ld")) || !is_system_name(name))
            return false;
    }
    return true;
}

/* NO_ID if the memory is not the program's. */
static uint32_t find_account(struct heap_tracker *tracker, struct heap_process *process,
                             const struct heap_event *event, struct bytes frames)
{
    if (!process->map.profile)
        read_memory_map(tracker, process);
    id_array *stack = &tracker->stack;
    array_resize(stack, frames.size / sizeof(uint64_t));
    for (size_t i = 0; i < stack->count; i++) {
        uint64_t address;
        memcpy(&address, frames.data + i * sizeof address, sizeof address);
        stack->items[i] = memory_map_locate_return(&process->map, address);
    }
    if (event->is_cut || !stack->count)
        array_push(stack, profile_add_mark(tracker->profile, TRUNCATED_MARK));
    if (is_runtime_start(tracker->profile, stack))
        return NO_ID;
    if (tracker->sample_bytes > 1)
        stack_accounts_bound(&tracker->accounts, &tracker->dumps);
    process->has_allocated = true;
    uint32_t labels = map_get(&process->threads, event->thread);
    return stack_accounts_find(&tracker->accounts, IDS_OF(stack),
                               labels == NO_ID ? process->other_threads : labels);
}

/* It is rounded so that sums of such amounts are exact, and return to 0. */
static struct heap_amount unsample(uint64_t size, uint64_t sample_bytes)
{
    double objects =
        sample_bytes > 1 ? -1 / expm1(-(double)MAX(size, 1) / (double)sample_bytes) : 1;
    return (struct heap_amount){round(objects * 1024) / 1024, round(objects * (double)size)};
}

static void add_block(struct heap_tracker *tracker, struct heap_process *process,
                      const struct heap_event *event, uint32_t account)
{
    uint32_t *slot = map_slot(&process->blocks, event->address);
    release_block(tracker, *slot, false); /* it was freed in a way that the sampler cannot see */
    if (!tracker->spare_blocks.count) {
        array_push(&tracker->spare_blocks, (uint32_t)tracker->blocks.count);
        array_push(&tracker->blocks, (struct sampled_block){0});
    }
    *slot = tracker->spare_blocks.items[--tracker->spare_blocks.count];
    struct sampled_block *block = &tracker->blocks.items[*slot];
    *block = (struct sampled_block){unsample(event->length, tracker->sample_bytes), account};
    heap_ledger_allocate(&tracker->accounts.ledger, account, block->amount);
}

/* An allocator that a library keeps to itself shows only by what it reserves. */
static void note_reservation(struct heap_tracker *tracker, struct heap_process *process,
                             uint64_t length, struct bytes frames)
{
    uint64_t caller;
    tracker->reserved += length;
    if (length <= tracker->largest_reservation || frames.size < sizeof caller)
        return;
    if (!process->map.profile)
        read_memory_map(tracker, process);
    memcpy(&caller, frames.data, sizeof caller);
    uint32_t location = memory_map_locate_return(&process->map, caller);
    uint32_t module = tracker->profile->locations.items[location].address.module;
    tracker->largest_reservation = length;
    tracker->reserver = module == NO_ID ? NULL : tracker->profile->modules.items[module].path;
}

static void take_allocation(struct heap_tracker *tracker, struct heap_process *process,
                            const struct heap_event *event, struct bytes frames)
{
    if ((event->kind != HEAP_ALLOCATE && tracker->ignores_pages) ||
        (event->kind == HEAP_REMAP && !process->unmapped_known))
        return;
    if (event->kind == HEAP_RESERVE || (event->kind == HEAP_REMAP && !process->unmapped_used)) {
        note_reservation(tracker, process, event->length, frames);
        pages_map(&process->pages, event->address, event->length, NO_ID);
        return;
    }
    uint32_t account = find_account(tracker, process, event, frames);
    if (account == NO_ID)
        return;
    if (event->kind == HEAP_ALLOCATE)
        add_block(tracker, process, event, account);
    else if (event->kind == HEAP_COMMIT)
        pages_protect(&process->pages, event->address, event->length, account);
    else
        pages_map(&process->pages, event->address, event->length, account);
    dumps_follow(&tracker->dumps, &tracker->accounts.ledger);
}

static void add_map_line(struct heap_process *process, struct bytes more)
{
    struct text line = {(const char *)more.data, strnlen((const char *)more.data, more.size)};
    if (!text_find(line, SAMPLER_NAME))
        buffer_add(&process->map_text, line.data, line.length);
    process->map.profile = NULL;
}

void tracker_take(struct heap_tracker *tracker, const struct heap_event *event, struct bytes more,
                  uint64_t position)
{
    struct heap_process *process = find_process(tracker, event->process);
    if (!process)
        return;
    advance(tracker, event->time);
    switch (event->kind) {
    case HEAP_START:
        process->name = name_in(tracker, more);
        process->other_threads = profile_add_thread(tracker->profile, process->name, -1, NULL, -1);
        break;
    case HEAP_EXIT:
        break;
    case HEAP_THREAD:
        name_thread(tracker, process, event->thread, more);
        break;
    case HEAP_MODULES:
        process->map_text.size = 0;
        break;
    case HEAP_MODULE:
        add_map_line(process, more);
        break;
    case HEAP_FREE:
        release_block(tracker, map_remove(&process->blocks, event->address), false);
        break;
    case HEAP_UNMAP:
        process->unmapped_known =
            pages_unmap(&process->pages, event->address, event->length, &process->unmapped_used);
        break;
    case HEAP_DECOMMIT:
        pages_protect(&process->pages, event->address, event->length, NO_ID);
        break;
    default:
        take_allocation(tracker, process, event, more);
    }
    if (process->is_dead && position >= process->last_position)
        end_process(tracker, process);
}
