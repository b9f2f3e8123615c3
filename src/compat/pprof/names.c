#include "compat/pprof/names.h"

#include <inttypes.h>

#include "formats/gperftools/pprof_names.h"

static bool has_recorded_tag(const struct function *function, uint64_t *tag)
{
    struct text name = text_of(function->linkage_name);
    return function->linkage_name != function->name && pprof_take_tag(&name, tag);
}

static void shorten_names(struct pprof_names *names, bool keep_templates)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    for (size_t id = 0; id < names->profile->functions.count; id++) {
        const struct function *function = &names->profile->functions.items[id];
        name.size = 0;
        if (!function->is_unknown)
            pprof_short_name(text_of(function->name), keep_templates, &name);
        names->short_names[id] = string_pool_add(
            &names->strings, text_of(name.size ? buffer_string(&name) : function->name));
        names->full_names[id] = function->name;
        uint64_t tag;
        if (has_recorded_tag(function, &tag))
            names->tags[id] = tag;
    }
}

/* An inlined function that has no linkage name is known to Perl only by its own identifier. */
static void unqualify_inlined(struct pprof_names *names, const struct location *location)
{
    for (uint32_t level = 0; location->link_address && level + 1 < location->frame_count; level++) {
        uint32_t id = names->profile->frames.items[location->first_frame + level].function;
        const struct function *function = &names->profile->functions.items[id];
        if (function->linkage_name != function->name || names->full_names[id] != function->name)
            continue;
        const char *name = names->short_names[id];
        const char *arguments = strchrnul(name, '<');
        for (const char *colons; (colons = strstr(name, "::")) && colons < arguments && colons[2];)
            name = colons + strlen("::");
        names->full_names[id] = names->short_names[id] =
            string_pool_add(&names->strings, text_of(name));
    }
}

/* Perl tags a name only if it starts with its short form, so members of class templates merge. */
static void tag_host(struct pprof_names *names, const struct bindings *bindings, uint32_t id)
{
    const struct location *location = &names->profile->locations.items[id];
    uint32_t host = location_host(names->profile, id)->function;
    const struct function *function = &names->profile->functions.items[host];
    if (names->tags[host] || function->is_unknown || !location->link_address ||
        location->address.module >= bindings->of_module.count ||
        !starts_with(function->name, names->short_names[host]))
        return;
    const struct extent *extent = function_table_find(
        &bindings->of_module.items[location->address.module].functions, location->link_address);
    names->tags[host] = extent ? extent->start : 0;
}

static void find_namesakes(struct pprof_names *names)
{
    const struct profile *profile = names->profile;
    AUTO(map_deinit) struct map first_of_name = {0};
    for (uint32_t location = 0; location < profile->locations.count; location++) {
        uint32_t host = location_host(profile, location)->function;
        uint32_t *first = map_slot(&first_of_name, (uintptr_t)names->short_names[host]);
        if (*first == NO_ID)
            *first = host;
        if (profile->functions.items[host].name != profile->functions.items[*first].name ||
            names->tags[host] != names->tags[*first])
            names->ambiguous[*first] = true;
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        uint32_t first = map_get(&first_of_name, (uintptr_t)names->short_names[id]);
        names->ambiguous[id] = first != NO_ID && names->ambiguous[first];
    }
}

void pprof_names_init(struct pprof_names *names, const struct profile *profile,
                      const struct bindings *bindings, bool keep_templates)
{
    size_t count = profile->functions.count;
    *names = (struct pprof_names){
        profile, allocate(count, sizeof(const char *)), allocate(count, sizeof(const char *)),
        allocate_zeroed(count, sizeof(uint64_t)), allocate_zeroed(count, sizeof(bool))};
    shorten_names(names, keep_templates);
    array_each (location, &profile->locations)
        unqualify_inlined(names, location);
    for (uint32_t location = 0; location < profile->locations.count; location++)
        tag_host(names, bindings, location);
    find_namesakes(names);
}

void pprof_names_deinit(struct pprof_names *names)
{
    free(names->full_names);
    free(names->short_names);
    free(names->tags);
    free(names->ambiguous);
    string_pool_deinit(&names->strings);
    *names = (struct pprof_names){0};
}

void pprof_put_address(const struct profile *profile, uint32_t location, struct buffer *out)
{
    const struct location *place = &profile->locations.items[location];
    uint64_t address = place->runtime_address ? place->runtime_address : place->address.offset;
    buffer_printf(out, "%0*" PRIx64, profile->encoding.word_size == 4 ? 8 : 16,
                  address_adjust(place->address, address));
}

void pprof_put_place(const struct frame *frame, struct buffer *out)
{
    buffer_puts(out, frame->file ? frame->file : "??");
    buffer_putc(out, ':');
    buffer_u64(out, frame->line, 0);
}

static void put_name(const struct pprof_names *names, uint32_t frame, struct buffer *out)
{
    uint32_t function = names->profile->frames.items[frame].function;
    bool inlined = frame_is_inlined(names->profile, frame);
    uint64_t tag = names->tags[function];
    buffer_puts(out, names->short_names[function]);
    if (tag && names->ambiguous[function] &&
        (!inlined || has_recorded_tag(&names->profile->functions.items[function], &tag)))
        buffer_printf(out, "@%" PRIx64, tag);
    if (inlined)
        buffer_puts(out, " (inline)");
}

static void put_key(const struct pprof_names *names, uint32_t id,
                    enum pprof_granularity granularity, struct buffer *out)
{
    const struct frame *frame = &names->profile->frames.items[id];
    if (granularity == PPROF_FILES && frame->file) {
        buffer_puts(out, frame->file);
        return;
    }
    if (granularity == PPROF_ADDRESSES) {
        pprof_put_address(names->profile, frame->location, out);
        buffer_putc(out, ' ');
    }
    put_name(names, id, out);
    if (granularity != PPROF_FUNCTIONS) {
        buffer_putc(out, ' ');
        pprof_put_place(frame, out);
    }
}

void pprof_keys_init(struct pprof_keys *keys, const struct pprof_names *names,
                     enum pprof_granularity granularity, bool show_addresses)
{
    const struct profile *profile = names->profile;
    *keys = (struct pprof_keys){ids_create(profile->frames.count)};
    AUTO(buffer_deinit) struct buffer key = {0};
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        key.size = 0;
        put_key(names, frame, granularity, &key);
        if (show_addresses && granularity <= PPROF_LINES) {
            buffer_puts(&key, " (");
            pprof_put_address(profile, profile->frames.items[frame].location, &key);
            buffer_putc(&key, ')');
        }
        keys->of_frame[frame] = string_pool_id(&keys->texts, (struct text){key.data, key.size});
    }
}

void pprof_keys_deinit(struct pprof_keys *keys)
{
    free(keys->of_frame);
    string_pool_deinit(&keys->texts);
}
