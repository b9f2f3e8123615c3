#include "formats/viewers/json.h"

static void take_fault(struct json *json)
{
    struct json_lexer *lexer = json->lexer;
    struct lines lines = json_lines_parsed(lexer);
    size_t column = (lines.number == lexer->lines.number ? lexer->column : 0) + lines.line.length;
    json_fail(json, error_prefix(lexer->fault, "line %zu, column %zu", lines.number, column));
    lexer->fault = NULL;
}

static bool refill(struct json *json)
{
    json->batch.tokens.count = json->next = 0;
    json->value = (struct json_token){0};
    if (!json->batch.is_last)
        json->batch = json_lexer_take(json->lexer);
    json->is_cut = json->batch.is_last && json->lexer->is_cut;
    if (!json->batch.tokens.count && json->lexer->fault)
        take_fault(json);
    return json->batch.tokens.count;
}

bool json_next(struct json *json, unsigned depth)
{
    if (!depth || json->error)
        return false;
    while (json->next < json->batch.tokens.count || refill(json)) {
        const struct json_token *token = &json->batch.tokens.items[json->next++];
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

static void open_text(struct json *json, struct text text, struct stream *stream, size_t jobs)
{
    *json = (struct json){.batch.texts.data = ""};
    struct lines lines = lines_of(text);
    if (!find_start(&lines)) {
        json->error = error_at_byte(0, "expected JSON");
        return;
    }
    json->lexer = json_lexer_create(lines, text_end(text), stream, jobs);
    if (refill(json))
        json->value = json->batch.tokens.items[json->next++];
}

void json_open(struct json *json, const struct input *input)
{
    open_text(json, input_text(input), input->stream, input->options.jobs);
}

void json_deinit(struct json *json)
{
    if (json->lexer)
        json_lexer_destroy(json->lexer);
    error_destroy(json->error);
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
    struct lines lines = json->lexer->lines;
    struct text rest = text_after(json->lexer->text, json->lexer->parsed);
    if (lines_next_content(&(struct lines){.rest = rest, .separator = lines.separator})) {
        lines = json_lines_parsed(json->lexer);
        lines.number--;
        for (lines.rest = rest; lines_next_content(&lines);)
            lines_skip(&lines);
    }
    lines_warn_skipped(&lines, input->name, input->warnings);
    return NULL;
}

bool json_only_closes(const struct json *json)
{
    const struct json_lexer *lexer = json->lexer;
    if (!json->batch.is_last || !lexer->parsed || json->is_cut)
        return false;
    for (size_t at = lexer->parsed - 1; at < lexer->text.length; at++)
        if (!lexer->text.data[at] || !strchr("]} \t\r\n", lexer->text.data[at]))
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
    head.length = MIN(head.length, JSON_RECOGNIZED_SIZE);
    if (!may_start_soon(head))
        return false;
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *quoted = string_format("\"%s\"", dot ? dot + 1 : path);
    if (!text_find(head, quoted))
        return false;
    AUTO(json_deinit) struct json json;
    open_text(&json, head, NULL, 1);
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
