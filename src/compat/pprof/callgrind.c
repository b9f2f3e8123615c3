/* --callgrind: one block for each line's own cost and each call from it. */
#include "base/containers/sort.h"
#include "base/escape.h"
#include "compat/pprof/values.h"

/* A source line of a function. Its file and name are ids of escaped strings. */
enum { PLACE_FILE, PLACE_LINE, PLACE_NAME, PLACE_SIZE };

struct block_of_lines {
    uint32_t place;
    uint32_t callee; /* a place; NO_ID for the line's own cost */
    double value;
};

/* Callgrind's compression: "(1) name" the first time, and "(1)" after that. */
struct numbering {
    struct string_pool strings;
    struct map ids; /* by the address of the text before escaping, and whether it is inlined */
    struct map numbers;
};

struct callgrind_writer {
    struct numbering files, names;
    struct sequences places;
    uint32_t *place_of_frame;
    ARRAY(struct block_of_lines) blocks;
};

static void writer_deinit(struct callgrind_writer *writer)
{
    struct numbering *both[] = {&writer->files, &writer->names};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        string_pool_deinit(&both[i]->strings);
        map_deinit(&both[i]->ids);
        map_deinit(&both[i]->numbers);
    }
    sequences_deinit(&writer->places);
    free(writer->place_of_frame);
    free(writer->blocks.items);
}

static uint32_t escaped_id(struct numbering *numbering, const char *text, bool is_inlined)
{
    uint32_t *id = map_slot(&numbering->ids, (uint64_t)(uintptr_t)text * 2 + is_inlined);
    if (*id == NO_ID) {
        AUTO(buffer_deinit) struct buffer escaped = {0};
        escape_plain(&escaped, text);
        buffer_puts(&escaped, is_inlined ? "[inline]" : "");
        *id = string_pool_id(&numbering->strings, text_of(buffer_string(&escaped)));
    }
    return *id;
}

static void assign_places(struct callgrind_writer *writer, const struct pprof_names *names)
{
    const struct profile *profile = names->profile;
    writer->place_of_frame = ids_create(profile->frames.count);
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        uint32_t place[PLACE_SIZE] = {
            [PLACE_FILE] = escaped_id(&writer->files, frame->file ? frame->file : "??", false),
            [PLACE_LINE] = frame->line,
            [PLACE_NAME] = escaped_id(&writer->names, names->short_names[frame->function],
                                      frame_is_inlined(profile, id))};
        writer->place_of_frame[id] =
            sequences_intern(&writer->places, (struct ids){place, PLACE_SIZE});
    }
}

static void collect_blocks(struct callgrind_writer *writer, const struct pprof_selection *selection)
{
    size_t count = sequences_count(&writer->places);
    AUTO_FREE struct site_cost *costs =
        site_costs(&selection->slice, writer->place_of_frame, count);
    for (uint32_t place = 0; place < count; place++)
        if (costs[place].self != 0)
            array_push(&writer->blocks, (struct block_of_lines){place, NO_ID, costs[place].self});

    AUTO(samples_deinit) struct samples calls;
    pprof_calls(selection, writer->place_of_frame, &calls);
    for (size_t row = 0; row < calls.rows.count; row++) {
        const uint32_t *pair = samples_stack(&calls, row).items;
        double value = pprof_value(selection, samples_values(&calls, row));
        if (value != 0)
            array_push(&writer->blocks, (struct block_of_lines){pair[1], pair[0], value});
    }
}

static int by_file_and_line(const void *context, uint32_t a, uint32_t b)
{
    const struct callgrind_writer *writer = context;
    const uint32_t *left = sequences_get(&writer->places, writer->blocks.items[a].place).items;
    const uint32_t *right = sequences_get(&writer->places, writer->blocks.items[b].place).items;
    const struct text *files = writer->files.strings.strings.items;
    if (left[PLACE_FILE] == right[PLACE_FILE])
        return COMPARE(left[PLACE_LINE], right[PLACE_LINE]);
    return strcmp(files[left[PLACE_FILE]].data, files[right[PLACE_FILE]].data);
}

static void write_name(struct numbering *numbering, const char *prefix, const char *key,
                       uint32_t id, struct buffer *out)
{
    enum { LONGEST_PLAIN_NAME = 3 };
    struct text name = numbering->strings.strings.items[id];
    buffer_printf(out, "%s%s=", prefix, key);
    if (name.length <= LONGEST_PLAIN_NAME && name.data[0] != '(') {
        buffer_printf(out, "%s\n", name.data);
        return;
    }
    uint32_t *number = map_slot(&numbering->numbers, id);
    if (*number == NO_ID)
        buffer_printf(out, "(%u) %s\n", *number = (uint32_t)numbering->numbers.count, name.data);
    else
        buffer_printf(out, "(%u)\n", *number);
}

/* Returns the place's line. */
static uint32_t write_place(struct callgrind_writer *writer, const char *prefix, uint32_t id,
                            struct buffer *out)
{
    const uint32_t *place = sequences_get(&writer->places, id).items;
    write_name(&writer->files, prefix, "fl", place[PLACE_FILE], out);
    write_name(&writer->names, prefix, "fn", place[PLACE_NAME], out);
    return place[PLACE_LINE];
}

void pprof_write_callgrind(const struct pprof_report *report, struct buffer *out)
{
    AUTO(writer_deinit) struct callgrind_writer writer = {0};
    assign_places(&writer, &report->selection->names);
    collect_blocks(&writer, report->selection);
    AUTO_FREE uint32_t *order = ids_in_order(writer.blocks.count);
    sort_ids(order, writer.blocks.count, by_file_and_line, &writer);

    buffer_puts(out, "events: Hits\n\n");
    for (size_t i = 0; i < writer.blocks.count; i++) {
        const struct block_of_lines *block = &writer.blocks.items[order[i]];
        struct quantity value = pprof_integer(block->value);
        uint32_t line = write_place(&writer, "", block->place, out);
        if (block->callee != NO_ID) {
            uint32_t callee_line = write_place(&writer, "c", block->callee, out);
            /* After a count of 0, readers would take the cost for the caller's own. */
            buffer_printf(out, "calls=%s %u\n", block->value >= 1 ? value.text : "1", callee_line);
        }
        buffer_printf(out, "%u %s\n\n", line, value.text);
    }
}
