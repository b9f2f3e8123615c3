/*
 * Growable arrays. A zeroed array is empty; free `items` (or declare it AUTO_FREE) to release it.
 * The macros evaluate the array argument more than once.
 */
#pragma once

#include "base/memory.h"

#define ARRAY(type)                                           \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                               \
    }

typedef ARRAY(uint32_t) id_array;
typedef ARRAY(uint64_t) u64_array;
typedef ARRAY(double) double_array;
/* Does not own its strings unless released with owned_strings_deinit(). */
typedef ARRAY(const char *) string_array;

NEVER_NULL void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. */
#define array_reserve(array, extra)                                                              \
    ((array)->count + (extra) > (array)->capacity || !(array)->items                             \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity,                \
                                              (array)->count + (extra), sizeof *(array)->items)) \
         : (void)0)

/* The value must not read the array it is pushed to. */
#define array_push(array, ...) \
    ((void)(array_reserve(array, 1), (array)->items[(array)->count++] = (__VA_ARGS__)))

/* Sets the count; new items are uninitialized. */
#define array_resize(array, size) \
    ((void)((array)->count = 0, array_reserve(array, size), (array)->count = (size)))

#define array_last(array) ((array)->items[(array)->count - 1])

/* `array_each (item, &array)` visits pointers to the items. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define array_each(item, array)                                \
    for (__typeof__((array)->items + 0) item = (array)->items; \
         (item) && (item) != (array)->items + (array)->count; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void owned_strings_deinit(string_array *strings);
