#include "base/warnings.h"

const char *warning_code_name(enum warning_code code)
{
#define WARNING_NAME(constant, name) name,
    static const char *const names[] = {NULL, EACH_WARNING(WARNING_NAME)};
    return names[code];
}

void warnings_deinit(struct warnings *warnings)
{
    free(warnings->list.items);
    string_pool_deinit(&warnings->messages);
    *warnings = (struct warnings){0};
}

static void add_once(struct warnings *warnings, enum warning_code code, const char *message)
{
    const char *kept = string_pool_add(&warnings->messages, text_of(message));
    if (warnings->messages.strings.count > warnings->list.count)
        array_push(&warnings->list, (struct warning){code, kept});
}

void warnings_add(struct warnings *warnings, enum warning_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = string_vformat(format, args);
    va_end(args);
    add_once(warnings, code, message);
}

void warnings_note(struct warnings *warnings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = string_vformat(format, args);
    va_end(args);
    add_once(warnings, NOTE, message);
}

void warnings_append(struct warnings *warnings, const struct warnings *more)
{
    array_each (warning, &more->list)
        add_once(warnings, warning->code, warning->message);
}

bool warnings_contain(const struct warnings *warnings, enum warning_code code)
{
    array_each (warning, &warnings->list)
        if (warning->code == code)
            return true;
    return false;
}

bool warnings_any(const struct warnings *warnings)
{
    array_each (warning, &warnings->list)
        if (warning->code != NOTE)
            return true;
    return false;
}
