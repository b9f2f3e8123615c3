/*
 * The formats that hotarc reads. A reader turns bytes into a Profile and never opens a file.
 *
 * A reader's error gives the place and the cause; format_read() adds the file's name. If a file is
 * cut but its whole records are usable, the reader keeps them and calls input_warn_truncated().
 */
#pragma once

#include "base/budget.h"
#include "base/lines.h"
#include "model/builder.h"
#include "model/time_range.h"

struct unwinder;

enum system { SYSTEM_UNKNOWN, SYSTEM_WINDOWS, SYSTEM_SOLARIS };

struct read_options {
    const char *format;       /* a name from the table, to skip recognition */
    struct encoding encoding; /* of the program given, for formats that do not state theirs */
    enum system system;       /* where the program ran, for layouts that look alike */
    /* jemalloc: take each thread's own numbers, which need not add up to those of all threads. */
    bool thread_records;
    const struct unwinder *unwinder; /* for perf's stack snapshots */
    size_t jobs;                     /* threads a reader may use; 0 for one per core */
    uint64_t max_size;               /* as in base/budget.h */
    bool marks_cut_stacks;           /* also where the old tools, which do not, read the format */
    bool skips_times;                /* no events are needed */
    struct time_range range;         /* the part of each run to keep */
};

struct input {
    const char *name;
    struct bytes bytes;
    struct read_options options;
    struct warnings *warnings;
    size_t stored_size;    /* before it was decompressed; 0 for that of `bytes` */
    struct stream *stream; /* if not NULL, `bytes` is only its head */
};

struct format {
    const char *name;
    const char *description;
    /*
     * A quick look, which may rely on the formats before it in the table having declined. Given the
     * head of a stream, a format that reads none says whether the whole is worth a second look.
     */
    bool (*recognize)(const struct input *input);
    /* Fills an empty profile, giving it at least one metric. */
    struct error *(*read)(const struct input *input, struct profile *profile);
    unsigned traits; /* enum trait: what is true of every such file */
    bool reads_streams;
    bool has_depth_limit; /* which the file does not state, and its reader does not look for */
    bool is_text;         /* so it is not looked for in what starts as a profile.proto */
};

/* For the formats that do not state theirs, and have to try each. */
static const struct encoding all_encodings[] = {{8, false}, {4, false}, {8, true}, {4, true}};

/* In the order they are tried; ends with NULL. */
const struct format *format_at(size_t position);
const struct format *format_named(const char *name);
/* NULL if no format claims the input. */
const struct format *format_recognize(const struct input *input);

/* Recognises and reads `input` into an empty profile. */
MUST_USE struct error *format_read(const struct input *input, struct profile *profile);

static inline struct text input_text(const struct input *input)
{
    return (struct text){(const char *)input->bytes.data, input->bytes.size};
}

/* For a format that `reads_streams`. */
static inline struct lines input_lines(const struct input *input, struct line_feed *feed)
{
    return lines_of_stream(feed, input_text(input), input->stream);
}

/* Turns the error that stopped a reader into a `truncated` warning, and destroys it. */
void input_warn_truncated(const struct input *input, struct error *error);
/* The same if the profile has any sample; else the error is returned. */
MUST_USE struct error *input_keep_partial(const struct input *input, const struct profile *profile,
                                          struct error *error);
