#include "formats/proto/tables.h"

#include <ctype.h>

#include "formats/mapping.h"
#include "formats/named.h"

void proto_tables_deinit(struct proto_tables *tables)
{
    struct id_table *ids[] = {&tables->mapping_ids, &tables->function_ids, &tables->location_ids};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        free(ids[i]->small.items);
        map_deinit(&ids[i]->large);
    }
    free(tables->string_fields.items);
    free(tables->mapping_fields.items);
    free(tables->function_fields.items);
    free(tables->location_fields.items);
    free(tables->strings);
    free(tables->mappings.items);
    free(tables->functions.items);
    free(tables->frames.items);
}

struct error *proto_error(const struct proto_tables *tables, struct message in, const char *what,
                          const char *cause)
{
    return error_at_byte((size_t)(in.next - tables->start), "%s %s", what, cause);
}

struct error *proto_check_strings(const struct proto_tables *tables, struct message in,
                                  const char *what)
{
    return tables->bad_string
               ? proto_error(tables, in, what, "refers to a string that the file does not have")
               : NULL;
}

const char *proto_string(struct proto_tables *tables, uint64_t index)
{
    if (index < tables->string_fields.count)
        return tables->strings[index];
    tables->bad_string = true;
    return NULL;
}

struct error *proto_scalars(const struct proto_tables *tables, struct message in, const char *what,
                            struct scalars *scalars)
{
    *scalars = (struct scalars){0};
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);) {
        if (field.number < COUNT_OF(scalars->standard))
            scalars->standard[field.number] = field.value;
        else if (field.number - FIRST_PRIVATE_FIELD < COUNT_OF(scalars->private))
            scalars->private[field.number - FIRST_PRIVATE_FIELD] = field.value;
    }
    return rest.failed ? proto_error(tables, in, what, "is malformed") : NULL;
}

static void id_table_init(struct id_table *table, size_t count)
{
    table->small = (id_array){ids_create(count + 1), count + 1, count + 1};
}

static struct error *define_id(const struct proto_tables *tables, struct message in,
                               const char *what, struct id_table *table, uint64_t id, size_t row)
{
    uint32_t *slot =
        id < table->small.count ? &table->small.items[id] : map_slot(&table->large, id);
    if (!id || *slot != NO_ID)
        return proto_error(tables, in, what, id ? "has the id of an earlier one" : "has no id");
    *slot = (uint32_t)row;
    return proto_check_strings(tables, in, what);
}

static const char *lower_case(struct profile *profile, const char *string)
{
    if (!string)
        return NULL;
    AUTO_FREE char *copy = string_copy(string);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return profile_string(profile, copy);
}

static enum address_space mapping_space(const struct scalars *fields)
{
    uint64_t flags = scalar(fields, MAPPING_FLAGS);
    if (flags & FLAG_LOAD_RELATIVE)
        return ADDRESS_LOAD_RELATIVE;
    if (flags & FLAG_UNMAPPED)
        return ADDRESS_UNMAPPED;
    /* A mapping of nothing, or of everything, stands for a program at its link-time addresses. */
    uint64_t limit = scalar(fields, MAPPING_LIMIT);
    bool is_placeholder =
        !flags && !scalar(fields, MAPPING_START) && (!limit || limit >= INT64_MAX);
    return flags & FLAG_LINK_TIME || is_placeholder ? ADDRESS_LINK_TIME : ADDRESS_FILE_OFFSET;
}

static struct error *read_mapping(struct proto_tables *tables, struct message in, bool *main_seen)
{
    /* Many mappings can share one string, which each of them scans. */
    enum { MAX_PATH_LENGTH = 4096, MAX_BUILD_ID_LENGTH = 256 };
    struct scalars fields;
    TRY(proto_scalars(tables, in, "a mapping", &fields));
    const char *build_id = proto_string(tables, scalar(&fields, MAPPING_BUILD_ID));
    struct module module = {.path = proto_string(tables, scalar(&fields, MAPPING_FILE)),
                            .name = proto_string(tables, scalar(&fields, MAPPING_NAME))};
    if (is_longer_than(module.path, MAX_PATH_LENGTH) ||
        is_longer_than(build_id, MAX_BUILD_ID_LENGTH))
        return error_at_byte(
            (size_t)(in.next - tables->start),
            "a mapping has a path over the limit of %d bytes, or a build ID over %d",
            MAX_PATH_LENGTH, MAX_BUILD_ID_LENGTH);
    module.build_id = lower_case(tables->profile, build_id);
    if (module.path)
        module_set_mapped_path(&module, tables->profile, text_of(module.path));
    uint64_t flags = scalar(&fields, MAPPING_FLAGS);
    module.is_main = flags ? flags & FLAG_MAIN
                           : !*main_seen && (!module.path || path_could_be_program(module.path));
    *main_seen |= module.is_main;

    struct proto_mapping mapping = {.space = mapping_space(&fields)};
    if (mapping.space == ADDRESS_FILE_OFFSET) {
        module.map_start = scalar(&fields, MAPPING_START);
        module.map_end = scalar(&fields, MAPPING_LIMIT);
        module.map_offset = scalar(&fields, MAPPING_OFFSET);
        mapping.bias = module.map_start - module.map_offset;
    }
    mapping.module = profile_add_module(tables->profile, module);
    array_push(&tables->mappings, mapping);
    return define_id(tables, in, "a mapping", &tables->mapping_ids, scalar(&fields, MAPPING_ID),
                     tables->mappings.count - 1);
}

static uint32_t line_number(uint64_t recorded)
{
    return recorded <= UINT32_MAX ? (uint32_t)recorded : 0;
}

static struct error *read_function(struct proto_tables *tables, struct message in)
{
    struct scalars fields;
    TRY(proto_scalars(tables, in, "a function", &fields));
    const char *file =
        source_path(tables->profile, proto_string(tables, scalar(&fields, FUNCTION_FILE)));
    struct proto_function entry = {
        .function = {.name = proto_string(tables, scalar(&fields, FUNCTION_NAME)),
                     .linkage_name = proto_string(tables, scalar(&fields, FUNCTION_SYSTEM_NAME)),
                     .file = file,
                     .start_line = line_number(scalar(&fields, FUNCTION_START_LINE)),
                     .is_local = true},
        .line_file = file,
        .id = NO_ID,
    };
    uint64_t flags = scalar(&fields, FUNCTION_FLAGS);
    if (flags & FLAG_PRIVATE) {
        entry.is_private = true;
        entry.origin = scalar(&fields, FUNCTION_ORIGIN);
        entry.function.is_local = flags & FLAG_LOCAL;
        entry.function.is_unknown = flags & FLAG_UNKNOWN;
        entry.function.is_reentry = flags & FLAG_REENTRY;
        entry.function.module = proto_string(tables, scalar(&fields, FUNCTION_MODULE));
        entry.function.file = source_path(
            tables->profile, proto_string(tables, scalar(&fields, FUNCTION_DECLARED_FILE)));
        if (scalar(&fields, FUNCTION_CLONE_NAME))
            entry.function.name = proto_string(tables, scalar(&fields, FUNCTION_CLONE_NAME));
        entry.id = profile_add_function(tables->profile, entry.function);
    }
    array_push(&tables->functions, entry);
    return define_id(tables, in, "a function", &tables->function_ids, scalar(&fields, FUNCTION_ID),
                     tables->functions.count - 1);
}

static void link_clones(struct proto_tables *tables)
{
    array_each (entry, &tables->functions) {
        uint32_t row = id_table_get(&tables->function_ids, entry->origin);
        const struct proto_function *origin = row == NO_ID ? NULL : &tables->functions.items[row];
        if (origin && origin->is_private && !origin->origin)
            tables->profile->functions.items[entry->id].origin = origin->id;
    }
}

/* A function entry does not name its module: that comes from each location that uses it. */
static uint32_t function_in(struct profile *profile, struct proto_function *entry, uint32_t module)
{
    const char *name = module == NO_ID ? NULL : profile->modules.items[module].name;
    if (!entry->is_private && (entry->id == NO_ID || entry->function.module != name)) {
        entry->function.module = name;
        entry->id = profile_add_function(profile, entry->function);
    }
    return entry->id;
}

/* Leaves in `frames` the row of each line's function entry, and its number. */
static struct error *read_line(struct proto_tables *tables, struct message in)
{
    uint64_t fields[LINE_COLUMN + 1] = {0};
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);)
        if (field.number < COUNT_OF(fields))
            fields[field.number] = field.value;
    if (rest.failed)
        return proto_error(tables, in, "a line", "is malformed");
    if (!fields[LINE_FUNCTION])
        return NULL;
    uint32_t row = id_table_get(&tables->function_ids, fields[LINE_FUNCTION]);
    if (row == NO_ID)
        return proto_error(tables, in, "a line",
                           "refers to a function that the file does not have");
    if (tables->frames.count == MAX_INLINE_DEPTH)
        return error_at_byte((size_t)(in.next - tables->start),
                             "a location has more than the limit of %d inlined calls",
                             MAX_INLINE_DEPTH);
    array_push(&tables->frames, (struct frame){.function = row,
                                               .line = line_number(fields[LINE_NUMBER]),
                                               .column = line_number(fields[LINE_COLUMN])});
    return NULL;
}

static struct address locate(const struct proto_tables *tables, uint32_t row, uint64_t address)
{
    struct proto_mapping mapping = {.module = NO_ID, .space = ADDRESS_UNMAPPED};
    if (row != NO_ID)
        mapping = tables->mappings.items[row];
    if (!address && tables->frames.count)
        return (struct address){.module = mapping.module};
    return (struct address){address - mapping.bias, mapping.module, mapping.space,
                            ROLE_INSTRUCTION};
}

static struct error *read_location(struct proto_tables *tables, struct message in)
{
    uint64_t fields[LOCATION_IS_FOLDED + 1] = {0};
    struct message rest = in;
    tables->frames.count = 0;
    for (struct field field; message_next(&rest, &field);) {
        if (field.number == LOCATION_LINE && field.type == WIRE_BYTES)
            TRY(read_line(tables, field.contents));
        else if (field.number < COUNT_OF(fields))
            fields[field.number] = field.value;
    }
    if (rest.failed)
        return proto_error(tables, in, "a location", "is malformed");
    /* Go's pprof takes a mapping that is not there for none, and some writers rely on that. */
    uint32_t mapping = id_table_get(&tables->mapping_ids, fields[LOCATION_MAPPING]);
    struct address address = locate(tables, mapping, fields[LOCATION_ADDRESS]);
    struct profile *profile = tables->profile;
    array_each (frame, &tables->frames) {
        struct proto_function *entry = &tables->functions.items[frame->function];
        frame->function = function_in(profile, entry, address.module);
        frame->file = entry->line_file;
        frame->start_line = frame->line ? entry->function.start_line : 0;
        frame->is_folded = fields[LOCATION_IS_FOLDED];
    }
    uint32_t id =
        profile_add_named_location(profile, address, tables->frames.items, tables->frames.count);
    profile->locations.items[id].runtime_address = fields[LOCATION_ADDRESS];
    return define_id(tables, in, "a location", &tables->location_ids, fields[LOCATION_ID], id);
}

/* Sizes the profile's indexes at once, which spares a small file most of its rehashing. */
static void make_room(struct proto_tables *tables)
{
    struct profile *profile = tables->profile;
    index_reserve(&profile->strings.index, MIN(tables->string_fields.count, LARGEST_GUESS));
    index_reserve(&profile->function_index, MIN(tables->function_fields.count, LARGEST_GUESS));
    index_reserve(&profile->location_index, MIN(tables->location_fields.count, LARGEST_GUESS));
    array_reserve(&profile->functions, MIN(tables->function_fields.count, LARGEST_GUESS));
    array_reserve(&profile->locations, MIN(tables->location_fields.count, LARGEST_GUESS));
    id_table_init(&tables->mapping_ids, tables->mapping_fields.count);
    id_table_init(&tables->function_ids, tables->function_fields.count);
    id_table_init(&tables->location_ids, tables->location_fields.count);
    tables->strings = allocate(tables->string_fields.count, sizeof *tables->strings);
}

struct error *proto_tables_read(struct proto_tables *tables)
{
    make_room(tables);
    for (size_t i = 0; i < tables->string_fields.count; i++) {
        const struct message *string = &tables->string_fields.items[i];
        struct text text = {(const char *)string->next, message_left(string)};
        tables->strings[i] = profile_text(tables->profile, text);
    }
    bool main_seen = false;
    array_each (in, &tables->mapping_fields)
        TRY(read_mapping(tables, *in, &main_seen));
    array_each (in, &tables->function_fields)
        TRY(read_function(tables, *in));
    link_clones(tables);
    array_each (in, &tables->location_fields)
        TRY(read_location(tables, *in));
    if (tables->functions.count && !tables->functions.items[0].is_private)
        settle_local_functions(tables->profile);
    return NULL;
}
