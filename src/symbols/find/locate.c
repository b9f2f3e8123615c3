#include "symbols/find/locate.h"

#include "base/files.h"
#include "symbols/find/beside.h"
#include "symbols/find/debuginfod.h"
#include "symbols/find/library_search.h"
#include "symbols/find/search_paths.h"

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

static enum claim direct_claim(const struct binary *binary, const struct module *module)
{
    if (binary_has_build_id(binary, module->build_id))
        return CLAIM_BY_ID;
    return module_is_file(module) && is_named(binary, module) ? CLAIM_BY_NAME : CLAIM_NONE;
}

static void update_claims(struct bindings *bindings, const struct profile *profile)
{
    while (bindings->given_claims.count < bindings->given.count) {
        array_push(&bindings->given_claims, CLAIM_NONE);
        bindings->claimed_modules = 0;
    }
    for (; bindings->claimed_modules < profile->modules.count; bindings->claimed_modules++) {
        for (size_t i = 0; i < bindings->given.count; i++) {
            uint32_t claim = direct_claim(bindings->given.items[i],
                                          &profile->modules.items[bindings->claimed_modules]);
            bindings->given_claims.items[i] = MAX(bindings->given_claims.items[i], claim);
        }
    }
}

/* How strongly a file that the user gave asks to stand for this module, and not for another. */
static enum claim claim_of(const struct locator *locator, size_t given)
{
    const struct binary *binary = locator->bindings->given.items[given];
    const struct module *module = locator->module;
    const struct profile *profile = locator->evidence->profile;
    enum claim claim = direct_claim(binary, module);
    if (claim == CLAIM_BY_ID)
        return claim;
    if (claim < locator->bindings->given_claims.items[given] || binary->is_debug_only ||
        !binary->sections.count || !module_is_file(module))
        return CLAIM_NONE;
    if (claim)
        return claim;
    if (module->is_main && (!binary->is_library || profile->modules.count == 1))
        return CLAIM_AS_PROGRAM;
    return binary->is_library == is_library_name(module->name) ? CLAIM_IF_IT_FITS : CLAIM_NONE;
}

static void choose_given(const struct locator *locator)
{
    struct binding *binding = locator->binding;
    struct fit best = {0};
    unsigned best_rank = 0;
    array_each (binary, &locator->bindings->given) {
        enum claim claim = claim_of(locator, (size_t)(binary - locator->bindings->given.items));
        struct fit fit = claim ? assess_fit(locator->evidence, *binary) : (struct fit){0};
        if (!claim || (claim == CLAIM_IF_IT_FITS && fit.verdict < FIT_LIKELY))
            continue;
        /* The verdict counts most, then the claim, then having the code. */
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

static void forget_mismatch(struct binding *binding)
{
    free(binding->mismatch);
    free(binding->wrong_path);
    binding->mismatch = binding->wrong_path = NULL;
}

static void accept(const struct locator *locator, struct binary *binary, struct fit fit)
{
    array_push(&locator->bindings->found, binary);
    locator->binding->binary = binary;
    locator->binding->bias = fit.bias;
    forget_mismatch(locator->binding);
}

static void try_place(const struct locator *locator, const char *path)
{
    struct binding *binding = locator->binding;
    if (!path || binding->binary)
        return;
    struct candidates *candidates = &locator->bindings->candidates;
    struct binary *binary = candidates_take(candidates, path, &binding->tried);
    if (!binary)
        return;
    struct fit fit = assess_fit(locator->evidence, binary);
    const struct module *module = locator->module;
    if (fit.verdict == FIT_UNKNOWN && module->deleted && module->path &&
        strcmp(path, module->path) == 0)
        fit = fit_wrong("the file that ran was deleted, and nothing shows that this is the same");
    if (fit.verdict != FIT_WRONG) {
        accept(locator, binary, fit);
        return;
    }
    array_push(&binding->tried, string_format("%s: another build: %s", path, fit.reason));
    binding_note_mismatch(binding, path, fit.reason);
    candidates_give_back(candidates, binary);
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
            assess_fit(locator->evidence, *given).verdict != FIT_WRONG) {
            binding->binary = *given;
            binding->given = true;
            forget_mismatch(binding);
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
        AUTO_FREE char *path = library_find(module->path, locator->evidence->profile->encoding, 0);
        try_place(locator, path);
    }
}

static void search_beside(const struct locator *locator)
{
    struct fit fit;
    struct binary *binary = find_program_beside(locator->evidence, locator->binding, &fit);
    if (binary)
        accept(locator, binary, fit);
}

void locate_module(struct bindings *bindings, const struct module_evidence *evidence,
                   const struct symbol_options *options)
{
    const struct module *module = &evidence->profile->modules.items[evidence->module];
    struct binding *binding = &bindings->of_module.items[evidence->module];
    struct locator locator = {bindings, evidence, options, module, binding};
    update_claims(bindings, evidence->profile);
    choose_given(&locator);
    if (binding->binary || (!module_is_file(module) && !module->build_id))
        return;
    if (module->path || module->build_id)
        search_places(&locator);
    else if (evidence->profile->evidence == EVIDENCE_COUNTED_ARCS)
        search_beside(&locator);
    try_debug_files(&locator);
}
