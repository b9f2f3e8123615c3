#include "base/json.h"

#include <math.h>

#include "base/escape.h"

void write_number(struct buffer *out, double value)
{
    if (!isfinite(value))
        buffer_puts(out, "null");
    else if (value == floor(value) && value >= 0 && value < 0x1p63)
        buffer_u64(out, (uint64_t)value, 0);
    else if (value == floor(value) && fabs(value) < 0x1p63)
        buffer_fixed(out, value, 0, 0);
    else
        buffer_printf(out, "%.15g", value);
}

void json_key(struct buffer *out, const char *key)
{
    buffer_puts(out, ", \"");
    buffer_puts(out, key);
    buffer_puts(out, "\": ");
}

void json_string(struct buffer *out, const char *key, const char *value)
{
    json_key(out, key);
    escape_json(out, value);
}

void json_number(struct buffer *out, const char *key, double value)
{
    json_key(out, key);
    write_number(out, value);
}

void json_count(struct buffer *out, const char *key, bool is_known, uint64_t count)
{
    json_key(out, key);
    if (is_known)
        buffer_u64(out, count, 0);
    else
        buffer_puts(out, "null");
}

void json_flag(struct buffer *out, const char *key, bool value)
{
    json_key(out, key);
    buffer_puts(out, value ? "true" : "false");
}

void json_item(struct buffer *out, size_t index)
{
    buffer_puts(out, index ? ",\n  " : "\n  ");
}
