#include "formats/firefox/tables.h"

static const struct {
    const char *table, *name;
} columns[COLUMN_COUNT] = {
    [STACK_FRAME] = {"stackTable", "frame"},
    [STACK_PREFIX] = {"stackTable", "prefix"},
    [STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset"},
    [FRAME_FUNCTION] = {"frameTable", "func"},
    [FRAME_ADDRESS] = {"frameTable", "address"},
    [FRAME_LIBRARY] = {"frameTable", "lib"},
    [FRAME_INLINE_DEPTH] = {"frameTable", "inlineDepth"},
    [FRAME_LINE] = {"frameTable", "line"},
    [FRAME_FLAGS] = {"frameTable", "flags"},
    [FUNCTION_NAMED] = {"funcTable", "name"},
    [FUNCTION_RESOURCE] = {"funcTable", "resource"},
    [FUNCTION_FILE_NAME] = {"funcTable", "fileName"},
    [FUNCTION_SOURCE] = {"funcTable", "source"},
    [FUNCTION_LINE] = {"funcTable", "lineNumber"},
    [FUNCTION_HAS] = {"funcTable", "flags"},
    [RESOURCE_LIBRARY] = {"resourceTable", "lib"},
    [SOURCE_FILE_NAME] = {"sources", "filename"},
    [SAMPLED_STACK] = {"samples", "stack"},
};

static void tables_deinit(struct firefox_tables *tables)
{
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        free(tables->columns[column].items);
    free(tables->strings.items);
    free(tables->libraries.items);
    free(tables->times.items);
    free(tables->time_deltas.items);
    free(tables->weights.items);
    free(tables->cpu_deltas.items);
}

void firefox_file_deinit(struct firefox_file *file)
{
    tables_deinit(&file->shared);
    array_each (thread, &file->threads)
        tables_deinit(thread);
    free(file->threads.items);
}

static void read_sample_column(struct json *json, struct profile *profile,
                               struct firefox_tables *tables)
{
    if (json_at(json, "time"))
        json_reals(json, &tables->times);
    else if (json_at(json, "timeDeltas"))
        json_reals(json, &tables->time_deltas);
    else if (json_at(json, "weight"))
        json_reals(json, &tables->weights);
    else if (json_at(json, "threadCPUDelta"))
        json_reals(json, &tables->cpu_deltas);
    else if (json_at(json, "weightType"))
        tables->weight_type = json_name(json, profile);
}

static void read_table(struct json *json, struct profile *profile, struct firefox_tables *tables)
{
    size_t first = 0;
    while (first < COLUMN_COUNT && !json_at(json, columns[first].table))
        first++;
    if (first == COLUMN_COUNT)
        return;
    json_each_member (json) {
        size_t column = first;
        while (column < COLUMN_COUNT && !(json_at(json, columns[column].name) &&
                                          strcmp(columns[column].table, columns[first].table) == 0))
            column++;
        if (column < COLUMN_COUNT)
            json_ids(json, &tables->columns[column]);
        else if (first == SAMPLED_STACK)
            read_sample_column(json, profile, tables);
    }
}

static void read_libraries(struct json *json, struct profile *profile,
                           struct firefox_tables *tables)
{
    json_each_item (json) {
        struct library library = {0};
        json_each_member (json) {
            if (json_at(json, "name"))
                library.name = json_name(json, profile);
            else if (json_at(json, "path"))
                library.path = json_name(json, profile);
            else if (json_at(json, "codeId"))
                library.code_id = json_name(json, profile);
        }
        array_push(&tables->libraries, library);
    }
}

/* samply writes an id that is used again as "123.1". */
static uint32_t read_task_id(const struct json *json)
{
    struct text text = json_text(json);
    uint64_t id;
    return text_take_u64(&text, &id) ? (uint32_t)MIN(id, NO_ID) : NO_ID;
}

static void read_member(struct json *json, struct profile *profile, struct firefox_tables *tables)
{
    if (json_at(json, "stringArray"))
        json_each_item (json)
            array_push(&tables->strings, json_name(json, profile));
    else if (json_at(json, "libs"))
        read_libraries(json, profile, tables);
    else if (json_at(json, "name"))
        tables->name = json_name(json, profile);
    else if (json_at(json, "processName"))
        tables->process_name = json_name(json, profile);
    else if (json_at(json, "pid"))
        tables->pid = read_task_id(json);
    else if (json_at(json, "tid"))
        tables->tid = read_task_id(json);
    else
        read_table(json, profile, tables);
}

static void read_meta(struct json *json, struct profile *profile, struct firefox_file *file)
{
    json_each_member (json) {
        if (json_at(json, "preprocessedProfileVersion"))
            file->version = json_position(json, 1);
        else if (json_at(json, "interval"))
            file->interval = json_real(json);
        else if (json_at(json, "startTime"))
            file->start_time = json_real(json);
        else if (json_at(json, "sampleUnits"))
            json_each_member (json)
                if (json_at(json, "threadCPUDelta"))
                    file->cpu_unit = json_name(json, profile);
    }
}

static void read_threads(struct json *json, struct profile *profile, struct firefox_file *file)
{
    json_each_item (json) {
        array_push(&file->threads, (struct firefox_tables){.pid = NO_ID, .tid = NO_ID});
        json_each_member (json)
            read_member(json, profile, &array_last(&file->threads));
        json_fail(json, budget_spend(0));
    }
}

/* From version 71 on, a missing value is a zero, and a bit of the row's flags tells the two apart.
 */
static void apply_flags(struct firefox_tables *tables)
{
    static const struct {
        enum column column, flags;
        unsigned bit;
    } optional[] = {{FRAME_ADDRESS, FRAME_FLAGS, 1},
                    {FRAME_LIBRARY, FRAME_FLAGS, 1},
                    {FRAME_LINE, FRAME_FLAGS, 4},
                    {FUNCTION_SOURCE, FUNCTION_HAS, 3},
                    {FUNCTION_LINE, FUNCTION_HAS, 4}};
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        id_array *values = &tables->columns[optional[i].column];
        for (uint32_t row = 0; row < values->count; row++)
            if (!(cell(tables, optional[i].flags, row) >> optional[i].bit & 1))
                values->items[row] = NO_ID;
    }
    id_array *depths = &tables->columns[FRAME_INLINE_DEPTH];
    for (size_t row = depths->count; row < tables->columns[FRAME_FLAGS].count; row++)
        array_push(depths, tables->columns[FRAME_FLAGS].items[row] & 1);
}

struct error *firefox_file_read(struct firefox_file *file, const struct input *input,
                                struct profile *profile)
{
    file->interval = file->start_time = NAN;
    AUTO(json_deinit) struct json json;
    json_open(&json, input);
    json_each_member (&json) {
        if (json_at(&json, "meta"))
            read_meta(&json, profile, file);
        else if (json_at(&json, "threads"))
            read_threads(&json, profile, file);
        else if (json_at(&json, "libs"))
            read_libraries(&json, profile, &file->shared);
        else if (json_at(&json, "shared"))
            json_each_member (&json)
                read_member(&json, profile, &file->shared);
    }
    apply_flags(&file->shared);
    return json_finish(&json, input);
}
