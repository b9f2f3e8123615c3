/*
 * The symbolized files of `pprof --raw`: a table of names, then a profile.
 *
 *     --- symbol
 *     binary=PROGRAM
 *     0xADDRESS OUTERMOST--INLINED--INNERMOST
 *     ---
 *     --- profile
 *
 * The profile is either the bytes that a server sent, in any format, or records that pprof has
 * rewritten (gperftools_cpu.h). Names are demangled; there are no files or lines.
 */
#include "base/files.h"
#include "formats/gperftools/cpu.h"
#include "formats/gperftools/pprof_names.h"
#include "formats/gperftools/stack_text.h"

struct symbol_table {
    struct text program;
    ARRAY(struct text) chains;
    struct map chain_of_address;

    /* The first tag seen with each short name, or AMBIGUOUS. */
    struct string_pool short_names;
    u64_array tags;
    struct buffer scratch;
    ARRAY(struct frame) frames;
};

#define AMBIGUOUS UINT64_MAX

static void table_deinit(struct symbol_table *table)
{
    free(table->chains.items);
    map_deinit(&table->chain_of_address);
    string_pool_deinit(&table->short_names);
    free(table->tags.items);
    buffer_deinit(&table->scratch);
    free(table->frames.items);
}

/* Takes the outermost name of a chain. The dashes of operator-- separate nothing. */
static struct text take_name(struct text *chain)
{
    struct text name = *chain;
    struct text rest = *chain;
    for (const char *dashes; (dashes = text_find(rest, "--"));) {
        rest = text_between(dashes + strlen("--"), text_end(rest));
        struct text before = text_between(name.data, dashes);
        if (!text_is(before, "operator") && !text_ends_with(before, ":operator") &&
            !text_ends_with(before, " operator")) {
            *chain = rest;
            return before;
        }
    }
    *chain = text_after(name, name.length);
    return name;
}

/* Whether a tagged name has a namesake at another address, among those seen so far. */
static bool has_namesake(struct symbol_table *table, struct text name, uint64_t tag)
{
    table->scratch.size = 0;
    pprof_short_name(name, false, &table->scratch);
    uint32_t id = string_pool_id(&table->short_names, text_of(buffer_string(&table->scratch)));
    if (id == table->tags.count)
        array_push(&table->tags, tag);
    if (table->tags.items[id] != tag)
        table->tags.items[id] = AMBIGUOUS;
    return table->tags.items[id] == AMBIGUOUS;
}

static bool read_entry(struct symbol_table *table, struct text text)
{
    uint64_t address;
    if (text_take(&text, "binary")) {
        text_take(&text, "=");
        table->program = text_trim(text);
        return true;
    }
    if (!text_take_hex(&text, &address) || (text.length && !is_blank(text.data[0])))
        return false;
    text = text_trim(text);
    if (!text.length || text_is(text, "??") || text_starts_with(text, "0x"))
        return true;
    *map_slot(&table->chain_of_address, address) = (uint32_t)table->chains.count;
    array_push(&table->chains, text);
    struct text host = take_name(&text);
    uint64_t tag = 0;
    pprof_take_tag(&host, &tag);
    has_namesake(table, host, tag);
    return true;
}

/* Leaves in `lines->rest` what follows the table and the marker line after it. */
static struct error *read_table(const struct input *input, struct lines *lines,
                                struct symbol_table *table)
{
    lines_next_content(lines);
    bool ended = false;
    while (!ended && lines_next_content(lines)) {
        ended = text_starts_with(lines->line, "---");
        if (!ended && !read_entry(table, lines->line))
            lines_skip(lines);
    }
    struct lines ahead = *lines;
    if (text_is(lines->line, "---") && lines_next(&ahead) && text_take(&ahead.line, "--- ")) {
        struct text marker = text_trim(ahead.line);
        if (text_is(marker, "profile") || text_is(marker, "heap") || text_is(marker, "growth") ||
            text_is(marker, "contention"))
            *lines = ahead;
    }
    if (!ended || !lines->rest.length)
        return error_at_line(lines, "the file ends before the profile that follows its symbols");
    lines_warn_skipped(lines, input->name, input->warnings);
    return NULL;
}

static void name_location(struct symbol_table *table, struct profile *profile, uint32_t location,
                          struct text chain)
{
    uint32_t module = profile->locations.items[location].address.module;
    const struct module *owner = module == NO_ID ? NULL : &profile->modules.items[module];
    table->frames.count = 0;
    while (chain.length) {
        struct text tagged = take_name(&chain);
        struct text name = tagged;
        uint64_t tag;
        /* A tag differs from build to build, so it joins the identity only where it is needed. */
        bool keep_tag = pprof_take_tag(&name, &tag) && has_namesake(table, name, tag);
        struct function function = {.name = profile_text(profile, name),
                                    .linkage_name = keep_tag ? profile_text(profile, tagged) : NULL,
                                    .module = owner && owner->map_end ? owner->name : NULL};
        array_push(&table->frames,
                   (struct frame){.function = profile_add_function(profile, function)});
    }
    struct frame *frames = table->frames.items;
    for (size_t i = 0, last = table->frames.count - 1; i < table->frames.count / 2; i++) {
        struct frame outer = frames[i];
        frames[i] = frames[last - i];
        frames[last - i] = outer;
    }
    profile_name_location(profile, location, frames, table->frames.count);
}

/* The writers disagree on which addresses they move back into the call, so both are tried. */
static void name_locations(struct symbol_table *table, struct profile *profile)
{
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        uint64_t recorded = location->runtime_address;
        uint64_t adjusted = address_adjust(location->address, recorded);
        uint32_t chain = map_get(&table->chain_of_address, adjusted);
        if (chain == NO_ID && adjusted != recorded)
            chain = map_get(&table->chain_of_address, recorded);
        else if (chain == NO_ID && profile->kind == PROFILE_CPU)
            chain = map_get(&table->chain_of_address, recorded - 1);
        if (chain != NO_ID && !location->frame_count)
            name_location(table, profile, id, table->chains.items[chain]);
    }
}

static void name_program(struct profile *profile, struct text name)
{
    const char *path = profile_text(profile, name);
    uint32_t id = profile_main_module(profile);
    if (!path || (id != NO_ID && profile->modules.items[id].path))
        return;
    if (id == NO_ID)
        id = profile_add_module(profile, (struct module){.is_main = true});
    /* It stays without a path: the name is of a file that may be on another machine. */
    profile->modules.items[id].name =
        *path_base(path) ? profile_string(profile, path_base(path)) : path;
}

static bool recognize_symbolized(const struct input *input)
{
    struct text header = stack_text_header(input);
    return text_take(&header, "---") && text_is(text_trim(header), "symbol");
}

static struct error *read_payload(const struct input *payload, struct profile *profile)
{
    const struct format *format = format_recognize(payload);
    if (!format || recognize_symbolized(payload))
        return error_create("not a profile in any format hotarc knows");
    if (format == &gperftools_cpu_format)
        return gperftools_cpu_read_symbolized(payload, profile);
    return format->read(payload, profile);
}

static struct error *read_symbolized(const struct input *input, struct profile *profile)
{
    AUTO(table_deinit) struct symbol_table table = {0};
    struct lines lines = lines_of(stack_text_body(input));
    stack_text_relay_warnings(input);
    TRY(read_table(input, &lines, &table));

    AUTO_FREE char *name = string_format("%s: after line %zu", input->name, lines.number);
    struct input payload = *input;
    payload.name = name;
    payload.bytes = (struct bytes){(const uint8_t *)lines.rest.data, lines.rest.length};
    TRY(error_prefix(read_payload(&payload, profile), "after line %zu", lines.number));
    name_program(profile, table.program);
    name_locations(&table, profile);
    return NULL;
}

const struct format symbolized_format = {
    "gperftools-raw", "symbolized profile from pprof --raw or jeprof --raw", recognize_symbolized,
    read_symbolized, TRAIT_SIGNAL_FRAMES};
