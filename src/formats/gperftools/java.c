#include "formats/gperftools/java.h"

#include "formats/gperftools/contention.h"
#include "formats/gperftools/heap.h"

enum { JAVA_HEAP_PERIOD = 512 << 10 };

bool java_read_name(struct memory_map *map, struct text line)
{
    struct profile *profile = map->profile;
    uint64_t id;
    if (!text_starts_with(line, "0x") || !text_take_hex(&line, &id))
        return false;
    struct text name = text_trim(line);
    struct frame frame = {0};
    const char *open = text_ends_with(name, ")") ? memrchr(name.data, '(', name.length) : NULL;
    if (open && open > name.data && is_blank(open[-1])) {
        stack_text_place_frame(profile, text_between(open + 1, text_end(name) - 1), &frame);
        name = text_trim(text_between(name.data, open));
    } else if (text_find(name, "generated stub/JIT")) {
        name = text_of("STUB");
    }
    struct function function = {.name = profile_text(profile, name), .file = frame.file};
    frame.function = profile_add_function(profile, function);
    uint32_t location = profile_add_frame_location(profile, frame);
    *map_slot(&map->known_returns, id) = location;
    *map_slot(&map->known_instructions, id) = location;
    return true;
}

/* "BYTES COUNT @ IDS" */
static bool read_heap_record(struct memory_map *map, struct text text, id_array *stack)
{
    uint64_t bytes;
    uint64_t objects;
    if (!text_take_u64(&text, &bytes) || !text_take_u64(&text, &objects) ||
        !text_take(&text, "@") || !memory_map_read_stack(map, text, stack))
        return false;
    double counts[HEAP_COLUMNS] = {(double)objects, (double)bytes};
    uint32_t labels = heap_size_label(map->profile, counts);
    heap_unsample(counts, SAMPLING_POISSON, JAVA_HEAP_PERIOD);
    profile_add_sample(map->profile, (struct ids){stack->items, stack->count}, labels, counts);
    return true;
}

static void read_heap(const struct input *input, struct memory_map *map, struct lines *lines)
{
    AUTO_FREE id_array stack = {0};
    heap_begin(map->profile, JAVA_HEAP_PERIOD);
    heap_keep_only_inuse(map->profile);
    while (lines_next_content(lines))
        if (!read_heap_record(map, lines->line, &stack) && !text_find(lines->line, "="))
            lines_skip(lines);
    lines_warn_skipped(lines, input->name, input->warnings);
}

static bool recognize_java(const struct input *input)
{
    struct text header = stack_text_header(input);
    if (!text_starts_with(header, "--- contentionz "))
        return text_starts_with(header, "--- heapz ");
    struct lines lines = lines_of(text_between(text_end(header), text_end(input_text(input))));
    while (lines_next_content(&lines) && text_find(lines.line, "="))
        if (text_take(&lines.line, "format") && text_take(&lines.line, "="))
            return text_take(&lines.line, "java");
    return false;
}

static struct error *read_java(const struct input *input, struct profile *profile)
{
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile, .lists_program = true};
    struct lines records;
    stack_text_begin(input, &map, &records);

    /* The names come last but are needed first. */
    const char *names_start = NULL;
    struct lines names = records;
    while (lines_next_content(&names)) {
        if (java_read_name(&map, names.line))
            names_start = names_start ? names_start : names.line.data;
        else if (names_start && !text_starts_with(names.line, "---"))
            lines_skip(&names);
    }
    lines_warn_skipped(&names, input->name, input->warnings);
    if (names_start)
        records.rest = text_between(records.rest.data, names_start);

    if (text_starts_with(records.line, "--- heapz"))
        read_heap(input, &map, &records);
    else
        TRY(contention_read_records(input, &map, &records));
    if (!names_start && profile->samples.rows.count)
        input_warn_truncated(input,
                             error_at_line(&names, "the file ends before its methods' names"));
    return NULL;
}

const struct format java_format = {"java", "Java heap or contention profile", recognize_java,
                                   read_java};
