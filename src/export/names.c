#include "export/names.h"

#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/files.h"
#include "model/translation.h"

/* In the order they are tried. */
enum qualifier { WITH_MODULE, WITH_FILE_NAME, WITH_PATH, WITH_LINE, WITH_SYMBOL, WITH_NUMBER };

struct renamer {
    struct profile *profile;
    unsigned naming;
    struct buffer name;
};

static void append(struct renamer *renamer, const char *text)
{
    struct buffer *name = &renamer->name;
    size_t start = name->size;
    if (renamer->naming & NAMING_NO_CONTROLS)
        escape_plain(name, text);
    else
        buffer_puts(name, text);
    for (size_t i = start; renamer->naming & NAMING_NO_SEMICOLONS && i < name->size; i++)
        if (name->data[i] == ';')
            name->data[i] = ':';
}

static void rename_function(struct renamer *renamer, uint32_t id, const char *qualifier)
{
    struct function *function = &renamer->profile->functions.items[id];
    renamer->name.size = 0;
    if (qualifier) {
        buffer_printf(&renamer->name, "%s [", function->name);
        append(renamer, qualifier);
        buffer_putc(&renamer->name, ']');
    } else {
        append(renamer, function->name);
    }
    function->name = profile_string(renamer->profile, buffer_string(&renamer->name));
}

static int by_appearance(const void *context, uint32_t a, uint32_t b)
{
    const struct renamer *renamer = context;
    const struct function *functions = renamer->profile->functions.items;
    int order = optional_string_order(functions[a].name, functions[b].name);
    if (!order && renamer->naming & NAMING_HAS_MODULES)
        order = optional_string_order(functions[a].module, functions[b].module);
    if (!order && renamer->naming & NAMING_HAS_FILES)
        order = optional_string_order(functions[a].file, functions[b].file);
    return order;
}

/* Interned; NULL if the function has none of that kind. */
static const char *qualifier_of(struct profile *profile, uint32_t id, enum qualifier kind,
                                size_t place)
{
    const struct function *function = &profile->functions.items[id];
    if (kind == WITH_MODULE)
        return function->module;
    if (kind == WITH_FILE_NAME)
        return function->file ? profile_string(profile, path_base(function->file)) : NULL;
    if (kind == WITH_PATH)
        return function->file;
    if (kind == WITH_SYMBOL)
        return function->linkage_name;
    if (kind == WITH_LINE && !function->start_line)
        return NULL;
    AUTO_FREE char *text = kind == WITH_LINE ? string_format("line %u", function->start_line)
                                             : string_format("%zu", place + 1);
    return profile_string(profile, text);
}

static void qualify(struct renamer *renamer, struct ids namesakes, enum qualifier kind)
{
    AUTO_FREE string_array qualifiers = {0};
    bool differ = false;
    for (size_t i = 0; i < namesakes.count; i++) {
        array_push(&qualifiers, qualifier_of(renamer->profile, namesakes.items[i], kind, i));
        differ |= qualifiers.items[i] != qualifiers.items[0];
    }
    for (size_t i = 0; differ && i < namesakes.count; i++)
        if (qualifiers.items[i])
            rename_function(renamer, namesakes.items[i], qualifiers.items[i]);
}

/* False if there were no namesakes. */
static bool qualify_namesakes(struct renamer *renamer, id_array *used, enum qualifier kind)
{
    bool any = false;
    sort_ids(used->items, used->count, by_appearance, renamer);
    for (size_t start = 0, end; start < used->count; start = end) {
        for (end = start + 1; end < used->count; end++)
            if (by_appearance(renamer, used->items[start], used->items[end]))
                break;
        if (end - start > 1) {
            qualify(renamer, (struct ids){used->items + start, end - start}, kind);
            any = true;
        }
    }
    return any;
}

void name_for_export(struct profile *snapshot, unsigned naming)
{
    struct renamer renamer = {snapshot, naming, {0}};
    AUTO_FREE bool *seen = allocate_zeroed(snapshot->functions.count, sizeof *seen);
    AUTO_FREE id_array used = {0};
    array_each (frame, &snapshot->frames) {
        if (!(naming & NAMING_KEEP_CLONES))
            frame->function = snapshot->functions.items[frame->function].origin;
        if (seen[frame->function])
            continue;
        seen[frame->function] = true;
        array_push(&used, frame->function);
        rename_function(&renamer, frame->function, NULL);
    }
    for (enum qualifier kind = WITH_MODULE; kind <= WITH_NUMBER; kind++)
        if (!qualify_namesakes(&renamer, &used, kind))
            break;
    buffer_deinit(&renamer.name);
}

void function_stack(const struct profile *snapshot, size_t row, id_array *functions)
{
    functions->count = 0;
    for (struct ids stack = samples_stack(&snapshot->samples, row); stack.count;) {
        const struct location *location = &snapshot->locations.items[stack.items[--stack.count]];
        for (uint32_t i = location->frame_count; i--;)
            array_push(functions, snapshot->frames.items[location->first_frame + i].function);
    }
}

void function_stacks(const struct profile *snapshot, uint32_t metric, struct samples *stacks)
{
    AUTO_FREE id_array functions = {0};
    stacks->metric_count = 1;
    for (size_t row = 0; row < snapshot->samples.rows.count; row++) {
        function_stack(snapshot, row, &functions);
        samples_add(stacks, IDS_OF(&functions), NO_LABELS,
                    &samples_values(&snapshot->samples, row)[metric]);
    }
}
