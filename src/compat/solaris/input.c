#include "compat/solaris/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "load/read.h"
#include "model/merge.h"
#include "symbols/find/binder.h"
#include "symbols/find/debug_files.h"

static struct error *check_readable(const char *path, struct solaris_input *input)
{
    input->failure = FAILURE_MISSING_FILE;
    return strcmp(path, "-") == 0 || access(path, R_OK) == 0 ? NULL : error_errno("%s", path);
}

static struct error *open_program(const char *path, struct solaris_input *input)
{
    TRY(check_readable(path, input));
    input->failure = FAILURE_BAD_PROGRAM;
    TRY(bindings_give(&input->bindings, path));
    struct binary *program = input->bindings.given.items[0];
    if (program->stripped)
        debug_files_attach(program, &(string_array){0});
    if (binary_with_symbols(program)->stripped)
        warnings_add(&input->warnings, WARN_NO_SYMBOLS,
                     "%s is stripped, so time goes to the nearest exported function; give a build "
                     "with symbols",
                     path);
    return NULL;
}

static struct error *check_addable(const struct profile *first, const struct profile *more)
{
    const char *name = more->origins.items[0].name;
    if (more->evidence != EVIDENCE_COUNTED_ARCS || more->histograms.count > 1)
        return error_create("%s: not a Solaris profile; `hotarc top` reads it", name);
    if (more->histograms.count && !more->histograms.items->rate)
        return error_create("%s: the sampling rate is recorded as 0", name);
    if (more->histograms.count != first->histograms.count)
        return error_create("%s and %s: an old profile and a versioned one cannot be added",
                            first->origins.items[0].name, name);
    if (more->histograms.count &&
        !histogram_same_shape(first->histograms.items, more->histograms.items))
        return error_create("%s and %s: their histograms differ, so they are not of one build",
                            first->origins.items[0].name, name);
    return NULL;
}

static struct error *add_profile(const char *path, const struct read_options *options,
                                 struct solaris_input *input)
{
    TRY(check_readable(path, input));
    input->failure = FAILURE_BAD_PROFILE;
    AUTO(profile_release) struct profile *later = NULL;
    struct profile **profile = input->first ? &later : &input->first;
    TRY(read_profile(path, options, &input->warnings, profile));
    TRY(check_addable(input->first, *profile));
    return profile_merge(input->profile, *profile, 1, &input->warnings);
}

/* If all calls fit in one count, so does every part of them that a report or a sum shows. */
static struct error *check_calls(const struct profile *profile)
{
    uint64_t total = 0;
    array_each (arc, &profile->arcs)
        if (__builtin_add_overflow(total, arc->calls, &total))
            return error_create("%s: the call counts overflow 64 bits when added",
                                profile->origins.items[0].name);
    return NULL;
}

static bool is_newer(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && S_ISREG(second.st_mode) &&
           first.st_mtime > second.st_mtime;
}

/* Every library is numbered and listed, also one that has no samples. */
static void bind_libraries(const struct symbol_options *options, const char *profile_path,
                           struct solaris_input *input)
{
    const struct profile *profile = input->profile;
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        if (module->is_main)
            continue;
        const struct binding *binding = bindings_require(&input->bindings, profile, id, options);
        if (!binding->binary)
            warnings_add(&input->warnings, WARN_BINARY_MISSING,
                         "cannot find %s, so its samples and calls are left out; put it beside the "
                         "profile",
                         module->path);
        else if (!binding->given && is_newer(binding->binary->path, profile_path))
            warnings_note(&input->warnings,
                          "%s is newer than %s; if it was rebuilt since, its names are wrong",
                          binding->binary->path, profile_path);
    }
}

struct error *solaris_load(const char *program, const string_array *profiles,
                           struct solaris_input *input)
{
    input->progress = progress_create();
    progress_step(input->progress, "reading", 0);
    TRY(open_program(program, input));
    struct read_options options = {.encoding = input->bindings.given.items[0]->encoding,
                                   .system = SYSTEM_SOLARIS};
    input->profile = profile_create();
    array_each (path, profiles)
        TRY(add_profile(*path, &options, input));
    TRY(check_calls(input->profile));
    bind_libraries(&(struct symbol_options){0}, profiles->items[0], input);
    input->failure = FAILURE_OUTPUT;
    progress_step(input->progress, "writing the report", 0);
    return NULL;
}

int solaris_finish(const char *tool, struct solaris_input *input, struct error *error,
                   const int statuses[FAILURE_KINDS])
{
    progress_release(&input->progress);
    profile_destroy(input->profile);
    bindings_deinit(&input->bindings);
    profile_destroy(input->first);
    return print_ending(tool, &input->warnings, error, statuses[FAILURE_USAGE],
                        statuses[input->failure]);
}
