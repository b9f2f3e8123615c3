/* A gmon file does not name its program, but the program usually lies in the same folder. */
#pragma once

#include "symbols/find/fit.h"

/* The one program there that fits best, or NULL. The binding records why others did not. */
struct binary *find_program_beside(const struct module_evidence *evidence, struct binding *binding,
                                   struct fit *fit);
