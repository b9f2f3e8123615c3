/* Go's text profiles of goroutines, threads and other counted things (`?debug=1`). */
#include "base/buffer.h"
#include "formats/gperftools/stack_text.h"

/* NAME profile: total N */
static bool parse_header(struct text header, struct text *name, uint64_t *total)
{
    *name = text_take_word(&header);
    return text_take(&header, "profile:") && text_take(&header, "total") &&
           text_take_u64(&header, total);
}

/* A string in Go's quotes. Escapes other than those of a quote and a backslash stay as written. */
static bool take_quoted(struct profile *profile, struct text *text, const char **string)
{
    if (!text_take(text, "\""))
        return false;
    AUTO(buffer_deinit) struct buffer plain = {0};
    while (text->length && text->data[0] != '"') {
        if (text_starts_with(*text, "\\\"") || text_starts_with(*text, "\\\\"))
            *text = text_after(*text, 1);
        buffer_putc(&plain, text->data[0]);
        *text = text_after(*text, 1);
    }
    *string = string_pool_add(&profile->strings, text_of(buffer_string(&plain)));
    return text_take(text, "\"");
}

/* The next line may be: # labels: {"key":"value", "other":"value"} */
static uint32_t read_labels(struct profile *profile, struct lines ahead)
{
    if (!lines_next(&ahead) || !text_take(&ahead.line, "# labels: {"))
        return NO_LABELS;
    AUTO_FREE id_array labels = {0};
    struct label label = {0};
    while (take_quoted(profile, &ahead.line, &label.key) && text_take(&ahead.line, ":") &&
           take_quoted(profile, &ahead.line, &label.text)) {
        array_push(&labels, profile_add_label(profile, label));
        text_take(&ahead.line, ",");
    }
    return profile_add_label_set(profile, labels.items, labels.count);
}

static bool recognize_count(const struct input *input)
{
    struct text name;
    uint64_t total;
    return parse_header(stack_text_header(input), &name, &total);
}

static struct error *read_count(const struct input *input, struct profile *profile)
{
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct lines lines;
    stack_text_begin(input, &map, &lines);
    struct text name;
    uint64_t total;
    if (!parse_header(lines.line, &name, &total))
        return error_at_line(&lines, "expected a header such as 'goroutine profile: total 7'");
    AUTO_FREE char *metric = string_copy_n(name.data, name.length);
    profile_add_metric(profile, metric, UNIT_COUNT);

    AUTO_FREE id_array stack = {0};
    while (lines_next_content(&lines)) {
        struct text text = lines.line;
        uint64_t count;
        uint32_t labels = read_labels(profile, lines);
        if (text_take_u64(&text, &count) && stack_text_read_stack(&map, text, &lines, &stack))
            profile_add_sample(profile, IDS_OF(&stack), labels, (double[]){(double)count});
        else
            stack_text_reject(input, &lines);
    }
    lines_warn_skipped(&lines, input->name, input->warnings);
    if (samples_total(&profile->samples, 0) >= (double)total || lines.skipped_count)
        return NULL;
    return input_keep_partial(input, profile,
                              error_at_line(&lines, "the file ends before its last records"));
}

const struct format go_count_format = {"go-count", "Go text profile of goroutines or threads",
                                       recognize_count, read_count};
