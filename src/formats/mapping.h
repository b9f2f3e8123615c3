/* A file's code in the memory of a process, for every format that lists such mappings. */
#pragma once

#include "model/builder.h"

/* An executable range. */
struct mapping {
    uint64_t start, end, offset;
    uint32_t module;
    enum address_space space; /* what `offset` is counted from */
};

/* The location of a run-time address, which is unmapped if `mapping` is NULL. */
uint32_t mapping_locate(struct profile *profile, const struct mapping *mapping, uint64_t address,
                        enum address_role role);

/* Sets `path` and `deleted` from a path as Linux lists it, which may end in " (deleted)". */
void module_set_mapped_path(struct module *module, struct profile *profile, struct text path);

/* Whether Linux lists executable memory that is no file under this path. */
bool path_is_anonymous(struct text path);
/* Makes a mapping one of the process's generated code, which is known by run-time address. */
void mapping_make_jit(struct mapping *mapping, struct module *module, struct profile *profile,
                      int32_t pid);

/* False for the path of a library, or of memory that is no file. */
bool path_could_be_program(const char *path);
