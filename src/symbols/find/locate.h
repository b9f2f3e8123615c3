/* Chooses the file for one module: among those given, on the search path, or beside the profile. */
#pragma once

#include "symbols/find/fit.h"

/* Fills in the binding's `binary`, `given`, `bias`, `mismatch`, `wrong_path` and `tried`. */
void locate_module(struct bindings *bindings, const struct module_evidence *evidence,
                   const struct symbol_options *options);
