#include "formats/viewers/json_tokens.h"

#include <yajl/yajl_parse.h>

/* Recognizing needs little, so blocks start small. */
enum { FIRST_BLOCK = 16 << 10, USUAL_BLOCK = 64 << 10, LARGEST_BLOCK = 1 << 30 };
enum { STREAM_BLOCK = 256 << 10, MAX_DEPTH = 2048 };

/* yajl's callbacks return 0 to stop it. */

static inline int add_token(struct json_lexer *lexer, enum json_kind kind, const void *text,
                            size_t length)
{
    if (length > UINT32_MAX)
        lexer->fault = error_create("a string is longer than the limit of 4 GiB");
    else if (lexer->batch.tokens.count == lexer->batch.tokens.capacity)
        lexer->fault = budget_spend(0);
    if (lexer->fault)
        return 0;
    array_push(&lexer->batch.tokens,
               (struct json_token){lexer->batch.texts.size - lexer->key_length, lexer->key_length,
                                   (uint32_t)length, lexer->depth, (uint8_t)kind});
    buffer_add(&lexer->batch.texts, text, length);
    lexer->key_length = 0;
    return 1;
}

static int on_null(void *lexer)
{
    return add_token(lexer, JSON_NULL, NULL, 0);
}

static int on_boolean(void *lexer, int value)
{
    (void)value;
    return add_token(lexer, JSON_BOOLEAN, NULL, 0);
}

/* Most of a profile is small whole numbers, which are read and copied in one pass. */
static int on_number(void *opaque, const char *text, size_t length)
{
    enum { SAFE_DIGITS = 9 };
    struct json_lexer *lexer = opaque;
    if (length > SAFE_DIGITS)
        return add_token(lexer, JSON_NUMBER, text, length);
    if (!add_token(lexer, JSON_NUMBER, NULL, 0))
        return 0;
    char *copy = buffer_reserve(&lexer->batch.texts, length);
    uint32_t whole = 0;
    bool is_whole = true;
    for (size_t i = 0; i < length; i++) {
        char digit = copy[i] = text[i];
        is_whole &= is_digit(digit);
        whole = whole * 10 + (uint32_t)(digit - '0');
    }
    lexer->batch.texts.size += length;
    array_last(&lexer->batch.tokens).length = (uint32_t)length;
    array_last(&lexer->batch.tokens).whole_plus_one = is_whole ? whole + 1 : 0;
    return 1;
}

static int on_string(void *lexer, const unsigned char *text, size_t length)
{
    return add_token(lexer, JSON_STRING, text, length);
}

static int on_key(void *opaque, const unsigned char *text, size_t length)
{
    struct json_lexer *lexer = opaque;
    lexer->key_length = (uint32_t)MIN(length, UINT32_MAX);
    buffer_add(&lexer->batch.texts, text, lexer->key_length);
    return 1;
}

static int open_container(struct json_lexer *lexer, enum json_kind kind)
{
    if (lexer->depth == MAX_DEPTH)
        lexer->fault = error_create("the JSON nests deeper than the limit of %d", MAX_DEPTH);
    return !lexer->fault && add_token(lexer, kind, NULL, 0) && ++lexer->depth;
}

static int on_object(void *lexer)
{
    return open_container(lexer, JSON_OBJECT);
}

static int on_array(void *lexer)
{
    return open_container(lexer, JSON_ARRAY);
}

static int on_end(void *opaque)
{
    struct json_lexer *lexer = opaque;
    lexer->depth--;
    array_push(&lexer->batch.tokens, (struct json_token){.depth = lexer->depth, .is_end = true});
    return lexer->depth > 0;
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

static struct error *describe_syntax(struct json_lexer *lexer)
{
    AUTO_FREE char *message = (char *)yajl_get_error(lexer->parser, 0, NULL, 0);
    const char *colon = strchr(message, ':');
    struct text cause = text_of(colon ? colon + 1 : message);
    cause = text_trim(text_take_until(&cause, '\n'));
    cause.length -= text_ends_with(cause, ".");
    return error_create("bad JSON: %.*s", TEXT_ARGS(cause));
}

struct lines json_lines_parsed(const struct json_lexer *lexer)
{
    struct lines lines = lexer->lines;
    lines.rest = (struct text){lexer->text.data, lexer->parsed};
    lines.line.length = 0;
    lines.number -= lexer->parsed > 0;
    while (lines_next(&lines))
        continue;
    return lines;
}

static void next_text(struct json_lexer *lexer, size_t size)
{
    struct text rest = lexer->text;
    size_t lines = 0;
    for (const char *end; (end = memchr(rest.data, '\n', rest.length)); lines++)
        rest = text_between(end + 1, text_end(rest));
    lexer->block.size = 0;
    if (!budget_is_spent())
        stream_read(lexer->stream, &lexer->block, MAX(size, STREAM_BLOCK));
    lexer->lines.number += lines;
    lexer->column = (lines ? 0 : lexer->column) + rest.length;
    lexer->text = (struct text){buffer_string(&lexer->block), lexer->block.size};
    lexer->parsed = 0;
}

/* What follows the end, or a fault, may be in the next block. */
static void extend_text(struct json_lexer *lexer)
{
    struct buffer longer = {0};
    buffer_add(&longer, lexer->text.data, lexer->text.length);
    stream_read(lexer->stream, &longer, JSON_RECOGNIZED_SIZE);
    buffer_deinit(&lexer->block);
    lexer->block = longer;
    lexer->text = buffer_text(&longer);
}

static void parse_block(struct json_lexer *lexer, size_t size)
{
    if (lexer->stream && lexer->parsed == lexer->text.length)
        next_text(lexer, size);
    size = MIN(size, lexer->text.length - lexer->parsed);
    const unsigned char *start = (const unsigned char *)lexer->text.data + lexer->parsed;
    yajl_status status = size ? yajl_parse(lexer->parser, start, size) : yajl_status_ok;
    lexer->parsed +=
        status == yajl_status_ok ? size : MIN(size, yajl_get_bytes_consumed(lexer->parser));
    lexer->is_cut = !size || (status == yajl_status_ok && !lexer->stream &&
                              lexer->parsed == lexer->text.length);
    lexer->batch.is_last = status != yajl_status_ok || lexer->is_cut;
    if (status == yajl_status_error)
        lexer->fault = describe_syntax(lexer);
    else if (lexer->is_cut)
        lexer->fault = error_create("the JSON is cut short");
    if (lexer->stream && status != yajl_status_ok)
        extend_text(lexer);
}

/* Writing token by token into what another core has just read would wait for it at every line. */
static void copy_batch(struct token_batch *to, const struct token_batch *from)
{
    array_resize(&to->tokens, from->tokens.count);
    if (from->tokens.count)
        memcpy(to->tokens.items, from->tokens.items, from->tokens.count * sizeof *to->tokens.items);
    to->texts.size = 0;
    buffer_reserve(&to->texts, 1);
    buffer_add(&to->texts, from->texts.data, from->texts.size);
    to->is_last = from->is_last;
}

static bool fill_batch(void *opaque, size_t slot)
{
    struct json_lexer *lexer = opaque;
    struct token_batch *batch = &lexer->batch;
    char *texts = batch->texts.data;
    memmove(texts, texts + batch->texts.size - lexer->key_length, lexer->key_length);
    batch->texts.size = lexer->key_length;
    batch->tokens.count = 0;
    /* yajl scans a token again with each block that it spans, so those grow. */
    for (size_t size = lexer->block_size; !batch->tokens.count && !batch->is_last;
         size = MIN(2 * size, LARGEST_BLOCK))
        parse_block(lexer, size);
    lexer->block_size = MIN(2 * lexer->block_size, USUAL_BLOCK);
    copy_batch(&lexer->slots[slot], batch);
    return !batch->is_last;
}

struct json_lexer *json_lexer_create(struct lines lines, const char *end, struct stream *stream,
                                     size_t jobs)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_end,    on_array,   on_end};
    struct json_lexer *lexer = allocate(1, sizeof *lexer);
    *lexer = (struct json_lexer){.lines = lines,
                                 .text = text_between(lines.line.data, end),
                                 .stream = stream,
                                 .block_size = FIRST_BLOCK,
                                 .relay = {fill_batch, lexer, jobs}};
    buffer_reserve(&lexer->batch.texts, 1);
    lexer->parser = yajl_alloc(
        &callbacks, &(yajl_alloc_funcs){parser_allocate, parser_reallocate, parser_free}, lexer);
    yajl_config(lexer->parser, yajl_dont_validate_strings, 1);
    return lexer;
}

void json_lexer_destroy(struct json_lexer *lexer)
{
    relay_stop(&lexer->relay);
    yajl_free(lexer->parser);
    error_destroy(lexer->fault);
    for (size_t slot = 0; slot < RELAY_SLOTS; slot++) {
        free(lexer->slots[slot].tokens.items);
        buffer_deinit(&lexer->slots[slot].texts);
    }
    free(lexer->batch.tokens.items);
    buffer_deinit(&lexer->batch.texts);
    buffer_deinit(&lexer->block);
    free(lexer);
}

struct token_batch json_lexer_take(struct json_lexer *lexer)
{
    return lexer->slots[relay_take(&lexer->relay)];
}
