#include "pipeline/inputs.h"

#include "base/files.h"
#include "sources/source.h"

const char *default_profile(void)
{
    if (is_regular_file("gmon.out"))
        return "gmon.out";
    return is_regular_file("perf.data") ? "perf.data" : NULL;
}

static void add_input(struct inputs *inputs, struct text name)
{
    char *path = string_copy_n(name.data, name.length);
    string_array *list = binary_recognize(path) ? &inputs->programs : &inputs->profiles;
    array_push(list, path);
}

static struct error *add_listed(struct inputs *inputs, const struct load_options *options)
{
    AUTO(buffer_deinit) struct buffer list = {0};
    TRY(source_read(options->files_from, options->read.max_size, &list));
    for (struct lines lines = lines_of((struct text){list.data, list.size});
         lines_next_content(&lines);)
        add_input(inputs, lines.line);
    if (!inputs->profiles.count)
        return error_create("%s: lists no profiles", source_name(options->files_from));
    return NULL;
}

struct error *inputs_collect(struct inputs *inputs, const string_array *operands,
                             const struct load_options *options, struct warnings *warnings)
{
    (void)warnings;
    array_each (operand, operands)
        add_input(inputs, text_of(*operand));
    return options->files_from ? add_listed(inputs, options) : NULL;
}

void inputs_deinit(struct inputs *inputs)
{
    owned_strings_deinit(&inputs->programs);
    owned_strings_deinit(&inputs->profiles);
}
