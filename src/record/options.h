/* What is asked of a recording, and what its files are called. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

enum sampling_method { METHOD_AUTO, METHOD_PERF_EVENTS, METHOD_TRACING };

struct record_options {
    /* At most one of these and `library`; else it is CPU and waiting time, by our own sampler. */
    bool heap, perf, gmon, callgrind;
    const char *library;
    const char *collector; /* the collector's library, or perf, if not the system's */
    const char *program;   /* the -pg program, if the command only starts it */
    const char *call_graph;
    const char *raw_folder;
    size_t frequency;                     /* 0 for the collector's default */
    uint64_t sample_bytes, dump_interval; /* 0 for ours */

    /* Only for the sampler. */
    enum sampling_method method;
    pid_t pid;      /* to attach to; 0 to run the command */
    double seconds; /* 0 for no limit */
    /* Tells the user at once why hotarc has not ended. */
    void (*announce)(const char *message);
};

static inline bool uses_sampler(const struct record_options *options)
{
    return !options->heap && !options->perf && !options->gmon && !options->callgrind &&
           !options->library;
}

#define PROTO_SUFFIX ".pb.gz"

/* "out" for out.pb.gz or out.prof: what the names of further files start with. */
struct text output_stem(const char *output);
