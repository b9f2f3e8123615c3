/*
 * The kernel wakes a traced thread even for a signal that it ignores, and for our own pauses. Some
 * system calls then fail with EINTR, and others return a part. These are run again for the rest,
 * with their arguments changed only for the length of the call, so that the program sees one call.
 */
#pragma once

#include "record/tracing/tracee.h"

/* Whether the registers are those of a call that may have been cut short. */
bool may_need_repair(const struct registers *registers);

/*
 * At a stop that the program would not have had. `began_at` is when the call is thought to have
 * blocked. Unless it `can_follow`, which takes two more stops, only EINTR is repaired.
 */
void repair_begin(struct tracee *tracee, struct registers registers, int64_t began_at,
                  bool can_follow);
/* At each stop in a system call. */
void repair_continue(struct tracee *tracee);
/* Before a signal that really interrupts is delivered, and before the thread is let go. */
void repair_abandon(struct tracee *tracee);

static inline bool repair_is_under_way(const struct tracee *tracee)
{
    return tracee->repair.phase == REPAIR_RESTARTING || tracee->repair.phase == REPAIR_RUNNING;
}

/* Whether letting go now would leave the program with a part of what it asked for. */
static inline bool repair_is_transfer(const struct tracee *tracee)
{
    return repair_is_under_way(tracee) && (int64_t)tracee->repair.original.rax > 0;
}
