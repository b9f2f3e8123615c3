#include "base/lines.h"

#include "base/budget.h"

enum { MAX_QUOTED_LENGTH = 60 };

struct lines lines_of_stream(struct line_feed *feed, struct text head, struct stream *stream)
{
    if (!stream)
        return lines_of(head);
    struct text whole = line_feed_open(feed, head, stream);
    return (struct lines){whole, .separator = feed->separator, .feed = feed};
}

void lines_forget(struct lines *lines)
{
    if (!lines->block || lines->block == lines->feed->first)
        return;
    _Static_assert(sizeof lines->feed->first_skipped > MAX_QUOTED_LENGTH, "or none is shortened");
    struct text *quoted = &lines->first_skipped;
    quoted->length = MIN(quoted->length, sizeof lines->feed->first_skipped);
    if (quoted->length)
        quoted->data = memmove(lines->feed->first_skipped, quoted->data, quoted->length);
    line_feed_forget(lines->feed, lines->block);
}

static bool next_block(struct lines *lines)
{
    struct line_block *next = lines->feed ? line_feed_next(lines->feed, lines->block) : NULL;
    if (next) {
        lines->block = next;
        lines->rest = (struct text){next->text.data, next->whole_size};
    }
    return next != NULL;
}

bool lines_next(struct lines *lines)
{
    if ((!lines->rest.length && !next_block(lines)) || budget_is_spent())
        return false;
    size_t length_before = lines->rest.length;
    /* Text with no line feed at all may end its lines with a carriage return alone. */
    if (!lines->separator)
        lines->separator = memchr(lines->rest.data, '\n', length_before) ? '\n' : '\r';
    struct text line = text_take_until(&lines->rest, lines->separator);
    lines->terminated = line.length < length_before;
    while (line.length && line.data[line.length - 1] == '\r')
        line.length--;
    lines->line = line;
    lines->number++;
    return true;
}

bool lines_next_content(struct lines *lines)
{
    while (lines_next(lines)) {
        lines->line = text_trim(lines->line);
        if (lines->line.length && lines->line.data[0] != '#')
            return true;
    }
    return false;
}

void lines_skip(struct lines *lines)
{
    if (lines->skipped_count++)
        return;
    lines->first_skipped_number = lines->number;
    lines->first_skipped = lines->line;
}

void lines_warn_skipped(const struct lines *lines, const char *file, struct warnings *warnings)
{
    if (!lines->skipped_count)
        return;
    struct text quoted = lines->first_skipped;
    bool shortened = quoted.length > MAX_QUOTED_LENGTH;
    quoted.length = MIN(quoted.length, MAX_QUOTED_LENGTH);
    warnings_add(warnings, WARN_SKIPPED_LINES,
                 "%s: skipped %zu line%s that could not be read, first line %zu: \"%.*s%s\"; "
                 "check that no data was meant to be there",
                 file, lines->skipped_count, lines->skipped_count == 1 ? "" : "s",
                 lines->first_skipped_number, TEXT_ARGS(quoted), shortened ? "..." : "");
}

struct error *error_at_line(const struct lines *lines, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *cause = string_vformat(format, args);
    va_end(args);
    return error_create("line %zu: %s", lines->number, cause);
}
