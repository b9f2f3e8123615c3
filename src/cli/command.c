#include "cli/command.h"

#include "cli/terminal.h"
#include "pipeline/inputs.h"
#include "sources/output.h"

#define EACH_COMMAND(X) \
    X(record)           \
    X(top)              \
    X(callgraph)        \
    X(peek)             \
    X(tree)             \
    X(traces)           \
    X(labels)           \
    X(list)             \
    X(disasm)           \
    X(flame)            \
    X(graph)            \
    X(html)             \
    X(diff)             \
    X(trend)            \
    X(merge)            \
    X(info)             \
    X(shell)            \
    X(gprof)            \
    X(sprof)            \
    X(prof)             \
    X(solaris_gprof)    \
    X(pprof)            \
    X(jeprof)

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,
EACH_COMMAND(DECLARE)
static const struct command *const commands[] = {EACH_COMMAND(LIST)};

const struct command *command_at(size_t position)
{
    return position < COUNT_OF(commands) ? commands[position] : NULL;
}

const struct command *command_named(const char *name)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (strcmp(command->name, name) == 0 ||
            (command->alias && strcmp(command->alias, name) == 0))
            break;
    return command;
}

void command_begin(const struct command *command, struct request *request)
{
    request->settings = allocate_zeroed(command->settings_size, 1);
    if (command->default_settings)
        memcpy(request->settings, command->default_settings, command->settings_size);
    request->view.needs_stacks = command->needs_stacks;
}

struct error *command_settle(const struct command *command, struct request *request)
{
    string_array *operands = &request->inputs;
    if (command->takes_pattern) {
        if (!operands->count)
            return error_usage("%s needs a regular expression, as in `hotarc %s main cpu.prof`",
                               command->name, command->name);
        request->report.pattern = operands->items[0];
        operands->count--;
        memmove(operands->items, operands->items + 1, operands->count * sizeof *operands->items);
    }
    terminal_settle(request);
    return NULL;
}

struct error *command_check_output(const struct command *command, const struct request *request)
{
    if (!request->output)
        return NULL;
    bool has_profile = request->load.files_from || (command && command->takes_command);
    array_each (input, &request->inputs)
        has_profile = has_profile || !binary_recognize(*input);
    const char *implied[] = {request->load.files_from, has_profile ? NULL : default_profile()};
    const string_array lists[] = {
        request->inputs, request->versus, request->load.bases, {implied, COUNT_OF(implied)}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        array_each (input, &lists[i]) {
            if (!*input || !output_replaces(request->output, *input))
                continue;
            if (!command || !command->may_replace_profile || *input == request->load.files_from ||
                binary_recognize(*input))
                return error_usage(
                    "%s is an input, and the output would replace it; choose another name", *input);
        }
    }
    return NULL;
}

struct error *command_use_profile(const struct command *command, const struct request *request,
                                  struct loaded *loaded, struct warnings *warnings)
{
    if (command->report)
        return run_report(request, loaded, command->report, warnings);
    return command->use_profile(request, loaded, warnings);
}
