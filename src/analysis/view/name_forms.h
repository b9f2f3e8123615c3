/* The shorter forms of a function's name. web/names.js has the same rules. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* In bytes. No demangler gives a longer name, so such a one is not taken apart. */
enum { LONGEST_PARSED_NAME = 64 << 10 };

enum shortening { DROP_BOTH, KEEP_PARAMETERS, KEEP_TEMPLATES, KEEP_ALL };

/* Appends `name` without its return type, and with "…" for template and parameter lists. */
void shorten_name(const char *name, enum shortening shortening, struct buffer *out);
/* Without return type, templates, parameters and what follows those; escaped for a terminal. */
void write_bare_name(struct buffer *out, const char *name);
/* What follows the last "::" or, in a name such as Go's or Java's, the last dot. */
const char *innermost_part(const char *name);
/* Only the instances of C++ templates have a return type in their names. */
const char *after_return_type(const char *name);
