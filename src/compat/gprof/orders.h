/* GNU gprof's suggestions to the linker, one name per line. */
#pragma once

#include "base/buffer.h"
#include "compat/routines/routines.h"

/* -r */
void write_function_order(const struct routine_graph *graph, struct buffer *out);
/* -R: each object file once, where its first function stands. `map` is the output of `nm -A`. */
MUST_USE struct error *write_file_order(const struct routine_graph *graph, struct text map,
                                        struct buffer *out);
