/*
 * Function names as the Perl pprof and jeprof spell them. A complete name may end in a tag, its
 * symbol's address as `<0000000000001a00>`; reports show a short name, without any lists.
 */
#pragma once

#include "base/buffer.h"

/* Cuts the tag from the end of `name`. False if it has none. */
bool pprof_take_tag(struct text *name, uint64_t *address);

/* Appends `name` without parameters, template arguments (unless kept) and most return types. */
void pprof_short_name(struct text name, bool keep_templates, struct buffer *out);
