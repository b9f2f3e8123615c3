#include "formats/map_line.h"

#include <ctype.h>

enum { SHORTEST_BUILD_ID = 8 };

static bool consists_of(struct text text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++)
        if (!text.data[i] || !strchr(characters, text.data[i]))
            return false;
    return text.length > 0;
}

/* A map that went through a logger has "... file.cc:123] " before each line. */
static struct text without_log_prefix(struct text text)
{
    struct text rest = text;
    struct text prefix = text_take_until(&rest, ']');
    size_t whole = prefix.length;
    while (prefix.length && is_digit(text_end(prefix)[-1]))
        prefix.length--;
    bool is_logged = prefix.length < whole && text_ends_with(prefix, ":") &&
                     !text_find(prefix, "[") && text_starts_with(rest, " ");
    return is_logged ? text_trim(rest) : text;
}

static bool take_permissions(struct text *text, struct map_line *line)
{
    struct text rest = *text;
    struct text word = text_take_word(&rest);
    if (word.length < 3 || word.length > 4 || !consists_of(word, "rwxps-"))
        return false;
    line->executable = word.data[2] == 'x';
    *text = rest;
    return true;
}

static void skip_words(struct text *text, size_t count)
{
    while (count--)
        text_take_word(text);
}

static bool parse_freebsd(struct text text, struct map_line *line)
{
    skip_words(&text, 3);
    if (!take_permissions(&text, line))
        return false;
    skip_words(&text, 5);
    struct text type = text_take_word(&text);
    if (text_is(type, "vnode"))
        line->path = text_take_word(&text);
    line->space = ADDRESS_FILE_OFFSET;
    return type.length > 0;
}

static bool parse_linux(struct text text, struct map_line *line)
{
    uint64_t offset;
    if (!text_take_hex(&text, &offset) || !text_find(text_take_word(&text), ":") ||
        !text_take_u64(&text, &line->inode))
        return false;
    line->offset = offset;
    line->space = ADDRESS_FILE_OFFSET;
    line->path = text_trim(text);
    return true;
}

static bool parse_brief(struct text text, struct map_line *line)
{
    text = text_trim(text);
    const char *blank = text.length ? memrchr(text.data, ' ', text.length) : NULL;
    struct text last = blank ? text_between(blank + 1, text_end(text)) : (struct text){0};
    if (last.length >= SHORTEST_BUILD_ID && consists_of(last, "0123456789abcdef")) {
        line->build_id = last;
        text = text_between(text.data, blank);
    }
    const char *at = text_find(text, " (@");
    line->path = text_trim(at ? text_between(text.data, at) : text);
    if (!at)
        return true;
    struct text offset = text_between(at + strlen(" (@"), text_end(text));
    line->space = ADDRESS_FILE_OFFSET;
    return text_take_hex(&offset, &line->offset) && text_take(&offset, ")");
}

bool map_line_parse(struct text text, struct map_line *line)
{
    *line = (struct map_line){.space = ADDRESS_LOAD_RELATIVE, .executable = true, .path.data = ""};
    text = without_log_prefix(text);
    bool has_prefix = text_starts_with(text, "0x");
    if (!text_take_hex(&text, &line->start))
        return false;
    bool has_dash = text_take(&text, "-");
    if (!text_take_hex(&text, &line->end))
        return false;
    if (!has_dash)
        return has_prefix && parse_freebsd(text, line);
    bool has_colon = text_take(&text, ":");
    bool has_permissions = take_permissions(&text, line);
    if (has_permissions && parse_linux(text, line))
        return true;
    /* Without its colon, a brief line must not be mistaken for a Linux one that was cut. */
    return (has_colon || text_starts_with(text_trim(text), "/")) && parse_brief(text, line);
}

bool map_line_parse_variable(struct text text, struct text *name, struct text *value)
{
    text = without_log_prefix(text);
    if (!text_find(text, "="))
        return false;
    *name = text_trim(text_take_until(&text, '='));
    *value = text_trim(text);
    for (size_t i = 0; i < name->length; i++)
        if (!isalnum((unsigned char)name->data[i]) && name->data[i] != '_')
            return false;
    return name->length > 0;
}
