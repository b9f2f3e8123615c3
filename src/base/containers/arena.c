#include "base/containers/arena.h"

void arena_deinit(struct arena *arena)
{
    array_each (block, &arena->blocks)
        free(*block);
    free(arena->blocks.items);
    *arena = (struct arena){0};
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    if (length >= arena->left) {
        size_t block_size = (size_t)4096 << MIN(arena->blocks.count, 8);
        arena->left = MAX(block_size, length + 1);
        arena->next = allocate(arena->left, 1);
        array_push(&arena->blocks, arena->next);
    }
    char *copy = arena->next;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    arena->next += length + 1;
    arena->left -= length + 1;
    return copy;
}
