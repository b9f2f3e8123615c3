/* Gives `struct lines` the text of a stream, in blocks of whole lines. */
#pragma once

#include "base/stream.h"

struct line_block {
    struct line_block *next;
    struct buffer text;
    size_t whole_size; /* up to its last line end */
};

/* Zero it to begin. It must stay in place. */
struct line_feed {
    struct stream *stream;
    char separator;
    struct text unfinished; /* the start of the next block */
    struct line_block *first, *last, *spare;
    char first_skipped[64];
};

/* `head` is all that was read of `stream`. Returns its whole lines. */
struct text line_feed_open(struct line_feed *feed, struct text head, struct stream *stream);
void line_feed_deinit(struct line_feed *feed);
/* The block after `block`, which is NULL for the head; NULL at the end. */
struct line_block *line_feed_next(struct line_feed *feed, struct line_block *block);
/* Lets the blocks before `block` be used again. */
void line_feed_forget(struct line_feed *feed, const struct line_block *block);
