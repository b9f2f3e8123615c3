#include "formats/viewers/json.h"

#include <yajl/yajl_parse.h>

enum {
    BLOCK_SIZE = 16 << 10,
    STREAM_BLOCK = 256 << 10,
    LARGEST_BLOCK = 1 << 30,
    MAX_DEPTH = 2048,
    RECOGNIZED_SIZE = 8 << 20
};

/* yajl's callbacks return 0 to stop it. */

static inline int add_token(struct json *json, enum json_kind kind, const void *text, size_t length)
{
    if (length > UINT32_MAX)
        json->fault = error_create("a string is longer than the limit of 4 GiB");
    else if (json->tokens.count == json->tokens.capacity)
        json->fault = budget_spend(0);
    if (json->fault)
        return 0;
    array_push(&json->tokens,
               (struct json_token){json->texts.size - json->key_length, json->key_length,
                                   (uint32_t)length, json->depth, (uint8_t)kind});
    buffer_add(&json->texts, text, length);
    json->key_length = 0;
    return 1;
}

static int on_null(void *json)
{
    return add_token(json, JSON_NULL, NULL, 0);
}

static int on_boolean(void *json, int value)
{
    (void)value;
    return add_token(json, JSON_BOOLEAN, NULL, 0);
}

/* Most of a profile is small whole numbers, which are read and copied in one pass. */
static int on_number(void *opaque, const char *text, size_t length)
{
    enum { SAFE_DIGITS = 9 };
    struct json *json = opaque;
    if (length > SAFE_DIGITS)
        return add_token(json, JSON_NUMBER, text, length);
    if (!add_token(json, JSON_NUMBER, NULL, 0))
        return 0;
    char *copy = buffer_reserve(&json->texts, length);
    uint32_t whole = 0;
    bool is_whole = true;
    for (size_t i = 0; i < length; i++) {
        char digit = copy[i] = text[i];
        is_whole &= is_digit(digit);
        whole = whole * 10 + (uint32_t)(digit - '0');
    }
    json->texts.size += length;
    array_last(&json->tokens).length = (uint32_t)length;
    array_last(&json->tokens).whole_plus_one = is_whole ? whole + 1 : 0;
    return 1;
}

static int on_string(void *json, const unsigned char *text, size_t length)
{
    return add_token(json, JSON_STRING, text, length);
}

static int on_key(void *opaque, const unsigned char *text, size_t length)
{
    struct json *json = opaque;
    json->key_length = (uint32_t)MIN(length, UINT32_MAX);
    buffer_add(&json->texts, text, json->key_length);
    return 1;
}

static int open_container(struct json *json, enum json_kind kind)
{
    if (json->depth == MAX_DEPTH)
        json->fault = error_create("the JSON nests deeper than the limit of %d", MAX_DEPTH);
    return !json->fault && add_token(json, kind, NULL, 0) && ++json->depth;
}

static int on_object(void *json)
{
    return open_container(json, JSON_OBJECT);
}

static int on_array(void *json)
{
    return open_container(json, JSON_ARRAY);
}

static int on_end(void *opaque)
{
    struct json *json = opaque;
    json->depth--;
    array_push(&json->tokens, (struct json_token){.depth = json->depth, .is_end = true});
    return json->depth > 0;
}

static void *parser_allocate(void *unused, size_t size)
{
    (void)unused;
    return allocate(size, 1);
}

static void *parser_reallocate(void *unused, void *memory, size_t size)
{
    (void)unused;
    return reallocate(memory, size, 1);
}

static void parser_free(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

static struct error *describe_syntax(struct json *json)
{
    AUTO_FREE char *message = (char *)yajl_get_error(json->parser, 0, NULL, 0);
    const char *colon = strchr(message, ':');
    struct text cause = text_of(colon ? colon + 1 : message);
    cause = text_trim(text_take_until(&cause, '\n'));
    cause.length -= text_ends_with(cause, ".");
    return error_create("bad JSON: %.*s", TEXT_ARGS(cause));
}

/* The lines up to where the parser has come. */
static struct lines lines_parsed(const struct json *json)
{
    struct lines lines = json->lines;
    lines.rest = (struct text){json->text.data, json->parsed};
    lines.line.length = 0;
    lines.number -= json->parsed > 0;
    while (lines_next(&lines))
        continue;
    return lines;
}

static void next_text(struct json *json, size_t size)
{
    struct text rest = json->text;
    size_t lines = 0;
    for (const char *end; (end = memchr(rest.data, '\n', rest.length)); lines++)
        rest = text_between(end + 1, text_end(rest));
    json->block.size = 0;
    if (!budget_is_spent())
        stream_read(json->stream, &json->block, MAX(size, STREAM_BLOCK));
    json->lines.number += lines;
    json->column = (lines ? 0 : json->column) + rest.length;
    json->text = (struct text){buffer_string(&json->block), json->block.size};
    json->parsed = 0;
}

/* What follows the end, or a fault, may be in the next block. */
static void extend_text(struct json *json)
{
    struct buffer longer = {0};
    buffer_add(&longer, json->text.data, json->text.length);
    stream_read(json->stream, &longer, RECOGNIZED_SIZE);
    buffer_deinit(&json->block);
    json->block = longer;
    json->text = buffer_text(&longer);
}

static void parse_block(struct json *json, size_t size)
{
    if (json->stream && json->parsed == json->text.length)
        next_text(json, size);
    size = MIN(size, json->text.length - json->parsed);
    const unsigned char *start = (const unsigned char *)json->text.data + json->parsed;
    yajl_status status = size ? yajl_parse(json->parser, start, size) : yajl_status_ok;
    json->parsed +=
        status == yajl_status_ok ? size : MIN(size, yajl_get_bytes_consumed(json->parser));
    json->is_cut =
        !size || (status == yajl_status_ok && !json->stream && json->parsed == json->text.length);
    json->is_over = status != yajl_status_ok || json->is_cut;
    if (status == yajl_status_error)
        json->fault = describe_syntax(json);
    else if (json->is_cut)
        json->fault = error_create("the JSON is cut short");
    if (json->stream && status != yajl_status_ok)
        extend_text(json);
}

static bool refill(struct json *json)
{
    char *texts = json->texts.data;
    memmove(texts, texts + json->texts.size - json->key_length, json->key_length);
    json->texts.size = json->key_length;
    json->tokens.count = json->next = 0;
    json->value = (struct json_token){0};
    /* yajl scans a token again with each block that it spans, so those grow. */
    for (size_t size = BLOCK_SIZE; !json->tokens.count && !json->is_over;
         size = MIN(2 * size, LARGEST_BLOCK))
        parse_block(json, size);
    if (!json->tokens.count && json->fault) {
        struct lines lines = lines_parsed(json);
        size_t column = (lines.number == json->lines.number ? json->column : 0) + lines.line.length;
        json_fail(json, error_prefix(json->fault, "line %zu, column %zu", lines.number, column));
        json->fault = NULL;
    }
    return json->tokens.count;
}

bool json_next(struct json *json, unsigned depth)
{
    if (!depth || json->error)
        return false;
    while (json->next < json->tokens.count || refill(json)) {
        const struct json_token *token = &json->tokens.items[json->next++];
        if (token->depth + (unsigned)token->is_end <= depth) {
            json->value = *token;
            return !token->is_end;
        }
    }
    return false;
}

/* Moves to the line that opens the JSON. A page of HTML may hold some too. */
static bool find_start(struct lines *lines)
{
    enum { LINES_TRIED = 20 };
    while (lines->number < LINES_TRIED && lines_next_content(lines)) {
        struct text rest = lines->line;
        const char *inside = text_take(&rest, "{") ? "\"" : text_take(&rest, "[") ? "{" : NULL;
        if (inside && (!rest.length || text_take(&rest, inside)))
            return !text_starts_with(lines->first_skipped, "<");
        lines_skip(lines);
    }
    return false;
}

static void open_text(struct json *json, struct text text, struct stream *stream)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_end,    on_array,   on_end};
    *json = (struct json){.lines = lines_of(text), .stream = stream};
    buffer_reserve(&json->texts, 1);
    if (!find_start(&json->lines)) {
        json->error = error_at_byte(0, "expected JSON");
        return;
    }
    json->text = text_between(json->lines.line.data, text_end(text));
    json->parser = yajl_alloc(
        &callbacks, &(yajl_alloc_funcs){parser_allocate, parser_reallocate, parser_free}, json);
    yajl_config(json->parser, yajl_dont_validate_strings, 1);
    if (refill(json))
        json->value = json->tokens.items[json->next++];
}

void json_open(struct json *json, const struct input *input)
{
    open_text(json, input_text(input), input->stream);
}

void json_deinit(struct json *json)
{
    if (json->parser)
        yajl_free(json->parser);
    error_destroy(json->error);
    error_destroy(json->fault);
    free(json->tokens.items);
    buffer_deinit(&json->texts);
    buffer_deinit(&json->block);
}

void json_fail(struct json *json, struct error *error)
{
    if (json->error)
        error_destroy(error);
    else
        json->error = error;
}

struct error *json_finish(struct json *json, const struct input *input)
{
    while (!json->error && refill(json))
        continue;
    struct error *error = json->error;
    json->error = NULL;
    if (error)
        return error;
    struct lines lines = json->lines;
    struct text rest = text_after(json->text, json->parsed);
    if (lines_next_content(&(struct lines){.rest = rest, .separator = lines.separator})) {
        lines = lines_parsed(json);
        lines.number--;
        for (lines.rest = rest; lines_next_content(&lines);)
            lines_skip(&lines);
    }
    lines_warn_skipped(&lines, input->name, input->warnings);
    return NULL;
}

bool json_only_closes(const struct json *json)
{
    if (!json->parsed || json->is_cut)
        return false;
    for (size_t at = json->parsed - 1; at < json->text.length; at++)
        if (!json->text.data[at] || !strchr("]} \t\r\n", json->text.data[at]))
            return false;
    return true;
}

static bool find_member(struct json *json, struct text key)
{
    json_each_member (json)
        if (text_equal(json_member_name(json), key))
            return true;
    return false;
}

/* A line of JSON can be the whole file, so its end is not looked for. */
static bool may_start_soon(struct text text)
{
    enum { ROOM_FOR_STRAY_LINES = 64 << 10 };
    text.length = MIN(text.length, ROOM_FOR_STRAY_LINES);
    return find_start(&(struct lines){.rest = text});
}

bool json_has(const struct input *input, const char *path)
{
    struct text head = input_text(input);
    head.length = MIN(head.length, RECOGNIZED_SIZE);
    if (!may_start_soon(head))
        return false;
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *quoted = string_format("\"%s\"", dot ? dot + 1 : path);
    if (!text_find(head, quoted))
        return false;
    AUTO(json_deinit) struct json json;
    open_text(&json, head, NULL);
    for (struct text rest = text_of(path); rest.length;) {
        struct text key = text_take_until(&rest, '.');
        if (key.length ? !find_member(&json, key)
                       : !json_next(&json, json_enter(&json, JSON_ARRAY)))
            return false;
    }
    return true;
}

/* Most numbers have few digits and no exponent. One division then rounds as strtod() would. */
double json_real(const struct json *json)
{
    enum { EXACT_DIGITS = 15 };
    if (json->value.whole_plus_one)
        return json->value.whole_plus_one - 1;
    struct text text = json_text(json);
    uint64_t digits = 0, divisor = 0;
    size_t at = 0;
    for (; at < MIN(text.length, EXACT_DIGITS); at++) {
        if (is_digit(text.data[at])) {
            digits = digits * 10 + (uint64_t)(text.data[at] - '0');
            divisor *= 10;
        } else if (text.data[at] == '.' && !divisor) {
            divisor = 1;
        } else {
            break;
        }
    }
    if (at && at == text.length)
        return (double)digits / (double)MAX(divisor, 1);
    double number;
    return text_take_double(&text, &number) ? number : NAN;
}

uint32_t json_id(const struct json *json)
{
    if (json->value.whole_plus_one)
        return json->value.whole_plus_one - 1;
    double number = json_real(json);
    return number >= 0 && number < NO_ID && number == (uint32_t)number ? (uint32_t)number : NO_ID;
}

uint32_t json_position(const struct json *json, uint32_t first)
{
    uint32_t position = json_id(json);
    return position == NO_ID ? 0 : position + 1 - first;
}

const char *json_name(const struct json *json, struct profile *profile)
{
    return profile_text(profile, json_text(json));
}

void json_reals(struct json *json, double_array *reals)
{
    json_each_item (json)
        array_push(reals, json_real(json));
}

void json_ids(struct json *json, id_array *ids)
{
    json_each_item (json)
        array_push(ids, json_id(json));
}
