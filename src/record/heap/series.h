/*
 * The folder of dumps beside a heap profile. A new series is written to a hidden folder, which
 * changes places with the old one as the profile is replaced. Files there that are no dumps of
 * hotarc's are never removed.
 */
#pragma once

#include "load/dump_names.h"
#include "sources/output.h"

/* A zeroed one has no dumps. */
struct staged_series {
    char *folder; /* the hidden one */
    size_t count;
};

/* "out.dumps" for out.pb.gz, for the caller to free; NULL if the output is no ordinary file. */
char *series_folder(const char *output);
/* An error if something that is not ours is in the way of a series. */
MUST_USE struct error *series_check(const char *output);

MUST_USE struct error *series_add(struct staged_series *series, const char *output,
                                  const struct profile *dump);
/* Commits a profile. Its series, even one without dumps, replaces that of the old heap profile. */
MUST_USE struct error *series_commit(struct staged_series *series, const struct profile *profile,
                                     struct output *output);
/* Removes what was not committed. */
void series_deinit(struct staged_series *series);
