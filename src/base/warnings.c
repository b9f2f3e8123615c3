#include "base/warnings.h"

void warnings_deinit(struct warnings *warnings)
{
    free(warnings->list.items);
    string_pool_deinit(&warnings->messages);
    *warnings = (struct warnings){0};
}

static void add_once(struct warnings *warnings, const char *code, const char *message)
{
    const char *kept = string_pool_add(&warnings->messages, text_of(message));
    if (warnings->messages.strings.count > warnings->list.count)
        array_push(&warnings->list, (struct warning){code, kept});
}

void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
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
    add_once(warnings, NULL, message);
}

void warnings_append(struct warnings *warnings, const struct warnings *more)
{
    array_each (warning, &more->list)
        add_once(warnings, warning->code, warning->message);
}

bool warnings_contain(const struct warnings *warnings, const char *code)
{
    array_each (warning, &warnings->list)
        if (warning->code && (!code || strcmp(warning->code, code) == 0))
            return true;
    return false;
}
