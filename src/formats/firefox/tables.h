/*
 * The tables of the Firefox Profiler's processed format, as the file has them. From version to
 * version they move from each thread to "shared", so both places are read alike.
 */
#pragma once

#include "formats/viewers/json.h"

enum column {
    STACK_FRAME,
    STACK_PREFIX,
    STACK_PREFIX_OFFSET,
    FRAME_FUNCTION,
    FRAME_ADDRESS,
    FRAME_LIBRARY,
    FRAME_INLINE_DEPTH,
    FRAME_LINE,
    FRAME_FLAGS,
    FUNCTION_NAMED,
    FUNCTION_RESOURCE,
    FUNCTION_FILE_NAME,
    FUNCTION_SOURCE,
    FUNCTION_LINE,
    FUNCTION_HAS,
    RESOURCE_LIBRARY,
    SOURCE_FILE_NAME,
    SAMPLED_STACK,
    COLUMN_COUNT
};

struct library {
    const char *name, *path, *code_id;
};

struct firefox_tables {
    id_array columns[COLUMN_COUNT]; /* NO_ID for what is missing, however that is written */
    string_array strings;
    ARRAY(struct library) libraries;

    /* Of a thread. Times are in milliseconds; null is NaN. */
    const char *name, *process_name, *weight_type;
    uint32_t pid, tid;
    double_array times, time_deltas, weights, cpu_deltas;
};

struct firefox_file {
    struct firefox_tables shared;
    ARRAY(struct firefox_tables) threads;
    uint32_t version;
    double interval, start_time; /* milliseconds, or NaN */
    const char *cpu_unit;
};

/* `file` must be zeroed. Its strings are the profile's. */
MUST_USE struct error *firefox_file_read(struct firefox_file *file, const struct input *input,
                                         struct profile *profile);
void firefox_file_deinit(struct firefox_file *file);

/* NO_ID if there is no such row. */
static inline uint32_t cell(const struct firefox_tables *tables, enum column column, uint32_t row)
{
    return row < tables->columns[column].count ? tables->columns[column].items[row] : NO_ID;
}
