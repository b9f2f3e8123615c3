/* The command line of an old tool that used getopt, with its mistakes as errors. */
#pragma once

#include <getopt.h>

#include "base/containers/array.h"
#include "base/error.h"

/* The letter of a --help that has no short form. */
enum { LONG_HELP = 256 };

/* getopt keeps its place in globals, so a process can have only one. */
struct scanner {
    int count;
    char **words;                      /* with the program's name first */
    const char *letters;               /* as for getopt(), starting with a colon */
    const struct option *long_options; /* NULL if --help is the only one */
    struct error *error;               /* why the scan ended early; the caller takes it */
};

/* The next option's letter, with its value in `optarg`; 0 at the end or after a mistake. */
int scanner_next(struct scanner *scanner);
/* After the options, gprof's `[PROGRAM [PROFILE...]]`, which default to a.out and gmon.out. */
void scanner_take_files(const struct scanner *scanner, const char **program,
                        string_array *profiles);

MUST_USE struct error *parse_letter_number(int letter, const char *value, uint64_t *number);
