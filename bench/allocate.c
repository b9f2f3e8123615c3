/*
 * Workloads for heap.py, which print the CPU seconds that they used.
 *
 *     allocate loop SMALLEST LARGEST PAIRS     nothing but malloc and free
 *     allocate hold MEGABYTES ROUNDS           holds that much, and replaces it that many times
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RING = 1024, BLOCK = 1000 };

static void loop(size_t smallest, size_t largest, size_t pairs)
{
    static void *volatile blocks[RING];
    static size_t sizes[RING];
    for (size_t i = 0; i < RING; i++)
        sizes[i] = smallest + i * 7919 % (largest - smallest + 1);
    for (size_t i = 0; i < pairs; i++) {
        free(blocks[i % RING]);
        blocks[i % RING] = malloc(sizes[i % RING]);
    }
}

static void hold(size_t megabytes, size_t rounds)
{
    size_t count = megabytes * 1000000 / (BLOCK + sizeof(void *));
    void *volatile *blocks = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count * rounds; i++) {
        free(blocks[i % count]);
        blocks[i % count] = malloc(BLOCK);
    }
}

int main(int argc, char **argv)
{
    size_t numbers[3] = {0};
    for (int i = 2; i < argc && i < 5; i++)
        numbers[i - 2] = strtoul(argv[i], NULL, 10);
    if (argc > 1 && strcmp(argv[1], "loop") == 0)
        loop(numbers[0], numbers[1], numbers[2]);
    else
        hold(numbers[0], numbers[1]);
    printf("seconds %f\n", (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
