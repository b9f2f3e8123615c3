#include "symbols/name/symbol_list.h"

#include "base/files.h"
#include "model/builder.h"

enum { MAX_LIST_SIZE = 1 << 30 };

void symbol_list_deinit(struct symbol_list *list)
{
    buffer_deinit(&list->contents);
    free(list->symbols.items);
}

void symbol_list_try(struct symbol_list *list, char *path)
{
    struct error *error = !list->contents.size && is_regular_file(path)
                              ? read_regular_file(path, MAX_LIST_SIZE, &list->contents)
                              : NULL;
    if (error) {
        warnings_note(list->warnings, "cannot use a list of symbols: %s", error->message);
        list->contents.size = 0;
    }
    error_destroy(error);
    free(path);
}

struct lines symbol_list_lines(const struct symbol_list *list)
{
    return lines_of((struct text){list->contents.data, list->contents.size});
}

void symbol_list_name(struct profile *profile, uint32_t location,
                      const struct listed_symbol *symbol)
{
    uint32_t module = profile->locations.items[location].address.module;
    struct function function = {.name = profile_text(profile, symbol->name),
                                .module = profile->modules.items[module].name};
    struct frame frame = {.function = profile_add_function(profile, function)};
    profile_name_location(profile, location, &frame, 1);
}

bool has_unnamed(const struct profile *profile, struct ids locations)
{
    for (size_t i = 0; i < locations.count; i++)
        if (!profile->locations.items[locations.items[i]].frame_count)
            return true;
    return false;
}
