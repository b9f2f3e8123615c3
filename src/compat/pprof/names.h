/* What the Perl pprof calls each function, and which frames make one row of its reports. */
#pragma once

#include "base/buffer.h"
#include "symbols/find/bindings.h"

struct pprof_names {
    const struct profile *profile;
    /* By function. */
    const char **full_names, **short_names;
    uint64_t *tags;  /* the symbol's address, for those that Perl would tag; else 0 */
    bool *ambiguous; /* another function with code of its own has the same short name */
    struct string_pool strings;
};

void pprof_names_init(struct pprof_names *names, const struct profile *profile,
                      const struct bindings *bindings, bool keep_templates);
void pprof_names_deinit(struct pprof_names *names);

/* Appends a location's run-time address, inside the instruction meant, as 16 or 8 digits. */
void pprof_put_address(const struct profile *profile, uint32_t location, struct buffer *out);
/* Appends FILE:LINE, or ??:0. */
void pprof_put_place(const struct frame *frame, struct buffer *out);

enum pprof_granularity { PPROF_FUNCTIONS, PPROF_LINES, PPROF_FILES, PPROF_ADDRESSES };

/* The rows: frames with the same key are one. Key N is string N of `texts`, not yet escaped. */
struct pprof_keys {
    uint32_t *of_frame;
    struct string_pool texts;
};

void pprof_keys_init(struct pprof_keys *keys, const struct pprof_names *names,
                     enum pprof_granularity granularity, bool show_addresses);
void pprof_keys_deinit(struct pprof_keys *keys);

static inline size_t pprof_key_count(const struct pprof_keys *keys)
{
    return keys->texts.strings.count;
}

static inline const char *pprof_key_text(const struct pprof_keys *keys, uint32_t key)
{
    return keys->texts.strings.items[key].data;
}
