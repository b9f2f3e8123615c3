#include "base/budget.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#define LARGEST_INPUT ((uint64_t)8 << 30)
#define LONGEST_STREAM ((uint64_t)64 << 30)
#define FREE_BYTES ((uint64_t)1 << 30)
/* A byte can be a frame of four. Even at gzip's best ratio, what hotarc writes then fits. */
enum { BYTES_PER_STORED_BYTE = 4096 };

uint64_t input_size_limit(uint64_t max_size)
{
    return max_size == DEFAULT_MAX_INPUT_SIZE ? LARGEST_INPUT : max_size;
}

uint64_t stream_size_limit(uint64_t max_size)
{
    return max_size == DEFAULT_MAX_INPUT_SIZE ? LONGEST_STREAM : max_size;
}

struct error *error_over_size_limit(const char *what, uint64_t limit)
{
    return error_create("%s the limit of %" PRIu64 " bytes; raise it with --max-size", what, limit);
}

/* The other half is for the table that doubles last, and for the report. */
static uint64_t affordable_bytes(void)
{
    static atomic_uint_fast64_t known;
    if (!known) {
        struct rlimit cap = {RLIM_INFINITY};
        getrlimit(RLIMIT_AS, &cap);
        uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
        known = MIN(physical, cap.rlim_cur) / 2;
    }
    return known;
}

void budget_open(struct budget *budget, const char *input, uint64_t stored_size, uint64_t max_size)
{
    uint64_t limit = MIN(FREE_BYTES + stored_size * BYTES_PER_STORED_BYTE, affordable_bytes());
    *budget = (struct budget){{input, max_size == DEFAULT_MAX_INPUT_SIZE ? limit : UINT64_MAX},
                              memory_account};
    memory_account = &budget->account;
}

void budget_close(struct budget *budget)
{
    memory_account = budget->outer;
}

struct error *budget_spend(uint64_t bytes)
{
    if (memory_account && bytes)
        memory_account->taken += bytes;
    if (!budget_is_spent())
        return NULL;
    return error_create("it unfolds into more than the limit of %" PRIu64
                        " MiB; lift that with --max-size",
                        memory_account->limit >> 20);
}

uint64_t budget_room(uint64_t max_size)
{
    uint64_t room = input_size_limit(max_size);
    if (!memory_account)
        return room;
    uint64_t taken = memory_account->taken;
    return MIN(room, memory_account->limit - MIN(taken, memory_account->limit));
}
