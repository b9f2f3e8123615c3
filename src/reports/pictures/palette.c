#include "reports/pictures/palette.h"

#include <math.h>

#include "model/user_code.h"

const char *const change_colors[CHANGE_COLOR_COUNT] = {"#5b9fe3", "#82b7ec", "#a8cdf2",
                                                       "#c9dff5", "#e4e4e6", "#fadcc3",
                                                       "#fbc096", "#f9a06a", "#f47e45"};

const char *node_color(const struct slice *slice, uint32_t node)
{
    static const char *const warm[] = {"#f9a875", "#fbc56c", "#f79a86", "#fbcf74", "#fbb583",
                                       "#f3ad5c", "#f9b7a2", "#fcd98f", "#f79468", "#fcca95"};
    static const char *const cool[] = {"#9cc7ee", "#a5d5dc", "#b3c2f0",
                                       "#8ebbdf", "#b9d8f1", "#93cbd9"};
    /* FNV-1a: unlike the hashes of our tables, it is the same on every machine. */
    uint32_t hash = 2166136261U;
    for (const char *at = slice->nodes->items[node].name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 16777619U;
    hash >>= 8;
    return is_user_code(slice->profile, slice->nodes->items[node].frame)
               ? warm[hash % COUNT_OF(warm)]
               : cool[hash % COUNT_OF(cool)];
}

const char *change_color(double change)
{
    /* A rise of about 4%, 20%, 50% and 150%. */
    static const double steps[] = {0.02, 0.09, 0.2, 0.43};
    int level = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        level += fabs(change) >= steps[i];
    return change_colors[CHANGE_COLOR_COUNT / 2 + (change < 0 ? -level : level)];
}
