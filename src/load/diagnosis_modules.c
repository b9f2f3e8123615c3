/* Warnings about programs: missing, stripped, of the wrong build, or loaded somewhere else. */
#include <inttypes.h>

#include "base/containers/sort.h"
#include "load/diagnosis.h"
#include "model/module_shares.h"
#include "model/runtime_modules.h"
#include "model/units.h"
#include "model/user_code.h"
#include "symbols/find/search_paths.h"

/* The shares from which a gap in the names is worth a word. */
#define NOTABLE 0.01
#define NOTABLE_IN_SYSTEM_CODE 0.10

enum { MAX_MODULE_WARNINGS = 5 };

/* One module under examination. */
struct patient {
    const struct profile *profile;
    const struct module *module;
    const struct binding *binding;
    const struct module_share *share;
};

/* "42.0% of the profile", for the caller to free. */
static char *describe_share(const struct profile *profile, struct share share)
{
    if (!share.total)
        return string_copy(profile->arcs.count ? "its call counts" : "none of the cost");
    if (share.total - share.self < NOTABLE)
        return string_format("%s of the profile", percent_format(share.self, 1).text);
    return string_format("%s of the profile, %s with what it calls",
                         percent_format(share.self, 1).text, percent_format(share.total, 1).text);
}

/* Whether enough of the module has no name. System code is expected to lack some. */
static bool matters(const struct patient *patient)
{
    struct share unnamed = patient->share->unnamed;
    if (is_system_module(patient->module) || !module_is_file(patient->module))
        return unnamed.self >= NOTABLE_IN_SYSTEM_CODE;
    if (!patient->binding->binary && patient->profile->evidence == EVIDENCE_COUNTED_ARCS)
        return true;
    return unnamed.total >= NOTABLE;
}

static bool lacks_symbols(const struct patient *patient)
{
    const struct binary *binary = patient->binding->binary;
    if (!binary_with_symbols(binary)->stripped)
        return false;
    /* Call counts are all that a short run has, and they need names too. */
    if (!patient->share->all.total && patient->profile->arcs.count)
        return !is_system_module(patient->module);
    return matters(patient);
}

static enum warning_code code_without_file(const struct patient *patient)
{
    if (!matters(patient))
        return NOTE;
    if (module_is_file(patient->module))
        return patient->binding->mismatch ? WARN_BINARY_MISMATCH : WARN_BINARY_MISSING;
    return strcmp(patient->module->name, KERNEL_MODULE) == 0 ? WARN_NO_SYMBOLS : NOTE;
}

/* The code of the warning that a module deserves, or NOTE. */
static enum warning_code code_for(const struct patient *patient)
{
    const struct binding *binding = patient->binding;
    if (!binding->needed)
        return NOTE;
    if (!binding->binary)
        return code_without_file(patient);
    if (binding->mismatch)
        return WARN_BINARY_MISMATCH;
    if (lacks_symbols(patient))
        return WARN_NO_SYMBOLS;
    if (patient->share->unnamed.self < NOTABLE_IN_SYSTEM_CODE)
        return NOTE;
    return patient->profile->histograms.count ? WARN_UNMAPPED : WARN_NO_SYMBOLS;
}

static void warn_missing(const struct patient *patient, const char *share,
                         struct warnings *warnings)
{
    const struct module *module = patient->module;
    if (!module_is_file(module))
        warnings_add(warnings, WARN_NO_SYMBOLS,
                     "the kernel's code (%s) is shown by address; set kernel.kptr_restrict to 0, "
                     "give its vmlinux, or put a copy of its /proc/kallsyms in a --debug-dir",
                     share);
    else if (!module->path)
        warnings_add(warnings, WARN_BINARY_MISSING,
                     "the profile does not name its program%s, so its code (%s) is shown by "
                     "address; give the program on the command line",
                     patient->binding->tried.count ? ", and no one program beside it fits" : "",
                     share);
    else
        warnings_add(warnings, WARN_BINARY_MISSING,
                     "cannot find %s%s, so its code (%s) is shown by address; give the file on the "
                     "command line or use --sysroot (`hotarc info` lists the places tried)",
                     module->path, module->deleted ? ", which was deleted while it ran" : "",
                     share);
}

/* A debug file that was found but refused is the likeliest thing to mend. */
static const char *refused_debug_file(const struct binding *binding)
{
    array_each (place, &binding->debug_tried)
        if (strstr(*place, "another build"))
            return *place;
    return NULL;
}

static void warn_unnamed(const struct patient *patient, enum warning_code code, const char *share,
                         struct warnings *warnings)
{
    const struct binary *binary = patient->binding->binary;
    const char *refused = refused_debug_file(patient->binding);
    if (!binary_with_symbols(binary)->stripped)
        warnings_add(warnings, code,
                     "%s is outside every function of %s and is shown by address; if code was run "
                     "from elsewhere, or some symbols were removed, give a file that has them",
                     share, binary->path);
    else if (refused)
        warnings_add(
            warnings, code,
            "%s is stripped, so its code (%s) is shown by address; give its own debug file (%s)",
            binary->path, share, refused);
    else
        warnings_add(warnings, code,
                     "%s is stripped, so its code (%s) is shown by address; %s, or use --debug-dir "
                     "or DEBUGINFOD_URLS",
                     binary->path, share,
                     is_system_module(patient->module)
                         ? "install its debug package"
                         : "give an unstripped copy or its debug file");
}

static void warn(const struct patient *patient, enum warning_code code, struct warnings *warnings)
{
    const struct binding *binding = patient->binding;
    const struct module_share *shares = patient->share;
    AUTO_FREE char *share =
        describe_share(patient->profile, binding->mismatch ? shares->all : shares->unnamed);
    if (binding->mismatch && binding->binary)
        warnings_add(
            warnings, code,
            "%s is not the build that was profiled (%s), so the names of its code (%s) are "
            "probably wrong; give the build that ran, or profile again",
            binding->binary->path, binding->mismatch, share);
    else if (binding->mismatch)
        warnings_add(warnings, code,
                     "%s is not the build that was profiled (%s), so that code (%s) is shown by "
                     "address; give the build that ran, or profile again",
                     binding->wrong_path, binding->mismatch, share);
    else if (!binding->binary)
        warn_missing(patient, share, warnings);
    else
        warn_unnamed(patient, code, share, warnings);
}

/* What is worth saying even of a module whose names are all there. */
static void remark(const struct patient *patient, struct warnings *warnings)
{
    const struct binding *binding = patient->binding;
    const struct binary *dwarf = binding->binary ? binary_with_dwarf(binding->binary) : NULL;
    if (binding->binary && binding->bias)
        warnings_add(warnings, WARN_REBASED,
                     "the profile holds run-time addresses; all of them fit %s once 0x%" PRIx64
                     " is subtracted, so that was done; check that it was loaded there",
                     binding->binary->path, binding->bias);
    if (dwarf && dwarf->lacks_alternate && !is_system_module(patient->module))
        warnings_note(warnings,
                      "cannot find the dwz file that %s refers to, so some inlined calls are not "
                      "shown; put it in a --debug-dir",
                      dwarf->path);
    if (dwarf && binding->binary->dwarf_fault && !is_system_module(patient->module))
        warnings_note(
            warnings,
            "%s: %s, so some lines or inlined calls are not shown; restore its debug data",
            dwarf->path, binding->binary->dwarf_fault);
    if (!binding->needed || module_is_file(patient->module) || !matters(patient))
        return;
    if (starts_with(patient->module->name, "[guest") ||
        strcmp(patient->module->name, HYPERVISOR_MODULE) == 0)
        warnings_note(warnings,
                      "%s of the profile is in %s, another system's code, which is shown by "
                      "address; profile inside that system for its names",
                      percent_format(patient->share->unnamed.self, 1).text, patient->module->name);
    else if (!is_system_module(patient->module))
        warnings_note(
            warnings,
            "%s of the profile is in %s, code that no file describes, such as a JIT compiler's",
            percent_format(patient->share->unnamed.self, 1).text, patient->module->name);
}

static void warn_unmapped(const struct profile *profile, struct share share,
                          struct warnings *warnings)
{

    bool is_noisy = profile->traits & TRAIT_STRAY_CALLERS;
    if (share.self < NOTABLE && (is_noisy || share.total < NOTABLE_IN_SYSTEM_CODE))
        return;
    AUTO_FREE char *amount = describe_share(profile, share);
    if (profile->modules.count)
        warnings_add(
            warnings, WARN_UNMAPPED,
            "some addresses (%s) are in no mapping: a library was unloaded, or generated code "
            "freed, before the profile was written; keep it loaded (skip dlclose) and "
            "profile again",
            amount);
    else
        warnings_add(
            warnings, WARN_UNMAPPED,
            "the profile has no memory map, so its addresses (%s) cannot be named; give the "
            "program if it is linked at a fixed address, or else profile again",
            amount);
}

static int by_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct module_share *shares = context;
    return COMPARE(shares[b].all.self + shares[b].all.total,
                   shares[a].all.self + shares[a].all.total);
}

/* If so, no message needs the totals, which take a walk of every stack. */
static bool is_all_well(const struct profile *profile, const struct bindings *bindings)
{
    array_each (function, &profile->functions)
        if (function->is_unknown)
            return false;
    for (size_t id = 0; id < bindings->of_module.count; id++)
        if (bindings->of_module.items[id].mismatch)
            return false;
    return true;
}

/* A heap profile with nothing in use still has allocations to name. */
static uint32_t telling_metric(const struct profile *profile)
{
    uint32_t metric = profile->default_metric;
    for (uint32_t id = 0; id < profile->metrics.count && !samples_total(&profile->samples, metric);
         id++)
        metric = id;
    return metric;
}

void diagnose_modules(const struct profile *profile, const struct bindings *bindings,
                      struct warnings *warnings)
{
    AUTO_FREE struct module_share *shares =
        module_shares(profile, telling_metric(profile), !is_all_well(profile, bindings));
    size_t count = MIN(profile->modules.count, bindings->of_module.count);
    AUTO_FREE uint32_t *order = ids_in_order(count);
    sort_ids(order, count, by_cost, shares);
    size_t troubled = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = order[i];
        struct patient patient = {profile, &profile->modules.items[id],
                                  &bindings->of_module.items[id], &shares[id]};
        enum warning_code code = code_for(&patient);
        if (code && (++troubled <= MAX_MODULE_WARNINGS || !warnings_contain(warnings, code)))
            warn(&patient, code, warnings);
        remark(&patient, warnings);
    }
    if (troubled > MAX_MODULE_WARNINGS)
        warnings_note(warnings, "%zu modules lack names in all; `hotarc info` lists them",
                      troubled);
    warn_unmapped(profile, shares[profile->modules.count].unnamed, warnings);
}
