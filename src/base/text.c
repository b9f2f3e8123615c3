#include "base/text.h"

#include <math.h>

struct text text_trim(struct text text)
{
    text_skip_blanks(&text);
    while (text.length && is_blank(text.data[text.length - 1]))
        text.length--;
    return text;
}

const char *text_find(struct text text, const char *needle)
{
    return text.length ? memmem(text.data, text.length, needle, strlen(needle)) : NULL;
}

struct text text_take_word(struct text *text)
{
    text_skip_blanks(text);
    struct text word = {text->data, 0};
    while (word.length < text->length && !is_blank(word.data[word.length]))
        word.length++;
    *text = text_after(*text, word.length);
    return word;
}

struct text text_take_until(struct text *text, char separator)
{
    const char *found = text->length ? memchr(text->data, separator, text->length) : NULL;
    struct text piece = found ? text_between(text->data, found) : *text;
    *text = text_after(*text, piece.length + (found != NULL));
    return piece;
}

/* These work on bare pointers: copying a text that was just shortened stalls the processor. */
static const char *after_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

/* The end of the number, or NULL. */
static const char *read_decimal(const char *start, const char *end, uint64_t *value)
{
    const char *at = start;
    uint64_t number = 0;
    for (; at < end && is_digit(*at); at++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *at - '0', &number))
            return NULL;
    if (at == start)
        return NULL;
    *value = number;
    return at;
}

bool text_take_u64(struct text *text, uint64_t *value)
{
    const char *end = text_end(*text);
    const char *after = read_decimal(after_blanks(text->data, end), end, value);
    if (after)
        *text = text_between(after, end);
    return after;
}

bool text_to_u64(struct text text, uint64_t *value)
{
    return text_take_u64(&text, value) && !text.length;
}

bool text_take_i64(struct text *text, int64_t *value)
{
    const char *end = text_end(*text);
    const char *at = after_blanks(text->data, end);
    bool negative = at < end && *at == '-';
    uint64_t magnitude;
    at = read_decimal(after_blanks(at + negative, end), end, &magnitude);
    if (!at || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    *text = text_between(at, end);
    return true;
}

/* One more than each digit's value. A table, because digits and letters alternate at random. */
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

bool text_take_hex(struct text *text, uint64_t *value)
{
    const char *end = text_end(*text);
    const char *start = after_blanks(text->data, end);
    if (end - start >= 2 && start[0] == '0' && (start[1] == 'x' || start[1] == 'X'))
        start += 2;
    const char *at = start;
    uint64_t number = 0;
    for (; at < end && hex_digits[(uint8_t)*at]; at++) {
        if (number >> 60)
            return false;
        number = number << 4 | (hex_digits[(uint8_t)*at] - 1U);
    }
    if (at == start)
        return false;
    *value = number;
    *text = text_between(at, end);
    return true;
}

bool text_take_double(struct text *text, double *value)
{
    struct text rest = *text;
    text_skip_blanks(&rest);
    /* Most are whole and short, for which strtod() takes many times as long. */
    struct text after = rest;
    uint64_t whole;
    if (text_take_u64(&after, &whole) && (!after.length || is_blank(after.data[0]))) {
        *value = (double)whole;
        *text = after;
        return true;
    }
    char digits[64];
    size_t length = 0;
    for (; length < rest.length && length + 1 < sizeof digits; length++) {
        char c = rest.data[length];
        if (!is_digit(c) && (!c || !strchr("+-.eE", c)))
            break;
        digits[length] = c;
    }
    digits[length] = '\0';
    char *end;
    double number = strtod(digits, &end); /* LC_NUMERIC is never changed from "C" */
    if (end == digits || !isfinite(number))
        return false;
    *value = number;
    *text = text_after(rest, (size_t)(end - digits));
    return true;
}
