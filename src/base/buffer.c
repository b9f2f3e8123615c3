#include "base/buffer.h"

#include <math.h>
#include <stdio.h>

enum { DRAINED_CAPACITY = 128 << 10 };

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_flush(struct buffer *buffer)
{
    if (!buffer->drain || !buffer->size)
        return;
    buffer->drain(buffer->sink, buffer->data, buffer->size);
    buffer->size = 0;
}

void buffer_make_room(struct buffer *buffer, size_t size)
{
    buffer_flush(buffer);
    size_t needed = buffer->size + size + 1;
    if (needed <= buffer->capacity)
        return;
    buffer->capacity =
        MAX(MAX(needed, buffer->capacity * 2), buffer->drain ? DRAINED_CAPACITY : 64);
    buffer->data = reallocate(buffer->data, buffer->capacity, 1);
}

void buffer_repeat(struct buffer *buffer, char c, ptrdiff_t count)
{
    if (count <= 0)
        return;
    memset(buffer_reserve(buffer, (size_t)count), c, (size_t)count);
    buffer->size += (size_t)count;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list args;
        va_start(args, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room, format, args);
        va_end(args);
        if (length < 0)
            out_of_memory();
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

/* Appends `value` with a decimal point before its last `decimals` digits. */
static void add_digits(struct buffer *buffer, uint64_t value, int width, int decimals)
{
    char digits[32];
    char *end = digits + sizeof digits;
    char *start = end;
    for (int place = 0; value || place <= decimals; place++) {
        if (place && place == decimals)
            *--start = '.';
        *--start = (char)('0' + value % 10);
        value /= 10;
    }
    buffer_repeat(buffer, ' ', width - (end - start));
    buffer_add(buffer, start, (size_t)(end - start));
    buffer_repeat(buffer, ' ', -width - (end - start));
}

void buffer_u64(struct buffer *buffer, uint64_t value, int width)
{
    add_digits(buffer, value, width, 0);
}

void buffer_fixed(struct buffer *buffer, double value, int width, int decimals)
{
    static const double scales[] = {1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    if ((size_t)decimals < COUNT_OF(scales) && !signbit(value) && value * scales[decimals] < 1e12) {
        double scaled = value * scales[decimals];
        uint64_t whole = (uint64_t)scaled;
        double fraction = scaled - (double)whole;
        /* Near a tie the multiplication may have changed the answer; printf is exact there. */
        if (fabs(fraction - 0.5) > 1e-3) {
            add_digits(buffer, whole + (fraction > 0.5), width, decimals);
            return;
        }
    }
    buffer_printf(buffer, "%*.*f", width, decimals, value);
}

void buffer_binary(struct buffer *buffer, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        buffer_putc(buffer, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

void buffer_hex(struct buffer *buffer, struct bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_putc(buffer, digits[bytes.data[i] >> 4]);
        buffer_putc(buffer, digits[bytes.data[i] & 0xf]);
    }
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

char *buffer_release(struct buffer *buffer)
{
    char *string = (char *)buffer_string(buffer);
    *buffer = (struct buffer){0};
    return string;
}
