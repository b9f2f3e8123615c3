#include "symbols/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/files.h"

/* A function or inlined call that covers at least one wanted address. */
struct scope {
    struct source_frame function; /* `file` and `line` are those of the call, in `parent` */
    uint32_t parent;
};

struct pending_die {
    Dwarf_Die die;
    uint32_t scope;
};

struct resolver {
    const uint64_t *addresses;
    size_t count;
    struct source_frames *result;
    uint32_t *innermost; /* each address's scope */
    bool zero_is_code;   /* else a range at 0 belongs to code that the linker discarded */

    /* The unit being walked. */
    Dwarf_Die unit;
    const char *directory;
    ARRAY(struct scope) scopes;
    ARRAY(struct pending_die) pending;
    struct map paths; /* libdw's string to our full path's id */
};

static size_t first_at_or_after(const struct resolver *resolver, uint64_t address)
{
    size_t low = 0;
    for (size_t high = resolver->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (resolver->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Iterates over the wanted addresses that a DIE covers. */
struct coverage {
    Dwarf_Die *die;
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
    size_t position;
};

static bool next_covered(const struct resolver *resolver, struct coverage *at)
{
    for (at->position++;
         at->position >= resolver->count || resolver->addresses[at->position] >= at->end;) {
        Dwarf_Addr start;
        at->next_range = dwarf_ranges(at->die, at->next_range, &at->base, &start, &at->end);
        if (at->next_range <= 0)
            return false;
        at->position =
            start || resolver->zero_is_code ? first_at_or_after(resolver, start) : resolver->count;
    }
    return true;
}

static const char *full_path(struct resolver *resolver, const char *path)
{
    if (!path)
        return NULL;
    struct string_pool *strings = &resolver->result->strings;
    uint32_t *id = map_slot(&resolver->paths, (uintptr_t)path);
    if (*id == NO_ID) {
        const char *directory = resolver->directory;
        bool complete =
            path[0] == '/' || !directory || (directory[0] != '/' && starts_with(path, directory));
        AUTO_FREE char *joined = complete ? NULL : path_join(directory, path);
        *id = string_pool_id(strings, text_of(joined ? joined : path));
    }
    return strings->strings.items[*id].data;
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;
    dwarf_formudata(attribute, &value);
    return (uint32_t)value;
}

static const char *file_of(struct resolver *resolver, Dwarf_Attribute *attribute)
{
    /* The number belongs to the attribute's own unit, which LTO makes another than the one walked.
     */
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!attribute || !dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(resolver, dwarf_filesrc(files, number_of(attribute), NULL, NULL));
}

static struct source_frame describe_function(struct resolver *resolver, Dwarf_Die *die)
{
    Dwarf_Attribute space;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &space));
    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &space));
    if (!name)
        name = dwarf_diename(die);
    struct source_frame frame = {.is_local = !dwarf_hasattr_integrate(die, DW_AT_external)};
    frame.name = name ? string_pool_add(&resolver->result->strings, text_of(name)) : NULL;
    frame.declaration_file = file_of(resolver, dwarf_attr_integrate(die, DW_AT_decl_file, &space));
    frame.declaration_line = number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &space));
    frame.file = file_of(resolver, dwarf_attr(die, DW_AT_call_file, &space));
    frame.line = number_of(dwarf_attr(die, DW_AT_call_line, &space));
    return frame;
}

/* Claims the addresses a function or inlined call covers. NO_ID if there are none. */
static uint32_t enter_scope(struct resolver *resolver, Dwarf_Die *die, uint32_t parent)
{
    uint32_t scope = NO_ID;
    for (struct coverage at = {.die = die}; next_covered(resolver, &at);)
        resolver->innermost[at.position] = scope = (uint32_t)resolver->scopes.count;
    if (scope != NO_ID) {
        struct scope entered = {describe_function(resolver, die), parent};
        array_push(&resolver->scopes, entered);
    }
    return scope;
}

static void visit_children(struct resolver *resolver, Dwarf_Die *die, uint32_t scope)
{
    struct pending_die child = {.scope = scope};
    if (dwarf_child(die, &child.die) == 0)
        array_push(&resolver->pending, child);
}

static void find_scopes(struct resolver *resolver)
{
    visit_children(resolver, &resolver->unit, NO_ID);
    while (resolver->pending.count) {
        struct pending_die current = array_last(&resolver->pending);
        Dwarf_Die *die = &current.die;
        if (dwarf_siblingof(die, &array_last(&resolver->pending).die) != 0)
            resolver->pending.count--;

        int tag = dwarf_tag(die);
        if (tag == DW_TAG_subprogram) {
            /* Lambdas and local classes nest inside a function that may itself hold no address. */
            visit_children(resolver, die, enter_scope(resolver, die, NO_ID));
        } else if (tag == DW_TAG_inlined_subroutine && current.scope != NO_ID) {
            uint32_t scope = enter_scope(resolver, die, current.scope);
            if (scope != NO_ID)
                visit_children(resolver, die, scope);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                   tag == DW_TAG_class_type || tag == DW_TAG_structure_type) {
            visit_children(resolver, die, current.scope);
        }
    }
}

static void add_frames(struct resolver *resolver, size_t position)
{
    struct source_frames *result = resolver->result;
    Dwarf_Line *row = dwarf_getsrc_die(&resolver->unit, resolver->addresses[position]);
    int line = 0;
    dwarf_lineno(row, &line);
    struct source_frame place = {.file = full_path(resolver, dwarf_linesrc(row, NULL, NULL)),
                                 .line = (uint32_t)line};

    uint32_t first = (uint32_t)result->frames.count;
    if (resolver->innermost[position] == NO_ID && row)
        array_push(&result->frames, place);
    for (uint32_t id = resolver->innermost[position]; id != NO_ID;
         id = resolver->scopes.items[id].parent) {
        struct source_frame frame = resolver->scopes.items[id].function;
        frame.file = place.file;
        frame.line = place.line;
        array_push(&result->frames, frame);
        place = resolver->scopes.items[id].function;
    }
    result->of_address[position] =
        (struct source_range){first, (uint32_t)result->frames.count - first};
}

static void resolve_unit(struct resolver *resolver)
{
    struct coverage any = {.die = &resolver->unit};
    if (!next_covered(resolver, &any))
        return;
    Dwarf_Attribute space;
    resolver->directory = dwarf_formstring(dwarf_attr(&resolver->unit, DW_AT_comp_dir, &space));
    find_scopes(resolver);
    for (struct coverage at = {.die = &resolver->unit}; next_covered(resolver, &at);)
        if (!resolver->result->of_address[at.position].count)
            add_frames(resolver, at.position);
}

void dwarf_resolve(const struct binary *binary, const uint64_t *addresses, size_t count,
                   struct source_frames *result)
{
    *result =
        (struct source_frames){.of_address = allocate_zeroed(count, sizeof *result->of_address)};
    const struct binary *holder = binary_with_dwarf(binary);
    Dwarf *dwarf =
        holder && holder->elf && count ? dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return;
    struct resolver resolver = {.addresses = addresses,
                                .count = count,
                                .result = result,
                                .innermost = ids_create(count),
                                .zero_is_code = binary_code_section(binary, 0) != NULL};
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &resolver.unit, NULL) == 0;)
        resolve_unit(&resolver);
    free(resolver.innermost);
    free(resolver.scopes.items);
    free(resolver.pending.items);
    map_deinit(&resolver.paths);
    dwarf_end(dwarf);
}

void source_frames_deinit(struct source_frames *result)
{
    free(result->frames.items);
    free(result->of_address);
    string_pool_deinit(&result->strings);
    *result = (struct source_frames){0};
}
