/*
 * Nearly all the memory of a C++ or Rust program is allocated by a few functions of the standard
 * library. A view of a heap charges it to their first caller that is no such wrapper.
 */
#pragma once

#include "model/profile.h"

/*
 * Says for each frame whether it is a wrapper. Those that have a mark in `wanted`, which may be
 * NULL, are not. NULL if no stack would change; else the caller frees it.
 */
bool *find_wrappers(const struct profile *profile, const uint8_t *wanted);
/* Leaves a stack, leaf first, as it is if it has nothing but wrappers. */
void drop_wrappers(const bool *is_wrapper, id_array *frames);
