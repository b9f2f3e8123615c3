/* The map comes from /proc: the loader's list has a lock that fork can leave held for ever. */
#include "preload/modules.h"

#include <limits.h>
#include <string.h>

#include "preload/channel.h"
#include "preload/system.h"

enum { MOST_RANGES = 8192 };

struct code_range {
    uintptr_t start, end;
};

static struct code_range ranges[MOST_RANGES]; /* ascending */
static size_t range_count;

static const char *take_hex(const char *text, uintptr_t *number)
{
    for (*number = 0; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); text++)
        *number = *number * 16 + (uintptr_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return text + 1;
}

/* START-END rwxp ... */
static void send_line(const char *line, size_t length)
{
    struct code_range range;
    const char *permissions = take_hex(take_hex(line, &range.start), &range.end);
    if (permissions[2] != 'x')
        return;
    if (range_count < MOST_RANGES)
        ranges[range_count++] = range;
    channel_send((struct heap_event){.kind = HEAP_MODULE, .length = length}, line, length);
}

void modules_send(void)
{
    /* /proc/self has no map once the first thread has ended. */
    int fd = open_file("/proc/thread-self/maps", O_RDONLY);
    if (fd < 0)
        fd = open_file("/proc/self/maps", O_RDONLY);
    if (fd < 0)
        return;
    range_count = 0;
    channel_send((struct heap_event){.kind = HEAP_MODULES}, NULL, 0);
    static char text[4 * PATH_MAX];
    size_t kept = 0;
    for (long count; (count = syscall(SYS_read, fd, text + kept, sizeof text - kept)) > 0;) {
        const char *line = text;
        const char *end = text + kept + count;
        for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1)
            send_line(line, (size_t)(next + 1 - line));
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    syscall(SYS_close, fd);
}

static const struct code_range *find_range(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < range_count && ranges[low].start <= address ? &ranges[low] : NULL;
}

void modules_cover(uintptr_t address)
{
    if (!find_range(address))
        modules_send();
}

void modules_forget(void)
{
    range_count = 0;
}

bool modules_are_same(uintptr_t address, uintptr_t other)
{
    const struct code_range *range = find_range(address);
    return range && range == find_range(other);
}
