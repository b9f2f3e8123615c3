/*
 * Interned strings. Equal strings of one pool have equal pointers, so they can be compared and
 * hashed by address; they also have dense ids, in order of first appearance. A zeroed pool is
 * empty.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/index.h"
#include "base/text.h"

struct string_pool {
    ARRAY(struct text) strings; /* by id; each is NUL-terminated */
    struct index index;
    struct arena arena;
};

void string_pool_deinit(struct string_pool *pool);
uint32_t string_pool_id(struct string_pool *pool, struct text text);
/* NO_ID if it is not there. */
uint32_t string_pool_find(const struct string_pool *pool, struct text text);
NEVER_NULL const char *string_pool_add(struct string_pool *pool, struct text text);
