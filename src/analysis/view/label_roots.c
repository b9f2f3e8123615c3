#include "analysis/view/label_roots.h"

#include "base/buffer.h"
#include "model/builder.h"
#include "model/units.h"

struct root_adder {
    struct profile *profile;
    ARRAY(struct text) keys;
    struct map roots; /* label set and key to location */
};

static uint32_t root_location(struct profile *profile, uint32_t set, struct text key)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    struct ids labels = sequences_get(&profile->label_sets, set);
    for (size_t i = 0; i < labels.count; i++) {
        const struct label *label = &profile->labels.items[labels.items[i]];
        if (!text_is(key, label->key))
            continue;
        AUTO_FREE char *value = label_format(label);
        buffer_printf(&name, "%s%s%s", name.size ? "" : label->key, name.size ? "," : "=", value);
    }
    if (!name.size)
        buffer_printf(&name, "[no %.*s]", TEXT_ARGS(key));
    return profile_add_mark(profile, buffer_string(&name));
}

static void add_roots(void *context, uint32_t labels, id_array *stack)
{
    struct root_adder *adder = context;
    for (size_t key = adder->keys.count; key-- > 0;) {
        uint32_t *root = map_slot(&adder->roots, map_pair(labels, (uint32_t)key));
        if (*root == NO_ID)
            *root = root_location(adder->profile, labels, adder->keys.items[key]);
        array_push(stack, *root);
    }
}

void add_label_roots(struct profile *profile, const char *keys)
{
    struct root_adder adder = {.profile = profile};
    for (struct text rest = text_of(keys); rest.length;)
        array_push(&adder.keys, text_take_until(&rest, ','));
    profile_rewrite_stacks(adder.profile, add_roots, &adder);
    free(adder.keys.items);
    map_deinit(&adder.roots);
}
