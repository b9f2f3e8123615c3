#include "base/containers/array.h"

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, MAX(*capacity * 2, 8));
    return reallocate(items, *capacity, item_size);
}

void owned_strings_deinit(string_array *strings)
{
    array_each (string, strings)
        free((char *)*string);
    free(strings->items);
    *strings = (string_array){0};
}
