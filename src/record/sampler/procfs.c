#include "record/sampler/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/containers/map.h"
#include "base/files.h"

int64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

int proc_open(pid_t tid, const char *name)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool proc_read(pid_t tid, const char *name, struct buffer *contents)
{
    enum { BLOCK = 4096 };
    AUTO(close_fd) int fd = proc_open(tid, name);
    contents->size = 0;
    ssize_t size;
    while ((size = read(fd, buffer_reserve(contents, BLOCK), BLOCK)) > 0)
        contents->size += (size_t)size;
    return size == 0;
}

char *proc_link(pid_t pid, const char *name)
{
    AUTO_FREE char *link = string_format("/proc/%d/%s", pid, name);
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target);
    return length > 0 ? string_copy_n(target, (size_t)length) : NULL;
}

/* These files are one short line, made anew for each read from the start. */
static struct text read_line(int fd, char *line, size_t size)
{
    ssize_t length = pread(fd, line, size, 0);
    return (struct text){line, (size_t)MAX(length, 0)};
}

bool read_run_times(int fd, struct run_times *times)
{
    char line[80];
    struct text text = read_line(fd, line, sizeof line);
    return text_take_i64(&text, &times->running) && text_take_i64(&text, &times->queued) &&
           text_take_i64(&text, &times->turns);
}

bool read_thread_stat(pid_t tid, struct thread_stat *stat)
{
    enum { PARENT = 4, FLAGS = 9, SYSTEM_TIME = 15, FLAG_EXITING = 4 };
    AUTO(close_fd) int fd = proc_open(tid, "stat");
    char line[512];
    struct text text = read_line(fd, line, sizeof line);
    const char *opening = memchr(text.data, '(', text.length);
    const char *closing = memrchr(text.data, ')', text.length);
    if (!opening || !closing || closing + 2 >= text_end(text))
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", TEXT_ARGS(text_between(opening + 1, closing)));
    stat->state = closing[2];
    text = text_between(closing + 3, text_end(text));
    int64_t fields[SYSTEM_TIME + 1] = {0};
    for (size_t field = PARENT; field <= SYSTEM_TIME; field++)
        text_take_i64(&text, &fields[field]);
    stat->parent = (pid_t)fields[PARENT];
    stat->is_exiting = fields[FLAGS] & FLAG_EXITING;
    stat->system_time = fields[SYSTEM_TIME] * (1000L * MILLISECOND / sysconf(_SC_CLK_TCK));
    return true;
}

/* The number at a position in a line of "status", or else its last; 0 if there is no such line. */
static uint64_t status_field(struct text status, const char *key, size_t position, bool is_hex)
{
    const char *found = text_find(status, key);
    uint64_t value = 0;
    struct text rest =
        text_between(found ? found + strlen(key) : text_end(status), text_end(status));
    for (size_t i = 0; i <= position && (is_hex ? text_take_hex : text_take_u64)(&rest, &value);
         i++)
        continue;
    return value;
}

bool read_thread_status(pid_t tid, struct thread_status *status)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    if (!proc_read(tid, "status", &contents))
        return false;
    struct text text = {contents.data, contents.size};
    uint64_t inner_tid = status_field(text, "\nNSpid:", SIZE_MAX, false);
    uint64_t filters = status_field(text, "\nSeccomp_filters:", 0, false);
    bool is_confined = status_field(text, "\nSeccomp:", 0, false);
    *status = (struct thread_status){
        .pid = (pid_t)status_field(text, "\nTgid:", 0, false),
        .parent = (pid_t)status_field(text, "\nPPid:", 0, false),
        .tracer = (pid_t)status_field(text, "\nTracerPid:", 0, false),
        .inner_tid = inner_tid ? (pid_t)inner_tid : tid,
        .user = (uid_t)status_field(text, "\nUid:", 1, false),
        .group = (gid_t)status_field(text, "\nGid:", 1, false),
        .blocked = status_field(text, "\nSigBlk:", 0, true),
        .ignored = status_field(text, "\nSigIgn:", 0, true),
        .caught = status_field(text, "\nSigCgt:", 0, true),
        .seccomp_filters = filters ? filters : is_confined,
        .gains_no_privileges = status_field(text, "\nNoNewPrivs:", 0, false),
    };
    return status->pid > 0;
}

enum thread_state read_thread_state(pid_t tid, struct stack_snapshot *snapshot)
{
    AUTO(close_fd) int fd = proc_open(tid, "syscall");
    char line[256];
    struct text text = read_line(fd, line, sizeof line);
    const struct architecture *architecture = own_architecture();
    *snapshot = (struct stack_snapshot){.unknown_registers = UINT64_MAX};
    if (!text.length || !architecture) {
        struct thread_stat stat;
        if (!read_thread_stat(tid, &stat) || strchr("ZX", stat.state))
            return THREAD_ENDED;
        return stat.state == 'R' ? THREAD_RUNNING : THREAD_BLOCKED;
    }
    if (text_is(text_take_word(&text), "running\n"))
        return THREAD_RUNNING;
    /* The six arguments of its system call, if it is in one, and then always the last two. */
    uint8_t registers[] = {[CALL_ARGUMENTS] = architecture->stack_pointer,
                           architecture->program_counter};
    memcpy(registers, architecture->call_arguments, CALL_ARGUMENTS);
    uint64_t words[COUNT_OF(registers)];
    size_t count = 0;
    while (count < COUNT_OF(words) && text_take_hex(&text, &words[count]))
        count++;
    for (size_t i = 0; i < count; i++) {
        unsigned number = registers[COUNT_OF(registers) - count + i];
        snapshot->registers[number] = words[i];
        snapshot->unknown_registers &= ~register_bit(number);
    }
    snapshot->architecture = architecture;
    return snapshot_pc(snapshot) ? THREAD_BLOCKED : THREAD_ENDED;
}

bool take_listed_mapping(struct text *maps, struct listed_mapping *mapping)
{
    while (maps->length) {
        struct text line = text_take_until(maps, '\n');
        if (!text_take_hex(&line, &mapping->start) || !text_take(&line, "-") ||
            !text_take_hex(&line, &mapping->end) || !text_find(text_take_word(&line), "x"))
            continue;
        text_take_hex(&line, &mapping->offset);
        text_take_word(&line); /* the device */
        text_take_u64(&line, &mapping->inode);
        text_skip_blanks(&line);
        mapping->path = line;
        return true;
    }
    return false;
}

static void list_numbers(const char *folder, id_array *numbers)
{
    DIR *listing = opendir(folder);
    uint64_t number;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (text_to_u64(text_of(entry->d_name), &number))
            array_push(numbers, (uint32_t)number);
    if (listing)
        closedir(listing);
}

void list_family_threads(pid_t pid, id_array *tids)
{
    AUTO_FREE id_array all = {0};
    AUTO(map_deinit) struct map parents = {0};
    list_numbers("/proc", &all);
    struct thread_stat stat;
    array_each (other, &all)
        if (read_thread_stat((pid_t)*other, &stat))
            *map_slot(&parents, *other) = (uint32_t)stat.parent;
    array_each (other, &all) {
        uint32_t ancestor = *other;
        for (size_t steps = 0; steps < all.count && ancestor != NO_ID &&
                               ancestor != (uint32_t)pid && ancestor != (uint32_t)getpid();
             steps++)
            ancestor = map_get(&parents, ancestor);
        AUTO_FREE char *folder = string_format("/proc/%u/task", *other);
        if (ancestor == (uint32_t)pid)
            list_numbers(folder, tids);
    }
}
