#include "reports.h"

#include <getopt.h>

#include "cli/command.h"
#include "compat/compat.h"
#include "compat/pprof/job.h"
#include "export/writer.h"
#include "run/run.h"

/* Takes one choice among `count` from the variant, leaving the rest for others. */
static size_t choose(size_t *variant, size_t count)
{
    size_t choice = *variant % count;
    *variant /= count;
    return choice;
}

static void export_any(const struct request *request, struct loaded *loaded, size_t variant,
                       struct warnings *warnings)
{
    size_t count = 1;
    while (writers[count])
        count++;
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(buffer_deinit) struct buffer out = {0};
    struct error *error = prepare(request, loaded->profile, loaded, warnings, &prepared);
    struct export_job job = {loaded->profile, &prepared.slice, .warnings = warnings};
    error_destroy(error ? error
                        : export_write(writers[choose(&variant, count)], &job, false, &out));
}

static void run_command(const struct command *command, struct request *request,
                        struct loaded *loaded, size_t variant)
{
    AUTO(warnings_deinit) struct warnings warnings = {0};
    command_begin(command, request);
    request->output = "/dev/null";
    request->report.pattern = command->takes_pattern ? "a" : NULL;
    request->view.hide = choose(&variant, 5) == 0 ? "e" : NULL;
    request->time = choose(&variant, 4) == 0 ? "1ms..0.5" : NULL;
    if (!command->report && !command->use_profile) {
        export_any(request, loaded, variant, &warnings);
        return;
    }
    request->view.granularity = choose(&variant, BY_PROCESS + 1);
    for (const struct option_group *const *group = command->groups; *group; group++)
        if (*group == &table_options)
            request->report.format = choose(&variant, 3);
    error_destroy(command_use_profile(command, request, loaded, &warnings));
}

/* The outputs after PPROF_DOT would run Graphviz. */
static void run_pprof(const struct request *request, struct loaded *loaded, size_t variant)
{
    struct pprof_job job = {.layout = {.node_count = 80, .max_degree = 8}, .pattern = "a"};
    job.output = choose(&variant, PPROF_DOT + 1);
    job.layout.granularity = choose(&variant, 4);
    job.stacks = choose(&variant, 2);
    job.choice.exclude = choose(&variant, 3) == 0 ? "e" : NULL;
    AUTO(warnings_deinit) struct warnings warnings = {0};
    AUTO(buffer_deinit) struct buffer out = {0};
    if (loaded->profile->evidence == EVIDENCE_STACKS)
        error_destroy(pprof_run_job(&job, request, loaded, &warnings, &out));
}

void fuzz_report(struct loaded *loaded, size_t variant)
{
    static const char *const commands[] = {
        "top",   "callgraph", "tree",  "traces", "labels", "list",  "disasm", "flame",
        "graph", "merge",     "merge", "info",   "peek",   "pprof", "pprof",  "timeline"};
    commands_add(compat_commands);
    const struct command *command = command_named(commands[choose(&variant, COUNT_OF(commands))]);
    AUTO(request_deinit) struct request request;
    request_init(&request);
    request.load.jobs = 1;
    if (command->main)
        run_pprof(&request, loaded, variant);
    else
        run_command(command, &request, loaded, variant);
}

void fuzz_old_tools(const char *path)
{
    const char *lines[][5] = {
        {"gprof", "-b", "gmon/x86_64-nopie/calls", path},
        {"gprof", "-blz", "gmon/i686/calls", path},
        {"gprof", "-cCr", "gmon/powerpc/calls", path},
        {"sprof", "-cpq", "ldprofile/i686/libdemo.so.1", path},
        {"prof", "-m", path, "solaris/old32le/calls"},
        {"solaris-gprof", "-b", "solaris/v64le/calls", path},
        {"solaris-gprof", "-b", "solaris/old32le/calls", path},
    };
    commands_add(compat_commands);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        optind = 0;
        command_named(lines[i][0])->main(4, (char **)lines[i]);
    }
}
