/*
 * Newer kernels leave the user part of a call chain to a later record, with a cookie in its place.
 * This keeps the samples that wait for their chain, and the latest chains for any that follow it.
 */
#pragma once

#include "base/buffer.h"
#include "base/containers/array.h"
#include "base/containers/map.h"

/* A zeroed one is empty. */
struct deferred {
    struct map waiting_for_cookie;
    ARRAY(struct buffer) waiting; /* in whatever form the reader wrote them */
    id_array spare;

    struct map chain_of_cookie;
    struct buffer chains;
};

void deferred_deinit(struct deferred *deferred);
/* Where to append a sample that lacks this chain. */
struct buffer *deferred_wait(struct deferred *deferred, uint64_t cookie);
/* Takes a record's body. Returns the samples that waited for it, valid until the next call. */
struct bytes deferred_add_chain(struct deferred *deferred, struct cursor body);
/* False if it is not known. */
bool deferred_find_chain(const struct deferred *deferred, uint64_t cookie, struct cursor *chain);
