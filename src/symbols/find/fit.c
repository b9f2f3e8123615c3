#include "symbols/find/fit.h"

#include <stdio.h>

#include "symbols/code/call_sites.h"

enum { CONVINCING_CALLS = 4 };

struct fit fit_wrong(const char *format, ...)
{
    struct fit fit = {FIT_WRONG};
    va_list args;
    va_start(args, format);
    vsnprintf(fit.reason, sizeof fit.reason, format, args);
    va_end(args);
    return fit;
}

/* For each location, what it called: itself if it is a leaf, NO_ID if it is only ever a root. */
static void find_callees(const struct profile *profile, id_array *callees)
{
    array_resize(callees, profile->locations.count);
    array_each (callee, callees)
        *callee = NO_ID;
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        struct ids stack = samples_stack(&profile->samples, row);
        for (size_t i = 0; i == 0 || i + 1 < stack.count; i++)
            callees->items[stack.items[i]] = stack.items[i ? i - 1 : 0];
    }
}

static bool returns_from_signal(const struct binary *binary, struct address address)
{
    uint64_t place;
    return binary && binary_link_address(binary, address.space, address.offset, &place) &&
           is_signal_return(binary, place);
}

/*
 * Some true return addresses follow no call: the root of a coroutine's stack, a signal handler's
 * return, and the instruction that the signal interrupted.
 */
static bool is_excused(const struct module_evidence *evidence, const struct binary *binary,
                       uint32_t location)
{
    const struct profile *profile = evidence->profile;
    if (!evidence->callees->count)
        find_callees(profile, evidence->callees);
    uint32_t callee = evidence->callees->items[location];
    if (callee == NO_ID || returns_from_signal(binary, profile->locations.items[location].address))
        return true;
    struct address before = profile->locations.items[callee].address;
    if (before.module == NO_ID || before.role != ROLE_RETURN)
        return false;
    if (before.module != evidence->module)
        binary = evidence->bindings->of_module.items[before.module].binary;
    return strcmp(profile->modules.items[before.module].name, "[vdso]") == 0 ||
           returns_from_signal(binary, before);
}

static struct fit assess_stacks(const struct module_evidence *evidence, const struct binary *binary)
{
    const struct profile *profile = evidence->profile;
    bool knows_calls = can_recognize_calls(binary);
    size_t good = 0;
    size_t bad = 0;
    size_t outside = 0;
    for (size_t i = 0; i < evidence->locations.count; i++) {
        const struct location *location = &profile->locations.items[evidence->locations.items[i]];
        struct address address = location->address;
        uint64_t place;
        if (location->frame_count || address.space == ADDRESS_NONE)
            continue;
        if (!binary_link_address(binary, address.space, address_adjust(address, address.offset),
                                 &place))
            outside++;
        else if (address.role != ROLE_RETURN || !knows_calls)
            continue;
        else if (follows_call(binary, place + 1))
            good++;
        else
            bad += !is_excused(evidence, binary, evidence->locations.items[i]);
    }

    bool is_noisy = profile->traits & TRAIT_STRAY_CALLERS;
    size_t tolerance = is_noisy ? 2 : 20;
    if (outside * tolerance > evidence->locations.count)
        return fit_wrong("%zu of %zu addresses are outside its code", outside,
                         evidence->locations.count);
    if (bad * tolerance > good + bad)
        return fit_wrong("%zu of %zu return addresses do not follow a call", bad, good + bad);
    const struct module *module = &profile->modules.items[evidence->module];
    if (!(profile->traits & TRAIT_MAPPED_AS_LOADED))
        return (struct fit){good ? FIT_LIKELY : FIT_UNKNOWN};
    if (!mapping_fits(module, binary))
        return fit_wrong("its code has another size or place than the code that was loaded");
    /* A copy of the same build is a new file too, but then all of many calls are in place. */
    if ((good < CONVINCING_CALLS || bad || outside) && file_was_replaced(module, binary))
        return fit_wrong("the file has been replaced, and nothing shows that it is the same");
    return (struct fit){good ? FIT_LIKELY : FIT_UNKNOWN};
}

struct fit assess_fit(const struct module_evidence *evidence, const struct binary *binary)
{
    const char *recorded = evidence->profile->modules.items[evidence->module].build_id;
    if (binary_has_build_id(binary, recorded))
        return (struct fit){FIT_CERTAIN};
    if (recorded && binary->build_id)
        return fit_wrong("its build ID is %.12s, not %.12s", binary->build_id, recorded);
    return evidence->profile->evidence == EVIDENCE_COUNTED_ARCS ? assess_counters(evidence, binary)
                                                                : assess_stacks(evidence, binary);
}
