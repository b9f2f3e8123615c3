/* sprof's command line. */
#pragma once

#include "base/error.h"

struct sprof_options {
    const char *library;
    const char *profile; /* NULL for the default */
    unsigned parts;      /* enum sprof_part */
    bool prints_ranges;  /* --test */
    const char *answer;  /* the help or the version, if that is all that was asked for */
};

/* A wrong option is a usage error; a wrong number of operands is a plain one, as in sprof. */
MUST_USE struct error *sprof_options_parse(int argc, char **argv, struct sprof_options *options);
