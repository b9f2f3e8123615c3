#include "formats/heaptrack/places.h"

#include <inttypes.h>

#include "base/containers/search.h"
#include "formats/named.h"

void heaptrack_places_deinit(struct heaptrack_places *places)
{
    free(places->strings.items);
    free(places->locations.items);
    free(places->frames.items);
    free(places->mappings.items);
}

/* Without a length, a string is one word unless it `is_last` on its line. */
static bool take_string(const struct heaptrack_places *places, struct text *fields, bool is_last,
                        struct text *string)
{
    uint64_t length = 0;
    if (places->has_lengths && !text_take_hex(fields, &length))
        return false;
    *fields = text_after(*fields, MIN(fields->length, 1));
    if (!places->has_lengths && !is_last) {
        *string = text_take_word(fields);
        return true;
    }
    *string = (struct text){fields->data, is_last ? fields->length : MIN(length, fields->length)};
    *fields = text_after(*fields, string->length);
    return true;
}

static bool take_reference(const struct heaptrack_places *places, struct text *fields,
                           const char **string)
{
    uint64_t number;
    if (!text_take_hex(fields, &number) || number > places->strings.count)
        return false;
    *string = number ? places->strings.items[number - 1] : NULL;
    return true;
}

static uint32_t add_module(struct heaptrack_places *places, const char *path)
{
    bool is_main = path && !places->has_main && path_could_be_program(path);
    places->has_main |= is_main;
    return path ? profile_add_module(places->profile, (struct module){path, .is_main = is_main})
                : NO_ID;
}

/* [FUNCTION [FILE LINE]] */
static bool read_frame(struct heaptrack_places *places, struct text *fields, uint64_t address,
                       uint32_t module)
{
    struct profile *profile = places->profile;
    struct function function = {.module =
                                    module == NO_ID ? NULL : profile->modules.items[module].name};
    uint64_t line = 0;
    if ((fields->length && !take_reference(places, fields, &function.name)) ||
        (fields->length &&
         !(take_reference(places, fields, &function.file) && text_take_hex(fields, &line))))
        return false;
    function.is_local = function.name != NULL;
    if (!function.name) { /* the file does not say where the module was, so there is no offset */
        AUTO_FREE char *name =
            string_format("%s%s0x%" PRIx64, function.module ? function.module : "",
                          function.module ? "@" : "", address);
        function.name = profile_string(profile, name);
        function.is_unknown = true;
    }
    array_push(&places->frames, (struct frame){.function = profile_add_function(profile, function),
                                               .line = line <= UINT32_MAX ? (uint32_t)line : 0,
                                               .file = function.file});
    return true;
}

static bool read_named_address(struct heaptrack_places *places, struct text fields)
{
    uint64_t address;
    const char *path;
    if (!text_take_hex(&fields, &address) || !take_reference(places, &fields, &path))
        return false;
    uint32_t module = add_module(places, path);
    places->frames.count = 0;
    do {
        if (places->frames.count == MAX_INLINE_DEPTH ||
            !read_frame(places, &fields, address, module))
            return false;
    } while (fields.length);
    array_push(&places->locations,
               profile_add_named_location(places->profile, (struct address){.module = module},
                                          places->frames.items, places->frames.count));
    return true;
}

/* NAME BIAS (ADDRESS SIZE)... */
static bool read_module(struct heaptrack_places *places, struct text fields)
{
    struct text name;
    uint64_t bias;
    if (!take_string(places, &fields, false, &name))
        return false;
    if (text_is(name, "-")) {
        places->mappings.count = places->sorted_count = 0;
        return true;
    }
    if (!text_take_hex(&fields, &bias))
        return false;
    bool is_main = text_is(name, "x");
    const char *path = is_main ? places->program : profile_text(places->profile, name);
    if (text_starts_with(name, "linux-vdso"))
        path = profile_string(places->profile, "[vdso]");
    uint32_t module =
        profile_add_module(places->profile, (struct module){path, .is_main = is_main});
    for (uint64_t start, size; text_take_hex(&fields, &start);) {
        if (!text_take_hex(&fields, &size))
            return false;
        array_push(&places->mappings, (struct mapping){bias + start, bias + start + size, start,
                                                       module, ADDRESS_LINK_TIME});
    }
    return !fields.length;
}

bool heaptrack_places_read(struct heaptrack_places *places, char letter, struct text fields)
{
    struct text string;
    places->is_raw |= letter == 'm' && !places->locations.count;
    if (letter == 'i')
        return read_named_address(places, fields);
    if (letter == 'm')
        return read_module(places, fields);
    if (!take_string(places, &fields, true, &string))
        return false;
    if (letter == 'x')
        places->program = profile_text(places->profile, string);
    else
        array_push(&places->strings, profile_text(places->profile, string));
    return true;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

uint32_t heaptrack_locate(struct heaptrack_places *places, uint64_t number)
{
    if (!places->is_raw && number)
        return number <= places->locations.count ? places->locations.items[number - 1] : NO_ID;
    struct mapping *mappings = places->mappings.items;
    size_t count = places->mappings.count;
    if (places->sorted_count < count) {
        /* heaptrack lists them all at once; a file that does otherwise pays for each sorting. */
        error_destroy(budget_spend(count * sizeof *mappings));
        qsort(mappings, count, sizeof *mappings, by_start);
        places->sorted_count = count;
    }
    size_t after = FIRST_WHERE(at, count, mappings[at].start > number);
    return mapping_locate(places->profile,
                          after && number < mappings[after - 1].end ? &mappings[after - 1] : NULL,
                          number, places->role);
}
