#include "symbols/name/recorded_names.h"

#include "model/builder.h"
#include "symbols/name/clones.h"
#include "symbols/name/demangle.h"

/* Demanglers write "f(int) [clone .part.0] [clone .cold]". */
static struct text source_name(const char *name)
{
    const char *note = strstr(name, " [clone .");
    return note ? text_between(name, note) : without_clone_suffixes(text_of(name));
}

/* A Go or Java function can simply be called `cold`. */
static bool may_be_own_name(const struct function *function, struct text source)
{
    bool is_foreign = function->file && (text_ends_with(text_of(function->file), ".go") ||
                                         text_ends_with(text_of(function->file), ".java"));
    return is_foreign || (!is_mangled(function->linkage_name) &&
                          strcmp(function->name + source.length, ".cold") == 0);
}

static bool is_known(const struct profile *profile, struct map *names, const char *name)
{
    if (!names->count)
        array_each (function, &profile->functions)
            *map_slot(names, (uintptr_t)function->name) = 0;
    return map_get(names, (uintptr_t)name) != NO_ID;
}

void tidy_recorded_names(struct profile *profile)
{
    AUTO(map_deinit) struct map names = {0};
    AUTO(buffer_deinit) struct buffer name = {0};
    array_each (function, &profile->functions) {
        name.size = 0;
        if (is_mangled(function->name))
            demangle(function->name, &name);
        else if (!finish_rust_name(function->name, &name))
            continue;
        function->name = profile_string(profile, buffer_string(&name));
    }
    for (size_t id = 0, count = profile->functions.count; id < count; id++) {
        struct function origin = profile->functions.items[id];
        struct text source = source_name(origin.name);
        if (origin.origin != id || !source.length || !*text_end(source))
            continue;
        const char *plain = profile_text(profile, source);
        if (may_be_own_name(&origin, source) &&
            (!is_known(profile, &names, plain) || strchr(plain, '.')))
            continue;
        origin.name = plain;
        origin.linkage_name = profile_text(profile, source_name(origin.linkage_name));
        uint32_t found = profile_add_function(profile, origin);
        profile->functions.items[id].origin = found;
    }
    /* A reader may have given an origin that is itself a clone. */
    array_each (function, &profile->functions)
        function->origin = profile->functions.items[function->origin].origin;
}
