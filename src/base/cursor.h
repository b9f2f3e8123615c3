/*
 * A bounded reader of binary data in either byte order. Reading past the end gives zeros and marks
 * the cursor as failed, so a record can be read whole and checked once.
 */
#pragma once

#include "base/error.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* How the profiled machine stores numbers. */
struct encoding {
    uint8_t word_size; /* 4 or 8; 0 if the encoding is unknown */
    bool big_endian;
};

struct cursor {
    struct bytes bytes;
    size_t offset; /* stays at the failing read */
    struct encoding encoding;
    bool failed;
};

static inline struct cursor cursor_of(struct bytes bytes, struct encoding encoding)
{
    return (struct cursor){.bytes = bytes, .encoding = encoding};
}

static inline bool cursor_failed(const struct cursor *in)
{
    return in->failed;
}

static inline size_t cursor_left(const struct cursor *in)
{
    return in->failed ? 0 : in->bytes.size - in->offset;
}

/* Whether `count` items of `size` bytes remain. Ask before allocating for them. */
static inline bool cursor_has(const struct cursor *in, uint64_t count, size_t size)
{
    return count <= cursor_left(in) / size;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *in, uint64_t size)
{
    if (in->failed || size > in->bytes.size - in->offset) {
        in->failed = true;
        return NULL;
    }
    in->offset += size;
    return in->bytes.data + in->offset - size;
}

static inline void cursor_seek(struct cursor *in, uint64_t offset)
{
    if (offset > in->bytes.size)
        in->failed = true;
    else
        in->offset = offset;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cursor_number(struct cursor *in, size_t size)
{
    const uint8_t *bytes = cursor_take(in, size);
    uint64_t value = 0;
    if (!bytes)
        return 0;
    memcpy(&value, bytes, size);
    if (in->encoding.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        value = __builtin_bswap64(value);
    return in->encoding.big_endian ? value >> (64 - 8 * size) : value;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
    return (uint8_t)cursor_number(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
    return (uint16_t)cursor_number(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
    return (uint32_t)cursor_number(in, 4);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
    return cursor_number(in, 8);
}

static inline uint64_t cursor_word(struct cursor *in)
{
    return in->encoding.word_size == 4 ? cursor_u32(in) : cursor_u64(in);
}

/* "byte N: the file ends inside WHAT", where `what` is such as "a call arc". */
NEW_ERROR struct error *error_truncated(const struct cursor *in, const char *what);
/* "byte N: ..." */
NEW_ERROR PRINTF(2) struct error *error_at_byte(size_t offset, const char *format, ...);
