/* Binary search over anything that can be indexed. */
#pragma once

#include <stddef.h>

/*
 * The first position `at` below `count` where `condition` holds, or `count`. The condition must be
 * false up to some position and true from there on:
 *
 *     size_t next = FIRST_WHERE(at, ranges.count, ranges.items[at].end > address);
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here */
#define FIRST_WHERE(at, count, condition)                               \
    __extension__({                                                     \
        size_t search_low = 0;                                          \
        for (size_t search_high = (count); search_low < search_high;) { \
            size_t at = search_low + (search_high - search_low) / 2;    \
            if (condition)                                              \
                search_high = at;                                       \
            else                                                        \
                search_low = at + 1;                                    \
        }                                                               \
        search_low;                                                     \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
