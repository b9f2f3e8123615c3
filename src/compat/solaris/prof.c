/* `hotarc prof`: the command line of Solaris prof. */
#include "compat/solaris/prof_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "compat/scanner.h"
#include "compat/solaris/input.h"
#include "formats/gmon/solaris.h"
#include "sources/output.h"

static const char help[] =
    "Usage: prof [-ChsVz] [-a|-c|-n|-t] [-o|-x] [-g|-l] [-m PROFILE] [PROGRAM]\n"
    "Show each function's time and calls from a Solaris mon.out.\n"
    "\n"
    "  -t -c -n -a  sort by time (the default), calls, name or address\n"
    "  -o -x        show addresses, in octal or hexadecimal\n"
    "  -g -l        show static functions, or (the default) give their time to the\n"
    "               global function before them\n"
    "  -z           also show functions with no time and no calls\n"
    "  -h           leave out the heading\n"
    "  -s           add a summary of modules, symbols and samples\n"
    "  -C           demangle C++ names\n"
    "  -m PROFILE   read this instead of mon.out\n"
    "  -V           print the version on standard error\n"
    "\n"
    "PROGRAM defaults to a.out.\n";

struct prof_options {
    struct prof_settings settings;
    char locals; /* 'g', 'l' or 0 */
    bool prints_version, prints_help;
    const char *program, *profile;
};

/* Of options that exclude each other, the last one wins. */
static void choose(char *choice, int letter, struct warnings *warnings)
{
    if (*choice && *choice != letter)
        warnings_note(warnings, "-%c overrides -%c", letter, *choice);
    *choice = (char)letter;
}

static struct error *parse(int argc, char **argv, struct prof_options *options,
                           struct warnings *warnings)
{
    struct prof_settings *settings = &options->settings;
    struct scanner scanner = {argc, argv, ":tcnaoxglzhsCVm:"};
    for (int letter; (letter = scanner_next(&scanner));) {
        options->prints_help = letter == LONG_HELP;
        if (options->prints_help)
            return NULL;
        if (strchr("tcna", letter))
            choose(&settings->order, letter, warnings);
        if (strchr("ox", letter))
            choose(&settings->radix, letter, warnings);
        if (strchr("gl", letter))
            choose(&options->locals, letter, warnings);
        if (letter == 'm')
            options->profile = optarg;
        settings->unused |= letter == 'z';
        settings->no_heading |= letter == 'h';
        settings->summary |= letter == 's';
        settings->demangles |= letter == 'C';
        options->prints_version |= letter == 'V';
    }
    TRY(scanner.error);
    if (argc - optind > 1)
        return error_usage("expected one program; name the profile with -m");
    if (optind < argc)
        options->program = argv[optind];
    if (!settings->order)
        settings->order = 't';
    return NULL;
}

static void warn_of_gaps(const struct prof_table *table, const struct prof_options *options,
                         struct warnings *warnings)
{
    if (table->skipped_calls)
        warnings_note(warnings,
                      "%s is a call graph, of which prof counts one caller per function, so "
                      "%" PRIu64 " calls are left out; `hotarc solaris-gprof` counts them all",
                      options->profile, table->skipped_calls);
    if (table->stray_calls && options->locals == 'g')
        warnings_note(warnings, "%" PRIu64 " calls are to no function of %s and are left out",
                      table->stray_calls, options->program);
    if (table->ticks == 0 && !table->image.profile->arcs.count)
        warnings_add(warnings, WARN_NO_SAMPLES, "%s holds no samples and no calls",
                     options->profile);
}

static struct error *run(int argc, char **argv, struct solaris_input *input)
{
    enum { SLOTS_WORTH_A_SUMMARY = 250 };
    struct prof_options options = {.program = "a.out", .profile = "mon.out"};
    TRY(parse(argc, argv, &options, &input->warnings));
    if (options.prints_help)
        return output_write_file(NULL, help, strlen(help));
    if (options.prints_version)
        fputs("prof (hotarc) " HOTARC_VERSION "\n", stderr);
    if (options.prints_version && argc == 2 && access(options.profile, F_OK) != 0)
        return NULL;
    TRY(solaris_load(options.program, &(string_array){&options.profile, 1}, input));

    const struct profile *profile = input->profile;
    AUTO(prof_table_deinit) struct prof_table table = {0};
    prof_table_init(&table, profile, &input->bindings, options.locals == 'g');
    warn_of_gaps(&table, &options, &input->warnings);
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    output.progress = input->progress;
    report_prof(&table, &options.settings, table.histogram ? table.histogram->rate : SOLARIS_RATE,
                &output.buffer);
    TRY(output_commit(&output));
    progress_hide(input->progress);
    if (table.histogram &&
        (options.settings.summary || profile->arcs.count > SLOTS_WORTH_A_SUMMARY)) {
        AUTO(buffer_deinit) struct buffer summary = {0};
        report_old_prof_summary(&table, &summary);
        return output_write_file("/dev/stderr", summary.data, summary.size);
    }
    return NULL;
}

static int prof_main(int argc, char **argv)
{
    static const int statuses[FAILURE_KINDS] = {
        [FAILURE_MISSING_FILE] = 1, [FAILURE_OUTPUT] = 1,      [FAILURE_USAGE] = 2,
        [FAILURE_BAD_PROFILE] = 2,  [FAILURE_BAD_PROGRAM] = 3,
    };
    struct solaris_input input = {.failure = FAILURE_OUTPUT};
    return solaris_finish("prof", &input, run(argc, argv, &input), statuses);
}

const struct command prof_command = {
    .name = "prof",
    .summary = "the command line of Solaris prof",
    .main = prof_main,
};
