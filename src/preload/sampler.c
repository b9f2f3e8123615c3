#include "preload/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "preload/call_stack.h"
#include "preload/channel.h"
#include "preload/modules.h"
#include "preload/next.h"

atomic_bool jemalloc_profiles_itself;

enum sampler_state { SAMPLER_UNTRIED, SAMPLER_OFF, SAMPLER_ON };

THREAD_LOCAL struct sampled_thread this_thread;
static _Atomic enum sampler_state state;

/* The constructors of other libraries allocate before ours has run. */
static bool is_on(void)
{
    enum sampler_state untried = SAMPLER_UNTRIED;
    if (state == SAMPLER_UNTRIED && environ &&
        atomic_compare_exchange_strong(&state, &untried, SAMPLER_OFF) && channel_open())
        state = SAMPLER_ON;
    return state == SAMPLER_ON && !channel_is_closed();
}

struct visit {
    int error;
    bool may_work;
};

static void visit_end(const struct visit *visit)
{
    errno = visit->error;
    atomic_signal_fence(memory_order_seq_cst);
    if (visit->may_work)
        this_thread.is_busy = false;
}

static struct visit visit_begin(void)
{
    struct visit visit = {errno, !this_thread.is_busy};
    this_thread.is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (visit.may_work && !is_on())
        visit.may_work = this_thread.is_busy = false;
    return visit;
}

#define VISIT __attribute__((cleanup(visit_end))) const struct visit

bool sampler_is_on(void)
{
    int error = errno;
    bool result = is_on();
    errno = error;
    return result;
}

static bool lock(void)
{
    if (!channel_lock())
        return false;
    if (channel_is_new_process()) {
        channel_announce();
        modules_send();
        this_thread.stacks_sent = 0;
    }
    return true;
}

/* A thread often gets its name after it has started, so it is asked again, ever more rarely. */
static void send_thread_name(void)
{
    uint64_t count = this_thread.stacks_sent++;
    if (count & (count - 1))
        return;
    char name[NAME_SIZE] = "";
    syscall(SYS_prctl, PR_GET_NAME, name);
    this_thread.id = (uint32_t)syscall(SYS_gettid);
    channel_send((struct heap_event){.kind = HEAP_THREAD, .thread = this_thread.id}, name,
                 sizeof name);
}

static void send_plain(enum heap_event_kind kind, const void *start, size_t length)
{
    channel_send((struct heap_event){.kind = kind, .address = (uintptr_t)start, .length = length},
                 NULL, 0);
}

static void send_with_stack(enum heap_event_kind kind, const void *start, size_t length,
                            const struct call_stack *stack)
{
    channel_send((struct heap_event){.kind = kind,
                                     .is_cut = stack->is_cut,
                                     .thread = this_thread.id,
                                     .address = (uintptr_t)start,
                                     .length = length},
                 stack->frames, stack->count * sizeof *stack->frames);
}

#define STACK __attribute__((cleanup(call_stack_deinit))) struct call_stack

static void send_module_of(uintptr_t address)
{
    if (!lock())
        return;
    modules_cover(address);
    channel_unlock();
}

/* False, and without the lock, if an outer call will count the memory. */
static bool lock_with_stack(struct call_stack *stack)
{
    call_stack_take(stack, send_module_of);
    if (stack->is_nested || !lock())
        return false;
    send_thread_name();
    return true;
}

static void sample(const void *block, size_t size)
{
    STACK stack;
    if (!lock_with_stack(&stack))
        return;
    if (live_blocks_add(block, size))
        send_with_stack(HEAP_ALLOCATE, block, size, &stack);
    channel_unlock();
}

/* To five digits, which spares every program the loading of libm. */
static double logarithm(uint64_t number)
{
    int zeros = __builtin_clzll(number);
    double mantissa = (double)(int64_t)(number << zeros >> 11) * 0x1p-52;
    double z = (mantissa - 1) / (mantissa + 1);
    double square = z * z;
    return (63 - zeros) * 0.6931471805599453 +
           z * (2 + square * (2.0 / 3 + square * (2.0 / 5 + square * (2.0 / 7))));
}

static size_t draw_distance(void)
{
    if (channel_sample_bytes() <= 1)
        return 0;
    uint64_t bits = this_thread.random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    double exponential = 64 * 0.6931471805599453 - logarithm((bits ^ bits >> 32) | 1);
    double distance = exponential * (double)channel_sample_bytes();
    return distance < (double)(SIZE_MAX / 2) ? (size_t)distance + 1 : SIZE_MAX / 2;
}

void *sampler_consider(void *block, size_t size)
{
    VISIT visit = visit_begin();
    if (!visit.may_work) {
        if (state == SAMPLER_ON ? channel_is_closed() : state == SAMPLER_OFF)
            this_thread.bytes_left = SIZE_MAX;
        return block;
    }
    if (!this_thread.random) {
        this_thread.random = (uint64_t)monotonic_time() ^ (uint64_t)syscall(SYS_gettid) << 40;
        this_thread.bytes_left = draw_distance();
        if (size < this_thread.bytes_left) {
            this_thread.bytes_left -= size;
            return block;
        }
    }
    this_thread.bytes_left = draw_distance();
    if (block)
        sample(block, size);
    return block;
}

bool sampler_forget(const void *block, size_t *size)
{
    if (!block || !may_be_live(block, SECOND_BIT_AT))
        return false;
    VISIT visit = visit_begin();
    if (!visit.may_work || !lock())
        return false;
    size_t unwanted;
    bool was_sampled = live_blocks_remove(block, size ? size : &unwanted);
    if (was_sampled)
        send_plain(HEAP_FREE, block, 0);
    channel_unlock();
    return was_sampled;
}

void sampler_restore(const void *block, size_t size)
{
    VISIT visit = visit_begin();
    if (visit.may_work)
        sample(block, size);
}

static void send_alone(enum heap_event_kind kind, struct page_range pages)
{
    if (!lock())
        return;
    send_plain(kind, pages.start, pages.length);
    channel_unlock();
}

void sampler_note_pages(enum heap_event_kind kind, struct page_range pages, uintptr_t allocator)
{
    VISIT visit = visit_begin();
    if (!visit.may_work || jemalloc_profiles_itself)
        return;
    if (kind < HEAP_ALLOCATE) {
        send_alone(kind, pages);
        return;
    }
    STACK stack;
    if (!lock_with_stack(&stack))
        return;
    if (!stack.count || !modules_are_same((uintptr_t)stack.frames[0], allocator))
        send_with_stack(kind, pages.start, pages.length, &stack);
    channel_unlock();
}

static void *move_and_send(struct page_range old, size_t length, page_mover *move, void *context)
{
    STACK stack;
    if (!lock_with_stack(&stack))
        return move(context);
    void *moved = move(context);
    int error = errno;
    if (moved != MAP_FAILED) {
        send_plain(HEAP_UNMAP, old.start, old.length);
        send_with_stack(HEAP_REMAP, moved, length, &stack);
    }
    channel_unlock();
    errno = error;
    return moved;
}

void *sampler_move_pages(struct page_range old, size_t length, page_mover *move, void *context)
{
    struct visit visit = visit_begin();
    void *moved = visit.may_work ? move_and_send(old, length, move, context) : move(context);
    visit.error = moved == MAP_FAILED ? errno : visit.error;
    visit_end(&visit);
    return moved;
}

/* Tells the recorder how long the process lived, which it could only find out later. */
__attribute__((destructor)) void sampler_note_exit(void)
{
    VISIT visit = visit_begin();
    if (visit.may_work && !channel_is_new_process())
        send_alone(HEAP_EXIT, (struct page_range){0});
}

void sampler_note_unloading(void)
{
    VISIT visit = visit_begin();
    if (!visit.may_work || !lock())
        return;
    modules_forget();
    channel_unlock();
}

/* Children that drew the same numbers would all miss the same blocks. */
static void start_child(void)
{
    this_thread = (struct sampled_thread){.is_busy = this_thread.is_busy};
    if (channel_after_fork())
        live_blocks_reset();
}

__attribute__((constructor)) static void start_program(void)
{
    next_look_up_all();
    VISIT visit = visit_begin();
    if (!visit.may_work)
        return;
    pthread_atfork(NULL, NULL, start_child);
    if (lock())
        channel_unlock();
}
