/*
 * The one-file HTML report: web/report's markup, style and script around a block of JSON.
 * web/report/data.js describes that JSON.
 */
#pragma once

#include "reports/page/parts.h"

/* The slice must have stacks. Adds a note if it embeds source code. */
void write_page(struct buffer *out, const struct report *report, const struct page_parts *parts);
