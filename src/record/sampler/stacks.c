#include "record/sampler/stacks.h"

#include <linux/perf_event.h>
#include <sys/uio.h>

enum { WORD = 8, PAGE = 4096 };

void stack_reader_init(struct stack_reader *reader, struct tasks *tasks)
{
    *reader = (struct stack_reader){tasks, {code_files_binary, &tasks->files}};
}

void stack_reader_deinit(struct stack_reader *reader)
{
    stack_walker_deinit(&reader->walker);
    free(reader->frames.items);
    free(reader->chain.items);
    free(reader->stack.items);
    *reader = (struct stack_reader){0};
}

static bool window_holds(const struct memory_window *window, uint64_t address)
{
    return window->size >= WORD && address - window->start <= window->size - WORD;
}

static bool read_live(void *memory, uint64_t address, uint64_t *word)
{
    struct memory_window *window = memory;
    if (!window_holds(window, address)) {
        window->start = address - address % PAGE;
        struct iovec here = {window->bytes, sizeof window->bytes};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        struct iovec there = {(void *)window->start, here.iov_len};
        ssize_t size = process_vm_readv(window->tid, &here, 1, &there, 1, 0);
        window->size = (size_t)MAX(size, 0);
        if (!window_holds(window, address))
            return false;
    }
    memcpy(word, window->bytes + (address - window->start), WORD);
    return true;
}

static const struct mapping *mapping_at(const struct process *process, uint64_t address,
                                        enum address_role role)
{
    return layout_find(&process->code, process->layout,
                       address_adjust((struct address){.role = role}, address));
}

static bool find_code(const void *process, uint64_t address, struct mapped_code *code)
{
    const struct mapping *mapping = mapping_at(process, address, ROLE_INSTRUCTION);
    if (mapping)
        *code =
            (struct mapped_code){mapping->start, mapping->end, mapping->offset, mapping->module};
    return mapping != NULL;
}

void push_user_address(struct stack_reader *reader, const struct process *process, uint64_t address,
                       enum address_role role)
{
    array_push(&reader->stack, mapping_locate(reader->tasks->files.profile,
                                              mapping_at(process, address, role), address, role));
}

void push_kernel_address(struct stack_reader *reader, uint64_t address, enum address_role role)
{
    struct code_files *files = &reader->tasks->files;
    if (address >= files->kernel.start && address < files->kernel.end)
        array_push(&reader->stack, mapping_locate(files->profile, &files->kernel, address, role));
    else if (!reader->stack.count)
        push_mark(reader, KERNEL_MARK);
}

void push_mark(struct stack_reader *reader, const char *mark)
{
    array_push(&reader->stack, profile_add_mark(reader->tasks->files.profile, mark));
}

/* A library may have been unloaded, and another loaded in its place. */
static bool are_mappings_current(const struct stack_reader *reader, const struct thread *thread)
{
    AUTO_FREE ARRAY(const struct mapping *) checked = {0};
    array_each (frame, &reader->frames) {
        const struct mapping *mapping = mapping_at(thread->process, frame->address, frame->role);
        bool is_new = frame->address != 0;
        array_each (known, &checked)
            is_new &= *known != mapping;
        if (!is_new)
            continue;
        if (!mapping || !process_still_maps(thread, mapping))
            return false;
        array_push(&checked, mapping);
    }
    return true;
}

static bool walk_with_current_maps(struct stack_reader *reader, struct thread *thread,
                                   const struct stack_snapshot *snapshot)
{
    enum { REST_FACTOR = 50 };
    bool is_whole = walk_stack(&reader->walker, snapshot, &reader->frames);
    if (thread->process->is_reported)
        return is_whole;
    /* A caller may lie in code that is new. But some stacks are never whole, and maps can be long.
     */
    int64_t before = monotonic_now();
    if (are_mappings_current(reader, thread) && (is_whole || before < reader->next_look_at_maps))
        return is_whole;
    size_t known_files = reader->tasks->files.bindings.found.count;
    process_read_maps(reader->tasks, thread);
    if (known_files == reader->tasks->files.bindings.found.count && thread->samples)
        reader->next_look_at_maps = before + REST_FACTOR * (monotonic_now() - before);
    return walk_stack(&reader->walker, snapshot, &reader->frames);
}

/*
 * Frames read from a thread that has run on are believed if they are a chain of calls up to the
 * root, and the outermost return addresses of the copy are still in their places after it was read.
 */
static bool is_continuation_sound(struct stack_reader *reader,
                                  const struct stack_snapshot *snapshot, size_t copied)
{
    enum { FRAMES_COMPARED = 4 };
    const struct unwound_frame *frames = reader->frames.items;
    /* A root is often not really called, and nor is the code that a signal handler returns to. */
    for (size_t i = copied; i + 1 < reader->frames.count; i++)
        if (frames[i].role == ROLE_RETURN && frames[i + 1].role == ROLE_RETURN &&
            !could_be_return_address(&reader->walker, snapshot, frames[i].address))
            return false;
    reader->window.size = 0;
    uint64_t word;
    for (size_t i = MAX(copied, FRAMES_COMPARED + 1) - FRAMES_COMPARED; i < copied; i++)
        if (frames[i].role == ROLE_RETURN && frames[i].slot &&
            (!read_live(&reader->window, frames[i].slot, &word) ||
             (uint32_t)word != (uint32_t)frames[i].address)) /* its top may be a signature */
            return false;
    return true;
}

/* Go leaves its system stack for a goroutine's, which is not in the copy and soon changes. */
static bool continue_by_chain(struct stack_reader *reader, const struct stack_snapshot *snapshot,
                              size_t copied)
{
    const u64_array *chain = &reader->chain;
    size_t matches = 0, joint = 0;
    for (size_t i = 0; i < chain->count; i++) {
        if (chain->items[i] == reader->frames.items[copied - 1].address) {
            matches++;
            joint = i;
        }
    }
    if (matches != 1 || joint + 1 == chain->count || chain->count >= PERF_MAX_STACK_DEPTH ||
        !is_go_code(&reader->walker, snapshot, array_last(chain)))
        return false;
    reader->frames.count = copied;
    for (size_t i = joint + 1; i < chain->count; i++)
        array_push(&reader->frames, (struct unwound_frame){chain->items[i], ROLE_RETURN});
    return true;
}

/* How many frames, from the leaf on, the snapshot itself holds. */
static size_t count_copied(const struct stack_reader *reader, const struct stack_snapshot *snapshot)
{
    size_t count = 1;
    while (count < reader->frames.count &&
           (!reader->frames.items[count].slot ||
            reader->frames.items[count].slot - snapshot_stack_pointer(snapshot) <
                snapshot->stack.size))
        count++;
    return count;
}

bool read_stack(struct stack_reader *reader, struct thread *thread, struct stack_snapshot *snapshot,
                enum thread_motion motion)
{
    snapshot->process = thread->process;
    snapshot->find_code = find_code;
    snapshot->read_beyond = read_live;
    snapshot->memory = &reader->window;
    reader->window.tid = thread->tid;
    reader->window.size = 0;
    bool is_whole = walk_with_current_maps(reader, thread, snapshot);
    size_t copied = count_copied(reader, snapshot);
    if (motion == MAY_HAVE_MOVED && (copied < reader->frames.count || !is_whole)) {
        is_whole = continue_by_chain(reader, snapshot, copied) ||
                   (is_whole && is_continuation_sound(reader, snapshot, copied));
        reader->frames.count = is_whole ? reader->frames.count : copied;
    }

    array_each (frame, &reader->frames)
        if (frame->address || frame == reader->frames.items)
            push_user_address(reader, thread->process, frame->address, frame->role);
        else
            push_mark(reader, UNSEEN_CALLER_MARK);
    if (!is_whole)
        push_mark(reader, TRUNCATED_MARK);
    return is_whole;
}
