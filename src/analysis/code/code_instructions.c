/* The instructions of bodies: decoding them, and giving them names, source lines and costs. */
#include <inttypes.h>

#include "analysis/code/code_costs.h"
#include "base/containers/search.h"
#include "base/containers/sort.h"
#include "base/files.h"
#include "symbols/code/operand_names.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/name/demangle.h"

static const char *keep(struct code_costs *code, const char *string)
{
    return string ? string_pool_add(&code->strings, text_of(string)) : NULL;
}

static const char *keep_name(struct code_costs *code, const char *linkage_name, uint64_t offset)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    demangle(linkage_name, &name);
    if (offset)
        buffer_printf(&name, "+0x%" PRIx64, offset);
    return keep(code, buffer_string(&name));
}

static const char *name_target(struct code_costs *code, const struct code_body *body,
                               const struct operand_names *operands,
                               const struct instruction *instruction)
{
    uint64_t target = instruction->has_target ? instruction->target : instruction->operand_address;
    bool is_inside = target >= body->start && target < body->end;
    if (!target || (is_inside && !instruction->is_call))
        return NULL;
    const char *operand = instruction->has_target ? NULL : operand_name(operands, target);
    if (operand)
        return keep_name(code, operand, 0);
    const struct extent *extent =
        function_table_find(&code->bindings->of_module.items[body->module].functions, target);
    return extent && extent->symbol ? keep_name(code, extent->symbol->name, target - extent->start)
                                    : NULL;
}

static void decode(struct code_costs *code, struct code_body *body, struct disassembler *decoder,
                   const struct operand_names *operands)
{
    disassembler_seek(decoder, body->start, body->end);
    for (struct instruction next; disassembler_next(decoder, &next);) {
        next.text = keep(code, next.text);
        const char *target = name_target(code, body, operands, &next);
        array_push(&body->instructions,
                   (struct costed_instruction){.instruction = next, .target_name = target});
    }
}

/* Spelled as the profile's frames have it. `known` holds the paths of one batch of addresses. */
static const char *keep_path(struct code_costs *code, struct map *known, const char *path)
{
    if (!path)
        return NULL;
    uint32_t *id = map_slot(known, (uintptr_t)path);
    if (*id == NO_ID) {
        AUTO_FREE char *plain = path_plainest(path);
        *id = string_pool_id(&code->strings, text_of(plain));
    }
    return code->strings.strings.items[*id].data;
}

static void set_source(struct code_costs *code, struct map *paths,
                       struct costed_instruction *instruction, const struct source_frame *frames,
                       size_t count)
{
    instruction->file = keep_path(code, paths, frames[0].file);
    instruction->line = frames[0].line;
    instruction->host_file = keep_path(code, paths, frames[count - 1].file);
    instruction->host_line = frames[count - 1].line;
    instruction->first_inlined = (uint32_t)code->inlined_places.count;
    instruction->inlined_count = (uint32_t)count - 1;
    for (const struct source_frame *frame = frames; frame < frames + count - 1; frame++) {
        struct inlined_place place = {keep(code, frame->name), keep_path(code, paths, frame->file),
                                      frame->line};
        array_push(&code->inlined_places, place);
    }
    if (count > 1 && frames[0].name)
        instruction->inlined_function = keep_name(code, frames[0].name, 0);
}

/* `chosen` are the bodies of one module, by address. */
static struct error *decode_module(struct code_costs *code, struct ids chosen)
{
    uint32_t module = code->list.items[chosen.items[0]].module;
    const struct binary *binary = code->bindings->of_module.items[module].binary;
    AUTO(disassembler_release) struct disassembler *decoder = NULL;
    TRY(disassembler_create(binary, &decoder));
    AUTO(operand_names_deinit) struct operand_names operands;
    operand_names_init(&operands, binary, &code->bindings->of_module.items[module].functions);
    AUTO_FREE u64_array addresses = {0};
    for (size_t i = 0; i < chosen.count; i++) {
        struct code_body *body = &code->list.items[chosen.items[i]];
        decode(code, body, decoder, &operands);
        array_each (decoded, &body->instructions)
            array_push(&addresses, decoded->instruction.address);
    }

    AUTO(source_frames_deinit) struct source_frames sources = {0};
    dwarf_resolve(binary, addresses.items, addresses.count, &sources);
    AUTO(map_deinit) struct map paths = {0};
    size_t next = 0;
    for (size_t i = 0; i < chosen.count; i++) {
        array_each (decoded, &code->list.items[chosen.items[i]].instructions) {
            struct source_range range = sources.of_address[next++];
            if (range.count)
                set_source(code, &paths, decoded, sources.frames.items + range.first, range.count);
        }
    }
    return NULL;
}

uint32_t code_instruction_at(const struct code_costs *code, uint32_t location)
{
    const struct code_body *body = &code->list.items[code->of_location[location]];
    uint64_t address = code->address_of_location[location];
    size_t next = FIRST_WHERE(at, body->instructions.count,
                              body->instructions.items[at].instruction.address > address);
    return (uint32_t)(next ? next - 1 : 0);
}

static void add_costs(struct code_costs *code)
{
    const struct profile *profile = code->slice->profile;
    AUTO_FREE uint32_t *first_site = ids_create(code->list.count);
    uint32_t count = 0;
    for (size_t id = 0; id < code->list.count; id++) {
        first_site[id] = count;
        count += (uint32_t)code->list.items[id].instructions.count;
    }
    AUTO_FREE uint32_t *site_of_frame = ids_create(profile->frames.count);
    for (size_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t location = profile->frames.items[frame].location;
        uint32_t id = code->of_location[location];
        if (id != NO_ID && code->list.items[id].instructions.count)
            site_of_frame[frame] = first_site[id] + code_instruction_at(code, location);
    }
    AUTO_FREE struct site_cost *costs = site_costs(code->slice, site_of_frame, count);
    const struct site_cost *next = costs;
    array_each (body, &code->list)
        array_each (decoded, &body->instructions)
            decoded->cost = *next++;
}

static int by_address(const void *context, uint32_t a, uint32_t b)
{
    const struct code_body *list = context;
    int order = COMPARE(list[a].module, list[b].module);
    return order ? order : COMPARE(list[a].start, list[b].start);
}

struct error *code_costs_disassemble(struct code_costs *code, struct ids chosen)
{
    array_each (body, &code->list) {
        free(body->instructions.items);
        memset(&body->instructions, 0, sizeof body->instructions);
    }
    code->inlined_places.count = 0;
    string_pool_deinit(&code->strings);
    const struct code_body *list = code->list.items;
    AUTO_FREE id_array sorted = {0};
    for (size_t i = 0; i < chosen.count; i++)
        array_push(&sorted, chosen.items[i]);
    sort_ids(sorted.items, sorted.count, by_address, list);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count &&
               list[sorted.items[end]].module == list[sorted.items[first]].module)
            end++;
        TRY(decode_module(code, (struct ids){sorted.items + first, end - first}));
    }
    if (sorted.count)
        add_costs(code);
    return NULL;
}
