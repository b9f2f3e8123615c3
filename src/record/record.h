/*
 * Runs a program under an existing collector, and saves what that wrote as one named profile:
 *
 *     prepare the environment -> run -> gather the collector's files -> check coverage -> write
 */
#pragma once

#include "load/load.h"

struct record_options {
    bool heap, perf, gmon; /* at most one of these and `library`; else CPU with libprofiler */
    const char *library;
    const char *collector; /* the collector's library, or perf, if not the system's */
    const char *program;   /* the -pg program, if the command only starts it */
    const char *call_graph;
    const char *raw_folder;
    size_t frequency;                     /* 0 for the collector's default */
    uint64_t sample_bytes, dump_interval; /* 0 for ours */
};

/* A zeroed one is empty. */
struct recording {
    struct loaded loaded;
    int exit_status;  /* as a shell reports it; 0 if the program did not run */
    int signal;       /* that ended the program, or 0 */
    bool interrupted; /* by a signal, so no further run should start */
};

#define PROTO_SUFFIX ".pb.gz"

/*
 * The request's inputs are the command. If the program ran but left no profile, there is both an
 * error and an exit status. Needs loaded_deinit() even after an error.
 */
MUST_USE struct error *record(const struct request *request, const struct record_options *options,
                              const char *output, struct warnings *warnings,
                              struct recording *recording);

/* "out" for out.pb.gz or out.prof: what the names of further files start with. */
struct text output_stem(const char *output);
