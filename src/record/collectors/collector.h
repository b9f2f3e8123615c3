/* What record.c asks of a collector, and what the collectors share. One file here drives each. */
#pragma once

#include "load/load.h"
#include "record/collectors/perf_session.h"
#include "record/heap/series.h"
#include "record/options.h"
#include "sources/child.h"
#include "sources/output.h"

/* One run. */
struct session {
    const string_array *command;
    const struct load_options *load;
    const struct record_options *options;
    const char *output;
    struct warnings *warnings;
    struct signal_guard *guard;

    const char *name;       /* the command's first word, or what the process is called */
    char *path;             /* where that was found */
    struct binary *program; /* NULL for a script */
    char *scratch;          /* the folder for the collector's files */
    string_array environment;
    string_array launcher; /* a program's path and options, to run the command under; owned */
    struct child child;
    bool outlives_recording; /* then the sampler may still be tending the child */

    struct perf_session perf;
    int dump_watch; /* tells of Callgrind's dumps */
    size_t dump_count;
    void *state; /* the collector's own */
    struct staged_series series;
};

struct collector {
    /* Checks that the collector exists and can work, and sets the environment. */
    struct error *(*prepare)(struct session *session);
    /* Optional: just before the program starts, and now and then while it runs. */
    struct error *(*attach)(struct session *session);
    void (*tend)(struct session *session);
    /* Optional, for one that watches the program itself and leaves no files: waits for that. */
    void (*await)(struct session *session);
    /* Loads the files that the run left in the scratch folder. */
    struct error *(*gather)(struct session *session, const string_array *files,
                            struct profile **profile);
    /* Optional: frees the session's state, also after an error. */
    void (*release)(struct session *session);
    /* Why it may see less than the CPU time used; NULL if it does not try to see all. */
    const char *coverage_advice;
    bool may_miss_kernel;
};

extern const struct collector sampler_collector, heap_collector, perf_collector, gmon_collector,
    library_collector, callgrind_collector;

/* An error that ends with `advice` if the loader would ignore our settings for this program. */
MUST_USE struct error *require_dynamic(const struct session *session, const char *advice);
/* Puts a library, or the user's --collector, first in LD_PRELOAD. */
MUST_USE struct error *preload(struct session *session, const char *soname);
/* The first file of that name that this program could load, or NULL. The caller frees it. */
char *find_library(const struct session *session, const char *soname);
/* Explains why a collector that writes at exit wrote nothing. */
NEW_ERROR struct error *error_no_profile(const struct session *session, const char *collector);

/* Loads some of the collector's files as one profile. `program` may be NULL. */
MUST_USE struct error *load_files(const struct session *session, const string_array *files,
                                  const char *program, struct profile **profile);
/* Binds and names. What comes of it is still the recording's to describe. */
MUST_USE struct error *finish_draft(const struct session *session, struct draft *draft,
                                    struct profile **profile);
