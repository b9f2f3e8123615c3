#include "base/escape.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

/* One character; `code` is negative for a byte that is not valid UTF-8. */
struct character {
    int32_t code;
    size_t length;
};

/* What one output language writes for each ASCII character; NULL leaves it to the general rule. */
struct dialect {
    const char *replacements[128];
    const char *backslash; /* how to write the backslash of \xNN */
    bool json_controls;    /* controls keep their value, as \uNNNN */
};

static struct character decode(struct text text)
{
    static const int32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character invalid = {-1, 1};
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1};
    size_t length = 1 + (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (length == 1 || bytes[0] > 0xf4 || length > text.length)
        return invalid;
    int32_t code = bytes[0] & (0xff >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return invalid;
    return (struct character){code, length};
}

/* Controls, line separators, direction overrides and what XML forbids. */
static bool is_unsafe(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

static size_t ordinary_length(struct text text, const struct dialect *dialect)
{
    size_t length = 0;
    for (; length < text.length; length++) {
        uint8_t byte = (uint8_t)text.data[length];
        if (byte < 0x20 || byte >= 0x7f || dialect->replacements[byte])
            break;
    }
    return length;
}

static void escape(struct buffer *out, struct text text, const struct dialect *dialect)
{
    for (;;) {
        size_t ordinary = ordinary_length(text, dialect);
        buffer_add(out, text.data, ordinary);
        text = text_after(text, ordinary);
        if (!text.length)
            return;

        struct character c = decode(text);
        if (c.code >= 0 && c.code < 128 && dialect->replacements[c.code])
            buffer_puts(out, dialect->replacements[c.code]);
        else if (!is_unsafe(c.code))
            buffer_add(out, text.data, c.length);
        else if (c.code >= 0 && dialect->json_controls)
            buffer_printf(out, "\\u%04x", (unsigned)c.code);
        else if (c.length == 1)
            buffer_printf(out, "%sx%02x", dialect->backslash, (uint8_t)text.data[0]);
        else
            buffer_printf(out, "%su%04x", dialect->backslash, (unsigned)c.code);
        text = text_after(text, c.length);
    }
}

void escape_plain(struct buffer *out, const char *string)
{
    static const struct dialect plain = {.backslash = "\\"};
    escape(out, text_of(string), &plain);
}

void escape_source(struct buffer *out, struct text line)
{
    static const struct dialect source = {{['\t'] = "\t"}, .backslash = "\\"};
    escape(out, line, &source);
}

void escape_json(struct buffer *out, const char *string)
{
    static const struct dialect json = {
        {['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"},
        .backslash = "\\\\",
        .json_controls = true,
    };
    if (!string) {
        buffer_puts(out, "null");
        return;
    }
    buffer_putc(out, '"');
    /* Only "</" and "<!" can end or derail a script element; templates stay readable. */
    const char *start = string;
    for (const char *at = strchr(string, '<'); at; at = strchr(at + 1, '<')) {
        if (at[1] != '/' && at[1] != '!')
            continue;
        escape(out, text_between(start, at), &json);
        buffer_puts(out, "\\u003c");
        start = at + 1;
    }
    escape(out, text_of(start), &json);
    buffer_putc(out, '"');
}

void escape_csv_list(struct buffer *out, const char *const *strings, size_t count)
{
    static const struct dialect csv = {{['"'] = "\"\""}, .backslash = "\\"};
    if (!count)
        return;
    char first = strings[0][strspn(strings[0], " ")];
    bool formula = first && strchr("=+-@", first);
    bool quoted = formula || count > 1 || strpbrk(strings[0], "\",; ");
    buffer_puts(out, quoted ? "\"" : "");
    buffer_puts(out, formula ? "'" : "");
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, i ? ";" : "");
        escape(out, text_of(strings[i]), &csv);
    }
    buffer_puts(out, quoted ? "\"" : "");
}

void escape_csv(struct buffer *out, const char *string)
{
    escape_csv_list(out, &string, string ? 1 : 0);
}

void escape_xml(struct buffer *out, const char *string)
{
    static const struct dialect xml = {
        {['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"},
        .backslash = "\\",
    };
    escape(out, text_of(string), &xml);
}

void escape_dot(struct buffer *out, const char *string)
{
    static const struct dialect dot = {{['"'] = "\\\"", ['\\'] = "\\\\", ['&'] = "&amp;"},
                                       .backslash = "\\\\"};
    escape(out, text_of(string), &dot);
}

static locale_t unicode_locale;

static void load_unicode_locale(void)
{
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Our output is UTF-8 whatever the user's locale is. */
static size_t columns(int32_t code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (code < 0x80)
        return 1;
    pthread_once(&once, load_unicode_locale);
    locale_t before = uselocale(unicode_locale);
    int width = wcwidth(code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t display_width(struct text text)
{
    size_t width = 0;
    while (text.length) {
        struct character c = decode(text);
        width += columns(c.code);
        text = text_after(text, c.length);
    }
    return width;
}

struct text display_prefix(struct text text, size_t width)
{
    struct text rest = text;
    while (rest.length) {
        struct character c = decode(rest);
        if (columns(c.code) > width)
            break;
        width -= columns(c.code);
        rest = text_after(rest, c.length);
    }
    return text_between(text.data, rest.data);
}

struct text display_suffix(struct text text, size_t width)
{
    for (size_t left = display_width(text); left > width;) {
        struct character c = decode(text);
        left -= columns(c.code);
        text = text_after(text, c.length);
    }
    return text;
}
