/* DWARF's variable-length values, read through a cursor. */
#pragma once

#include "base/cursor.h"

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift = MIN(shift + 7, 64)) {
        const uint8_t *byte = cursor_take(in, 1);
        if (!byte)
            return 0;
        if (shift < 64)
            value |= (uint64_t)(*byte & 0x7f) << shift;
        if (*byte < 0x80)
            return is_signed && (*byte & 0x40) && shift < 57 ? value | ~0ULL << (shift + 7) : value;
    }
}

static inline uint64_t cursor_uleb(struct cursor *in)
{
    return cursor_leb128(in, false);
}

/* In two's complement, so that adding it wraps instead of overflowing. */
static inline uint64_t cursor_sleb(struct cursor *in)
{
    return cursor_leb128(in, true);
}

/* A NUL-terminated string; "" if the cursor fails. */
static inline const char *cursor_c_string(struct cursor *in)
{
    size_t left = cursor_left(in);
    size_t length = left ? strnlen((const char *)in->bytes.data + in->offset, left) : 0;
    const uint8_t *start = cursor_take(in, length + 1);
    return start ? (const char *)start : "";
}

/* Takes a record that starts with its length, and gives a cursor that ends where it does. */
static inline struct cursor cursor_dwarf_record(struct cursor *in, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(in);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (*offset_size == 8)
        length = cursor_u64(in);
    struct cursor record = *in;
    record.failed = !cursor_take(in, length);
    record.bytes.size = in->offset;
    return record;
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}
