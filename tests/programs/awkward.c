/* Does the awkward thing that its first argument names. Work is measured in the thread's CPU time.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static char **arguments;

NOINLINE void work(void)
{
    BURN(0.2);
}

NOINLINE void *other_work(void *unused)
{
    BURN(0.2);
    return unused;
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL))
        exit(3);
    return thread;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

enum { SIZE = 1 << 20 };
static unsigned char block[SIZE];
static int ends[2];

static void check_stream_slowly(void)
{
    static unsigned char part[1 << 16];
    size_t seen = 0;
    close(ends[1]);
    for (ssize_t size; (size = read(ends[0], part, sizeof part)) > 0; usleep(2000))
        for (ssize_t i = 0; i < size; i++)
            if (part[i] != block[seen++ % SIZE])
                _exit(1);
    _exit(seen != 4 * (size_t)SIZE);
}

/* A traced thread is woken even by a signal that it ignores. */
static void ignored_signals(void)
{
    for (size_t i = 0; i < SIZE; i++)
        block[i] = (unsigned char)(i % 251);
    pid_t parent = getpid(), pest = fork();
    while (!pest && kill(parent, SIGWINCH) == 0 && kill(parent, SIGCHLD) == 0)
        usleep(7000);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pid_t reader = fork();
    if (!reader)
        check_stream_slowly();
    struct iovec parts[] = {
        {block, 1000}, {block + 1000, SIZE / 2}, {block + 1000 + SIZE / 2, SIZE / 2 - 1000}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    int whole = (write(ends[1], block, SIZE) == SIZE) + (send(ends[1], block, SIZE, 0) == SIZE);
    whole += writev(ends[1], parts, 3) == SIZE;
    whole += sendmsg(ends[1], &message, 0) == SIZE && message.msg_iov == parts;
    close(ends[1]);
    int status;
    waitpid(reader, &status, 0);

    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    double before = now();
    int timed_out = epoll_wait(epoll_create1(0), &event, 1, 200) == 0;
    timed_out += sigtimedwait(&none, NULL, &(struct timespec){0, 200000000}) < 0 && errno == EAGAIN;
    printf("%d whole, %s, %d timed out, %s\n", whole, status ? "garbled" : "intact", timed_out,
           now() - before >= 0.4 ? "none early" : "early");
    kill(pest, SIGKILL);
}

static void on_alarm(int number)
{
    (void)number;
    work();
}

/* A signal with a handler must still interrupt, and its frames lead back to the program's. */
static void handled_signal(void)
{
    struct epoll_event event;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    ualarm(100000, 0);
    puts(epoll_wait(epoll_create1(0), &event, 1, -1) < 0 && errno == EINTR ? "interrupted" : "not");
}

/* Freeing the old program's pages makes the exec last for several polls. */
static void *exec_later(void *unused)
{
    const size_t size = 300 << 20;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    memset(pages, 1, size);
    other_work(NULL);
    execl(arguments[0], arguments[0], "plain", NULL);
    return unused;
}

static void exec_from_thread(void)
{
    pthread_join(start(exec_later), NULL);
}

static void exec_after_leader(void)
{
    start(exec_later);
    pthread_exit(NULL);
}

static void leader_exits(void)
{
    start(other_work);
    pthread_exit(NULL);
}

/* Each is loaded where the last one was, and deleted once it has run. */
static void plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
        unlink(*path);
    }
}

static void generated_code(void)
{
    /* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
    static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    printf("%d\n", getpid());
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx compiled_loop\n", (unsigned long)code, sizeof loop);
    fclose(map);
    WHILE_BURNING (0.2)
        ((void (*)(long))code)(3000000);
}

static void read_clock(void)
{
    WHILE_BURNING (0.3)
        for (int i = 0; i < 50000; i++)
            now();
}

static void forbid_timers(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, SYS_timer_create, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_timer_delete, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}))
        exit(3);
}

static void sandbox(void)
{
    forbid_timers();
    pthread_join(start(other_work), NULL);
    work();
    puts("survived");
}

static void daemon_runs_on(void)
{
    if (fork()) {
        usleep(100000);
        return;
    }
    if (arguments[2])
        forbid_timers();
    usleep(200000);
    work();
    puts("survived");
}

static void *await_job(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t job = PTHREAD_COND_INITIALIZER;
    pthread_setname_np(pthread_self(), "idler");
    pthread_mutex_lock(&lock);
    pthread_cond_wait(&job, &lock);
    return unused;
}

NOINLINE int ask_database(void)
{
    return usleep(400000) + 1;
}

static void idle_pool(void)
{
    for (int i = 0; i < 50; i++)
        start(await_job);
    ask_database();
}

static volatile int disturbances;

static void *serve(void *unused)
{
    for (;;)
        work();
    return unused;
}

static void *serve_masked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;)
        other_work(NULL);
    return unused;
}

static void *listen_for_events(void *unused)
{
    struct epoll_event event;
    for (int poller = epoll_create1(0);;) {
        BURN(0.0002);
        disturbances += epoll_wait(poller, &event, 1, 10) != 0;
    }
    return unused;
}

/* Answers each line with the disturbances so far, after computing for a moment. */
static void server(void)
{
    start(arguments[2] ? serve_masked : serve);
    start(listen_for_events);
    for (char line[80]; puts("ready"), fflush(stdout), fgets(line, sizeof line, stdin);) {
        BURN(0.05);
        printf("%d disturbances, ", disturbances);
    }
}

NOINLINE int descend(int depth)
{
    volatile int level = depth;
    return (depth ? descend(depth - 1) : (work(), 0)) + level;
}

static void bottomless(void)
{
    descend(20000);
}

static void identity(void)
{
    printf("%d %s\n", (int)geteuid(), arguments[2]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } acts[] = {{"plain", work},
                {"ignored-signals", ignored_signals},
                {"handled-signal", handled_signal},
                {"exec-from-thread", exec_from_thread},
                {"exec-after-leader", exec_after_leader},
                {"leader-exits", leader_exits},
                {"plugins", plugins},
                {"generated-code", generated_code},
                {"clock", read_clock},
                {"sandbox", sandbox},
                {"daemon", daemon_runs_on},
                {"idle-pool", idle_pool},
                {"server", server},
                {"bottomless", bottomless},
                {"identity", identity}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof *acts; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].act();
            return 0;
        }
    }
    return 2;
}
