/*
 * Stands in for each part that the build left out, since its library's headers were missing
 * (cmake/libraries.cmake). Making the part fails, so the rest of its functions are never reached.
 */
#include "cli/browser/browser.h"
#include "cli/shell/line_editing.h"
#include "sources/http.h"
#include "symbols/code/disassembler.h"
#include "symbols/find/debuginfod.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define LEFT_OUT(feature, library) \
    feature " needs " library      \
            ", and this hotarc was built without it; install its headers and build again"

#ifdef WITHOUT_capstone
struct error *disassembler_create(const struct binary *binary, struct disassembler **decoder)
{
    *decoder = NULL;
    return error_create(LEFT_OUT("disassembly", "libcapstone"));
}

void disassembler_release(struct disassembler **decoder)
{
}

void disassembler_seek(struct disassembler *decoder, uint64_t start, uint64_t end)
{
    abort();
}

bool disassembler_next(struct disassembler *decoder, struct instruction *instruction)
{
    abort();
}
#endif

#ifdef WITHOUT_libcurl
struct error *http_create(const struct http_credentials *credentials, struct http **http)
{
    *http = NULL;
    return error_create(LEFT_OUT("fetching", "libcurl"));
}

void http_release(struct http **http)
{
}

struct error *http_fetch(const struct http *http, const struct http_request *request,
                         struct http_reply *reply)
{
    abort();
}
#endif

#ifdef WITHOUT_libdebuginfod
char *debuginfod_fetch(enum debuginfod_file kind, const char *build_id, string_array *tried)
{
    if (debuginfod_is_asked_for())
        array_push(tried, string_copy(LEFT_OUT("DEBUGINFOD_URLS", "libdebuginfod")));
    return NULL;
}
#endif

#ifdef WITHOUT_libedit
struct error *line_editor_create(const char *prompt, completer *complete, void *context,
                                 struct line_editor **editor)
{
    return error_create(LEFT_OUT("line editing", "libedit"));
}

void line_editor_destroy(struct line_editor *editor)
{
    abort();
}

const char *line_editor_read(struct line_editor *editor, bool *failed)
{
    abort();
}
#endif

#ifdef WITHOUT_ncursesw
struct error *browser_check(void)
{
    return error_create(LEFT_OUT("browse", "libncursesw"));
}

struct error *browse(const struct request *request, struct loaded *loaded,
                     struct warnings *warnings)
{
    abort();
}
#endif
