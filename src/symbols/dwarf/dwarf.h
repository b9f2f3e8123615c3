/*
 * Source lines and inlined calls from DWARF. Addresses are looked up in a batch, so that each
 * compile unit that holds any is walked once.
 */
#pragma once

#include "symbols/binary/binary.h"
#include "symbols/dwarf/source_frame.h"

/* Owns all its strings. */
struct source_frames {
    ARRAY(struct source_frame) frames;
    struct source_range {
        uint32_t first, count; /* innermost first; none if DWARF does not cover the address */
    } * of_address;
    ARRAY(struct string_pool) pools; /* one per thread that took part */
    const char *fault; /* a constant that says why some DWARF could not be read; or NULL */
};

/* `addresses` are link-time and ascending. */
void dwarf_resolve(const struct binary *binary, const uint64_t *addresses, size_t count,
                   struct source_frames *result);
void source_frames_deinit(struct source_frames *result);

struct dwarf_query {
    const struct binary *binary;
    const uint64_t *addresses;
    size_t count;
    struct source_frames result;
};

/* The same for several binaries, on up to `jobs` threads. The results do not depend on how many. */
void dwarf_resolve_all(struct dwarf_query *queries, size_t count, size_t jobs);
