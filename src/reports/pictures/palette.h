/*
 * The colours of pictures. The user's code is warm and that of libraries is cool; growth is orange
 * and shrinkage blue. Both contrasts survive colour blindness, and all take dark text.
 */
#pragma once

#include "analysis/view/slice.h"

#define NEUTRAL_COLOR "#d9dce1"

/* The same for a function in every picture, and usually unlike its neighbours'. */
const char *node_color(const struct slice *slice, uint32_t node);

/* From the greatest fall, through no change, to the greatest rise. */
enum { CHANGE_COLOR_COUNT = 9 };
extern const char *const change_colors[CHANGE_COLOR_COUNT];
/* `change` is the difference of two sides over their sum, so from -1 to 1. */
const char *change_color(double change);
