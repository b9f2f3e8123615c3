#include "symbols/unwind/snapshots.h"

#include "symbols/find/binder.h"
#include "symbols/unwind/walk.h"

struct unwinding {
    const struct profile *profile;
    const struct symbol_options *options;
    struct bindings bindings;
    struct stack_walker walker;
};

static const struct binary *binary_of(void *state, uint32_t module)
{
    struct unwinding *unwinding = state;
    return bindings_require(&unwinding->bindings, unwinding->profile, module, unwinding->options)
        ->binary;
}

static void *begin(const struct unwinder *unwinder, const struct profile *profile)
{
    const struct dwarf_unwinder *self = (const struct dwarf_unwinder *)unwinder;
    struct unwinding *unwinding = allocate(1, sizeof *unwinding);
    *unwinding = (struct unwinding){profile, self->options, .walker = {binary_of, unwinding}};
    array_each (path, self->programs)
        error_destroy(bindings_give(&unwinding->bindings, *path)); /* loading has reported it */
    return unwinding;
}

static bool unwind(void *state, const struct stack_snapshot *snapshot, unwound_frames *frames)
{
    return walk_stack(&((struct unwinding *)state)->walker, snapshot, frames);
}

static void end(void *state)
{
    struct unwinding *unwinding = state;
    stack_walker_deinit(&unwinding->walker);
    bindings_deinit(&unwinding->bindings);
    free(unwinding);
}

struct dwarf_unwinder dwarf_unwinder_of(const string_array *programs,
                                        const struct symbol_options *options)
{
    return (struct dwarf_unwinder){{begin, unwind, end}, programs, options};
}
