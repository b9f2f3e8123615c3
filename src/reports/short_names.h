/* Names for people: long C++ and Rust names are shortened, but never so far that two become one. */
#pragma once

#include "analysis/view/name_forms.h"
#include "analysis/view/slice.h"

/* shorten_name(), abridged and escaped for a terminal. */
void write_short_name(struct buffer *out, const char *name, enum shortening shortening);

/* Sets `out` to escaped text, cut in the middle to `width` columns unless that is 0. */
void fit_name(struct buffer *out, struct text name, size_t width);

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
