/* A decoded instruction takes a hundred times its size, so listings hold few at a time. */
#pragma once

#include "analysis/code/code_costs.h"

/* Takes one or more bodies from the front of `rest`, which must not be empty, and decodes them. */
MUST_USE struct error *disassemble_batch(struct code_costs *code, struct ids *rest,
                                         struct ids *batch);
