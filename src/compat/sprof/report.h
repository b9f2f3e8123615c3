/* The three reports of sprof: flat profile, call graph and call pairs. */
#pragma once

#include "base/buffer.h"
#include "compat/sprof/table.h"

enum sprof_part { SPROF_FLAT = 1, SPROF_GRAPH = 2, SPROF_PAIRS = 4 };

/* `rate` is in ticks per second, and not 0. */
void report_sprof(const struct sprof_table *table, unsigned parts, double rate, struct buffer *out);
