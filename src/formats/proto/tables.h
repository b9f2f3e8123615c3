/* The tables that a profile.proto's samples refer to: strings, mappings, functions, locations. */
#pragma once

#include "formats/format.h"
#include "formats/proto/protobuf.h"

/* Tables are sized by the counts in the file, up to this, since its rows may all be the same. */
enum { LARGEST_GUESS = 1 << 19 };

typedef ARRAY(struct message) message_array;

/* From the file's ids to rows. Ids are nearly always 1 to N, which an array answers. */
struct id_table {
    id_array small;
    struct map large;
};

static inline uint32_t id_table_get(const struct id_table *table, uint64_t id)
{
    return id < table->small.count ? table->small.items[id] : map_get(&table->large, id);
}

struct proto_mapping {
    uint32_t module;
    enum address_space space;
    uint64_t bias; /* an address less its offset */
};

struct proto_function {
    struct function function;
    const char *line_file;
    uint64_t origin;
    bool is_private; /* hotarc wrote it, so `function` is complete */
    uint32_t id;     /* in the profile, as last added */
};

struct proto_tables {
    struct profile *profile;
    const uint8_t *start; /* of the file */
    /* The caller finds these, since they can come in any order. */
    message_array string_fields, mapping_fields, function_fields, location_fields;

    const char **strings;
    ARRAY(struct proto_mapping) mappings;
    ARRAY(struct proto_function) functions;
    struct id_table mapping_ids, function_ids;
    struct id_table location_ids; /* gives the profile's ids */
    ARRAY(struct frame) frames;   /* scratch */
    bool bad_string;              /* proto_string() was given an index beyond the table */
};

/* Adds modules, functions and locations to the profile. */
MUST_USE struct error *proto_tables_read(struct proto_tables *tables);
void proto_tables_deinit(struct proto_tables *tables);

/* Interned; NULL if empty or out of range. */
const char *proto_string(struct proto_tables *tables, uint64_t index);

/* The integer fields of a message, by number. */
struct scalars {
    uint64_t standard[16], private[8];
};

static inline uint64_t scalar(const struct scalars *scalars, uint32_t number)
{
    return number < FIRST_PRIVATE_FIELD ? scalars->standard[number]
                                        : scalars->private[number - FIRST_PRIVATE_FIELD];
}

/* `what` is such as "a label". */
MUST_USE struct error *proto_scalars(const struct proto_tables *tables, struct message in,
                                     const char *what, struct scalars *scalars);
/* "byte N: WHAT CAUSE", for the message that starts at `in`. */
NEW_ERROR struct error *proto_error(const struct proto_tables *tables, struct message in,
                                    const char *what, const char *cause);
/* An error if a string of the message just read was missing. */
MUST_USE struct error *proto_check_strings(const struct proto_tables *tables, struct message in,
                                           const char *what);
