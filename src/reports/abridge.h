/*
 * A name or path can be of any length and stand in any number of rows, so what is written for
 * people shows only part of a very long one. JSON, CSV and exported profiles keep it whole.
 */
#pragma once

#include "base/buffer.h"

/* In bytes. */
enum { LONGEST_SHOWN_TEXT = 2000 };

/* Appends `text`, or at most `limit` bytes of it and "…". It neither escapes nor reads the rest. */
void abridge(struct buffer *out, const char *text, size_t limit);
/* The same for a name, which keeps its start and its end. */
void abridge_middle(struct buffer *out, const char *name, size_t limit);
/* abridge(), for the caller to free. */
NEVER_NULL char *abridged(const char *text, size_t limit);
