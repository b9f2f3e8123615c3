/* The names of a callgrind file: "(7) name" defines a number for one, and "(7)" uses it. */
#pragma once

#include "formats/format.h"

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct callgrind_name {
    const char *text; /* NULL if unknown */
    const char *base; /* of a function: "f" for "f'2" and "f'caller"; else NULL */
    bool is_reentry, is_made_up;
    uint32_t module; /* of an object; else NO_ID */
};

struct callgrind_names {
    struct map numbers[NAME_KINDS];
    ARRAY(struct callgrind_name) defined;
};

void callgrind_names_deinit(struct callgrind_names *names);

/* Notes the name that `text` defines, unless its number has one. For files that use names early. */
void callgrind_name_foresee(struct callgrind_names *names, struct profile *profile,
                            enum name_kind kind, struct text text);
/* Reads what follows "fn=" or the like. False if its number has no name; it then gets a made-up
 * one. */
bool callgrind_name_read(struct callgrind_names *names, struct profile *profile,
                         enum name_kind kind, struct text text, struct callgrind_name *name);

/* A deeper level of recursion, or a calling context, is added as a clone of its function. */
uint32_t callgrind_add_function(struct profile *profile,
                                const struct callgrind_name names[NAME_KINDS]);
