#include "formats/callgrind/names.h"

#include <inttypes.h>

#include "formats/named.h"

void callgrind_names_deinit(struct callgrind_names *names)
{
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        map_deinit(&names->numbers[kind]);
    free(names->defined.items);
}

/* Rust's lifetimes and Clang's lambdas have apostrophes too, but in brackets or after "::". */
static const char *find_base(struct profile *profile, struct text name)
{
    size_t digits = name.length;
    while (digits && is_digit(name.data[digits - 1]))
        digits--;
    size_t end =
        digits > 1 && digits < name.length && name.data[digits - 1] == '\'' ? digits - 1 : 0;
    ptrdiff_t depth = 0;
    for (size_t i = 0; i + 1 < name.length; i++) {
        char c = name.data[i];
        depth += (c == '(' || c == '<') - (c == ')' || c == '>');
        if (c != '\'' || depth)
            continue;
        if (i && !strchr(": &", name.data[i - 1]) && name.data[i + 1] != '\'')
            end = i;
        break;
    }
    return profile_text(profile, (struct text){name.data, end});
}

static struct callgrind_name interpret(struct profile *profile, enum name_kind kind,
                                       struct text text)
{
    struct callgrind_name name = {.module = NO_ID};
    name.text = text_is(text, "???") ? NULL : profile_text(profile, text);
    if (kind == NAME_FILE)
        name.text = source_path(profile, name.text);
    if (kind == NAME_OBJECT && name.text)
        name.module = profile_add_module(profile, (struct module){.path = name.text});
    if (kind == NAME_FUNCTION)
        name.base = find_base(profile, text);
    name.is_reentry = name.base && is_digit(text.data[strlen(name.base) + 1]);
    return name;
}

static bool take_name_number(struct text *text, uint64_t *number)
{
    struct text rest = *text;
    if (!text_take(&rest, "(") || !text_take_u64(&rest, number) || !text_take(&rest, ")"))
        return false;
    *text = text_trim(rest);
    return true;
}

static void define(struct callgrind_names *names, struct profile *profile, enum name_kind kind,
                   uint64_t number, struct text text)
{
    *map_slot(&names->numbers[kind], number) = (uint32_t)names->defined.count;
    array_push(&names->defined, interpret(profile, kind, text));
}

void callgrind_name_foresee(struct callgrind_names *names, struct profile *profile,
                            enum name_kind kind, struct text text)
{
    uint64_t number;
    if (take_name_number(&text, &number) && text.length &&
        map_get(&names->numbers[kind], number) == NO_ID)
        define(names, profile, kind, number, text);
}

bool callgrind_name_read(struct callgrind_names *names, struct profile *profile,
                         enum name_kind kind, struct text text, struct callgrind_name *name)
{
    uint64_t number;
    if (!take_name_number(&text, &number)) {
        *name = interpret(profile, kind, text_trim(text));
        return true;
    }
    if (text.length)
        define(names, profile, kind, number, text);
    uint32_t row = map_get(&names->numbers[kind], number);
    if (row != NO_ID) {
        *name = names->defined.items[row];
        return true;
    }
    AUTO_FREE char *made_up = string_format("[unnamed %" PRIu64 "]", number);
    *name = (struct callgrind_name){kind == NAME_FUNCTION ? profile_string(profile, made_up) : NULL,
                                    .is_made_up = true, .module = NO_ID};
    return false;
}

uint32_t callgrind_add_function(struct profile *profile,
                                const struct callgrind_name names[NAME_KINDS])
{
    const struct callgrind_name *name = &names[NAME_FUNCTION];
    uint32_t module = names[NAME_OBJECT].module;
    struct function function = {
        .name = name->text,
        .module = module == NO_ID ? NULL : profile->modules.items[module].name,
        .file = names[NAME_FILE].text,
        .is_local = true,
        .is_reentry = name->is_reentry,
        .is_unknown = name->is_made_up || (name->text && starts_with(name->text, "0x"))};
    uint32_t id = profile_add_function(profile, function);
    if (name->base) {
        function.name = name->base;
        function.is_reentry = false;
        uint32_t origin = profile_add_function(profile, function);
        profile->functions.items[id].origin = origin;
    }
    return id;
}
