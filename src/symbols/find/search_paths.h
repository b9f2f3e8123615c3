/* Where a module's file, or a debug file, may be: the order of docs/symbols.md. */
#pragma once

#include "symbols/find/bindings.h"

/* Each appends paths that are not in the list yet; release it with owned_strings_deinit(). */
void add_place(string_array *places, char *path); /* takes over `path` */
/* The folders of a list such as "/a:/b", which may be NULL. */
void add_path_list(string_array *places, const char *list);
void list_program_places(const struct module *module, const struct symbol_options *options,
                         string_array *places);
/* Files that are named after a build ID. */
void list_build_id_places(const char *build_id, const struct symbol_options *options,
                          string_array *places);
/* The targets of a link to `name` in the file at `path`. */
void list_link_places(const char *path, const char *name, const struct module *module,
                      const struct symbol_options *options, string_array *places);

/* False for [vdso], anonymous memory and the like, which no file stands for. */
bool module_is_file(const struct module *module);
