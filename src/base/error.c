#include "base/error.h"

#include <errno.h>

static struct error *error_of(enum error_kind kind, char *message)
{
    struct error *error = allocate(1, sizeof *error);
    *error = (struct error){kind, message};
    return error;
}

struct error *error_create(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = string_vformat(format, args);
    va_end(args);
    return error_of(ERROR_FAILED, message);
}

struct error *error_usage(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = string_vformat(format, args);
    va_end(args);
    return error_of(ERROR_USAGE, message);
}

struct error *error_errno(const char *format, ...)
{
    int code = errno;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *subject = string_vformat(format, args);
    va_end(args);
    return error_create("%s: %s", subject, strerror(code));
}

struct error *error_cancelled(void)
{
    return error_of(ERROR_CANCELLED, string_copy("cancelled"));
}

struct error *error_as(enum error_kind kind, struct error *error)
{
    error->kind = kind;
    return error;
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *prefix = string_vformat(format, args);
    va_end(args);
    AUTO_FREE char *cause = error->message;
    error->message = string_format("%s: %s", prefix, cause);
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
