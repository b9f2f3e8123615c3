#include "symbols/find/binder.h"

#include "base/containers/groups.h"
#include "base/files.h"
#include "model/builder.h"
#include "symbols/find/debug_files.h"
#include "symbols/find/locate.h"

static void bind_module(struct bindings *bindings, const struct module_evidence *evidence,
                        const struct symbol_options *options)
{
    struct binding *binding = &bindings->of_module.items[evidence->module];
    if (binding->searched)
        return;
    binding->searched = true;
    if (!binding->binary) /* else the recorder has it open */
        locate_module(bindings, evidence, options);
    struct debug_search search = {&evidence->profile->modules.items[evidence->module], bindings,
                                  options, &binding->debug_tried};
    if (binding->binary)
        debug_files_search(binding->binary, &search);
}

static void list_functions(struct binding *binding)
{
    if (binding->binary && !binding->has_functions)
        function_table_init(&binding->functions, binding->binary);
    binding->has_functions = binding->binary != NULL;
}

const struct binding *bindings_require(struct bindings *bindings, const struct profile *profile,
                                       uint32_t module, const struct symbol_options *options)
{
    bindings_cover_modules(bindings, profile);
    bind_module(bindings, &(struct module_evidence){profile, bindings, module}, options);
    list_functions(&bindings->of_module.items[module]);
    return &bindings->of_module.items[module];
}

/* Without a memory map, a program that is linked at a fixed address can still be named. */
static void adopt_unmapped(struct profile *profile, const struct binary *program)
{
    uint32_t module = NO_ID;
    array_each (location, &profile->locations) {
        struct address *address = &location->address;
        if (address->space != ADDRESS_UNMAPPED || location->frame_count ||
            !binary_code_section(program, address_adjust(*address, address->offset)))
            continue;
        if (module == NO_ID)
            module = profile_add_module(
                profile, (struct module){profile_string(profile, program->path), .is_main = true});
        address->module = module;
        address->space = ADDRESS_LINK_TIME;
    }
}

static void rebase(struct profile *profile, const struct module_evidence *evidence, uint64_t bias)
{
    for (size_t i = 0; i < evidence->locations.count; i++) {
        struct location *location = &profile->locations.items[evidence->locations.items[i]];
        location->runtime_address = location->address.offset;
        location->address.offset -= bias;
    }
    array_each (histogram, &profile->histograms) {
        if (histogram->module == evidence->module) {
            histogram->low -= bias;
            histogram->high -= bias;
        }
    }
}

/* The module takes from its file what the profile did not say, or could only guess. */
static void describe_module(struct profile *profile, struct module *module,
                            const struct binding *binding, struct warnings *warnings)
{
    const struct binary *binary = binding->binary;
    if (!module->path && !module->build_id && !binding->given)
        warnings_note(warnings, "using %s, which lies beside the profile and fits it",
                      binary->path);
    bool is_guess =
        binding->given && profile->evidence == EVIDENCE_COUNTED_ARCS && profile->modules.count == 1;
    if (!module->path || is_guess) {
        module->path = profile_string(profile, binary->path);
        module->name = profile_string(profile, path_base(binary->path));
    }
    if (!module->build_id && !binding->mismatch)
        module->build_id = profile_string(profile, binary->build_id);
}

static void mark_needed(struct bindings *bindings, const struct profile *profile)
{
    bindings_cover_modules(bindings, profile);
    array_each (location, &profile->locations)
        if (!location->frame_count && location->address.module != NO_ID)
            bindings->of_module.items[location->address.module].needed = true;
    array_each (histogram, &profile->histograms)
        bindings->of_module.items[histogram->module].needed = true;
}

/* The C library goes first: signal frames in it explain odd return addresses in other modules. */
static void order_modules(const struct bindings *bindings, const struct profile *profile,
                          id_array *order)
{
    for (int round = 0; round < 2; round++) {
        for (uint32_t id = 0; id < profile->modules.count; id++) {
            const char *name = profile->modules.items[id].name;
            bool is_first = starts_with(name, "libc.so") || starts_with(name, "libc-") ||
                            starts_with(name, "libpthread") || starts_with(name, "ld-musl");
            if (bindings->of_module.items[id].needed && is_first == !round)
                array_push(order, id);
        }
    }
}

void bindings_find(struct bindings *bindings, struct profile *profile,
                   const struct symbol_options *options, struct warnings *warnings)
{
    array_each (given, &bindings->given)
        if (!(*given)->relocatable && profile_main_module(profile) == NO_ID)
            adopt_unmapped(profile, *given);
    mark_needed(bindings, profile);
    AUTO_FREE id_array order = {0};
    order_modules(bindings, profile, &order);
    if (!order.count)
        return;

    AUTO(groups_deinit) struct groups by_module;
    groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
    AUTO_FREE id_array callees = {0};
    array_each (id, &order) {
        struct module_evidence evidence = {profile, bindings, *id, groups_get(&by_module, *id),
                                           &callees};
        struct binding *binding = &bindings->of_module.items[*id];
        bind_module(bindings, &evidence, options);

        if (binding->bias)
            rebase(profile, &evidence, binding->bias);
        list_functions(binding);
    }
    array_each (id, &order)
        if (bindings->of_module.items[*id].binary)
            describe_module(profile, &profile->modules.items[*id], &bindings->of_module.items[*id],
                            warnings);
}
