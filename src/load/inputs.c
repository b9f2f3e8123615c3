#include "load/inputs.h"

#include "base/files.h"
#include "load/remote/remote.h"
#include "sources/address.h"
#include "sources/output.h"
#include "sources/source.h"
#include "symbols/binary/open.h"

const char *default_profile(void)
{
    static const char *const names[] = {"gmon.out", "perf.data", "hotarc.pb.gz"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_regular_file(names[i]))
            return names[i];
    return NULL;
}

struct error *output_guard_check(const struct output_guard *output, const char *input)
{
    if (!output->path || !output_replaces(output->path, input))
        return NULL;
    if (output->kind == OUTPUT_REPORT || binary_recognize(input))
        return error_usage("%s is an input, and the output would replace it; choose another name",
                           input);
    if (output->kind == OUTPUT_RUNNING_SUM)
        return NULL;
    return error_usage(
        "%s is an input and the output, so what it already holds of the other inputs "
        "would count twice; leave it out, or give only new profiles and --add",
        input);
}

void inputs_add_running_sum(struct inputs *inputs, const struct output_guard *output)
{
    if (output->kind != OUTPUT_RUNNING_SUM || !is_regular_file(output->path))
        return;
    size_t kept = 0;
    array_each (path, &inputs->profiles) {
        if (output_replaces(output->path, *path))
            free((char *)*path);
        else
            inputs->profiles.items[kept++] = *path;
    }
    inputs->profiles.count = kept;
    array_push(&inputs->profiles, string_copy(output->path));
}

static struct error *check_each(const struct output_guard *output, const string_array *paths)
{
    array_each (path, paths)
        if (*path)
            TRY(output_guard_check(output, *path));
    return NULL;
}

/* Each URL holds its place among the profiles with a NULL. */
static struct error *add_input(struct inputs *inputs, struct text name, string_array *urls)
{
    AUTO_FREE char *given = string_copy_n(name.data, name.length);
    AUTO_FREE char *decoded = path_from_url(given);
    const char *operand = decoded ? decoded : given;
    if (!address_is_remote(operand)) {
        string_array *list = binary_recognize(operand) ? &inputs->programs : &inputs->profiles;
        array_push(list, string_copy(operand));
        return NULL;
    }
    size_t known = urls->count;
    TRY(address_expand(operand, urls));
    for (; known < urls->count; known++)
        array_push(&inputs->profiles, NULL);
    return NULL;
}

static struct error *add_listed(struct inputs *inputs, const struct load_options *options,
                                string_array *urls)
{
    AUTO(buffer_deinit) struct buffer list = {0};
    TRY(source_read(options->files_from, options->read.max_size, &list));
    for (struct lines lines = lines_of((struct text){list.data, list.size});
         lines_next_content(&lines);)
        TRY(add_input(inputs, lines.line, urls));
    if (!inputs->profiles.count)
        return error_create("%s: lists no profiles", source_name(options->files_from));
    return NULL;
}

static struct error *fetch(struct inputs *inputs, const string_array *urls,
                           const struct load_options *options, struct warnings *warnings)
{
    const char *program =
        inputs->programs.count ? inputs->programs.items[0] : inputs->program_given;
    AUTO_FREE char **saved = allocate(urls->count, sizeof *saved);
    TRY(remote_fetch(urls, program, options, warnings, saved));
    size_t kept = 0;
    size_t next = 0;
    array_each (profile, &inputs->profiles) {
        const char *path = *profile ? *profile : saved[next++];
        if (path)
            inputs->profiles.items[kept++] = path;
    }
    inputs->profiles.count = kept;
    return NULL;
}

struct error *inputs_collect(struct inputs *inputs, const string_array *operands,
                             const struct load_options *options, struct warnings *warnings)
{
    AUTO(owned_strings_deinit) string_array urls = {0};
    array_each (operand, operands)
        TRY(add_input(inputs, text_of(*operand), &urls));
    if (options->files_from)
        TRY(add_listed(inputs, options, &urls));
    TRY(check_each(&options->output, &inputs->programs));
    TRY(check_each(&options->output, &inputs->profiles));
    return urls.count ? fetch(inputs, &urls, options, warnings) : NULL;
}

void inputs_deinit(struct inputs *inputs)
{
    owned_strings_deinit(&inputs->programs);
    owned_strings_deinit(&inputs->profiles);
}
