#include "compat/pprof/load.h"

#include "base/escape.h"
#include "compat/pprof/names.h"
#include "formats/memory_map.h"
#include "sources/source.h"
#include "symbols/binary/open.h"

static bool is_in_mapped_file(const struct profile *profile, struct address address)
{
    const struct module *module =
        address.module == NO_ID ? NULL : &profile->modules.items[address.module];
    return module && module->map_end && module->name[0] != '[';
}

/* Moves the locations that lie in the library's code, and in no file of the map, into it. */
static struct error *add_library(struct profile *profile, const char *path)
{
    AUTO(binary_release) struct binary *binary = NULL;
    TRY(binary_open(path, &binary));
    uint32_t module =
        profile_add_module(profile, (struct module){.path = profile_string(profile, path)});
    array_each (location, &profile->locations) {
        uint64_t address = location->runtime_address;
        if (!location->frame_count && !is_in_mapped_file(profile, location->address) &&
            binary_code_section(binary, address_adjust(location->address, address)))
            location->address =
                (struct address){address, module, ADDRESS_LINK_TIME, location->address.role};
    }
    return NULL;
}

static struct error *load_side(const struct inputs *inputs, struct load_options steps,
                               const struct pprof_load_options *options, struct warnings *warnings,
                               struct loaded *loaded)
{
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(draft_read(&draft, inputs, &steps, warnings));
    array_each (batch, &draft.batches.list) {
        array_each (path, &options->libraries)
            TRY(add_library(batch->profile, *path));
        steps.all_frames |= options->keep_signal_frames && batch->profile->kind == PROFILE_CPU;
    }
    return draft_finish(&draft, &steps, warnings, loaded);
}

struct error *pprof_load(const struct request *request, const struct pprof_load_options *options,
                         struct warnings *warnings, struct loaded *loaded)
{
    AUTO(inputs_deinit) struct inputs inputs = {0};
    TRY(load_collect(&request->inputs, &request->load, warnings, &inputs));
    TRY(load_side(&inputs, request->load, options, warnings, loaded));
    if (!request->load.bases.count)
        return NULL;
    AUTO(inputs_deinit) struct inputs base = {0};
    AUTO(loaded_deinit) struct loaded before = {0};
    TRY(load_collect_base(&inputs, &request->load, warnings, &base));
    TRY(load_side(&base, request->load, options, warnings, &before));
    return load_subtract(loaded, &before, request->load.drop_negative, warnings);
}

static void read_addresses(struct text text, struct profile *profile, id_array *locations,
                           struct warnings *warnings)
{
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct lines lines = lines_of(text);
    memory_map_read(&map, &lines);
    memory_map_warn_of_limits(&map, source_name("-"), warnings);
    profile_add_origin(profile, source_name("-"), "addresses");
    profile_add_metric(profile, "addresses", UNIT_COUNT);
    for (lines = lines_of(text); lines_next_content(&lines);) {
        uint64_t address;
        if (!text_starts_with(lines.line, "0x") || !text_take_hex(&lines.line, &address) ||
            lines.line.length)
            continue;
        uint32_t location = memory_map_locate_instruction(&map, address);
        array_push(locations, location);
        profile_add_sample(profile, (struct ids){&location, 1}, NO_LABELS, (double[]){1});
    }
}

struct error *pprof_name_addresses(const struct request *request, bool keep_templates,
                                   struct warnings *warnings, struct buffer *out)
{
    AUTO(draft_deinit) struct draft draft = {0};
    struct profile *profile = profile_create();
    TRY(batches_add(&draft.batches, profile, warnings));
    array_each (path, &request->inputs)
        TRY(bindings_give(&draft.programs, *path));
    AUTO(buffer_deinit) struct buffer input = {0};
    TRY(source_read("-", request->load.read.max_size, &input));
    AUTO_FREE id_array locations = {0};
    read_addresses((struct text){buffer_string(&input), input.size}, profile, &locations, warnings);
    if (!locations.count)
        return NULL;
    struct load_options options = request->load;
    options.all_frames = true;
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(draft_finish(&draft, &options, warnings, &loaded));

    AUTO(pprof_names_deinit) struct pprof_names names;
    pprof_names_init(&names, loaded.profile, &loaded.bindings, keep_templates);
    array_each (location, &locations) {
        uint32_t function = location_host(loaded.profile, *location)->function;
        bool is_unknown = loaded.profile->functions.items[function].is_unknown;
        escape_plain(out, is_unknown ? "??" : names.short_names[function]);
        buffer_putc(out, '\n');
    }
    return NULL;
}
