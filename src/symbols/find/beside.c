#include "symbols/find/beside.h"

#include <dirent.h>

#include "base/files.h"
#include "symbols/binary/open.h"

/* The programs of one folder that fit best. */
struct contest {
    struct binary *best;
    struct fit fit;
    unsigned rank;
    char *rival; /* a different program that fits as well */
};

static void enter_contest(const struct module_evidence *evidence, struct binding *binding,
                          struct contest *contest, const char *path)
{
    struct encoding encoding = evidence->profile->encoding;
    AUTO(binary_release) struct binary *binary = NULL;
    error_destroy(binary_open(path, &binary));
    if (!binary || binary->is_debug_only || !binary->segments.count ||
        binary->encoding.word_size != encoding.word_size ||
        binary->encoding.big_endian != encoding.big_endian)
        return;
    struct fit fit = assess_fit(evidence, binary);
    if (fit.verdict < FIT_LIKELY) {
        array_push(&binding->tried,
                   string_format("%s: does not fit: %s", path,
                                 fit.verdict == FIT_WRONG ? fit.reason
                                                          : "nothing ties it to the profile"));
        if (fit.verdict == FIT_WRONG && binary_mentions(binary, "_mcleanup")) /* built with -pg */
            binding_note_mismatch(binding, path, fit.reason);
        return;
    }
    /* The verdict counts most, then needing no load offset, then being a program. */
    unsigned rank = fit.verdict * 4 + !fit.bias * 2 + !binary->is_library;
    bool is_tie = contest->best && rank == contest->rank;
    if (is_tie && !binary_same_code(binary, contest->best)) {
        free(contest->rival);
        contest->rival = string_copy(path);
    } else if (rank > contest->rank || (is_tie && contest->best->stripped)) {
        char *rival = is_tie ? contest->rival : NULL;
        if (!rival)
            free(contest->rival);
        binary_destroy(contest->best);
        *contest = (struct contest){binary, fit, rank, rival};
        binary = NULL;
    }
}

struct binary *find_program_beside(const struct module_evidence *evidence, struct binding *binding,
                                   struct fit *fit)
{
    const char *directory = evidence->profile->modules.items[evidence->module].profile_directory;
    struct dirent **entries = NULL;
    int count = directory ? scandir(directory, &entries, NULL, alphasort) : 0;
    struct contest contest = {0};
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(directory, entries[i]->d_name);
        enter_contest(evidence, binding, &contest, path);
        free(entries[i]);
    }
    free(entries);
    if (contest.best && contest.rival) {
        array_push(&binding->tried,
                   string_format("%s: fits, but so does %s", contest.best->path, contest.rival));
        binary_release(&contest.best);
    }
    free(contest.rival);
    if (!contest.best && directory)
        array_push(&binding->tried,
                   string_format("%s: no one program in this folder fits", directory));
    *fit = contest.fit;
    return contest.best;
}
