#include "formats/gperftools/stack_text.h"

#include "base/buffer.h"
#include "formats/named.h"

struct text stack_text_body(const struct input *input)
{
    struct text text = input_text(input);
    while (text_starts_with(text, "%"))
        text_take_until(&text, '\n');
    return text;
}

void stack_text_relay_warnings(const struct input *input)
{
    AUTO(buffer_deinit) struct buffer message = {0};
    struct lines lines = lines_of(input_text(input));
    while (lines_next(&lines) && text_starts_with(lines.line, "%")) {
        struct text text = lines.line;
        if (text_take(&text, "%warn") && text_trim(text).length)
            buffer_printf(&message, " %.*s", TEXT_ARGS(text_trim(text)));
    }
    if (message.size)
        warnings_note(input->warnings, "%s says:%s", input->name, buffer_string(&message));
}

static bool find_header(struct lines *lines)
{
    while (lines_next_content(lines))
        if (lines->line.data[0] != '%')
            return true;
    lines->line = text_of("");
    return false;
}

struct text stack_text_header(const struct input *input)
{
    struct lines lines = lines_of(input_text(input));
    find_header(&lines);
    /* With bare carriage returns for line ends, the whole file would pass for an empty profile. */
    return text_find(lines.line, "\r") ? text_of("") : lines.line;
}

void stack_text_read_map(const struct input *input, struct memory_map *map, struct lines *lines)
{
    memory_map_read(map, lines);
    memory_map_warn_of_limits(map, input->name, input->warnings);
    if (lines->skipped_count && lines->first_skipped_number == lines->number && !lines->terminated)
        input_warn_truncated(input, error_at_line(lines, "the file ends inside the memory map"));
    else
        lines_warn_skipped(lines, input->name, input->warnings);
}

bool stack_text_begin(const struct input *input, struct memory_map *map, struct lines *records)
{
    struct text before;
    struct lines map_lines;
    bool found = memory_map_split(input_text(input), &before, &map_lines);
    *records = lines_of(before);
    find_header(records);
    stack_text_relay_warnings(input);
    stack_text_read_map(input, map, &map_lines);
    return found;
}

void stack_text_reject(const struct input *input, struct lines *lines)
{
    if (lines->terminated)
        lines_skip(lines);
    else
        input_warn_truncated(input, error_at_line(lines, "the file ends inside a record"));
}

void stack_text_place_frame(struct profile *profile, struct text place, struct frame *frame)
{
    take_line_number(&place, &frame->line);
    frame->file = profile_text(profile, place);
}

static uint32_t add_go_frame(struct memory_map *map, uint64_t address, struct text text)
{
    struct profile *profile = map->profile;
    text = text_trim(text);
    struct text name = text_find(text, "\t") ? text_take_until(&text, '\t') : text_take_word(&text);
    const char *plus = name.length ? memrchr(name.data, '+', name.length) : NULL;
    if (!plus)
        return memory_map_locate_instruction(map, address);
    struct frame frame = {0};
    stack_text_place_frame(profile, text_trim(text), &frame);
    struct function function = {.name = profile_text(profile, text_between(name.data, plus)),
                                .file = frame.file};
    frame.function = profile_add_function(profile, function);
    struct address place = {address, NO_ID, ADDRESS_NONE, ROLE_INSTRUCTION};
    uint32_t location = profile_add_named_location(profile, place, &frame, 1);
    profile->locations.items[location].runtime_address = address;
    return location;
}

static bool read_go_frames(struct memory_map *map, struct lines *lines, id_array *stack)
{
    stack->count = 0;
    for (struct lines ahead = *lines; text_starts_with(ahead.rest, "#") && lines_next(&ahead);) {
        struct text text = text_trim(text_after(ahead.line, 1));
        uint64_t address;
        if (text_starts_with(text, "labels:"))
            continue;
        if (!text_starts_with(text, "0x") || !text_take_hex(&text, &address))
            break;
        *lines = ahead;
        array_push(stack, add_go_frame(map, address, text));
    }
    return stack->count > 0;
}

bool stack_text_read_stack(struct memory_map *map, struct text text, struct lines *lines,
                           id_array *stack)
{
    return text_take(&text, "@") &&
           (read_go_frames(map, lines, stack) || memory_map_read_stack(map, text, stack));
}
