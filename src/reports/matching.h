/* The RE operand of peek, list and disasm. */
#pragma once

#include "reports/report.h"

/* Keeps the nodes of the slice whose names match, in their order. There may be none. */
MUST_USE struct error *keep_matching_nodes(const struct slice *slice, const char *source,
                                           id_array *nodes);
