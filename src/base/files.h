/* Paths, and opening files whose names came from a profile. */
#pragma once

#include "base/buffer.h"

/* The part after the last slash. */
const char *path_base(const char *path);
/* The part before it, or "."; the caller frees it. */
NEVER_NULL char *path_directory(const char *path);
NEVER_NULL char *path_join(const char *directory, const char *name);
/* Without "." and, as far as the text allows, "..". The caller frees it. */
NEVER_NULL char *path_normalize(const char *path);
/* The same, unless ".." follows a link and so leads elsewhere: then the real path. */
NEVER_NULL char *path_plainest(const char *path);
/* Whether `path` is `folder` or lies under it. Both are absolute and normal. */
bool path_is_within(const char *path, const char *folder);
/* The path that a file:// URL stands for, which the caller frees; NULL for any other text. */
char *path_from_url(const char *url);

bool is_regular_file(const char *path);
/* Opens for reading. Refuses a FIFO or a device, which could hang us or have side effects. */
MUST_USE struct error *open_regular_file(const char *path, int *fd);
/* Appends the rest of `fd` to `contents`; more than `limit` bytes is an error. */
MUST_USE struct error *read_to_end(int fd, const char *name, uint64_t limit,
                                   struct buffer *contents);
MUST_USE struct error *read_regular_file(const char *path, uint64_t limit, struct buffer *contents);

/* For AUTO(); ignores -1. */
void close_fd(const int *fd);
