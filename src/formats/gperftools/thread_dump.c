/* A "threadz" dump: the stack of each thread at one moment, then the memory map. */
#include "formats/gperftools/stack_text.h"

struct dump_reader {
    struct memory_map map;
    bool in_thread, repeats;
    uint64_t leaf;
    id_array stack;
    uint32_t previous_row;
};

static void reader_deinit(struct dump_reader *reader)
{
    memory_map_deinit(&reader->map);
    free(reader->stack.items);
}

static void finish_thread(struct dump_reader *reader)
{
    struct profile *profile = reader->map.profile;
    if (reader->in_thread && reader->repeats && reader->previous_row != NO_ID)
        profile->samples.values.items[reader->previous_row]++;
    else if (reader->in_thread)
        reader->previous_row =
            profile_add_sample(profile, IDS_OF(&reader->stack), NO_LABELS, (double[]){1});
    reader->in_thread = reader->repeats = false;
    reader->stack.count = 0;
}

/* Every 0x number is a frame, unless it is an offset after a name. */
static void read_frames(struct dump_reader *reader, struct text text)
{
    const char *start = text.data;
    for (const char *found; (found = text_find(text, "0x"));) {
        uint64_t address;
        text = text_between(found + strlen("0x"), text_end(text));
        if (!text_take_hex(&text, &address) || (found > start && found[-1] == '+'))
            continue;
        if (!reader->stack.count) {
            reader->leaf = address;
            array_push(&reader->stack, memory_map_locate_instruction(&reader->map, address));
        } else if (reader->stack.count > 1 || address != reader->leaf) {
            array_push(&reader->stack, memory_map_locate_return(&reader->map, address));
        }
    }
}

static bool recognize_dump(const struct input *input)
{
    struct text header = stack_text_header(input);
    return text_starts_with(header, "--- threadz ") || text_starts_with(header, "--- Thread ");
}

static struct error *read_dump(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit) struct dump_reader reader = {.map.profile = profile, .previous_row = NO_ID};
    struct lines lines;
    stack_text_begin(input, &reader.map, &lines);
    profile_add_metric(profile, "thread", UNIT_COUNT);
    do {
        if (text_starts_with(lines.line, "---")) {
            finish_thread(&reader);
            reader.in_thread = text_starts_with(lines.line, "--- Thread ");
        } else if (text_find(lines.line, "same as previous thread")) {
            reader.repeats = true;
        } else if (reader.in_thread) {
            read_frames(&reader, lines.line);
        }
    } while (lines_next_content(&lines));
    finish_thread(&reader);
    return NULL;
}

const struct format thread_dump_format = {"thread-dump", "threadz dump of every thread's stack",
                                          recognize_dump, read_dump};
