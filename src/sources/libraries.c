#include "sources/libraries.h"

#include "base/files.h"
#include "base/lines.h"
#include "sources/tool.h"

static void search_folders(const char *list, const char *soname, string_array *paths)
{
    for (struct text rest = text_of(list ? list : ""); rest.length;) {
        struct text folder = text_take_until(&rest, ':');
        AUTO_FREE char *path =
            string_format("%.*s%s/%s", TEXT_ARGS(folder), folder.length ? "" : ".", soname);
        if (is_regular_file(path))
            array_push(paths, string_copy(path));
    }
}

/* Every layout of ldconfig's cache holds the paths as plain strings. */
static void search_cache(const char *soname, string_array *paths)
{
    enum { LARGEST_CACHE = 64 << 20 };
    AUTO(buffer_deinit) struct buffer cache = {0};
    error_destroy(read_regular_file("/etc/ld.so.cache", LARGEST_CACHE, &cache));
    const char *start = buffer_string(&cache);
    for (const char *at = start; at < start + cache.size; at += strlen(at) + 1)
        if (at[0] == '/' && strcmp(path_base(at), soname) == 0 && is_regular_file(at))
            array_push(paths, string_copy(at));
}

void library_search(const char *soname, string_array *paths)
{
    search_folders(getenv("LD_LIBRARY_PATH"), soname, paths);
    search_cache(soname, paths);
    search_folders("/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib", soname, paths);
}

char *library_of_program(const char *program, const char *soname)
{
    AUTO(buffer_deinit) struct buffer listing = {0};
    error_destroy(tool_filter((const char *[]){"ldd", "--", program, NULL}, "libc-bin",
                              (struct bytes){0}, &listing));
    /* SONAME => PATH (0xADDRESS) */
    for (struct lines lines = lines_of(text_of(buffer_string(&listing))); lines_next(&lines);) {
        struct text line = lines.line;
        if (!text_take(&line, soname) || !text_take(&line, "=> "))
            continue;
        const char *end = memrchr(line.data, '(', line.length);
        line = text_trim(text_between(line.data, end ? end : line.data));
        return line.length ? string_copy_n(line.data, line.length) : NULL;
    }
    return NULL;
}
