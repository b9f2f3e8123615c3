#include "symbols/find/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/files.h"
#include "base/optional_library.h"
#include "symbols/binary/binary.h"

struct api {
    __typeof__(debuginfod_begin) *debuginfod_begin;
    __typeof__(debuginfod_end) *debuginfod_end;
    __typeof__(debuginfod_find_executable) *debuginfod_find_executable;
    __typeof__(debuginfod_find_debuginfo) *debuginfod_find_debuginfo;
};

static const struct library_function functions[] = {
    LIBRARY_FUNCTION(struct api, debuginfod_begin),
    LIBRARY_FUNCTION(struct api, debuginfod_end),
    LIBRARY_FUNCTION(struct api, debuginfod_find_executable),
    LIBRARY_FUNCTION(struct api, debuginfod_find_debuginfo),
};

static const struct optional_library library = {
    {"libdebuginfod.so.1"}, "DEBUGINFOD_URLS", functions, COUNT_OF(functions)};

char *debuginfod_fetch(enum debuginfod_file kind, const char *build_id, string_array *tried)
{
    if (!debuginfod_is_asked_for() || !build_id_is_valid(build_id))
        return NULL;
    struct api api;
    struct error *error = optional_library_load(&library, &api);
    if (error) {
        array_push(tried, string_copy(error->message));
        error_destroy(error);
        return NULL;
    }
    debuginfod_client *client = api.debuginfod_begin();
    if (!client) {
        array_push(tried, string_copy("debuginfod: its client cannot start"));
        return NULL;
    }
    char *path = NULL;
    __typeof__(debuginfod_find_debuginfo) *find =
        kind == DEBUGINFOD_PROGRAM ? api.debuginfod_find_executable : api.debuginfod_find_debuginfo;
    AUTO(close_fd) int fd = find(client, (const unsigned char *)build_id, 0, &path);
    api.debuginfod_end(client);
    if (fd >= 0)
        return path;
    array_push(tried,
               string_format("debuginfod: %s", fd == -ENOENT ? "no server has it" : strerror(-fd)));
    return NULL;
}
