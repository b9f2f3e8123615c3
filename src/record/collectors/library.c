/* One shared library through LD_PROFILE, in a fresh folder: the loader adds to old files. */
#include "base/files.h"
#include "base/lines.h"
#include "record/collectors/collector.h"
#include "sources/tool.h"
#include "symbols/binary/open.h"

/* The user may give the library's path instead. The caller frees the result. */
static char *find_soname(const char *library)
{
    AUTO(binary_release) struct binary *binary = NULL;
    if (strchr(library, '/'))
        error_destroy(binary_open(library, &binary));
    return string_copy(binary && binary->soname ? binary->soname : path_base(library));
}

static struct error *prepare_library(struct session *session)
{
    TRY(require_dynamic(session, "--library needs a program that uses shared libraries"));
    AUTO_FREE char *soname = find_soname(session->options->library);
    environment_set(&session->environment, "LD_PROFILE", "%s", soname);
    environment_set(&session->environment, "LD_PROFILE_OUTPUT", "%s", session->scratch);
    return NULL;
}

/* Only the loader knows where the program's own run paths lead. The caller frees the result. */
static char *library_of_program(const char *program, const char *soname)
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

static char *find_file(const struct session *session)
{
    const char *library = session->options->library;
    if (strchr(library, '/'))
        return string_copy(library);
    char *path = session->program ? library_of_program(session->path, library) : NULL;
    if (!path)
        path = find_library(session, library);
    return !path && is_regular_file(library) ? string_copy(library) : path;
}

static struct error *gather_library(struct session *session, const string_array *files,
                                    struct profile **profile)
{
    if (session->child.signal == SIGPROF && !files->count)
        return error_no_profile(session, "the loader");
    AUTO_FREE char *file = find_file(session);
    if (!files->count && file)
        return error_create(
            "no profile was written: either %s did not load %s, or that library has "
            "no PLT (it calls no other, or was built with -fno-plt), which the "
            "loader needs; record without --library and use --focus",
            session->name, file);
    if (!files->count)
        return error_create("no profile was written: %s loaded no library with the soname %s; "
                            "`ldd` lists the sonames that a program needs",
                            session->name, session->options->library);
    AUTO_FREE char *absolute = file ? realpath(file, NULL) : NULL;
    return load_files(session, files, absolute, profile);
}

const struct collector library_collector = {.prepare = prepare_library, .gather = gather_library};
