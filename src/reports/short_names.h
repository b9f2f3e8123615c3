/* Names for people: long C++ and Rust names are shortened, but never so far that two become one. */
#pragma once

#include "analysis/view/slice.h"
#include "base/buffer.h"

/* In bytes. No demangler gives a longer name, so such a one is not taken apart. */
enum { LONGEST_PARSED_NAME = 64 << 10 };

enum shortening { DROP_BOTH, KEEP_PARAMETERS, KEEP_TEMPLATES, KEEP_ALL };

/* Appends `name` without its return type, and with "…" for template and parameter lists. */
void shorten_name(const char *name, enum shortening shortening, struct buffer *out);
/* The same, abridged and escaped for a terminal. */
void write_short_name(struct buffer *out, const char *name, enum shortening shortening);

struct short_names {
    const char **of_node; /* escaped for a terminal; NULL for nodes that were not asked for */
    struct string_pool strings;
};

/*
 * Names `nodes` distinctly, in at most `width` columns. With a width of 0 they are only abridged.
 * Nodes may repeat.
 */
void short_names_init(struct short_names *names, const struct slice *slice, struct ids nodes,
                      size_t width);
void short_names_deinit(struct short_names *names);
