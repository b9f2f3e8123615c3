/* Where the loader finds the heap sampler (src/preload). */
#pragma once

#include "base/error.h"

#define SAMPLER_NAME "libhotarc-heap.so"

/* The caller frees `*path`, and closes `*fd` after the run unless it is -1. */
MUST_USE struct error *sampler_file_find(char **path, int *fd);

/* A path by which other processes can open our descriptor. The caller frees it. */
NEVER_NULL char *path_of_descriptor(int fd);
