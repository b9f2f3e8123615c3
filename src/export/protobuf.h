/* Writes the protocol buffer wire format. */
#pragma once

#include "base/buffer.h"
#include "formats/interchange.h"

static inline void put_varint(struct buffer *out, uint64_t value)
{
    uint8_t *start = (uint8_t *)buffer_reserve(out, 10);
    uint8_t *next = start;
    for (; value >= 0x80; value >>= 7)
        *next++ = (uint8_t)value | 0x80;
    *next++ = (uint8_t)value;
    out->size += (size_t)(next - start);
}

static inline void put_number(struct buffer *out, uint32_t field, uint64_t value)
{
    if (!value)
        return;
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

static inline void put_bytes(struct buffer *out, uint32_t field, struct text bytes)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, bytes.length);
    buffer_add(out, bytes.data, bytes.length);
}

/* Empties `message` into a field. */
static inline void put_message(struct buffer *out, uint32_t field, struct buffer *message)
{
    put_bytes(out, field, (struct text){message->data, message->size});
    message->size = 0;
}
