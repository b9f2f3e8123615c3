#include "symbols/find/search_paths.h"

#include "base/files.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

bool module_is_file(const struct module *module)
{
    static const char *const prefixes[] = {"[",           "//anon",     "/anon_hugepage",
                                           "/memfd:",     "/SYSV",      "/dev/zero",
                                           "anon_inode:", "linux-vdso", "linux-gate"};
    if (!module->path)
        return module->is_main || module->build_id;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(module->path, prefixes[i]))
            return false;
    return !starts_with(module->path, "/tmp/perf-") ||
           !text_ends_with(text_of(module->path), ".map");
}

void add_place(string_array *places, char *path)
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
        add_place(places, path_join(directory, path));
}

void add_path_list(string_array *places, const char *list)
{
    for (struct text rest = text_of(list ? list : ""); rest.length;) {
        struct text directory = text_take_until(&rest, ':');
        if (directory.length)
            add_place(places, string_copy_n(directory.data, directory.length));
    }
}

static void list_user_directories(const struct symbol_options *options, string_array *directories)
{
    array_each (directory, &options->debug_directories)
        add_place(directories, string_copy(*directory));
    add_path_list(directories, getenv("PPROF_BINARY_PATH"));
}

/* The user's folders, then the system's in each sysroot and here. */
static void list_debug_directories(const struct symbol_options *options, string_array *directories)
{
    list_user_directories(options, directories);
    array_each (sysroot, &options->sysroots)
        add_under(directories, *sysroot, SYSTEM_DEBUG_DIRECTORY);
    add_place(directories, string_copy(SYSTEM_DEBUG_DIRECTORY));
}

static void add_by_build_id(string_array *places, const char *directory, const char *id,
                            const char *suffix)
{
    if (build_id_is_valid(id))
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
    if (build_id_is_valid(module->build_id))
        add_place(places, string_format("%s/%s/%s", directory, module->build_id, module->name));
    add_under(places, directory, module->path);
    add_under(places, directory, module->name);
}

/* pprof's rule: the whole path, then one leading folder fewer each time. */
static void add_under_prefix(string_array *places, const char *prefix, const char *path)
{
    enum { MAX_KEPT_FOLDERS = 32 };
    size_t folders = 0;
    for (const char *at = path; at && *at; at++)
        folders += *at == '/';
    for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/')) {
        folders -= *rest == '/';
        if (rest == path || folders <= MAX_KEPT_FOLDERS)
            add_under(places, prefix, rest);
    }
}

void list_program_places(const struct module *module, const struct symbol_options *options,
                         string_array *places)
{
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, module->path);
    array_each (prefix, &options->library_prefixes)
        add_under_prefix(places, *prefix, module->path);
    if (module->path)
        add_place(places, string_copy(module->path));
    if (module->path && module->deleted)
        add_place(places, string_format("%s (deleted)", module->path));
    add_under(places, module->profile_directory, module->name);

    AUTO(owned_strings_deinit) string_array collections = {0};
    list_user_directories(options, &collections);
    array_each (directory, &collections)
        add_in_collection(places, *directory, module);
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, module->name);

    add_in_perf_cache(places, module->build_id, strcmp(module->name, "[vdso]") ? "/elf" : "/vdso");
}

void list_build_id_places(const char *build_id, const struct symbol_options *options,
                          string_array *places)
{
    if (!build_id_is_valid(build_id))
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
    AUTO_FREE char *recorded = path_directory(module->path ? module->path : path);
    AUTO_FREE char *target = name[0] == '/' ? string_copy(name) : path_join(folder, name);
    AUTO_FREE char *hidden = path_join(folder, ".debug");
    AUTO_FREE char *recorded_target = path_join(recorded, path_base(name));
    array_each (sysroot, &options->sysroots)
        add_under(places, *sysroot, name[0] == '/' ? name : NULL);
    add_place(places, string_copy(target));
    add_under(places, folder, path_base(name));
    add_under(places, hidden, path_base(name));
    add_under(places, module->profile_directory, path_base(name));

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
