/* The fuzz targets: one for each format in the format table, and one for each other parser. */
#pragma once

#include "base/cursor.h"

/* Ends with NULL. */
const char *fuzz_target_at(size_t position);
/* False if there is no such target. It must run in tests/data, whose programs it uses. */
bool fuzz_run(const char *target, struct bytes bytes);
