#include "cli/compat/bad_option.h"

#include <unistd.h>

#include "base/text.h"

struct error *error_bad_option(int result, char *const *argv)
{
    /* Only plain getopt() stops at the second dash. */
    if (optopt == '-')
        return error_usage("there are no long options but --help");
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *word = argv[optind - 1];
    const char *option = starts_with(word, "--") ? word : letter;
    return error_usage(
        result == ':' ? "%s needs a value; try --help" : "unknown option %s; try --help", option);
}
