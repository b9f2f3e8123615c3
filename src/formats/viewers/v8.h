/*
 * V8's CPU profiles: a call tree, and the leaf and time of each sample. A .cpuprofile is one of
 * them; a Chrome trace can hold several, each in pieces.
 */
#pragma once

#include "formats/viewers/json.h"
#include "formats/viewers/stack_tree.h"

struct v8_node {
    uint32_t id, parent; /* the file's ids or NO_ID; in a nested run, `parent` is a position */
    uint32_t frame;
    uint32_t first_line, line_count;
    uint32_t hits;
};

struct v8_line {
    uint32_t line, ticks;
};

struct v8_child {
    uint32_t id, parent; /* the file's ids */
};

/* A zeroed one is empty. Times are in microseconds. */
struct v8_run {
    ARRAY(struct v8_node) nodes;
    ARRAY(struct v8_child) children;
    ARRAY(struct v8_line) lines;
    id_array samples;
    double_array deltas, stamps;
    double start, end; /* 0 if not given */
    bool has_nodes, is_nested;
};

/* What the runs of one file share. Zero it and set `profile` to begin. */
struct v8_reader {
    struct profile *profile;
    struct string_pool frames; /* each is the bytes of a name, a URL and a position */
    id_array locations;        /* by frame */
    id_array depths;           /* as in formats/cut_stacks.h */
    uint32_t samples_metric, cpu_metric;
    size_t sample_count, undefined_count;
};

void v8_run_deinit(struct v8_run *run);
void v8_reader_deinit(struct v8_reader *reader);

/* Adds to the run what the current member of a profile's object, or of a piece's, holds. */
void v8_read_member(struct v8_reader *reader, struct json *json, struct v8_run *run);
/* Moves all of `piece` to the end of `run`. */
void v8_run_append(struct v8_run *run, struct v8_run *piece);

/* Once all runs are read: adds the metrics and the functions. */
void v8_begin(struct v8_reader *reader);
/* Adds what the run has after `*covered`, in nanoseconds, and moves that to its end. It uses
 * the samples up. */
MUST_USE struct error *v8_add_run(struct v8_reader *reader, struct v8_run *run, uint32_t labels,
                                  int64_t *covered);
/* It moves rows. */
MUST_USE struct error *v8_finish(struct v8_reader *reader, const struct input *input);
