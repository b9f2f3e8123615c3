/* Reads text line by line, whatever the line ends, and keeps count of lines that made no sense. */
#pragma once

#include "base/error.h"
#include "base/line_feed.h"
#include "base/warnings.h"

struct lines {
    struct text rest;
    struct text line; /* the current one, without its line end */
    size_t number;    /* of the current line, from 1 */
    char separator;   /* 0 until the first line is read */
    bool terminated;  /* whether the current line had a line end */

    size_t skipped_count;
    size_t first_skipped_number;
    struct text first_skipped;

    struct line_feed *feed; /* of what follows `rest`, if anything does */
    struct line_block *block;
};

static inline struct lines lines_of(struct text text)
{
    return (struct lines){.rest = text};
}

/*
 * The lines of `head` and then of `stream`, which may be NULL. Their text is kept, so that a copy
 * can look ahead, until lines_forget() gives up all before the current line.
 */
struct lines lines_of_stream(struct line_feed *feed, struct text head, struct stream *stream);
void lines_forget(struct lines *lines);

/* Moves to the next line; false at the end, or once the budget (budget.h) is spent. */
bool lines_next(struct lines *lines);
/* The same, but passes over blank lines and "#" comments, and trims the line. */
bool lines_next_content(struct lines *lines);

/* Counts the current line as not understood. */
void lines_skip(struct lines *lines);
/* Raises `skipped-lines` if any were. */
void lines_warn_skipped(const struct lines *lines, const char *file, struct warnings *warnings);

/* "line N: ..." for the current line. */
NEW_ERROR PRINTF(2) struct error *error_at_line(const struct lines *lines, const char *format, ...);
