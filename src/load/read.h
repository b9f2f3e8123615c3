/* Reads profile files and adds them up, before anything is named. */
#pragma once

#include "base/buffer.h"
#include "load/batches.h"
#include "load/options.h"
#include "symbols/unwind/snapshots.h"

/* The read options, with what the programs given can tell a reader. It must stay in place. */
struct reading {
    struct read_options options;
    struct dwarf_unwinder unwinder;
};

/* `first` is the first of `programs`, opened, or NULL if there are none. */
void reading_init(struct reading *reading, const struct load_options *options,
                  const string_array *programs, const struct binary *first);

/* Readies a file or "-" for format_read(). `input` points into `stream`, which starts empty. */
MUST_USE struct error *read_input(const char *path, const struct read_options *options,
                                  struct warnings *warnings, struct stream *stream,
                                  struct input *input);

/* One file, or "-". `*profile` is NULL after an error. */
MUST_USE struct error *read_profile(const char *path, const struct read_options *options,
                                    struct warnings *warnings, struct profile **profile);

/* The same, but with `keep_going` a damaged file gives only a warning and a NULL profile. */
MUST_USE struct error *read_or_skip_profile(const char *path, const struct read_options *options,
                                            bool keep_going, struct warnings *warnings,
                                            struct profile **profile);

/* Adds up one or more files in the empty `batches`. */
MUST_USE struct error *read_profiles(const string_array *paths, const struct load_options *options,
                                     struct warnings *warnings, struct batches *batches);
