/*
 * The bytes of an input, decompressed, a piece at a time. Its first part, the head, stays in
 * memory, so that the format can be recognised before any reader starts.
 *
 * After a failure the stream looks as if it had ended, and `error` has the cause.
 */
#pragma once

#include "base/buffer.h"

/* One that is zeroed but for `fd`, which is -1, is empty. */
struct stream {
    struct buffer head;
    struct error *error;
    uint64_t position;
    uint64_t max_size; /* as in budget.h */

    int fd;
    bool is_file;                   /* and not a pipe */
    uint64_t file_start, file_size; /* its size is counted from that start */
    uint64_t stored_position;
    bool is_stored_over;

    struct decompressor *decompressor; /* NULL for plain data */
    struct buffer stored;              /* all that was read, until reading goes beyond the head */
    size_t stored_used;

    uint64_t produced; /* the position that `fd` or the decompressor stands at */
    bool is_over;
};

/* It only borrows them, and needs no stream_deinit(). */
static inline struct stream stream_of_bytes(struct bytes bytes)
{
    return (struct stream){{(char *)bytes.data, bytes.size}, .fd = -1, .is_over = true};
}

/* Takes over `fd`. */
void stream_open(struct stream *stream, int fd, uint64_t max_size);
void stream_deinit(struct stream *stream);
/* Returns its error, if any, and forgets it. */
MUST_USE struct error *stream_take_error(struct stream *stream);
/* Its size as stored; for a pipe that is still open, a size that no budget depends on. */
uint64_t stream_stored_size(const struct stream *stream);

/* These three are only for a stream that was not yet read beyond its head. */

/* Lengthens the head to `size` bytes or more, and stands at its end. False if that is all. */
bool stream_fill_head(struct stream *stream, size_t size);
/* Gives up the stream for all its bytes as they are stored. `contents` must be empty. */
MUST_USE struct error *stream_take_stored(struct stream *stream, struct buffer *contents);
/* Copies a pipe to a temporary file, so that stream_seek() can go back to any place. */
void stream_allow_seeking(struct stream *stream);

/* Appends `size` bytes, or what is left of them; returns how many. */
size_t stream_read(struct stream *stream, struct buffer *to, size_t size);
/* A place beyond the end is as good as the end. */
void stream_seek(struct stream *stream, uint64_t position);
