/* Which file on disk stands for each module of a profile. */
#pragma once

#include "base/progress.h"
#include "base/warnings.h"
#include "symbols/binary/function_table.h"
#include "symbols/find/candidates.h"

struct symbol_options {
    string_array sysroots;
    string_array debug_directories;
    string_array library_prefixes; /* tried before each recorded path */
    size_t jobs;
    struct progress *progress;
};

struct binding {
    struct binary *binary; /* NULL if none was found, or none was needed */
    struct function_table functions;
    bool given;               /* the user named it */
    string_array tried;       /* the places where it was not, each with the reason */
    string_array debug_tried; /* the same for its debug files */
    bool needed;              /* the profile left some of its addresses to be named */
    bool searched, has_functions;
    /* Why the file given, or else `wrong_path`, which is not used, is another build. Or NULL. */
    char *mismatch, *wrong_path;
    uint64_t bias; /* was subtracted from the profile's addresses to make them fit */
};

/* Records the first file that was passed over as another build. */
void binding_note_mismatch(struct binding *binding, const char *path, const char *reason);

/* A zeroed one is empty. */
struct bindings {
    ARRAY(struct binary *) given;    /* from the command line */
    ARRAY(struct binary *) found;    /* opened by us */
    ARRAY(struct binding) of_module; /* by module id */
    struct candidates candidates;
    /* By given file: its best claim by ID or name on any of the first `claimed_modules`. */
    id_array given_claims;
    size_t claimed_modules;
};

void bindings_deinit(struct bindings *bindings);

/* Adds an empty binding for each module that has none yet. */
void bindings_cover_modules(struct bindings *bindings, const struct profile *profile);

/* Opens a program or debug file that the user named. */
MUST_USE struct error *bindings_give(struct bindings *bindings, const char *path);

/* Empties `from`. `modules` has the id in `into`, which must cover it, of each of its modules. */
void bindings_absorb(struct bindings *into, struct bindings *from, const uint32_t *modules);
