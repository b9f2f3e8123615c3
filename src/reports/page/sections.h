/* What the files that write the page's JSON share. Each section adds keys to the open object. */
#pragma once

#include <math.h>

#include "analysis/graph/folded_stacks.h"
#include "base/json.h"
#include "reports/page/parts.h"

/* Beyond these, stacks are folded, so that the page stays small and quick. */
#define PAGE_FOLDING \
    ((struct folding_limits){.branches = 200000, .leaves = 150000, .labelled_rows = 250000})

/* Where names take most of the room (rows.h). */
#define TIGHT_PAGE_FOLDING \
    ((struct folding_limits){.branches = 50000, .leaves = 30000, .labelled_rows = 60000})

/*
 * A site is a frame as far as the page tells frames apart: by row, file, line and instruction. The
 * page's stacks are made of sites, so that it can add up any pane again under its filters.
 */
struct sites {
    struct nodes nodes; /* each is a copy of its row's */
    struct sequences keys;
    struct samples estimated;
    struct view view;   /* borrows the report's, but leaves wrappers for the page to drop */
    struct slice slice; /* of the report's stacks, by site */
};

struct page {
    const struct report *report;
    const struct page_parts *parts;
    /* As `top` would see the profile. It is of the report's view. */
    struct slice slice;
    size_t metric_count;
    bool joins_functions; /* the last node stands for many */
    double *importance;   /* by node: its largest share of any metric; negative if it is absent */

    id_array listed;                 /* the nodes that have listings, the most important first */
    bool *is_listed;                 /* the same, by function */
    bool lacks_listings, lacks_code; /* because of the limits */
    struct string_pool files;
    uint32_t *instruction_of_location; /* counted through all bodies; NO_ID if it is in none */
    struct sites sites;
    struct folded_stacks stacks;
};

/* In this order: each needs what those before it have filled in. */

/* The key metrics. Fills in `importance`. */
void write_page_costs(struct buffer *out, struct page *page);
/* Fills in `listed`. */
void choose_page_listings(struct page *page);
/* The keys code, codeCosts and whyNoCode. Fills in `instruction_of_location`. */
void write_page_code(struct buffer *out, struct page *page);
/* The keys sites, tree, samples, labelSets and arcs. Fills in `sites` and `stacks`. */
void write_page_stacks(struct buffer *out, struct page *page);
/* The key timeline. */
void write_page_timeline(struct buffer *out, const struct page *page);
/* The keys listings, lineChanges and files. */
void write_page_listings(struct buffer *out, struct page *page);

void sites_init(struct page *page);
void sites_deinit(struct sites *sites);
/* The keys sites and owners. Gives their rows an `importance`, so that they are named. */
void write_sites(struct buffer *out, struct page *page, struct ids sites);

/* Ids in order of first use, so that what is never used takes no room. */
struct first_uses {
    uint32_t *numbers;
    id_array used;
};

static inline void first_uses_deinit(struct first_uses *uses)
{
    free(uses->numbers);
    free(uses->used.items);
}

static inline uint32_t number_of(struct first_uses *uses, uint32_t id)
{
    if (id != NO_ID && uses->numbers[id] == NO_ID) {
        uses->numbers[id] = (uint32_t)uses->used.count;
        array_push(&uses->used, id);
    }
    return id == NO_ID ? NO_ID : uses->numbers[id];
}

/* Time is often just a multiple of the samples before it, and so needs no adding up. Else 0. */
static inline double factor_from_previous(const struct page *page, uint32_t metric)
{
    const struct profile *profile = page->slice.profile;
    bool has_only_stacks = profile->evidence == EVIDENCE_STACKS && !profile->arcs.count;
    return metric && has_only_stacks ? samples_factor(&profile->samples, metric, metric - 1) : 0;
}

/* Estimating stacks is slow, so the report's own serve every metric that divides as its does. */
static inline void page_slice_init(struct slice *slice, const struct page *page, uint32_t metric,
                                   enum sides sides)
{
    const struct slice *own = page->report->slice;
    bool divides_alike = metric == own->metric || own->profile->evidence == EVIDENCE_COUNTED_ARCS;
    slice_init(slice, own->view,
               (struct slice_options){metric, .sides = sides,
                                      .samples = divides_alike ? own->samples : NULL});
}

/* NO_ID for NULL. */
static inline uint32_t page_file(struct page *page, const char *path)
{
    return path ? string_pool_id(&page->files, text_of(path)) : NO_ID;
}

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
void page_base64(struct buffer *out, struct bytes bytes);
