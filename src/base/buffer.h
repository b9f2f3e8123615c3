/*
 * The output buffer that every report and writer appends to. A zeroed buffer grows in memory. One
 * with a `drain` empties itself into that when full, so what was appended cannot be read back.
 */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

struct buffer {
    char *data;
    size_t size, capacity;
    void (*drain)(void *sink, const char *data, size_t size);
    void *sink;
};

void buffer_deinit(struct buffer *buffer);
void buffer_make_room(struct buffer *buffer, size_t size);
/* Empties the buffer into its drain, if it has one. */
void buffer_flush(struct buffer *buffer);

/* Room for `size` bytes at the end; add what was used to `buffer->size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->size)
        buffer_make_room(buffer, size);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_putc(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->size++;
}

static inline void buffer_puts(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

/* Appends `c` `count` times; nothing if `count` is negative. */
void buffer_repeat(struct buffer *buffer, char c, ptrdiff_t count);
PRINTF(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* As printf's "%*llu" and "%*.*f", only faster. A negative width aligns left. */
void buffer_u64(struct buffer *buffer, uint64_t value, int width);
void buffer_fixed(struct buffer *buffer, double value, int width, int decimals);
/* The low `size` bytes of `value`, in the given byte order. */
void buffer_binary(struct buffer *buffer, uint64_t value, size_t size, bool big_endian);
/* Two lower-case hexadecimal digits for each byte, as build IDs are written. */
void buffer_hex(struct buffer *buffer, struct bytes bytes);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer->data, buffer->size};
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->data, buffer->size};
}

/* The contents as a C string, valid until the next append. */
NEVER_NULL const char *buffer_string(struct buffer *buffer);
/* The contents as a C string that the caller frees; the buffer is left empty. */
NEVER_NULL char *buffer_release(struct buffer *buffer);
