/*
 * Programs built with -pg. With GMON_OUT_PREFIX every process writes a file of its own, but no file
 * says whose it is: it is matched to a program by where its histogram ends.
 */
#include <unistd.h>

#include "base/files.h"
#include "load/read.h"
#include "model/merge.h"
#include "record/collectors/collector.h"
#include "sources/folder.h"
#include "sources/tool.h"
#include "symbols/binary/open.h"

struct candidate {
    char *path;
    uint64_t code_size; /* as its histogram spans it; 0 if it is stripped */
    bool is_guess;      /* it only lies nearby; the command does not name it */
    bool forks;
};

/* The processes that ran one program. */
struct family {
    uint64_t code_size;
    ARRAY(struct profile *) members;
};

struct gathering {
    const struct session *session;
    ARRAY(struct candidate) candidates;
    bool has_guesses;
    ARRAY(struct family) families;
};

static void gathering_deinit(struct gathering *gathering)
{
    array_each (candidate, &gathering->candidates)
        free(candidate->path);
    array_each (family, &gathering->families) {
        array_each (member, &family->members)
            profile_destroy(*member);
        free(family->members.items);
    }
    free(gathering->candidates.items);
    free(gathering->families.items);
}

static struct error *prepare_gmon(struct session *session)
{
    const char *program = session->options->program;
    if (program && access(program, R_OK) != 0)
        return error_errno("%s", program);
    environment_set(&session->environment, "GMON_OUT_PREFIX", "%s/gmon.out", session->scratch);
    return NULL;
}

static uint64_t code_size_of(const struct binary *program)
{
    const uint64_t alignment = 4;
    array_each (symbol, &program->symbols)
        if (strcmp(symbol->name, "etext") == 0 && program->segments.count)
            return (symbol->address - program->segments.items[0].address + alignment - 1) &
                   ~(alignment - 1);
    return 0;
}

static void consider(struct gathering *gathering, const char *path, bool is_guess)
{
    AUTO_FREE char *absolute = path ? realpath(path, NULL) : NULL;
    if (!absolute || access(absolute, X_OK) != 0 || !binary_recognize(absolute))
        return;
    array_each (known, &gathering->candidates)
        if (strcmp(known->path, absolute) == 0)
            return;
    AUTO(binary_release) struct binary *program = NULL;
    error_destroy(binary_open(absolute, &program));
    if (program && binary_mentions(program, "_mcleanup"))
        array_push(&gathering->candidates,
                   (struct candidate){string_copy(absolute), code_size_of(program), is_guess,
                                      binary_mentions(program, "fork")});
}

/* Also the words within a word, as in `sh -c './prog input'`. */
static void consider_command(struct gathering *gathering)
{
    consider(gathering, gathering->session->options->program, false);
    consider(gathering, gathering->session->path, false);
    array_each (word, gathering->session->command) {
        for (const char *at = *word; *at;) {
            size_t length = strcspn(at, " \t\n;&|()<>'\"");
            AUTO_FREE char *name = string_copy_n(at, length);
            AUTO_FREE char *path = length ? tool_find(name) : NULL;
            consider(gathering, path, false);
            at += MAX(length, 1);
        }
        consider(gathering, *word, false);
    }
}

static void consider_neighbours(struct gathering *gathering)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    AUTO_FREE char *folder = path_directory(gathering->session->path);
    error_destroy(folder_list(".", &files));
    if (!starts_with(folder, "/usr/") && !starts_with(folder, "/bin"))
        error_destroy(folder_list(folder, &files));
    array_each (file, &files)
        consider(gathering, *file, true);
    gathering->has_guesses = true;
}

/* A guess must be the only one that fits. A stripped program fits if nothing else does. */
static const struct candidate *best_fit(const struct gathering *gathering, uint64_t code_size)
{
    const struct candidate *guess = NULL;
    const struct candidate *stripped = NULL;
    size_t guesses = 0;
    array_each (candidate, &gathering->candidates) {
        if (!candidate->code_size && !candidate->is_guess && !stripped)
            stripped = candidate;
        if (candidate->code_size != code_size)
            continue;
        if (!candidate->is_guess)
            return candidate;
        guess = candidate;
        guesses++;
    }
    return guesses == 1 ? guess : stripped;
}

static const struct candidate *find_owner(struct gathering *gathering, uint64_t code_size)
{
    if (!best_fit(gathering, code_size) && !gathering->has_guesses)
        consider_neighbours(gathering);
    const struct candidate *owner = best_fit(gathering, code_size);
    if (!owner)
        warnings_note(gathering->session->warnings,
                      "a gmon file does not say which program wrote it; name that with --program");
    else if (owner->is_guess)
        warnings_note(gathering->session->warnings,
                      "taking %s for a program that the command started, since its size fits the "
                      "profile; --program names another",
                      owner->path);
    return owner;
}

static struct error *add_to_family(struct gathering *gathering, const char *file)
{
    const struct session *session = gathering->session;
    struct profile *profile;
    TRY(read_profile(file, &session->load->read, session->warnings, &profile));
    const struct histogram *histogram = profile->histograms.items;
    uint64_t code_size = profile->histograms.count ? histogram->high - histogram->low : 0;
    size_t id = 0;
    while (id < gathering->families.count && gathering->families.items[id].code_size != code_size)
        id++;
    if (id == gathering->families.count)
        array_push(&gathering->families, (struct family){.code_size = code_size});
    array_push(&gathering->families.items[id].members, profile);
    return NULL;
}

static bool is_contained(const struct histogram *part, const struct histogram *whole)
{
    size_t at = 0;
    array_each (bin, &part->bins) {
        while (at < whole->bins.count && whole->bins.items[at].index < bin->index)
            at++;
        if (at == whole->bins.count || whole->bins.items[at].index != bin->index ||
            whole->bins.items[at].ticks < bin->ticks)
            return false;
    }
    return true;
}

/* A forked child inherits its parent's ticks but not the timer, so all its ticks are copies. */
static void drop_inherited_ticks(const struct session *session, const struct family *family)
{
    struct histogram *parent = family->members.items[0]->histograms.items;
    array_each (member, &family->members)
        if (histogram_ticks((*member)->histograms.items) > histogram_ticks(parent))
            parent = (*member)->histograms.items;
    array_each (member, &family->members) {
        struct histogram *histogram = (*member)->histograms.items;
        if (histogram == parent || !is_contained(histogram, parent))
            continue;
        histogram->bins.count = 0;
        warnings_note(
            session->warnings,
            "the program forked: calls made before a fork count once in each process, and "
            "a child's time is sampled only if it calls exec");
    }
}

static struct error *load_family(struct gathering *gathering, const struct family *family,
                                 struct profile **profile)
{
    const struct session *session = gathering->session;
    const struct candidate *owner = find_owner(gathering, family->code_size);
    if (owner && owner->forks && family->code_size)
        drop_inherited_ticks(session, family);
    AUTO(draft_deinit) struct draft draft = {0};
    struct profile *sum = profile_create();
    TRY(batches_add(&draft.batches, sum, session->warnings));
    array_each (member, &family->members)
        TRY(profile_merge(sum, *member, 1, session->warnings));
    if (owner)
        TRY(bindings_give(&draft.programs, owner->path));
    return finish_draft(session, &draft, profile);
}

static struct error *gather_gmon(struct session *session, const string_array *files,
                                 struct profile **profile)
{
    AUTO(gathering_deinit) struct gathering gathering = {.session = session};
    consider_command(&gathering);
    if (!files->count && !gathering.candidates.count && !session->child.signal)
        return error_create("no profile was written: %s was not built with -pg, and started no "
                            "program that was; compile and link with -pg, or record without --gmon",
                            session->name);
    if (!files->count)
        return error_no_profile(session, "-pg code");
    array_each (file, files)
        TRY(add_to_family(&gathering, *file));
    *profile = profile_create();
    array_each (family, &gathering.families) {
        AUTO(profile_release) struct profile *named = NULL;
        TRY(load_family(&gathering, family, &named));
        TRY(profile_merge(*profile, named, 1, session->warnings));
    }
    return NULL;
}

const struct collector gmon_collector = {
    .prepare = prepare_gmon,
    .gather = gather_gmon,
    .coverage_advice = "-pg samples only the program's own code, not shared libraries or forked "
                       "children; the default collector sees those too",
};
