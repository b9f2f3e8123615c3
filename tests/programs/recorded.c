/* Does what each argument says, in turn. Work is measured in CPU time, so load does not matter. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define BURNER(name)                     \
    NOINLINE void name(int milliseconds) \
    {                                    \
        BURN(milliseconds / 1000.0);     \
    }

BURNER(parse)
BURNER(render)
BURNER(compress)
BURNER(in_child)

void *cache[2560], *table[4000];
static void *volatile held;
static volatile sig_atomic_t signals_seen;

NOINLINE void refresh_cache(void)
{
    for (int i = 0; i < 2560; i++) {
        free(cache[i]);
        cache[i] = malloc(16384);
    }
}

NOINLINE void warm_up(int round)
{
    for (int i = 0; round < 4 && i < 1000; i++)
        table[round * 1000 + i] = malloc(4096);
}

NOINLINE void handle_request(int leaks)
{
    for (int i = 0; i < 1024; i++) {
        held = malloc(1024); /* the leak */
        if (!leaks)
            free(held);
    }
}

static void serve(int leaks)
{
    for (int round = 0; round < 11; round++) {
        refresh_cache();
        warm_up(round);
        handle_request(leaks);
    }
}

static void count_signal(int number)
{
    signals_seen += number > 0;
}

static void await_signal(void)
{
    signal(SIGINT, count_signal);
    signal(SIGTERM, count_signal);
    puts("ready");
    fflush(stdout);
    while (!signals_seen)
        usleep(10000);
    usleep(300000);
    printf("signals: %d\n", signals_seen);
}

static void start_child(const char *program)
{
    if (fork() == 0) {
        if (program)
            execl(program, program, "child", "200", NULL);
        in_child(400);
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *action = argv[i];
        int number = atoi(argv[i + 1]);
        if (!strcmp(action, "parse"))
            parse(number);
        else if (!strcmp(action, "render"))
            render(number);
        else if (!strcmp(action, "compress"))
            compress(number);
        else if (!strcmp(action, "child"))
            in_child(number);
        else if (!strcmp(action, "serve"))
            serve(number);
        else if (!strcmp(action, "await"))
            await_signal();
        else if (!strcmp(action, "fork"))
            start_child(number ? NULL : argv[i + 1]);
        else if (!strcmp(action, "raise"))
            raise(number);
        else if (!strcmp(action, "_exit"))
            _exit(number);
        else if (!strcmp(action, "exit"))
            exit(number);
    }
    return 0;
}
