/* Time spent waiting for locks, as gperftools, Go and Java agents write it. */
#pragma once

#include "formats/gperftools/stack_text.h"

/* Reads "KEY = VALUE" settings and "DELAY [COUNT] @ ADDRESSES" records into the map's profile. */
MUST_USE struct error *contention_read_records(const struct input *input, struct memory_map *map,
                                               struct lines *lines);
