/* gzip and zstd, recognised by content. */
#pragma once

#include "base/buffer.h"

bool is_compressed(struct bytes bytes);
/* Fills the empty `out` from all members or frames. `limit` bounds their size, in bytes. */
MUST_USE struct error *decompress(struct bytes bytes, uint64_t limit, struct buffer *out);

/* Decodes all members or frames of data that comes in pieces. */
struct decompressor;

/* Data that does not start as gzip does is zstd. Its window may take `window_limit` bytes. */
NEVER_NULL struct decompressor *decompressor_create(struct bytes start, uint64_t window_limit);
/* For AUTO(); accepts NULL. */
void decompressor_release(struct decompressor **decompressor);
void decompressor_restart(struct decompressor *decompressor);
/* Stops when `to` is full, or else when `from` is used up. */
MUST_USE struct error *decompressor_run(struct decompressor *decompressor, struct cursor *from,
                                        char *to, size_t room, size_t *made);
/* An error unless the data may end here. */
MUST_USE struct error *decompressor_check_end(const struct decompressor *decompressor);

/* Appends one gzip member. The same input always gives the same bytes. */
void gzip_compress(struct bytes bytes, struct buffer *out);
