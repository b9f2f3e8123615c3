/*
 * Is this file the one that was profiled? A build ID settles it. Without one, the profile's own
 * addresses are the evidence: return addresses must follow calls, arcs must enter functions at
 * their starts, and a histogram must cover the code.
 */
#pragma once

#include "symbols/find/bindings.h"

enum fit_verdict { FIT_WRONG, FIT_UNKNOWN, FIT_LIKELY, FIT_CERTAIN };

struct fit {
    enum fit_verdict verdict;
    uint64_t bias;    /* it fits only once this is subtracted from the profile's addresses */
    char reason[160]; /* why it is wrong */
};

/* What a profile says about one module. */
struct module_evidence {
    const struct profile *profile;
    const struct bindings *bindings;
    uint32_t module;
    struct ids locations;
    id_array *callees; /* shared by all modules; filled in here when first needed */
};

struct fit assess_fit(const struct module_evidence *evidence, const struct binary *binary);

/* The part of that for the gmon family. */
struct fit assess_counters(const struct module_evidence *evidence, const struct binary *binary);

/* Two parts for a profile with TRAIT_MAPPED_AS_LOADED: whether the code is where it was in the
 * file, */
bool mapping_fits(const struct module *module, const struct binary *binary);
/* and whether this is the file at the module's path, but not the one that was there. */
bool file_was_replaced(const struct module *module, const struct binary *binary);

PRINTF(1) struct fit fit_wrong(const char *format, ...);
