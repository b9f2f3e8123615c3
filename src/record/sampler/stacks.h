/* From a thread's registers, and perhaps a copy of its stack, to the locations of a sample. */
#pragma once

#include "record/sampler/tasks.h"
#include "symbols/unwind/walk.h"

enum { MEMORY_WINDOW = 16 << 10 };

/* The part of a process's memory that was read last. */
struct memory_window {
    pid_t tid;
    uint64_t start;
    size_t size;
    uint8_t bytes[MEMORY_WINDOW];
};

struct stack_reader {
    struct tasks *tasks;
    struct stack_walker walker;
    unwound_frames frames;
    struct memory_window window;
    int64_t next_look_at_maps;
    u64_array chain; /* the kernel's walk along the frame pointers, for the next stack; or empty */
    id_array stack;  /* leaf first. Callers empty it, and may add kernel frames first. */
};

void stack_reader_init(struct stack_reader *reader, struct tasks *tasks);
void stack_reader_deinit(struct stack_reader *reader);

/* Whether the thread has stood still since its registers were taken. */
enum thread_motion { STANDS_STILL, MAY_HAVE_MOVED };

/*
 * Appends the thread's frames. What lies beyond the snapshot's copy is read from the process. If
 * the stack cannot be had whole, it ends with TRUNCATED_MARK and the result is false.
 */
bool read_stack(struct stack_reader *reader, struct thread *thread, struct stack_snapshot *snapshot,
                enum thread_motion motion);
void push_user_address(struct stack_reader *reader, const struct process *process, uint64_t address,
                       enum address_role role);
void push_kernel_address(struct stack_reader *reader, uint64_t address, enum address_role role);
void push_mark(struct stack_reader *reader, const char *mark);
