/* `hotarc solaris-gprof`: the command line of the gprof that comes with Solaris and illumos. */
#include "compat/solaris/gprof_report.h"

#include <sysexits.h>

#include "cli/command.h"
#include "compat/scanner.h"
#include "compat/solaris/input.h"
#include "compat/solaris/sum.h"
#include "formats/gmon/solaris.h"
#include "sources/output.h"

static const char help[] =
    "Usage: solaris-gprof [-abcCDlsz] [-e NAME] [-E NAME] [-f NAME] [-F NAME] [-n N]\n"
    "                     [PROGRAM [PROFILE...]]\n"
    "Show the call graph and flat profile of a Solaris gmon.out or LD_PROFILE file.\n"
    "\n"
    "  -b       leave out the explanations\n"
    "  -e NAME  hide NAME and whatever is reached only through it\n"
    "  -E NAME  the same, and do not count its time\n"
    "  -f NAME  show only NAME and what it calls\n"
    "  -F NAME  the same, and count only their time\n"
    "  -l       -E for every static function\n"
    "  -a       give static functions' time and calls to the function before them\n"
    "  -n N     show only the first N entries and rows\n"
    "  -z       also show functions with no time and no calls\n"
    "  -c       also show calls that are in the code but were never made\n"
    "  -C       demangle C++ names\n"
    "  -s       also write the sum of the profiles to gmon.sum\n"
    "  -D       report the first profile minus the others, and write that to gmon.sum\n"
    "\n"
    "PROGRAM defaults to a.out and PROFILE to gmon.out.\n";

struct options {
    struct solaris_graph_options graph;
    struct solaris_gprof_settings report;
    bool sums, subtracts, prints_help;
    const char *program;
    string_array profiles;
};

static void options_deinit(struct options *options)
{
    free(options->graph.choices.items);
    free(options->profiles.items);
}

static unsigned lists_of(int letter)
{
    unsigned lists = letter == 'E' || letter == 'F' ? SELECT_GRAPH | SELECT_TIME : SELECT_GRAPH;
    return letter == 'e' || letter == 'E' ? EXCLUDED(lists) : lists;
}

static struct error *parse_row_limit(const char *value, size_t *limit)
{
    uint64_t number;
    TRY(parse_letter_number('n', value, &number));
    *limit = (size_t)MIN(number, SIZE_MAX);
    return NULL;
}

static struct error *parse(int argc, char **argv, struct options *options)
{
    /* -d asked the old tool to trace its own workings, and is accepted for old scripts' sake. */
    struct scanner scanner = {argc, argv, ":abcCDlsze:E:f:F:n:d:"};
    for (int letter; (letter = scanner_next(&scanner));) {
        options->prints_help = letter == LONG_HELP;
        if (options->prints_help)
            return NULL;
        if (strchr("eEfF", letter))
            array_push(&options->graph.choices, (struct name_choice){optarg, lists_of(letter)});
        if (letter == 'n')
            TRY(parse_row_limit(optarg, &options->report.row_limit));
        options->graph.no_locals |= letter == 'a';
        options->graph.hides_locals |= letter == 'l';
        options->graph.static_calls |= letter == 'c';
        options->report.brief |= letter == 'b';
        options->report.demangles |= letter == 'C';
        options->report.unused |= letter == 'z';
        options->sums |= letter == 's';
        options->subtracts |= letter == 'D';
    }
    scanner_take_files(&scanner, &options->program, &options->profiles);
    return scanner.error;
}

static struct error *run(int argc, char **argv, struct solaris_input *input)
{
    AUTO(options_deinit) struct options options = {0};
    TRY(parse(argc, argv, &options));
    if (options.prints_help)
        return output_write_file(NULL, help, strlen(help));
    TRY(solaris_load(options.program, &options.profiles, input));

    options.graph.minuend = options.subtracts ? input->first : NULL;
    AUTO(solaris_graph_deinit) struct solaris_graph graph = {0};
    solaris_graph_init(&graph, input->profile, &input->bindings, &options.graph, &input->warnings);
    if (options.sums || options.subtracts)
        TRY(write_solaris_sum(&graph, "gmon.sum"));
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    output.progress = input->progress;
    report_solaris_gprof(&graph, &options.report,
                         graph.is_versioned ? SOLARIS_RATE : graph.histogram.rate, &output.buffer);
    return output_commit(&output);
}

static int solaris_gprof_main(int argc, char **argv)
{
    static const int statuses[FAILURE_KINDS] = {
        [FAILURE_USAGE] = EX_USAGE,         [FAILURE_MISSING_FILE] = EX_NOINPUT,
        [FAILURE_BAD_PROGRAM] = EX_DATAERR, [FAILURE_BAD_PROFILE] = EX_DATAERR,
        [FAILURE_OUTPUT] = EX_IOERR,
    };
    struct solaris_input input = {.failure = FAILURE_OUTPUT};
    return solaris_finish("solaris-gprof", &input, run(argc, argv, &input), statuses);
}

const struct command solaris_gprof_command = {
    .name = "solaris-gprof",
    .summary = "the command line of Solaris gprof",
    .main = solaris_gprof_main,
};
