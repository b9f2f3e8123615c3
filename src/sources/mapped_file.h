/* A file's bytes without reading them, for a large file of which little is needed. */
#pragma once

#include "base/cursor.h"

/* Empty if `path` is not a regular file that can be mapped; source_read() then says why. */
struct bytes file_map(const char *path);
void file_unmap(const struct bytes *bytes);
