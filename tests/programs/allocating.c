/* Allocates in the way that its first argument names. Each function's name says what it holds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SEPARATE __attribute__((noipa))
#define HOLDS(name, block)   \
    SEPARATE void name(void) \
    {                        \
        held = (block);      \
    }
#define WRITABLE (PROT_READ | PROT_WRITE)

static void *volatile held;
static volatile size_t too_much = (size_t)-1 / 4;

static inline __attribute__((always_inline, artificial)) char *map(size_t size, int protection,
                                                                   int flags)
{
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

HOLDS(by_malloc, malloc(1001))
HOLDS(by_calloc, calloc(2, 501))
HOLDS(by_realloc, realloc(held = malloc(7), 1003))
HOLDS(by_reallocarray, reallocarray(NULL, 4, 251))
HOLDS(by_memalign, memalign(64, 1005))
HOLDS(by_aligned_alloc, aligned_alloc(64, 1024))
HOLDS(by_valloc, valloc(1007))
HOLDS(by_strdup, strdup(held))

SEPARATE void by_posix_memalign(void)
{
    void *block;
    held = posix_memalign(&block, 64, 1008) ? NULL : block;
}

SEPARATE void by_failed_realloc(void)
{
    errno = 0;
    if (realloc(held = malloc(1009), too_much) || errno != ENOMEM || (held = malloc(too_much)))
        abort();
}

static void functions(void)
{
    by_malloc(), by_calloc(), by_realloc(), by_reallocarray(), by_memalign(), by_aligned_alloc();
    by_valloc(), by_posix_memalign(), by_failed_realloc();
    held = "twelve bytes";
    by_strdup();
}

HOLDS(mapped_3, map(3 * MIB, WRITABLE, 0))
HOLDS(reserved, map(4096 * MIB, PROT_NONE, 0))
HOLDS(not_backed, map(4096 * MIB, WRITABLE, MAP_NORESERVE))
HOLDS(remapped_7, mremap(held, 2 * MIB, 7 * MIB, MREMAP_MAYMOVE))
HOLDS(mapped_2_then_remapped, map(2 * MIB, WRITABLE, 0))

SEPARATE void mapped_10_less_4(void)
{
    char *pages = map(10 * MIB, WRITABLE, 0);
    munmap(pages + MIB, 4 * MIB);
}

SEPARATE void committed_8_less_3(void)
{
    char *pages = map(1024 * MIB, PROT_NONE, MAP_NORESERVE);
    mprotect(pages, 8 * MIB, WRITABLE);
    mprotect(pages, 8 * MIB, PROT_READ);
    mprotect(pages, 8 * MIB, WRITABLE);
    mprotect(pages + 2 * MIB, 3 * MIB, PROT_NONE);
    held = pages;
}

static void pages(void)
{
    mapped_3(), reserved(), not_backed(), mapped_10_less_4(), committed_8_less_3();
    mapped_2_then_remapped(), remapped_7();
}

enum { THREADS = 4, BLOCKS = 5000 };
static void *_Atomic passed[BLOCKS];

/* Each frees what another allocated, so one block for each slot is left. */
SEPARATE void *in_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    for (int i = 0; i < 5 * BLOCKS; i++)
        free(__atomic_exchange_n((void **)&passed[i % BLOCKS], malloc(100), __ATOMIC_SEQ_CST));
    return unused;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, in_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

HOLDS(in_parent, malloc(5 * MIB))
HOLDS(in_child, malloc(10 * MIB))
HOLDS(before_exec, malloc(MIB))

/* One after another, and each ends in another way. */
static void children_in_turn(const char *self)
{
    in_parent();
    for (int i = 0; i < 5; i++) {
        if (i == 4 ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0 : fork() == 0) {
            free(held);
            if (i == 3) {
                before_exec();
                execl(self, self, "child", NULL);
            }
            in_child();
            if (i == 0)
                exit(0);
            if (i == 1)
                raise(SIGKILL);
            _exit(0);
        }
        wait(NULL);
    }
}

static void children_together(void)
{
    int ready[2], go[2];
    char byte;
    if (pipe(ready) || pipe(go))
        abort();
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            in_child();
            close(ready[1]), close(go[1]);
            _exit((int)read(go[0], &byte, 1));
        }
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1) == 0)
        close(go[1]);
    while (wait(NULL) > 0)
        continue;
}

HOLDS(at_the_bottom, malloc(MIB))

SEPARATE int recurse(int depth)
{
    volatile char varying[depth % 3 + 1];
    varying[0] = 1;
    depth ? recurse(depth - 1) : (at_the_bottom(), 0);
    return varying[0];
}

SEPARATE void in_handler(int number)
{
    held = malloc((size_t)number);
}

SEPARATE void raising(void)
{
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    held = NULL;
}

/* `count` blocks are in use, and every one is replaced `rounds` times. */
SEPARATE void plateau(size_t count, int rounds)
{
    void **blocks = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count * (size_t)rounds; i++) {
        free(blocks[i % count]);
        blocks[i % count] = malloc(1000);
    }
}

/* Every block has a stack of its own. */
SEPARATE int branch(unsigned path, int depth)
{
    if (!depth)
        return free(held = malloc(4096)), 0;
    return path & 1 ? branch(path / 2, depth - 1) + 1 : branch(path / 2, depth - 1) * 3;
}

static void plugins(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(void))dlsym(library, "enter"))();
        dlclose(library);
    }
}

/* Each way to start a program, with an environment that has lost the sampler. */
static void children_without_sampler(char *self)
{
    char *words[] = {self, "child", NULL};
    char *bare[] = {"LD_PRELOAD=libm.so.6", NULL};
    clearenv();
    for (int way = 0; way < 10; way++) {
        pid_t pid;
        if (way >= 8)
            (way == 8 ? posix_spawn : posix_spawnp)(&pid, self, NULL, NULL, words, bare);
        else if (!(pid = vfork()))
            _exit(way == 0   ? execv(self, words)
                  : way == 1 ? execvp(self, words)
                  : way == 2 ? execve(self, words, bare)
                  : way == 3 ? execvpe(self, words, bare)
                  : way == 4 ? execl(self, self, "child", NULL)
                  : way == 5 ? execlp(self, self, "child", NULL)
                  : way == 6 ? execle(self, self, "child", NULL, bare)
                             : fexecve(open(self, O_RDONLY), words, bare));
        waitpid(pid, NULL, 0);
    }
}

static void unseen(void)
{
    static char data[200 * MIB];
    held = memset(data, 1, sizeof data);
    by_malloc();
}

static void outlive(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
    plateau(1000, 300);
    puts("done");
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    int number = argc > 2 ? atoi(argv[2]) : 0;
#define ON(name, action)     \
    if (!strcmp(mode, name)) \
    action
    ON("functions", functions());
    ON("pages", pages());
    ON("threads", threads());
    ON("turns", children_in_turn(argv[0]));
    ON("together", children_together());
    ON("bare", children_without_sampler(argv[0]));
    ON("child", in_child());
    ON("recurse", recurse(number));
    ON("signal", raising());
    ON("plateau", plateau(100000, number));
    ON("plugins", plugins(argv + 2));
    ON("unseen", unseen());
    ON("outlive", outlive());
    for (int i = 0; !strcmp(mode, "branch") && i < number; i++)
        branch((unsigned)i, 24);
    return 0;
}
