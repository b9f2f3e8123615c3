/* What the files that write the page's JSON share. Each section adds keys to the open object. */
#pragma once

#include <math.h>

#include "base/json.h"
#include "reports/page/parts.h"

struct page {
    const struct report *report;
    const struct page_parts *parts;
    /* As `top` would see the profile. It is of the report's view. */
    struct slice slice;
    size_t metric_count;
    double *importance; /* by node: its largest share of any metric; negative if it is absent */
};

/* The key metrics. Fills in `importance`. */
void write_page_costs(struct buffer *out, struct page *page);
/* The keys tree, samples and labelSets. */
void write_page_stacks(struct buffer *out, const struct page *page);
/* The keys listings, files, code and codeCosts. */
void write_page_listings(struct buffer *out, const struct page *page);

/* The comma before any item but the first. */
static inline void page_comma(struct buffer *out, size_t index)
{
    if (index)
        buffer_putc(out, ',');
}

/* An id, or -1 for NO_ID. */
static inline void page_id(struct buffer *out, uint32_t id)
{
    if (id == NO_ID)
        buffer_puts(out, "-1");
    else
        buffer_u64(out, id, 0);
}

/* `,A`. The fraction of a large estimate would only take room. */
static inline void page_value(struct buffer *out, double value)
{
    buffer_putc(out, ',');
    write_number(out, fabs(value) < 1e6 ? value : round(value));
}

static inline void page_pair(struct buffer *out, double first, double second)
{
    page_value(out, first);
    page_value(out, second);
}

/* A JSON string, or null, in which what cannot be seen is spelled out as on a terminal. */
void page_text(struct buffer *out, const char *text);
