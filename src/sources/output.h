/*
 * Where a result goes. A file is written without a name and takes the place of the old one only
 * when it is complete, so a failure or Ctrl-C loses nothing and leaves nothing behind.
 */
#pragma once

#include "base/buffer.h"
#include "base/progress.h"
#include "sources/pipeline.h"

/* A zeroed one never pages. */
struct paging {
    const char *command; /* for the shell */
    size_t rows;         /* of the terminal; a shorter text is written straight to it */
};

struct output {
    struct buffer buffer; /* append here; it drains to the file */
    bool open;
    int fd;
    int failure;      /* errno of the first failed write */
    const char *name; /* for messages */
    char *target;     /* the path to replace; NULL when writing straight to `fd` */
    char *temporary;  /* the name the new file has meanwhile, if any */
    /* May be set once it is open. Hidden before anything is written that a terminal might show. */
    struct progress *progress;
    struct paging paging; /* the same */
    struct pipeline pager;
};

/* NULL or "-" is standard output. `output` must stay in place until output_deinit(). */
MUST_USE struct error *output_open(struct output *output, const char *path);
/* Writes out what was appended, but leaves the old file in place. */
MUST_USE struct error *output_flush(struct output *output);
MUST_USE struct error *output_commit(struct output *output);
/* Discards the file unless it was committed. Accepts a zeroed output. */
void output_deinit(struct output *output);

/* Whether writing to `path` would replace the file `other`. */
bool output_replaces(const char *path, const char *other);

/* All three steps, for data that is already in memory. */
MUST_USE struct error *output_write_file(const char *path, const void *data, size_t size);

static inline bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}
