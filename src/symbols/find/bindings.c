#include "symbols/find/bindings.h"

#include "symbols/binary/open.h"

void binding_note_mismatch(struct binding *binding, const char *path, const char *reason)
{
    if (binding->mismatch)
        return;
    binding->mismatch = string_copy(reason);
    binding->wrong_path = string_copy(path);
}

void bindings_deinit(struct bindings *bindings)
{
    array_each (binding, &bindings->of_module) {
        function_table_deinit(&binding->functions);
        owned_strings_deinit(&binding->tried);
        owned_strings_deinit(&binding->debug_tried);
        free(binding->mismatch);
        free(binding->wrong_path);
    }
    array_each (binary, &bindings->given)
        binary_destroy(*binary);
    array_each (binary, &bindings->found)
        binary_destroy(*binary);
    candidates_deinit(&bindings->candidates);
    free(bindings->of_module.items);
    free(bindings->given.items);
    free(bindings->given_claims.items);
    free(bindings->found.items);
    *bindings = (struct bindings){0};
}

struct error *bindings_give(struct bindings *bindings, const char *path)
{
    struct binary *binary;
    TRY(binary_open(path, &binary));
    array_push(&bindings->given, binary);
    return NULL;
}

void bindings_cover_modules(struct bindings *bindings, const struct profile *profile)
{
    while (bindings->of_module.count < profile->modules.count)
        array_push(&bindings->of_module, (struct binding){0});
}

void bindings_absorb(struct bindings *into, struct bindings *from, const uint32_t *modules)
{
    for (size_t id = 0; id < from->of_module.count; id++) {
        struct binding *kept = &into->of_module.items[modules[id]];
        struct binding other = from->of_module.items[id];
        /* Where both have a file, a doubt about either must not be lost. */
        if (other.needed > kept->needed || (other.binary && (!kept->binary || other.mismatch))) {
            from->of_module.items[id] = *kept;
            *kept = other;
        }
    }
    array_each (binary, &from->given)
        array_push(&into->found, *binary);
    array_each (binary, &from->found)
        array_push(&into->found, *binary);
    from->given.count = from->found.count = 0;
    bindings_deinit(from);
}
