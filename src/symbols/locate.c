#include "symbols/locate.h"

#include <dirent.h>

#include "base/files.h"
#include "symbols/debug_files.h"
#include "symbols/debuginfod.h"
#include "symbols/library_search.h"
#include "symbols/search_paths.h"

struct locator {
    struct bindings *bindings;
    const struct module_evidence *evidence;
    const struct symbol_options *options;
    const struct module *module;
    struct binding *binding;
};

/* A library is mapped as libx.so.1.2.3 but calls itself libx.so.1. */
static bool is_named(const struct binary *binary, const struct module *module)
{
    const char *soname = binary->soname;
    if (!module->path)
        return false;
    if (strcmp(path_base(binary->path), module->name) == 0)
        return true;
    return soname && *soname && starts_with(module->name, soname) &&
           (!module->name[strlen(soname)] || module->name[strlen(soname)] == '.');
}

static bool is_library_name(const char *name)
{
    return text_ends_with(text_of(name), ".so") || strstr(name, ".so.");
}

enum claim { CLAIM_NONE, CLAIM_IF_IT_FITS, CLAIM_AS_PROGRAM, CLAIM_BY_NAME, CLAIM_BY_ID };

/* How strongly a file that the user gave asks to stand for the module. */
static enum claim claim_of(const struct locator *locator, const struct binary *binary)
{
    const struct module *module = locator->module;
    const struct profile *profile = locator->evidence->profile;
    if (binary_has_build_id(binary, module->build_id))
        return CLAIM_BY_ID;
    array_each (other, &profile->modules)
        if (binary_has_build_id(binary, other->build_id))
            return CLAIM_NONE;
    if (binary->is_debug_only || !binary->sections.count || !module_is_file(module))
        return CLAIM_NONE;
    if (is_named(binary, module))
        return CLAIM_BY_NAME;
    array_each (other, &profile->modules)
        if (is_named(binary, other))
            return CLAIM_NONE;
    if (module->is_main && (!binary->is_library || profile->modules.count == 1))
        return CLAIM_AS_PROGRAM;
    return binary->is_library == is_library_name(module->name) ? CLAIM_IF_IT_FITS : CLAIM_NONE;
}

/* A front end that was given its one program takes it as it is. */
static struct fit fit_of(const struct locator *locator, const struct binary *binary)
{
    const struct bindings *bindings = locator->bindings;
    if (locator->options->bind_only && bindings->given.count == 1 &&
        bindings->given.items[0] == binary)
        return (struct fit){FIT_UNKNOWN};
    return assess_fit(locator->evidence, binary);
}

static void choose_given(const struct locator *locator)
{
    struct binding *binding = locator->binding;
    struct fit best = {0};
    unsigned best_rank = 0;
    array_each (binary, &locator->bindings->given) {
        enum claim claim = claim_of(locator, *binary);
        struct fit fit = claim ? fit_of(locator, *binary) : (struct fit){0};
        if (!claim || (claim == CLAIM_IF_IT_FITS && fit.verdict < FIT_LIKELY))
            continue;
        unsigned rank = fit.verdict * 16 + claim * 2 + !(*binary)->is_debug_only;
        if (rank > best_rank) {
            best_rank = rank;
            best = fit;
            binding->binary = *binary;
        }
    }
    binding->given = binding->binary != NULL;
    binding->bias = best.bias;
    if (binding->given && best.verdict == FIT_WRONG)
        binding->mismatch = string_copy(best.reason);
}

static void accept(const struct locator *locator, struct binary *binary, struct fit fit)
{
    array_push(&locator->bindings->found, binary);
    locator->binding->binary = binary;
    locator->binding->bias = fit.bias;
    free(locator->binding->mismatch);
    free(locator->binding->wrong_path);
    locator->binding->mismatch = locator->binding->wrong_path = NULL;
}

static void try_place(const struct locator *locator, const char *path)
{
    struct binding *binding = locator->binding;
    struct binary *binary = path && !binding->binary ? try_binary(path, &binding->tried) : NULL;
    if (!binary)
        return;
    struct fit fit = fit_of(locator, binary);
    const struct module *module = locator->module;
    if (fit.verdict == FIT_UNKNOWN && module->deleted && strcmp(path, module->path) == 0)
        fit = fit_wrong("the file that ran was deleted, and nothing shows that this is the same");
    if (fit.verdict != FIT_WRONG) {
        accept(locator, binary, fit);
        return;
    }
    array_push(&binding->tried, string_format("%s: another build: %s", path, fit.reason));
    if (!binding->mismatch) {
        binding->mismatch = string_copy(fit.reason);
        binding->wrong_path = string_copy(path);
    }
    binary_destroy(binary);
}

/* A debug file alone still names everything. */
static void try_debug_files(const struct locator *locator)
{
    const struct module *module = locator->module;
    struct binding *binding = locator->binding;
    AUTO(owned_strings_deinit) string_array places = {0};
    list_build_id_places(module->build_id, locator->options, &places);
    array_each (place, &places)
        try_place(locator, *place);
    for (int kind = DEBUGINFOD_PROGRAM; kind <= DEBUGINFOD_DEBUG_DATA && !binding->binary; kind++) {
        AUTO_FREE char *path = debuginfod_fetch(kind, module->build_id, &binding->tried);
        try_place(locator, path);
    }
    array_each (given, &locator->bindings->given) {
        bool is_for_module = starts_with(path_base((*given)->path), module->name) ||
                             (module->is_main && locator->bindings->given.count == 1);
        if (!binding->binary && (*given)->is_debug_only && is_for_module &&
            fit_of(locator, *given).verdict != FIT_WRONG) {
            binding->binary = *given;
            binding->given = true;
            free(binding->mismatch);
            binding->mismatch = NULL;
        }
    }
}

static void search_places(const struct locator *locator)
{
    const struct module *module = locator->module;
    AUTO(owned_strings_deinit) string_array places = {0};
    list_program_places(module, locator->options, &places);
    array_each (place, &places)
        try_place(locator, *place);
    if (!locator->binding->binary && module->path && !strchr(module->path, '/') &&
        is_library_name(module->path)) {
        AUTO_FREE char *path = library_find(module->path, locator->evidence->profile->encoding);
        try_place(locator, path);
    }
}

static bool is_same_program(const struct binary *a, const struct binary *b)
{
    if (a->build_id || b->build_id)
        return binary_has_build_id(a, b->build_id);
    array_each (section, &a->sections) {
        struct bytes code = binary_code(b, section->address);
        if (section->code && section->size &&
            (code.size != section->size || memcmp(code.data, section->code, code.size) != 0))
            return false;
    }
    return true;
}

/* The programs of one folder that fit best. */
struct contest {
    struct binary *best;
    struct fit fit;
    unsigned rank;
    char *rival; /* a different program that fits as well */
};

static void enter_contest(const struct locator *locator, struct contest *contest, const char *path)
{
    struct encoding encoding = locator->evidence->profile->encoding;
    AUTO(binary_release) struct binary *binary = NULL;
    error_destroy(binary_open(path, &binary));
    if (!binary || binary->is_debug_only || !binary->segments.count ||
        binary->encoding.word_size != encoding.word_size ||
        binary->encoding.big_endian != encoding.big_endian)
        return;
    struct fit fit = assess_fit(locator->evidence, binary);
    if (fit.verdict < FIT_LIKELY) {
        array_push(&locator->binding->tried,
                   string_format("%s: does not fit: %s", path,
                                 fit.verdict == FIT_WRONG ? fit.reason
                                                          : "nothing ties it to the profile"));
        if (!locator->binding->mismatch && fit.verdict == FIT_WRONG &&
            binary_mentions(binary, "_mcleanup")) {
            locator->binding->mismatch = string_copy(fit.reason);
            locator->binding->wrong_path = string_copy(path);
        }
        return;
    }
    unsigned rank = fit.verdict * 4 + !fit.bias * 2 + !binary->is_library;
    if (rank == contest->rank && !is_same_program(binary, contest->best)) {
        free(contest->rival);
        contest->rival = string_copy(path);
    } else if (rank > contest->rank || (rank == contest->rank && contest->best->stripped)) {
        char *rival = rank == contest->rank ? contest->rival : NULL;
        if (!rival)
            free(contest->rival);
        binary_destroy(contest->best);
        *contest = (struct contest){binary, fit, rank, rival};
        binary = NULL;
    }
}

/* A gmon file does not name its program. */
static void search_beside(const struct locator *locator)
{
    const char *directory = locator->module->profile_directory;
    struct dirent **entries = NULL;
    int count = directory ? scandir(directory, &entries, NULL, alphasort) : 0;
    struct contest contest = {0};
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(directory, entries[i]->d_name);
        enter_contest(locator, &contest, path);
        free(entries[i]);
    }
    free(entries);
    if (contest.rival) {
        array_push(&locator->binding->tried,
                   string_format("%s: fits, but so does %s", contest.best->path, contest.rival));
        binary_release(&contest.best);
        free(contest.rival);
    }
    if (contest.best)
        accept(locator, contest.best, contest.fit);
    else if (directory)
        array_push(&locator->binding->tried,
                   string_format("%s: no one program in this folder fits", directory));
}

void locate_module(struct bindings *bindings, const struct module_evidence *evidence,
                   const struct symbol_options *options)
{
    const struct module *module = &evidence->profile->modules.items[evidence->module];
    struct binding *binding = &bindings->of_module.items[evidence->module];
    struct locator locator = {bindings, evidence, options, module, binding};
    choose_given(&locator);
    if (binding->binary || (!module_is_file(module) && !module->build_id))
        return;
    if (module->path || module->build_id)
        search_places(&locator);
    else if (evidence->profile->evidence == EVIDENCE_COUNTED_ARCS)
        search_beside(&locator);
    try_debug_files(&locator);
}
