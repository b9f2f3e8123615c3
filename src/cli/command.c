#include "cli/command.h"

#include "cli/terminal.h"
#include "load/inputs.h"
#include "symbols/binary/open.h"

#define EACH_COMMAND(X) \
    X(record)           \
    X(top)              \
    X(callgraph)        \
    X(peek)             \
    X(tree)             \
    X(traces)           \
    X(labels)           \
    X(timeline)         \
    X(list)             \
    X(disasm)           \
    X(flame)            \
    X(graph)            \
    X(html)             \
    X(diff)             \
    X(trend)            \
    X(merge)            \
    X(info)             \
    X(browse)           \
    X(shell)

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,
EACH_COMMAND(DECLARE)
static const struct command *const commands[] = {EACH_COMMAND(LIST)};

static const struct command *const *added;

void commands_add(const struct command *const *more)
{
    added = more;
}

const struct command *command_at(size_t position)
{
    if (position < COUNT_OF(commands))
        return commands[position];
    return added ? added[position - COUNT_OF(commands)] : NULL;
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
    request->needs_stacks = command->needs_stacks;
    request->walks_often = command->walks_often;
    request->lists_threads = command->lists_threads;
    if (command->prefers_threads && request->view.granularity == BY_FUNCTION)
        request->view.granularity = BY_THREAD;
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
    TRY(time_range_parse(request->time, &request->load.read.range));
    request->load.read.marks_cut_stacks = true;
    request->load.read.skips_times = !command->uses_times && !request->time;
    terminal_settle(request);
    if (!command->takes_command)
        terminal_choose_pager(request);
    return NULL;
}

/* The profile in the current folder that is read if the request names none; else NULL. */
static const char *implied_profile(const struct request *request)
{
    array_each (input, &request->inputs)
        if (!binary_recognize(*input))
            return NULL;
    return request->load.files_from ? NULL : default_profile();
}

struct error *command_guard_output(const struct command *command, struct request *request,
                                   const struct profile *loaded)
{
    if (!request->output)
        return NULL;
    struct output_guard *guard = &request->load.output;
    *guard = (struct output_guard){request->output};
    if (command && command->output_kind)
        guard->kind = command->output_kind(request);
    if (request->load.files_from)
        TRY(output_guard_check(&(struct output_guard){request->output}, request->load.files_from));
    const char *implied = command && command->takes_command ? NULL : implied_profile(request);
    const string_array named[] = {
        request->inputs, request->versus, request->load.bases, {&implied, implied != NULL}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        array_each (input, &named[i])
            TRY(output_guard_check(guard, *input));
    for (size_t i = 0; loaded && i < loaded->origins.count; i++)
        TRY(output_guard_check(guard, loaded->origins.items[i].name));
    return NULL;
}

struct error *command_use_profile(const struct command *command, const struct request *request,
                                  struct loaded *loaded, struct warnings *warnings)
{
    if (command->report)
        return run_report(request, loaded, command->report, warnings);
    return command->use_profile(request, loaded, warnings);
}
