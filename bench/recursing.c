/* Spins for as many seconds as it is told, under thirty different stacks. */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void spin(void)
{
    for (unsigned long i = 0; i < 20000; i++)
        sink += i;
}

/* Its variables fill perf's copy of the stack, and compress about as well as real ones. */
__attribute__((noinline)) static void descend(int depth)
{
    volatile int variables[48];
    for (int i = 0; i < 48; i += 3)
        variables[i] = rand();
    if (depth)
        descend(depth - 1);
    else
        spin();
    sink += (unsigned long)variables[0];
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 1;
    while ((double)clock() < seconds * CLOCKS_PER_SEC)
        for (int depth = 0; depth < 30; depth++)
            descend(depth);
}
