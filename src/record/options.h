/* What is asked of a recording, and what its files are called. */
#pragma once

#include "base/text.h"

struct record_options {
    bool heap, perf, gmon,
        callgrind; /* at most one of these and `library`; else CPU with libprofiler */
    const char *library;
    const char *collector; /* the collector's library, or perf, if not the system's */
    const char *program;   /* the -pg program, if the command only starts it */
    const char *call_graph;
    const char *raw_folder;
    size_t frequency;                     /* 0 for the collector's default */
    uint64_t sample_bytes, dump_interval; /* 0 for ours */
};

#define PROTO_SUFFIX ".pb.gz"

/* "out" for out.pb.gz or out.prof: what the names of further files start with. */
struct text output_stem(const char *output);
