#include "base/cursor.h"

struct error *error_truncated(const struct cursor *in, const char *what)
{
    return error_at_byte(in->offset, "the file ends inside %s", what);
}

struct error *error_at_byte(size_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *cause = string_vformat(format, args);
    va_end(args);
    return error_create("byte %zu: %s", offset, cause);
}
