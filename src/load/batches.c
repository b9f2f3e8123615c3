#include "load/batches.h"

#include "model/merge.h"
#include "model/translation.h"

static void batch_deinit(struct batch *batch)
{
    profile_destroy(batch->profile);
    bindings_deinit(&batch->bindings);
}

void batches_deinit(struct batches *batches)
{
    array_each (batch, &batches->list)
        batch_deinit(batch);
    free(batches->list.items);
    *batches = (struct batches){0};
}

/* Only stacks hold a collector's frames. */
static bool were_collected_alike(const struct profile *a, const struct profile *b)
{
    return a->evidence != EVIDENCE_STACKS || b->evidence != EVIDENCE_STACKS ||
           (a->traits == b->traits && a->kind == b->kind &&
            !optional_string_order(a->drop_frames, b->drop_frames) &&
            !optional_string_order(a->keep_frames, b->keep_frames));
}

static struct error *add_to_batch(struct batch *batch, struct profile *more,
                                  struct warnings *warnings)
{
    enum { FEW_COUNTERS = 1 << 14 };
    struct profile *sum = batch->profile;
    struct error *error = profile_merge(sum, more, 1, warnings);
    profile_destroy(more);
    if (sum->arcs.count + sum->blocks.count > 2 * batch->joined_counters + FEW_COUNTERS) {
        profile_join_counters(sum);
        batch->joined_counters = sum->arcs.count + sum->blocks.count;
    }
    return error;
}

struct error *batches_add(struct batches *batches, struct profile *profile,
                          struct warnings *warnings)
{
    array_each (batch, &batches->list)
        if (were_collected_alike(batch->profile, profile))
            return add_to_batch(batch, profile, warnings);
    array_push(&batches->list, (struct batch){profile});
    return NULL;
}

static struct error *join(struct batch *sum, struct batch *more, struct warnings *warnings)
{
    TRY(profile_merge(sum->profile, more->profile, 1, warnings));
    AUTO_FREE id_array modules = {0};
    array_each (module, &more->profile->modules)
        array_push(&modules, profile_copy_module(sum->profile, *module));
    bindings_cover_modules(&sum->bindings, sum->profile);
    bindings_absorb(&sum->bindings, &more->bindings, modules.items);
    profile_release(&more->profile);
    return NULL;
}

struct error *batches_join(struct batches *batches, struct warnings *warnings)
{
    for (size_t i = 1; i < batches->list.count; i++)
        TRY(join(&batches->list.items[0], &batches->list.items[i], warnings));
    batches->list.count = MIN(batches->list.count, 1);
    return NULL;
}
