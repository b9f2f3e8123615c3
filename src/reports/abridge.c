#include "reports/abridge.h"

enum { MOST_CONTINUATION_BYTES = 3 };

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void abridge(struct buffer *out, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    bool is_cut = text[length] != '\0';
    for (int i = 0; i < MOST_CONTINUATION_BYTES && length && continues_character(text[length]); i++)
        length--;
    buffer_add(out, text, length);
    buffer_puts(out, is_cut ? "…" : "");
}

void abridge_middle(struct buffer *out, const char *name, size_t limit)
{
    if (!is_longer_than(name, limit)) {
        buffer_puts(out, name);
        return;
    }
    abridge(out, name, limit / 2);
    const char *end = name + strlen(name) - limit / 2;
    for (int i = 0; i < MOST_CONTINUATION_BYTES && continues_character(*end); i++)
        end++;
    buffer_puts(out, end);
}

char *abridged(const char *text, size_t limit)
{
    struct buffer out = {0};
    abridge(&out, text, limit);
    return buffer_release(&out);
}
