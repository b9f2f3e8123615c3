/*
 * A program and its libraries as Solaris prof and gprof see them: numbered modules, each with the
 * symbols that those tools take, and the routine that every recorded address falls in.
 */
#pragma once

#include "compat/routines/routines.h"
#include "symbols/find/bindings.h"

struct solaris_rules {
    bool takes_locals;
    bool adds_markers;   /* gprof's <external> and end of memory */
    bool marks_indirect; /* (*), the callee of calls through a pointer */
    /* The old prof takes no weak symbols, and none outside this histogram. */
    const struct histogram *old_prof_range;
};

struct solaris_module {
    const char *path;
    const struct binary *binary;
    uint64_t origin, end; /* link-time */
    uint64_t loaded_at;   /* where `origin` first was at run time */
    struct routine_range routines;
};

/* A zeroed image is empty. */
struct solaris_image {
    const struct profile *profile;
    struct solaris_rules rules;
    ARRAY(struct solaris_module) modules; /* the program first */
    uint32_t *module_of;                  /* by the profile's module; NO_ID if it is none of them */
    struct routine_graph graph;
    uint32_t external; /* the routine that stands for callers in no module, or NO_ID */
    uint32_t indirect; /* (*), if the rules ask for it */
};

/* The program is the first binary given. Libraries whose files were not found are left out. */
void solaris_image_init(struct solaris_image *image, const struct profile *profile,
                        const struct bindings *bindings, struct solaris_rules rules);
void solaris_image_deinit(struct solaris_image *image);

bool solaris_takes_symbol(const struct solaris_rules *rules, const struct symbol *symbol);

/* NO_ID if the location is in no routine. `link_address` may be NULL. */
uint32_t solaris_routine_at(const struct solaris_image *image, uint32_t location,
                            uint64_t *link_address);

/* By routine: whether it is one of `listed` that has the name of another. The caller frees it. */
NEVER_NULL bool *solaris_shared_names(const struct solaris_image *image, struct ids listed);
