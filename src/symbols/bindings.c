#include "symbols/bindings.h"

#include "base/files.h"
#include "model/builder.h"
#include "symbols/debug_files.h"

void bindings_deinit(struct bindings *bindings)
{
    array_each (binding, &bindings->of_module) {
        function_table_deinit(&binding->functions);
        owned_strings_deinit(&binding->tried);
    }
    array_each (binary, &bindings->given)
        binary_destroy(*binary);
    array_each (binary, &bindings->found)
        binary_destroy(*binary);
    free(bindings->of_module.items);
    free(bindings->given.items);
    free(bindings->found.items);
    *bindings = (struct bindings){0};
}

struct error *bindings_give(struct bindings *bindings, const char *path)
{
    struct binary *binary;
    TRY(binary_open(path, &binary));
    array_push(&bindings->given, binary);
    return NULL;
}

static bool is_named(const struct binary *binary, const struct module *module)
{
    return strcmp(path_base(binary->path), module->name) == 0 ||
           (binary->soname && strcmp(binary->soname, module->name) == 0);
}

/* By build ID, then by name; a program that matches neither may be the main one, renamed. */
static struct binary *choose_given(const struct bindings *bindings, const struct module *module)
{
    array_each (binary, &bindings->given)
        if (module->build_id && (*binary)->build_id &&
            strcmp(module->build_id, (*binary)->build_id) == 0)
            return *binary;
    array_each (binary, &bindings->given)
        if (is_named(*binary, module))
            return *binary;
    array_each (binary, &bindings->given)
        if (module->is_main && (!(*binary)->is_library || !module->path))
            return *binary;
    return NULL;
}

/* Takes over `path`. */
static void try_path(struct bindings *bindings, struct binding *binding, char *path)
{
    struct error *error = binding->binary ? NULL : binary_open(path, &binding->binary);
    if (error)
        array_push(&binding->tried, string_copy(error->message));
    else if (!bindings->found.count || array_last(&bindings->found) != binding->binary)
        array_push(&bindings->found, binding->binary);
    error_destroy(error);
    free(path);
}

const struct binding *bindings_require(struct bindings *bindings, const struct profile *profile,
                                       uint32_t id, const struct symbol_options *options)
{
    while (bindings->of_module.count < profile->modules.count)
        array_push(&bindings->of_module, (struct binding){0});
    const struct module *module = &profile->modules.items[id];
    struct binding *binding = &bindings->of_module.items[id];
    if (binding->binary || binding->tried.count)
        return binding;

    binding->binary = choose_given(bindings, module);
    binding->given = binding->binary != NULL;
    if (!binding->given && module->path && module->path[0] != '[') {
        array_each (sysroot, &options->sysroots)
            try_path(bindings, binding, path_join(*sysroot, module->path));
        try_path(bindings, binding, string_copy(module->path));
        if (module->profile_directory)
            try_path(bindings, binding, path_join(module->profile_directory, module->name));
    }
    if (binding->binary) {
        debug_files_attach(binding->binary, &options->debug_directories);
        function_table_init(&binding->functions, binding->binary);
    }
    return binding;
}

void bindings_find(struct bindings *bindings, struct profile *profile,
                   const struct symbol_options *options, struct warnings *warnings)
{
    AUTO_FREE bool *needed = allocate_zeroed(profile->modules.count, sizeof *needed);
    array_each (location, &profile->locations)
        if (!location->frame_count && location->address.module != NO_ID)
            needed[location->address.module] = true;
    array_each (histogram, &profile->histograms)
        needed[histogram->module] = true;

    while (bindings->of_module.count < profile->modules.count)
        array_push(&bindings->of_module, (struct binding){0});
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        if (!needed[id])
            continue;
        struct module *module = &profile->modules.items[id];
        const struct binary *binary = bindings_require(bindings, profile, id, options)->binary;
        if (binary && !module->path) {
            module->path = profile_string(profile, binary->path);
            module->name = profile_string(profile, path_base(binary->path));
        }
        if (binary && !module->build_id)
            module->build_id = profile_string(profile, binary->build_id);
        if (!binary && module->is_main)
            warnings_add(warnings, "binary-missing",
                         "cannot find the program %s, so its code is shown by address; give it on "
                         "the command line",
                         module->path ? module->path : "that was profiled");
    }
}
