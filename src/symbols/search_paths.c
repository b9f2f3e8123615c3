#include "symbols/search_paths.h"

#include "base/files.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

bool module_is_file(const struct module *module)
{
    static const char *const prefixes[] = {
        "[",         "//anon",      "/anon_hugepage", "/memfd:",    "/SYSV",
        "/dev/zero", "anon_inode:", "linux-vdso",     "linux-gate", "/tmp/perf-"};
    for (size_t i = 0; module->path && i < COUNT_OF(prefixes); i++)
        if (starts_with(module->path, prefixes[i]) &&
            (i + 1 < COUNT_OF(prefixes) || text_ends_with(text_of(module->path), ".map")))
            return false;
    return module->path || module->is_main || module->build_id;
}

/* Takes over `path`. */
static void add_place(string_array *places, char *path)
{
    array_each (known, places) {
        if (strcmp(*known, path) == 0) {
            free(path);
            return;
        }
    }
    array_push(places, path);
}

static void add_under(string_array *places, const char *directory, const char *path)
{
    if (directory && path)
        add_place(places, path_join(directory, path + strspn(path, "/")));
}

static void list_binary_path(string_array *directories)
{
    const char *variable = getenv("PPROF_BINARY_PATH");
    for (struct text rest = text_of(variable ? variable : ""); rest.length;) {
        struct text directory = text_take_until(&rest, ':');
        if (directory.length)
            add_place(directories, string_copy_n(directory.data, directory.length));
    }
}

/* The user's folders, then the system's in each sysroot and here. */
static void list_debug_directories(const struct symbol_options *options, string_array *directories)
{
    array_each (directory, &options->debug_directories)
        add_place(directories, string_copy(*directory));
    list_binary_path(directories);
    array_each (sysroot, &options->sysroots)
        add_under(directories, *sysroot, SYSTEM_DEBUG_DIRECTORY);
    add_place(directories, string_copy(SYSTEM_DEBUG_DIRECTORY));
}

static bool is_usable_id(const char *build_id)
{
    return build_id && strlen(build_id) > 2 && !strpbrk(build_id, "/.");
}

static void add_by_build_id(string_array *places, const char *directory, const char *id,
                            const char *suffix)
{
    if (is_usable_id(id))
        add_place(places, string_format("%s/.build-id/%.2s/%s%s", directory, id, id + 2, suffix));
}

/* perf record keeps a copy of every file that it sampled. */
static void add_in_perf_cache(string_array *places, const char *id, const char *name)
{
    const char *home = getenv("HOME");
    AUTO_FREE char *cache = home ? path_join(home, ".debug") : NULL;
    if (cache)
        add_by_build_id(places, cache, id, name);
}

static void add_in_collection(string_array *places, const char *directory,
                              const struct module *module)
{
    add_by_build_id(places, directory, module->build_id, "");
    if (is_usable_id(module->build_id))
        add_place(places, string_format("%s/%s/%s", directory, module->build_id, module->name));
    add_under(places, directory, module->path);
    add_under(places, directory, module->name);
}

void list_program_places(const struct module *module, const struct symbol_options *options,
                         string_array *places)
{
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, module->path);
    /* pprof's rule: the whole path, then one leading folder fewer each time. */
    enum { MAX_DROPPED_FOLDERS = 32 };
    array_each (prefix, &options->library_prefixes) {
        const char *rest = module->path;
        for (size_t i = 0; rest && *rest && i < MAX_DROPPED_FOLDERS;
             i++, rest = strchr(rest + 1, '/'))
            add_under(places, *prefix, rest);
    }
    if (module->path)
        add_place(places, string_copy(module->path));
    if (module->path && module->deleted)
        add_place(places, string_format("%s (deleted)", module->path));
    add_under(places, module->profile_directory, module->name);

    AUTO(owned_strings_deinit) string_array collections = {0};
    array_each (directory, &options->debug_directories)
        add_place(&collections, string_copy(*directory));
    list_binary_path(&collections);
    array_each (directory, &collections)
        add_in_collection(places, *directory, module);
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, module->name);

    add_in_perf_cache(places, module->build_id, strcmp(module->name, "[vdso]") ? "/elf" : "/vdso");
}

void list_build_id_places(const char *build_id, const struct symbol_options *options,
                          string_array *places)
{
    if (!is_usable_id(build_id))
        return;
    AUTO(owned_strings_deinit) string_array directories = {0};
    list_debug_directories(options, &directories);
    array_each (directory, &directories) {
        add_by_build_id(places, *directory, build_id, ".debug");
        if (strcmp(*directory, SYSTEM_DEBUG_DIRECTORY) != 0)
            add_place(places,
                      string_format("%s/%.2s/%s.debug", *directory, build_id, build_id + 2));
    }
    add_in_perf_cache(places, build_id, "/debug");
}

void list_link_places(const char *path, const char *name, const struct module *module,
                      const struct symbol_options *options, string_array *places)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    AUTO_FREE char *folder = path_directory(resolved ? resolved : path);
    AUTO_FREE char *recorded = path_directory(module && module->path ? module->path : path);
    AUTO_FREE char *target = name[0] == '/' ? string_copy(name) : path_join(folder, name);
    AUTO_FREE char *hidden = path_join(folder, ".debug");
    AUTO_FREE char *recorded_target = path_join(recorded, path_base(name));
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, name[0] == '/' ? name : NULL);
    add_place(places, string_copy(target));
    add_under(places, folder, path_base(name));
    add_under(places, hidden, path_base(name));
    add_under(places, module ? module->profile_directory : NULL, path_base(name));

    AUTO(owned_strings_deinit) string_array directories = {0};
    list_debug_directories(options, &directories);
    bool is_system_link = starts_with(target, SYSTEM_DEBUG_DIRECTORY "/");
    array_each (directory, &directories) {
        add_under(places, *directory,
                  target + (is_system_link ? strlen(SYSTEM_DEBUG_DIRECTORY) : 0));
        add_under(places, *directory, recorded[0] == '/' ? recorded_target : NULL);
        add_under(places, *directory, path_base(name));
    }
}
