#include "formats/viewers/folded_frames.h"

#include "base/parallel.h"
#include "formats/gperftools/pprof_names.h"
#include "formats/interchange.h"
#include "formats/named.h"

enum { FEWEST_TO_DIVIDE = 500 };

void folded_frames_init(struct folded_frames *reader, struct profile *profile, size_t jobs)
{
    *reader = (struct folded_frames){profile, jobs};
    sample_feed_init(&reader->feed, profile, jobs);
    index_reserve(&reader->index, 1);
}

void folded_frames_deinit(struct folded_frames *reader)
{
    sample_feed_finish(&reader->feed);
    free(reader->spellings.items);
    index_deinit(&reader->index);
    free(reader->stack.items);
    free(reader->lines.items);
    for (size_t part = 0; part < FOLDED_PARTS; part++) {
        free(reader->parts[part].locations.items);
        free(reader->parts[part].open_names.items);
    }
    free(reader->inlined.items);
}

static bool drop_suffix(struct text *name, const char *suffix)
{
    if (name->length <= strlen(suffix) || !text_ends_with(*name, suffix))
        return false;
    name->length -= strlen(suffix);
    return true;
}

/* py-spy and its like write "name (file:line)". The name stays whole, as other tools show it. */
static void find_source(struct profile *profile, struct text name, struct frame *frame)
{
    const char *open = text_ends_with(name, ")") ? text_find(name, " (") : NULL;
    if (!open)
        return;
    struct text place = text_between(open + strlen(" ("), text_end(name) - 1);
    if (take_line_number(&place, &frame->line))
        frame->file = source_path(profile, profile_text(profile, place));
}

static struct spelling interpret(struct profile *profile, struct text text)
{
    struct spelling spelling = {.text = text};
    struct text name = text_trim(text);
    struct function function = {0};
    for (size_t i = 0; i < COUNT_OF(folded_annotations); i++)
        if (drop_suffix(&name, folded_annotations[i].suffix))
            function.module = profile_string(profile, folded_annotations[i].module);
    spelling.is_inlined = drop_suffix(&name, "_[i]") || drop_suffix(&name, "[inline]");
    name = text_trim(name);

    struct frame frame = {0};
    find_source(profile, name, &frame);
    function.linkage_name = profile_text(profile, name);
    uint64_t tag;
    pprof_take_tag(&name, &tag);
    function.name = profile_text(profile, name);
    function.file = frame.file;
    function.start_line = frame.line;
    frame.function = profile_add_function(profile, function);
    spelling.location = profile_add_frame_location(profile, frame);
    return spelling;
}

struct wanted_spelling {
    const struct spelling *spellings;
    struct text text;
};

static bool spelling_matches(const void *opaque, uint32_t id)
{
    const struct wanted_spelling *wanted = opaque;
    return text_equal(wanted->spellings[id].text, wanted->text);
}

static const struct spelling *look_up(struct folded_frames *reader, struct text text)
{
    uint32_t id = index_intern(&reader->index, hash_bytes(text.data, text.length), spelling_matches,
                               &(struct wanted_spelling){reader->spellings.items, text},
                               reader->spellings.count);
    if (id == reader->spellings.count) {
        /* Names are compared often, and copies lie closer together than the originals. */
        text.data = arena_copy(&reader->profile->strings.arena, text.data, text.length);
        array_push(&reader->spellings, interpret(reader->profile, text));
    }
    return &reader->spellings.items[id];
}

static void push_frame(struct folded_frames *reader, const struct spelling *spelling, bool is_root)
{
    struct profile *profile = reader->profile;
    uint32_t location = spelling->location;
    if (spelling->is_inlined || reader->inlined.count) {
        array_push(&reader->inlined, *location_host(profile, location));
        if (spelling->is_inlined && !is_root && reader->inlined.count < MAX_INLINE_DEPTH)
            return;
        location = profile_add_named_location(profile, (struct address){.module = NO_ID},
                                              reader->inlined.items, reader->inlined.count);
        reader->inlined.count = 0;
    }
    array_push(&reader->stack, location);
}

static struct text take_last_frame(struct text *frames)
{
    const char *separator = memrchr(frames->data, ';', frames->length);
    struct text name = text_between(separator ? separator + 1 : frames->data, text_end(*frames));
    frames->length -= name.length + (separator != NULL);
    return name;
}

struct sought_name {
    struct text text;
    uint64_t hash;
};

typedef ARRAY(struct sought_name) sought_names;

/* A lookup misses the cache at a slot, a spelling and a text. A line's take each step together. */
static void fetch_names(const struct folded_frames *reader, struct text frames, sought_names *names)
{
    names->count = 0;
    while (frames.length) {
        struct text text = take_last_frame(&frames);
        uint64_t hash = hash_bytes(text.data, text.length);
        index_prefetch(&reader->index, hash);
        array_push(names, (struct sought_name){text, hash});
    }
    array_each (name, names) {
        uint32_t likely =
            reader->index.slots[name->hash & (reader->index.capacity - 1)].id_plus_one;
        if (likely)
            __builtin_prefetch(reader->spellings.items[likely - 1].text.data);
    }
}

static void append_stack(const struct folded_frames *reader, const sought_names *names,
                         struct found_stacks *stacks)
{
    array_each (name, names) {
        struct wanted_spelling wanted = {reader->spellings.items, name->text};
        uint32_t found =
            index_probe(&reader->index, name->hash, spelling_matches, &wanted)->id_plus_one;
        bool is_open = !found || wanted.spellings[found - 1].is_inlined;
        if (is_open)
            array_push(&stacks->open_names,
                       (struct open_name){name->text, stacks->locations.count});
        array_push(&stacks->locations, is_open ? NO_ID : wanted.spellings[found - 1].location);
    }
}

static size_t start_of_part(const struct folded_frames *reader, size_t part)
{
    return reader->lines.count * part / FOLDED_PARTS;
}

static void find_stacks(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct folded_frames *reader = context;
    struct found_stacks stacks = reader->parts[part]; /* the original shares a cache line */
    stacks.locations.count = stacks.open_names.count = 0;
    AUTO_FREE sought_names names = {0};
    for (size_t i = start_of_part(reader, part); i < start_of_part(reader, part + 1); i++) {
        fetch_names(reader, reader->lines.items[i].frames, &names);
        append_stack(reader, &names, &stacks);
        reader->lines.items[i].depth = names.count;
    }
    reader->parts[part] = stacks;
}

static struct ids stack_with_inlined(struct folded_frames *reader, struct text frames)
{
    reader->stack.count = 0;
    while (frames.length) {
        const struct spelling *spelling = look_up(reader, take_last_frame(&frames));
        push_frame(reader, spelling, !frames.length);
    }
    return IDS_OF(&reader->stack);
}

static void add_part(struct folded_frames *reader, size_t part)
{
    const struct found_stacks *stacks = &reader->parts[part];
    size_t start = 0, settled = 0;
    for (size_t i = start_of_part(reader, part); i < start_of_part(reader, part + 1); i++) {
        const struct stack_line *line = &reader->lines.items[i];
        bool has_inlined = false;
        for (; settled < stacks->open_names.count &&
               stacks->open_names.items[settled].position < start + line->depth;
             settled++) {
            if (has_inlined)
                continue;
            struct open_name name = stacks->open_names.items[settled];
            const struct spelling *spelling = look_up(reader, name.text);
            stacks->locations.items[name.position] = spelling->location;
            has_inlined = spelling->is_inlined;
        }
        struct ids stack = has_inlined || !line->depth
                               ? stack_with_inlined(reader, line->frames)
                               : (struct ids){stacks->locations.items + start, line->depth};
        sample_feed_add(&reader->feed, stack, NO_LABELS, line->values);
        start += line->depth;
    }
}

/* Threads look the names up. New ones are then added in order, so that their ids are the same. */
void folded_frames_add_held(struct folded_frames *reader)
{
    parallel_for(reader->lines.count < FEWEST_TO_DIVIDE ? 1 : reader->jobs, FOLDED_PARTS,
                 find_stacks, reader);
    for (size_t part = 0; part < FOLDED_PARTS; part++)
        add_part(reader, part);
    reader->lines.count = 0;
}

void folded_frames_hold(struct folded_frames *reader, struct text frames, const double values[2])
{
    if (text_take(&frames, ESTIMATED_MARK ";"))
        reader->profile->estimated_stacks = true;
    while (text_ends_with(frames, ";"))
        frames.length--;
    while (text_starts_with(frames, ";"))
        frames = text_after(frames, 1);
    array_push(&reader->lines, (struct stack_line){frames, {values[0], values[1]}});
}
