#include "analysis/view/name_forms.h"

#include "base/escape.h"

static bool is_identifier(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* The length of "operator<<" or the like at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *at)
{
    if (!starts_with(at, "operator") || is_identifier(at[8]))
        return 0;
    if (starts_with(at + 8, "()"))
        return 10;
    return 8 + (at[8] == ' ' ? 1 : strspn(at + 8, "<>=-+*/%&|^!~,[]"));
}

/* Just past the bracket that closes the one at `at`, or the end. */
static const char *skip_group(const char *at)
{
    for (size_t depth = 0; *at;) {
        size_t length = operator_length(at);
        if (length || starts_with(at, "->")) {
            at += MAX(length, 2);
            continue;
        }
        depth += strchr("<({[", *at) != NULL;
        if (strchr(">)}]", *at++) && --depth == 0)
            break;
    }
    return at;
}

static bool starts_operator(const char *name, const char *at)
{
    return (at == name || !is_identifier(at[-1])) && operator_length(at);
}

/* Whether a bracket at `at` belongs to the word before it. */
static bool is_attached(const char *name, const char *at, bool in_name)
{
    return at > name && at[-1] != ':' && (at[-1] != ' ' || in_name) && at[-1] != '.';
}

/* Past the last blank that is outside brackets and before the parameters. */
static const char *skip_leading_words(const char *name)
{
    const char *start = name;
    const char *last_parenthesis = starts_with(name, "0x") ? NULL : strrchr(name, '(');
    for (const char *at = name; last_parenthesis && at < last_parenthesis;) {
        if (starts_operator(name, at) || (*at == '(' && is_attached(name, at, false)))
            break;
        start = *at == ' ' ? at + 1 : start;
        at = strchr("<({[", *at) ? skip_group(at) : at + 1;
    }
    return start;
}

const char *after_return_type(const char *name)
{
    if (is_longer_than(name, LONGEST_PARSED_NAME) || !strstr(name, ">(") ||
        strstr(name, " thunk to "))
        return name;
    return skip_leading_words(name);
}

void shorten_name(const char *name, enum shortening shortening, struct buffer *out)
{
    bool in_name = false; /* past an operator or parameters, where a blank ends no word */
    for (const char *at = shortening == KEEP_ALL ? name : skip_leading_words(name); *at;) {
        size_t length = starts_operator(name, at) ? operator_length(at) : 0;
        const char *next = !length && strchr("<({[", *at) ? skip_group(at) : at + MAX(length, 1);
        bool is_list = !length && is_attached(name, at, in_name);
        in_name |= length || (is_list && *at == '(');
        if (is_list && *at == '(' && next - at > 2 &&
            (shortening == DROP_BOTH || shortening == KEEP_TEMPLATES))
            buffer_puts(out, "(…)");
        else if (is_list && *at == '<' && shortening <= KEEP_PARAMETERS)
            buffer_puts(out, "<…>");
        else
            buffer_add(out, at, (size_t)(next - at));
        at = next;
    }
}

void write_bare_name(struct buffer *out, const char *name)
{
    AUTO(buffer_deinit) struct buffer shortened = {0};
    shorten_name(name, DROP_BOTH, &shortened);
    AUTO(buffer_deinit) struct buffer bare = {0};
    size_t end = SIZE_MAX;
    for (const char *at = buffer_string(&shortened); *at;) {
        if (starts_with(at, "operator()")) {
            buffer_puts(&bare, "operator()");
            at += strlen("operator()");
        } else if (starts_with(at, "(…)") || starts_with(at, "()")) {
            end = bare.size;
            at = strchr(at, ')') + 1;
        } else if (starts_with(at, "<…>")) {
            at += strlen("<…>");
        } else {
            end = *at == ':' ? SIZE_MAX : end;
            buffer_putc(&bare, *at++);
        }
    }
    bare.size = MIN(bare.size, end);
    escape_plain(out, buffer_string(&bare));
}

const char *innermost_part(const char *name)
{
    const char *last = name;
    for (const char *at = name; (at = strstr(at, "::"));)
        last = at += 2;
    const char *dot = strrchr(name, '.');
    if (last == name && dot && !is_digit(dot[1]) && !strpbrk(name, " :+["))
        last = dot + 1;
    return *last ? last : name;
}
