/* What loading can be asked to do. Zero is the default throughout. */
#pragma once

#include "formats/format.h"
#include "symbols/find/bindings.h"

struct remote_options {
    size_t seconds; /* of a CPU profile; 0 for the default */
    size_t timeout; /* in seconds; 0 for the default */
    const char *certificate, *key, *authority;
    const char *save_directory;
    const char *symbol_query; /* added to the URL of the server's symbol page */
};

enum output_kind {
    OUTPUT_REPORT,
    OUTPUT_SUM,
    OUTPUT_RUNNING_SUM, /* what it holds is read too, once, whether or not it is named */
};

/* The file that the result will replace, which must not be an input. */
struct output_guard {
    const char *path; /* NULL if there is none */
    enum output_kind kind;
};

struct load_options {
    struct read_options read;
    struct symbol_options symbols;
    struct remote_options remote;
    struct output_guard output;
    const char *files_from;
    string_array bases; /* profiles to subtract */
    bool drop_negative; /* after subtracting, leave out the stacks that shrank */
    bool keep_going;    /* skip a damaged file with a warning */
    bool all_frames;    /* keep the allocator's and profiler's frames */
    size_t jobs;
    struct progress *progress;
};
