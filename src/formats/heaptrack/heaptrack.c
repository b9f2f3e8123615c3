/* heaptrack's log of every allocation and free: a letter and hexadecimal numbers on each line. */
#include "formats/heaptrack/places.h"
#include "formats/named.h"
#include "model/heap_ledger.h"

enum { NEWEST_FORMAT = 3, FORMAT_WITH_LENGTHS = 3, VERSION_THAT_ADJUSTS = 0x10300 };
/* heaptrack takes 64 frames, two of them its own. */
enum { MOST_FRAMES_KEPT = 62 };

/* A node of the call tree. It has the ledger's account of the same number; 0 is no stack. */
struct trace_node {
    uint32_t location, parent;
};

struct traced_block {
    uint64_t size;
    uint32_t node;
    uint64_t live; /* how many there are; an interpreted file has one entry for all alike */
};

struct heaptrack_reader {
    struct profile *profile;
    struct heaptrack_places places;
    struct heap_ledger ledger;
    ARRAY(struct trace_node) nodes;
    ARRAY(struct traced_block) blocks;
    struct map pointers; /* to the blocks of a raw file */
    id_array spare_blocks;
    uint64_t page_size, most_pages;
    bool was_attached;
};

static void reader_deinit(struct heaptrack_reader *reader)
{
    heaptrack_places_deinit(&reader->places);
    heap_ledger_deinit(&reader->ledger);
    free(reader->nodes.items);
    free(reader->blocks.items);
    map_deinit(&reader->pointers);
    free(reader->spare_blocks.items);
}

/* Returns how many there are, or 0 if the text has more or something else. */
static size_t take_numbers(struct text fields, uint64_t numbers[3])
{
    size_t count = 0;
    while (count < 3 && fields.length && text_take_hex(&fields, &numbers[count]))
        count++;
    return fields.length ? 0 : count;
}

static bool add_node(struct heaptrack_reader *reader, uint64_t place, uint64_t parent)
{
    uint32_t location = heaptrack_locate(&reader->places, place);
    if (location == NO_ID || parent >= reader->nodes.count)
        return false;
    array_push(&reader->nodes, (struct trace_node){location, (uint32_t)parent});
    heap_ledger_open(&reader->ledger);
    return true;
}

static bool allocate_block(struct heaptrack_reader *reader, uint64_t id)
{
    if (id >= reader->blocks.count)
        return false;
    struct traced_block *block = &reader->blocks.items[id];
    block->live++;
    heap_ledger_allocate(&reader->ledger, block->node,
                         (struct heap_amount){1, (double)block->size});
    return true;
}

static bool free_block(struct heaptrack_reader *reader, uint64_t id)
{
    if (id >= reader->blocks.count || !reader->blocks.items[id].live)
        return false;
    struct traced_block *block = &reader->blocks.items[id];
    block->live--;
    heap_ledger_free(&reader->ledger, block->node, (struct heap_amount){1, (double)block->size});
    return true;
}

/* One that was allocated before heaptrack started is unknown. */
static void free_pointer(struct heaptrack_reader *reader, uint64_t pointer)
{
    uint32_t id = map_remove(&reader->pointers, pointer);
    if (id != NO_ID && free_block(reader, id))
        array_push(&reader->spare_blocks, id);
}

static bool allocate_pointer(struct heaptrack_reader *reader, const uint64_t numbers[3])
{
    if (numbers[1] >= reader->nodes.count)
        return false;
    if (!reader->spare_blocks.count) {
        array_push(&reader->spare_blocks, (uint32_t)reader->blocks.count);
        array_push(&reader->blocks, (struct traced_block){0});
    }
    uint32_t id = reader->spare_blocks.items[--reader->spare_blocks.count];
    reader->blocks.items[id] = (struct traced_block){numbers[0], (uint32_t)numbers[1]};
    *map_slot(&reader->pointers, numbers[2]) = id;
    return allocate_block(reader, id);
}

static bool read_numbers(struct heaptrack_reader *reader, char letter, struct text fields)
{
    uint64_t numbers[3];
    size_t count = take_numbers(fields, numbers);
    bool has_pointers = reader->places.is_raw || reader->pointers.capacity;
    if (letter == '+' && count == 3)
        return allocate_pointer(reader, numbers);
    if (letter == '-' && count == 1 && has_pointers)
        free_pointer(reader, numbers[0]);
    else if ((letter == '+' || letter == '-') && count == 1 && !has_pointers)
        return (letter == '+' ? allocate_block : free_block)(reader, numbers[0]);
    else if (letter == 't' && count == 2)
        return add_node(reader, numbers[0], numbers[1]);
    else if (letter == 'a' && count == 2 && numbers[1] < reader->nodes.count)
        array_push(&reader->blocks, (struct traced_block){numbers[0], (uint32_t)numbers[1]});
    else if (letter == 'c' && count == 1)
        heap_ledger_advance(&reader->ledger, MIN(numbers[0], UINT64_MAX / 1000000) * 1000000);
    else if (letter == 'R' && count == 1)
        reader->most_pages = MAX(reader->most_pages, numbers[0]);
    else if (letter == 'I' && count == 2)
        reader->page_size = numbers[0];
    else
        return false;
    return true;
}

/* A command line may have line ends in it. The sizes of memory come right after it. */
static void skip_command(struct lines *lines)
{
    enum { MOST_LINES = 100000 };
    uint64_t numbers[3];
    for (struct lines ahead = *lines, before = *lines;
         ahead.number < MOST_LINES && lines_next(&ahead); before = ahead) {
        if (text_take(&ahead.line, "I ") && take_numbers(text_trim(ahead.line), numbers) == 2) {
            *lines = before;
            return;
        }
    }
}

static struct error *read_records(struct heaptrack_reader *reader, struct lines *lines)
{
    bool has_command = false;
    while (lines_next_content(lines)) {
        lines_forget(lines);
        char letter = lines->line.data[0];
        struct text fields = text_after(lines->line, 1);
        if (!lines->terminated && letter != 'c' && letter != 'R')
            return error_at_line(lines, "the file ends within a record");
        bool is_good = true;
        if ((fields.length && !is_blank(fields.data[0])) || !strchr("+-tacRIsixmXSA", letter))
            lines_skip(lines);
        else if (strchr("+-tacRI", letter))
            is_good = read_numbers(reader, letter, fields);
        else if (strchr("sixm", letter))
            is_good = heaptrack_places_read(&reader->places, letter, fields);
        else if (letter == 'X' && !has_command)
            skip_command(lines);
        has_command |= letter == 'X';
        reader->was_attached |= letter == 'A' && !fields.length;
        if (!is_good)
            return error_at_line(lines,
                                 "this `%c` record is malformed, or refers to one that the "
                                 "file does not have",
                                 letter);
    }
    return NULL;
}

static struct error *add_samples(const struct heaptrack_reader *reader)
{
    AUTO_FREE id_array stack = {0};
    for (uint32_t leaf = 0; leaf < reader->nodes.count; leaf++) {
        double values[LEDGER_COLUMNS];
        heap_ledger_values(&reader->ledger, leaf, values);
        if (values[LEDGER_ALLOCATED] == 0)
            continue;
        stack.count = 0;
        for (uint32_t node = leaf; node; node = reader->nodes.items[node].parent)
            array_push(&stack, reader->nodes.items[node].location);
        if (stack.count >= MOST_FRAMES_KEPT)
            array_push(&stack, profile_add_mark(reader->profile, TRUNCATED_MARK));
        TRY(budget_spend_frames(stack.count));
        profile_add_sample(reader->profile, IDS_OF(&stack), NO_LABELS, values);
    }
    return NULL;
}

/* v PROGRAM [FORMAT] */
static size_t read_version(struct lines *lines, uint64_t numbers[3])
{
    struct text line = lines_next_content(lines) ? lines->line : text_of("");
    return text_take(&line, "v ") ? take_numbers(line, numbers) : 0;
}

static bool recognize_heaptrack(const struct input *input)
{
    uint64_t numbers[3];
    struct lines lines = lines_of(input_text(input));
    size_t count = read_version(&lines, numbers);
    if (!count || !lines_next_content(&lines))
        return count == 2;
    struct text letter = text_take_word(&lines.line);
    return letter.length == 1 && strchr(count == 2 ? "xXIsmSAcRt" : "xX", letter.data[0]);
}

static struct error *read_heaptrack(const struct input *input, struct profile *profile)
{
    uint64_t version[3] = {0};
    AUTO(line_feed_deinit) struct line_feed feed = {0};
    struct lines lines = input_lines(input, &feed);
    if (!read_version(&lines, version))
        return error_at_line(&lines, "heaptrack's version is missing");
    if (version[1] > NEWEST_FORMAT)
        return error_at_line(&lines,
                             "heaptrack's format is newer than %d, the last that hotarc knows",
                             NEWEST_FORMAT);
    AUTO(reader_deinit)
    struct heaptrack_reader reader = {
        profile,
        {profile, version[1] >= FORMAT_WITH_LENGTHS,
         version[0] >= VERSION_THAT_ADJUSTS ? ROLE_INSTRUCTION : ROLE_RETURN}};
    heap_ledger_add_metrics(profile, LEDGER_COLUMNS);
    array_push(&reader.nodes, (struct trace_node){0});
    heap_ledger_open(&reader.ledger);

    struct error *fault = read_records(&reader, &lines);
    struct error *error = add_samples(&reader);
    if (error) {
        error_destroy(fault);
        return error;
    }
    if (fault)
        TRY(lines_next(&lines) ? fault : input_keep_partial(input, profile, fault));
    settle_local_functions(profile);
    heap_ledger_describe(&reader.ledger, profile);
    if (__builtin_mul_overflow(reader.most_pages, reader.page_size, &profile->heap.peak_rss))
        profile->heap.peak_rss = 0;
    if (reader.was_attached)
        warnings_note(input->warnings,
                      "%s: heaptrack was attached to a running program, so what "
                      "that held already is not counted",
                      input->name);
    lines_warn_skipped(&lines, input->name, input->warnings);
    return NULL;
}

const struct format heaptrack_format = {"heaptrack", "heaptrack's data, raw or interpreted",
                                        recognize_heaptrack, read_heaptrack, .reads_streams = true};
