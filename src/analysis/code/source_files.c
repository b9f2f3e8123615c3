#include "analysis/code/source_files.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/lines.h"

enum {
    MAX_SOURCE_SIZE = 32 << 20,
    MAX_ALL_SOURCES_SIZE = 512 << 20,
    MAX_FOLDERS = 16,        /* to search besides the recorded path */
    MAX_KEPT_COMPONENTS = 12 /* of a path, when looking for it in those */
};

static const char extensions[] =
    "c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii inc inl ipp tcc tpp txx def cppm ixx m mm cu cuh "
    "cl hip ispc s sx asm rs go zig d di nim v odin swift cr f for ftn f77 f90 f95 f03 f08 adb ads "
    "pas pp cob cbl mod ml mli hs lhs y yy l ll lex rl re vala java kt scala clj groovy cs fs js "
    "mjs cjs jsx ts mts cts tsx py pyx pxd pxi rb lua jl r pl pm php dart erl ex exs el lisp scm";

static bool has_source_name(const char *path)
{
    if (path_base(path)[0] == '.') /* hidden files hold settings, even one such as .env.js */
        return false;
    const char *dot = strrchr(path_base(path), '.');
    /* Headers such as <vector> have no extension. They must pass has_directive() too. */
    if (!dot)
        return strstr(path, "/include/") != NULL;
    for (struct text rest = text_of(extensions); rest.length;) {
        struct text known = text_take_word(&rest);
        if (strlen(dot + 1) == known.length && strncasecmp(dot + 1, known.data, known.length) == 0)
            return true;
    }
    return false;
}

/* Code that only mentions a key's first line has it between quotes. */
static bool begins_private_key(struct text line)
{
    line = text_trim(line);
    return (text_starts_with(line, "-----BEGIN") && text_find(line, "PRIVATE KEY")) ||
           text_ends_with(line, "PRIVATE KEY-----");
}

/* NULL, or why the contents are not to be shown. */
static const char *split_lines(struct source_file *file)
{
    struct text text = {buffer_string(&file->contents), file->contents.size};
    if (memchr(text.data, 0, text.length))
        return "does not hold source code";
    if (text_starts_with(text, "\xef\xbb\xbf"))
        text = text_after(text, 3);
    for (struct lines lines = lines_of(text); lines_next(&lines);) {
        if (begins_private_key(lines.line))
            return "holds a private key";
        array_push(&file->lines, lines.line);
    }
    return NULL;
}

static bool has_directive(const struct source_file *file)
{
    array_each (line, &file->lines)
        if (text_starts_with(*line, "#include") || text_starts_with(*line, "#ifndef") ||
            text_starts_with(*line, "#pragma"))
            return true;
    return false;
}

/* NULL if `real`, a path without links, has been read into `file`; else why not. */
static const char *read_source(struct source_files *files, const char *real,
                               struct source_file *file)
{
    struct stat status;
    if (stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return "is not a regular file";
    if (!has_source_name(real))
        return "is not named like source code";
    if (status.st_size > MAX_SOURCE_SIZE)
        return "is larger than the limit of 32 MiB for a source file";
    if (files->bytes_read + (uint64_t)status.st_size > MAX_ALL_SOURCES_SIZE)
        return "would pass the limit of 512 MiB for all source files";
    files->bytes_read += (uint64_t)status.st_size;
    file->status = status;
    file->contents.size = file->lines.count = 0;

    struct error *error = read_regular_file(real, MAX_SOURCE_SIZE, &file->contents);
    error_destroy(error);
    if (error)
        return "cannot be read";
    const char *problem = split_lines(file);
    if (!problem && !strchr(path_base(real), '.') && !has_directive(file))
        problem = "does not hold source code";
    if (problem)
        file->lines.count = 0;
    return problem;
}

/* Takes over `path`. Does nothing once the file has been found. */
static void try_path(struct source_files *files, struct source_file *file, enum source_route route,
                     char *path)
{
    AUTO_FREE char *real = file->path ? NULL : realpath(path, NULL);
    if (real)
        file->problem = read_source(files, real, file);
    if (real && !file->problem) {
        file->path = path;
        file->route = route;
    } else {
        free(path);
    }
}

/* OLD matches whole components. An empty OLD matches every path. */
static void try_map(struct source_files *files, struct source_file *file, const char *recorded,
                    const char *map)
{
    struct text new = text_of(map);
    struct text old = text_take_until(&new, '=');
    while (text_ends_with(old, "/"))
        old.length--;
    if (strncmp(recorded, old.data, old.length) != 0)
        return;
    const char *rest = recorded + old.length;
    /* A path that climbs out of NEW goes where the profile says, not where the user did. */
    AUTO_FREE char *inside = path_normalize(rest + strspn(rest, "/"));
    enum source_route route = starts_with(inside, "../") ? SOURCE_GUESSED : SOURCE_MAPPED;
    if (!*rest)
        try_path(files, file, route, string_copy(new.data));
    else if (*rest == '/' || !old.length)
        try_path(files, file, route, path_join(new.length ? new.data : ".", rest));
}

static void try_folders(struct source_files *files, struct source_file *file, const char *recorded)
{
    while (starts_with(recorded, "./"))
        recorded += 2;
    size_t components = 1;
    for (const char *at = recorded; *at; at++)
        components += *at == '/';
    for (const char *tail = recorded; components && !file->path; components--) {
        if (components <= MAX_KEPT_COMPONENTS)
            array_each (folder, &files->folders)
                try_path(files, file,
                         tail == recorded && *tail != '/' ? SOURCE_RECORDED : SOURCE_GUESSED,
                         strcmp(*folder, ".") == 0 && *tail != '/' ? string_copy(tail)
                                                                   : path_join(*folder, tail));
        tail = strchrnul(tail, '/') + 1;
    }
}

const struct source_file *source_files_get(struct source_files *files, const char *recorded)
{
    uint32_t id = string_pool_id(&files->names, text_of(recorded ? recorded : ""));
    if (id < files->of_name.count)
        return files->of_name.items[id];
    struct source_file *file = allocate_zeroed(1, sizeof *file);
    array_push(&files->of_name, file);
    file->problem = "was not found";
    if (!recorded)
        return file;
    array_each (map, files->maps)
        try_map(files, file, recorded, *map);
    try_path(files, file, SOURCE_RECORDED, string_copy(recorded));
    try_folders(files, file, recorded);
    return file;
}

void source_files_add_folder(struct source_files *files, const char *folder)
{
    bool wanted = files->folders.count < MAX_FOLDERS;
    array_each (known, &files->folders)
        wanted &= strcmp(*known, folder) != 0;
    if (wanted)
        array_push(&files->folders, string_copy(folder));
}

static void add_folder_of(struct source_files *files, const char *path)
{
    AUTO_FREE char *folder = path_directory(path);
    source_files_add_folder(files, folder);
}

void source_files_init(struct source_files *files, const struct profile *profile,
                       const struct bindings *bindings, const string_array *maps)
{
    *files = (struct source_files){.maps = maps};
    uint32_t program = profile_main_module(profile);
    const struct binary *binary = bindings && program < bindings->of_module.count
                                      ? bindings->of_module.items[program].binary
                                      : NULL;
    if (binary)
        add_folder_of(files, binary->path);
    if (profile->origins.count)
        add_folder_of(files, profile->origins.items[0].name);
    add_folder_of(files, ".");
    if (bindings)
        array_each (given, &bindings->given)
            add_folder_of(files, (*given)->path);
    if (binary) { /* programs are often built in a folder inside their sources */
        AUTO_FREE char *folder = path_directory(binary->path);
        AUTO_FREE char *above = path_join(folder, "../.");
        add_folder_of(files, above);
    }
}

void source_files_deinit(struct source_files *files)
{
    array_each (file, &files->of_name) {
        buffer_deinit(&(*file)->contents);
        free((*file)->lines.items);
        free((*file)->path);
        free(*file);
    }
    free(files->of_name.items);
    owned_strings_deinit(&files->folders);
    string_pool_deinit(&files->names);
    *files = (struct source_files){0};
}

struct error *source_maps_check(const string_array *maps)
{
    array_each (map, maps)
        if (!strchr(*map, '='))
            return error_usage("--source-map '%s': write it as OLD=NEW, such as /build/src=./src",
                               *map);
    return NULL;
}
