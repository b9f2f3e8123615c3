/*
 * GNU gprof's way to name routines: `name`, `file.c`, `123`, `file:name`, `file:123`, `file:` or
 * `:name`. Two of them around a slash name the arcs from the first to the second.
 */
#pragma once

#include "base/text.h"
#include "compat/routines/routines.h"

/* An empty part matches anything. It borrows its text. */
struct symspec {
    struct text written, file, name;
    uint64_t line;
};

struct symspec symspec_parse(struct text written);

static inline bool symspec_needs_lines(const struct symspec *spec)
{
    return spec->file.length || spec->line;
}

/*
 * Replaces `matches` by the routines that fit. If gprof's reading finds none, the whole text is
 * tried as a name, raw or demangled, with or without its parameters.
 */
void symspec_find(const struct symspec *spec, const struct routine_graph *graph, id_array *matches);
