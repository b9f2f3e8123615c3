/* Writes JSON piece by piece. The caller writes the brackets and an object's first key. */
#pragma once

#include "base/buffer.h"

/* A number with no more digits than it has; `null` if it is not finite. */
void write_number(struct buffer *out, double value);

/* `, "key": ` */
void json_key(struct buffer *out, const char *key);
/* The same with a value, which is `null` for NULL, for what is not finite, or if it is unknown. */
void json_string(struct buffer *out, const char *key, const char *value);
void json_number(struct buffer *out, const char *key, double value);
void json_count(struct buffer *out, const char *key, bool is_known, uint64_t count);
void json_flag(struct buffer *out, const char *key, bool value);
/* Starts item `index` of an array, on a line of its own. */
void json_item(struct buffer *out, size_t index);
