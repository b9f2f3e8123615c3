#include "symbols/find/library_search.h"

#include <elf.h>
#include <glob.h>
#include <unistd.h>

#include "base/files.h"
#include "base/lines.h"
#include "symbols/find/search_paths.h"

/* By their real paths, so that a file that includes itself is read once. */
static void add_matches(string_array *files, struct text pattern)
{
    AUTO_FREE char *full =
        string_format("%s%.*s", text_starts_with(pattern, "/") ? "" : "/etc/", TEXT_ARGS(pattern));
    glob_t matches = {0};
    size_t count = glob(full, 0, NULL, &matches) == 0 ? matches.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        char *path = realpath(matches.gl_pathv[i], NULL);
        if (path)
            add_place(files, path);
    }
    globfree(&matches);
}

static void add_configured(string_array *folders)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    add_matches(&files, text_of("ld.so.conf"));
    for (size_t i = 0; i < files.count; i++) {
        AUTO(buffer_deinit) struct buffer contents = {0};
        error_destroy(read_regular_file(files.items[i], UINT64_MAX, &contents));
        for (struct lines lines = lines_of(text_of(buffer_string(&contents)));
             lines_next_content(&lines);) {
            struct text line = text_trim(text_take_until(&lines.line, '#'));
            if (text_take(&line, "include "))
                add_matches(&files, text_trim(line));
            else
                add_place(folders, string_copy_n(line.data, line.length));
        }
    }
}

static bool is_suitable(const char *path, struct encoding encoding, uint16_t machine)
{
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file(path, &fd));
    uint8_t start[offsetof(Elf32_Ehdr, e_version)];
    if (fd < 0 || read(fd, start, sizeof start) != sizeof start ||
        memcmp(start, ELFMAG, SELFMAG) != 0)
        return false;
    struct encoding own = {start[EI_CLASS] == ELFCLASS64 ? 8 : 4, start[EI_DATA] == ELFDATA2MSB};
    struct cursor in = cursor_of((struct bytes){start, sizeof start}, own);
    cursor_seek(&in, offsetof(Elf32_Ehdr, e_machine));
    return (!machine || machine == cursor_u16(&in)) &&
           (!encoding.word_size ||
            (encoding.word_size == own.word_size && encoding.big_endian == own.big_endian));
}

char *library_find(const char *name, struct encoding encoding, uint16_t machine)
{
    AUTO(owned_strings_deinit) string_array folders = {0};
    add_path_list(&folders, getenv("LD_LIBRARY_PATH"));
    add_configured(&folders);
    add_path_list(&folders, "/lib64:/usr/lib64:/lib:/usr/lib");
    array_each (folder, &folders) {
        char *path = path_join(*folder, name);
        if (is_suitable(path, encoding, machine))
            return path;
        free(path);
    }
    return NULL;
}
