#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/containers/search.h"
#include "symbols/dwarf/die_walk.h"
#include "symbols/dwarf/split.h"

/* Every address inside an inlined call gets a frame for each level. */
enum { MAX_INLINE_DEPTH = 256 };

/* A function or inlined call that covers at least one wanted address. */
struct scope {
    struct source_frame function; /* `file` and `line` are those of the call, in `parent` */
    uintptr_t origin;
    uint32_t parent, depth;
};

struct place {
    uint32_t scope; /* the innermost */
    uint32_t file, line;
    bool has_row;
};

struct unit_walk {
    struct dwarf_reader *reader;
    const u64_array *addresses;
    struct place *places; /* by address */
    ARRAY(struct scope) scopes;
    const char *fault;
    struct map entry_of_origin; /* to a position in `entries` */
    u64_array entries;
};

static size_t first_at_or_after(const u64_array *addresses, uint64_t address)
{
    return FIRST_WHERE(at, addresses->count, addresses->items[at] >= address);
}

static bool within_range(const struct coverage *at)
{
    return at->position < at->addresses->count && at->addresses->items[at->position] < at->end;
}

bool coverage_next(struct coverage *at)
{
    for (at->position++; !within_range(at);) {
        if (!effort_spend(&at->reader->effort, EFFORT_OF_RANGE))
            return false;
        Dwarf_Addr start;
        at->next_range = dwarf_ranges(at->die, at->next_range, &at->base, &start, &at->end);
        if (at->next_range <= 0)
            return false;
        at->position = first_at_or_after(at->addresses, start);
        if (within_range(at) && !dwarf_is_live(at->reader->file, start))
            at->end = 0;
    }
    return effort_spend(&at->reader->effort, 1);
}

/* Claims the addresses a function or inlined call covers. NO_ID if there are none. */
static uint32_t enter_scope(struct unit_walk *walk, Dwarf_Die *die, uint32_t parent)
{
    uint32_t depth = parent < walk->scopes.count ? walk->scopes.items[parent].depth + 1 : 0;
    uint32_t scope = NO_ID;
    for (struct coverage at = {walk->reader, walk->addresses, die}; coverage_next(&at);) {
        if (depth > MAX_INLINE_DEPTH) {
            walk->fault = "it has calls inlined beyond the limit of 256 levels";
            break;
        }
        walk->places[at.position].scope = scope = (uint32_t)walk->scopes.count;
    }
    if (scope != NO_ID) {
        struct scope entered = {.parent = parent, .depth = depth};
        entered.function = dwarf_reader_describe(walk->reader, die, &entered.origin);
        array_push(&walk->scopes, entered);
    }
    return scope;
}

/* Notes where the out-of-line copy of an inlined function is. */
static void note_entry(struct unit_walk *walk, Dwarf_Die *die)
{
    Dwarf_Die origin;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (!die_follow(die, DW_AT_abstract_origin, &origin) ||
        dwarf_ranges(die, 0, &base, &start, &end) <= 0 || !dwarf_is_live(walk->reader->file, start))
        return;
    *map_slot(&walk->entry_of_origin, (uintptr_t)origin.addr) = (uint32_t)walk->entries.count;
    array_push(&walk->entries, start);
}

static bool is_type_with_members(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* Only a `thorough` walk looks for functions inside types and inside other functions. */
static void find_scopes(struct unit_walk *walk, Dwarf_Die *unit, bool thorough)
{
    AUTO(die_walk_deinit) struct die_walk dies = {0}; /* each is marked with the scope around it */
    die_walk_enter(&dies, unit, NO_ID);
    for (struct die_visit at; die_walk_next(&dies, &at);) {
        int tag = dwarf_tag(&at.die);
        if (tag == DW_TAG_subprogram) {
            note_entry(walk, &at.die);
            uint32_t scope = enter_scope(walk, &at.die, NO_ID);
            if (scope != NO_ID || thorough)
                die_walk_enter(&dies, &at.die, scope);
        } else if (tag == DW_TAG_inlined_subroutine && at.mark != NO_ID) {
            uint32_t scope = enter_scope(walk, &at.die, at.mark);
            if (scope != NO_ID)
                die_walk_enter(&dies, &at.die, scope);
        } else if (tag_groups_code(tag) || (thorough && is_type_with_members(tag))) {
            die_walk_enter(&dies, &at.die, at.mark);
        }
    }
    if (dies.fault)
        walk->fault = dies.fault;
}

static bool all_have_scopes(const struct unit_walk *walk)
{
    for (size_t i = 0; i < walk->addresses->count; i++)
        if (walk->places[i].scope == NO_ID)
            return false;
    return true;
}

static void find_lines(struct unit_walk *walk, struct line_program program)
{
    const u64_array *addresses = walk->addresses;
    struct effort *effort = &walk->reader->effort;
    if (!line_program_afford_rows(&program, effort))
        return;
    size_t next = 0;
    uint64_t previous_end = 0;
    for (struct line_row row; line_program_next(&program, &row); previous_end = row.end) {
        if (row.address != previous_end)
            next = first_at_or_after(addresses, row.address);
        for (; next < addresses->count && addresses->items[next] < row.end; next++) {
            if (!effort_spend(effort, 1))
                return;
            walk->places[next] = (struct place){walk->places[next].scope, row.file, row.line, true};
        }
    }
    if (!program.files.count || cursor_failed(&program.code))
        walk->fault = "a line table is missing or damaged";
}

static void add_frames(const struct unit_walk *walk, struct unit_files *files,
                       const struct place *place, struct unit_task *task)
{
    struct source_frame at = {.line = place->line};
    at.file = place->has_row ? dwarf_reader_path(walk->reader, files, place->file) : NULL;
    size_t first = task->frames.count;
    if (place->scope == NO_ID && place->has_row)
        array_push(&task->frames, at);
    for (uint32_t id = place->scope; id != NO_ID; id = walk->scopes.items[id].parent) {
        const struct scope *scope = &walk->scopes.items[id];
        struct source_frame frame = scope->function;
        frame.file = at.file;
        frame.line = at.line;
        uint32_t entry =
            frame.is_spelled_out ? map_get(&walk->entry_of_origin, scope->origin) : NO_ID;
        frame.entry = entry == NO_ID ? 0 : walk->entries.items[entry];
        array_push(&task->frames, frame);
        at = scope->function;
    }
    array_push(&task->frame_counts, (uint32_t)(task->frames.count - first));
}

void dwarf_resolve_unit(struct dwarf_reader *reader, struct unit_task *task)
{
    Dwarf_Die unit;
    if (!dwarf_offdie(dwarf_reader_open(reader), task->offset, &unit))
        return;
    reader->unit = unit.cu;
    size_t count = task->addresses.count;
    struct unit_walk walk = {reader, &task->addresses, allocate(count, sizeof *walk.places)};
    if (!dwarf_follow_split(reader->file->own.file->path, &unit))
        walk.fault = SPLIT_FAULT;
    for (size_t i = 0; i < count; i++)
        walk.places[i] = (struct place){.scope = NO_ID};
    find_scopes(&walk, &unit, false);
    if (!all_have_scopes(&walk))
        find_scopes(&walk, &unit, true);
    struct unit_files *files = dwarf_reader_files(reader, reader->unit);

    find_lines(&walk, files->program);
    for (size_t i = 0; i < count; i++)
        add_frames(&walk, files, &walk.places[i], task);

    task->fault = walk.fault;
    free(walk.places);
    free(walk.scopes.items);
    free(walk.entries.items);
    map_deinit(&walk.entry_of_origin);
}
