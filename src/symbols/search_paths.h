/* Where a module's file, or a debug file, may be: the order of docs/symbols.md. */
#pragma once

#include "symbols/bindings.h"

/* Each appends paths that are not in the list yet; release it with owned_strings_deinit(). */
void list_program_places(const struct module *module, const struct symbol_options *options,
                         string_array *places);
/* Files that are named after a build ID. */
void list_build_id_places(const char *build_id, const struct symbol_options *options,
                          string_array *places);
/* The targets of a link to `name` in the file at `path`. `module` may be NULL. */
void list_link_places(const char *path, const char *name, const struct module *module,
                      const struct symbol_options *options, string_array *places);

/* False for [vdso], anonymous memory and the like, which no file stands for. */
bool module_is_file(const struct module *module);
