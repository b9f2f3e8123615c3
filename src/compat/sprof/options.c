#include "compat/sprof/options.h"

#include "compat/scanner.h"
#include "compat/sprof/report.h"

#define USAGE "Usage: sprof [-cpq] LIBRARY [PROFILE]\n"

static const char help[] =
    USAGE "Report what glibc's loader recorded about one shared library.\n"
          "\n"
          "  -p, --flat-profile  each function's time and calls\n"
          "  -q, --graph         each function's callers and callees\n"
          "  -c, --call-pairs    one line per caller and callee\n"
          "  -?, --help          this text; --usage gives only its first line\n"
          "  -V, --version       the version\n"
          "\n"
          "The default is -p -q. PROFILE defaults to SONAME.profile, here or in /var/tmp.\n"
          "\n"
          "Example:\n"
          "  LD_PROFILE=libz.so.1 LD_PROFILE_OUTPUT=. ./program\n"
          "  hotarc sprof libz.so.1\n";

static const struct option long_options[] = {
    {"flat-profile", no_argument, NULL, 'p'}, {"graph", no_argument, NULL, 'q'},
    {"call-pairs", no_argument, NULL, 'c'},   {"test", no_argument, NULL, 't'},
    {"help", no_argument, NULL, LONG_HELP},   {"usage", no_argument, NULL, 'u'},
    {"version", no_argument, NULL, 'V'},      {0}};

static void apply(int letter, struct sprof_options *options)
{
    if (letter == 'p' || letter == 'q' || letter == 'c')
        options->parts |= letter == 'p' ? SPROF_FLAT : letter == 'q' ? SPROF_GRAPH : SPROF_PAIRS;
    else if (letter == 't')
        options->prints_ranges = true;
    else if (letter == 'V')
        options->answer = "sprof (hotarc) " HOTARC_VERSION "\n";
    else
        options->answer = letter == 'u' ? USAGE : help;
}

struct error *sprof_options_parse(int argc, char **argv, struct sprof_options *options)
{
    struct scanner scanner = {argc, argv, ":pqctV", long_options};
    for (int letter; !options->answer && (letter = scanner_next(&scanner));)
        apply(letter, options);
    if (scanner.error && optopt == '?') { /* getopt cannot have -? among its letters */
        error_destroy(scanner.error);
        options->answer = help;
    }
    if (options->answer)
        return NULL;
    TRY(scanner.error);
    if (argc - optind < 1 || argc - optind > 2)
        return error_create("expected a library and at most one profile; try --help");
    options->library = argv[optind];
    options->profile = argv[optind + 1];
    if (!options->parts)
        options->parts = SPROF_FLAT | SPROF_GRAPH;
    return NULL;
}
