/*
 * The forms in which hotarc writes a profile for other tools. A writer writes what a slice shows,
 * in an order that does not depend on the inputs', and leaves one note on what it could not hold.
 */
#pragma once

#include "analysis/view/slice.h"
#include "base/buffer.h"

struct export_job {
    const struct profile *profile;
    const struct slice *slice; /* of that profile; NULL for a writer that `takes_counters` */
    bool metric_was_chosen;    /* else a form that holds one may pick what its viewers expect */
    struct warnings *warnings;
};

struct writer {
    const char *name;
    struct error *(*write)(const struct export_job *job, struct buffer *out);
    const char *file_names[5]; /* patterns for fnmatch(), without ".gz"; ends with NULL */
    bool is_binary;
    bool is_gzipped;     /* always, not only under a name that ends in .gz */
    bool takes_counters; /* it writes what was read, so nothing is named or filtered */
};

/* The first is the default. The names start with "", which stands for no choice; NULL ends both. */
extern const struct writer *const writers[];
extern const char *const writer_names[];

/* A usage error if the name promises a format that no writer has. `path` may be NULL. */
MUST_USE struct error *writer_for_path(const char *path, const struct writer **chosen);

MUST_USE struct error *export_write(const struct writer *writer, const struct export_job *job,
                                    bool gzip, struct buffer *out);
/* All of a named profile as profile.proto, with no word of what that cannot hold. */
MUST_USE struct error *export_whole(const struct profile *profile, uint32_t metric,
                                    struct buffer *out);
