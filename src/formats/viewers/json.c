#include "formats/viewers/json.h"

#include <math.h>
#include <pthread.h>

/* Moves to the line that opens the object. */
static bool find_object(struct lines *lines)
{
    enum { LINES_TRIED = 20 };
    while (lines->number < LINES_TRIED && lines_next_content(lines)) {
        struct text rest = lines->line;
        if (text_take(&rest, "{") && (!rest.length || text_take(&rest, "\"")))
            return true;
        lines_skip(lines);
    }
    return false;
}

bool json_mentions(const struct input *input, const char *text)
{
    struct lines lines = lines_of(input_text(input));
    return find_object(&lines) && !text_starts_with(lines.first_skipped, "<") &&
           text_find(input_text(input), text);
}

static struct error *explain(const json_error_t *fault, struct text json, size_t first_line)
{
    /* Jansson leaves the text empty for most allocations that fail. */
    if (!fault->text[0] || json_error_code(fault) == json_error_out_of_memory)
        out_of_memory();
    struct error *error;
    if (json_error_code(fault) == json_error_stack_overflow)
        error = error_create("the JSON nests deeper than the limit of %d", JSON_PARSER_MAX_DEPTH);
    else if ((size_t)fault->position >= json.length)
        error = error_create("the JSON is cut short: %s", fault->text);
    else
        error = error_create("bad JSON: %s", fault->text);
    return error_prefix(error, "line %zu, column %d", first_line - 1 + (size_t)MAX(fault->line, 1),
                        fault->column);
}

/* Jansson holds the whole tree, in blocks too small for memory.h to charge. */
static void *allocate_node(size_t size)
{
    enum { BLOCK_HEADER = 16 };
    if (memory_account)
        memory_account->taken += size + BLOCK_HEADER;
    return budget_is_spent() ? NULL : malloc(size);
}

static void charge_jansson(void)
{
    json_set_alloc_funcs(allocate_node, free);
}

struct error *json_parse(const struct input *input, json_t **root)
{
    struct lines lines = lines_of(input_text(input));
    if (!find_object(&lines))
        return error_at_byte(0, "expected a JSON object");
    struct text json = text_between(lines.line.data, text_end(input_text(input)));
    if (json.length > INT32_MAX)
        return error_create("the JSON is larger than the limit of 2 GiB");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, charge_jansson);
    json_error_t fault;
    *root = json_loadb(json.data, json.length,
                       JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &fault);
    TRY(budget_spend(0));
    if (!*root)
        return explain(&fault, json, lines.number);

    const char *end = json.data + fault.position;
    while (lines.rest.data < end && lines_next(&lines))
        continue;
    lines.number--;
    lines.rest = text_between(end, text_end(json));
    while (lines_next_content(&lines))
        lines_skip(&lines);
    lines_warn_skipped(&lines, input->name, input->warnings);
    return NULL;
}

bool json_index(const json_t *value, uint64_t limit, uint64_t *index)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number >= (double)limit || number != floor(number))
        return false;
    *index = (uint64_t)number;
    return true;
}

uint32_t json_position(const json_t *object, const char *key, int first)
{
    uint64_t position;
    return json_index(json_object_get(object, key), UINT32_MAX, &position)
               ? (uint32_t)position + 1 - (uint32_t)first
               : 0;
}

const char *json_name(struct profile *profile, const json_t *object, const char *key)
{
    return profile_string(profile, json_string_value(json_object_get(object, key)));
}
