#include "symbols/library_search.h"

#include <elf.h>
#include <glob.h>
#include <unistd.h>

#include "base/files.h"
#include "base/lines.h"

enum { MAX_CONFIGURATION_FILES = 256, MAX_CONFIGURATION_SIZE = 1 << 20 };

static void add_copy(string_array *list, struct text text)
{
    if (text.length)
        array_push(list, string_copy_n(text.data, text.length));
}

static void add_path_list(string_array *folders, const char *list)
{
    for (struct text rest = text_of(list ? list : ""); rest.length;)
        add_copy(folders, text_take_until(&rest, ':'));
}

static void add_matches(string_array *files, struct text pattern)
{
    AUTO_FREE char *full =
        string_format("%s%.*s", text_starts_with(pattern, "/") ? "" : "/etc/", TEXT_ARGS(pattern));
    glob_t matches = {0};
    if (glob(full, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            add_copy(files, text_of(matches.gl_pathv[i]));
    globfree(&matches);
}

static void add_configured(string_array *folders)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    add_copy(&files, text_of("/etc/ld.so.conf"));
    for (size_t i = 0; i < MIN(files.count, MAX_CONFIGURATION_FILES); i++) {
        AUTO(buffer_deinit) struct buffer contents = {0};
        error_destroy(read_regular_file(files.items[i], MAX_CONFIGURATION_SIZE, &contents));
        for (struct lines lines = lines_of(text_of(buffer_string(&contents)));
             lines_next_content(&lines);) {
            struct text line = text_take_until(&lines.line, '#');
            if (text_take(&line, "include "))
                add_matches(&files, text_trim(line));
            else
                add_copy(folders, text_trim(line));
        }
    }
}

static bool is_suitable(const char *path, struct encoding encoding)
{
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file(path, &fd));
    uint8_t start[EI_NIDENT];
    if (fd < 0 || read(fd, start, sizeof start) != sizeof start ||
        memcmp(start, ELFMAG, SELFMAG) != 0)
        return false;
    return !encoding.word_size || (encoding.word_size == (start[EI_CLASS] == ELFCLASS64 ? 8 : 4) &&
                                   encoding.big_endian == (start[EI_DATA] == ELFDATA2MSB));
}

char *library_find(const char *name, struct encoding encoding)
{
    AUTO(owned_strings_deinit) string_array folders = {0};
    add_path_list(&folders, getenv("LD_LIBRARY_PATH"));
    add_configured(&folders);
    add_path_list(&folders, "/lib64:/usr/lib64:/lib:/usr/lib");
    array_each (folder, &folders) {
        char *path = path_join(*folder, name);
        if (is_suitable(path, encoding))
            return path;
        free(path);
    }
    return NULL;
}
