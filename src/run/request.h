/* What is asked for. The command line, the shell and the old tools' front ends all make one. */
#pragma once

#include "formats/format.h"
#include "reports/report.h"

struct remote_options {
    size_t seconds; /* of a CPU profile; 0 for the default */
    size_t timeout; /* in seconds; 0 for the default */
    const char *certificate, *key, *authority;
    const char *save_directory;
    const char *symbol_query; /* jeprof's retain and exclude, for the server's symbol page */
};

/* The file that the result will replace, which must not be an input. */
struct output_guard {
    const char *path;         /* NULL if there is none */
    bool may_replace_profile; /* the result holds all of it, as in `merge sum new -o sum` */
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
    bool skip_naming;   /* only read, add and bind: the caller has its own rules for symbols */
    size_t jobs;
    struct progress *progress;
};

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct request {
    string_array inputs;
    string_array versus; /* the inputs after --vs */
    struct load_options load;
    struct view_options view;
    const char *label_roots;
    struct report_options report;
    void *settings; /* the command's own options; owned */
    const char *output;
    enum color_choice color;
    bool strict;
};

/* Strings are borrowed; the arrays that list them, and `settings`, are owned. */
void request_init(struct request *request);
void request_deinit(struct request *request);
/* A copy with its own arrays and no settings. */
void request_copy(struct request *copy, const struct request *request);
