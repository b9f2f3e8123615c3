/* The bytes of one input: a file or standard input, decompressed, and as UTF-8 if it was UTF-16. */
#pragma once

#include "base/budget.h"
#include "base/stream.h"

/* "-" is standard input. `contents` must be empty. Errors name the file. */
MUST_USE struct error *source_read(const char *path, uint64_t max_size, struct buffer *contents);
/* The same input as a stream, which is not yet converted from UTF-16. */
MUST_USE struct error *source_open(const char *path, uint64_t max_size, struct stream *stream);
/* Replaces bytes as they were stored by what they stand for. */
MUST_USE struct error *source_decode(const char *name, struct buffer *contents, uint64_t max_size);

/* What to call `path` in a message. */
const char *source_name(const char *path);
