#include "formats/gperftools/pprof_names.h"

#include <ctype.h>

#include "base/containers/array.h"

bool pprof_take_tag(struct text *name, uint64_t *address)
{
    /* Tags have 8 or 16 digits, which tells them from template arguments such as <3>. */
    for (size_t digits = 8; digits <= 16; digits += 8) {
        if (name->length <= digits + 2)
            return false;
        struct text tag = text_after(*name, name->length - digits - 2);
        if (text_take(&tag, "<") && text_take_hex(&tag, address) && text_is(tag, ">")) {
            name->length -= digits + 2;
            return true;
        }
    }
    return false;
}

/* Deletes each balanced group in place; a bracket without a partner, as in operator<, stays. */
static size_t delete_groups(char *name, size_t length, char open, char close)
{
    AUTO_FREE ARRAY(size_t) opened = {0};
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        if (name[at] == open)
            array_push(&opened, kept);
        if (name[at] != close || !opened.count) {
            name[kept++] = name[at];
            continue;
        }
        kept = opened.items[--opened.count];
        struct text rest = {name + at + 1, length - at - 1};
        if (close == ')' && text_take(&rest, "const"))
            at = length - rest.length - 1;
    }
    return kept;
}

/* Where the last word that starts with `identifier::` begins, or 0. */
static size_t last_qualified_word(const char *name, size_t length)
{
    for (size_t start = length; start > 0; start--) {
        if (!is_blank(name[start - 1]))
            continue;
        size_t end = start;
        while (end < length && (isalnum((unsigned char)name[end]) || name[end] == '_'))
            end++;
        if (end > start && text_starts_with((struct text){name + end, length - end}, "::"))
            return start;
    }
    return 0;
}

void pprof_short_name(struct text name, bool keep_templates, struct buffer *out)
{
    if (!name.length)
        return;
    char *copy = memcpy(buffer_reserve(out, name.length), name.data, name.length);
    size_t length = delete_groups(copy, name.length, '(', ')');
    if (!keep_templates)
        length = delete_groups(copy, length, '<', '>');
    size_t start = last_qualified_word(copy, length);
    memmove(copy, copy + start, length - start);
    out->size += length - start;
}
