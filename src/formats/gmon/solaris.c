/* Reads versioned Solaris files. Addresses mean what the module lists before them say. */
#include "formats/gmon/solaris.h"

#include <inttypes.h>

#include "base/containers/search.h"
#include "formats/gmon/gmon.h"
#include "formats/mapping.h"

#define FILLER UINT32_MAX
enum { MAX_LOADED_LIBRARIES = 4096, MAX_MODULE_PATH = 4096 };

struct solaris_reader {
    struct profile *profile;
    struct mapping program;          /* its `end` is 0 unless a list has named it */
    ARRAY(struct mapping) libraries; /* those loaded now, by address */
    bool has_samples, has_call_graph;
};

/* One object. Its links count from its own start, and must stay inside it. */
struct object {
    struct cursor in;
    size_t start;
    size_t records_left; /* more than fit in the object means that the links form a loop */
};

static size_t first_ending_after(const struct solaris_reader *reader, uint64_t address)
{
    return FIRST_WHERE(at, reader->libraries.count, reader->libraries.items[at].end > address);
}

static const struct mapping *find_mapping(struct solaris_reader *reader, uint64_t pc)
{
    size_t position = first_ending_after(reader, pc);
    if (position < reader->libraries.count && reader->libraries.items[position].start <= pc)
        return &reader->libraries.items[position];
    struct mapping *program = &reader->program;
    if (program->end && (pc < program->start || pc >= program->end))
        return NULL;
    if (program->module == NO_ID)
        program->module = profile_add_module(reader->profile, (struct module){.is_main = true});
    return program;
}

static uint32_t locate(struct solaris_reader *reader, uint64_t pc, enum address_role role)
{
    return mapping_locate(reader->profile, find_mapping(reader, pc), pc, role);
}

/* A library leaves its earlier place, and unloads whatever it overlaps. */
static struct error *load_library(struct solaris_reader *reader, struct mapping library)
{
    size_t kept = 0;
    array_each (old, &reader->libraries)
        if (old->module != library.module &&
            (old->end <= library.start || old->start >= library.end))
            reader->libraries.items[kept++] = *old;
    reader->libraries.count = kept;
    if (kept == MAX_LOADED_LIBRARIES)
        return error_create("more than the limit of %d libraries are loaded at once",
                            MAX_LOADED_LIBRARIES);
    size_t position = first_ending_after(reader, library.start);
    array_push(&reader->libraries, library);
    struct mapping *place = reader->libraries.items + position;
    memmove(place + 1, place, (kept - position) * sizeof *place);
    *place = library;
    return NULL;
}

static struct error *add_module(struct solaris_reader *reader, const char *path, uint64_t start,
                                uint64_t end)
{
    if (start < reader->program.end && end > reader->program.start)
        return NULL;
    /* Nothing marks the program's entry, but it is linked low and is not named like a library. */
    bool is_program =
        !reader->program.end && start < (uint64_t)2 << 32 && path_could_be_program(path);
    uint32_t module = profile_add_module(
        reader->profile,
        (struct module){.path = path, .is_main = is_program, .map_start = start, .map_end = end});
    if (!is_program)
        return load_library(reader, (struct mapping){start, end, 0, module, ADDRESS_LOAD_RELATIVE});
    reader->program = (struct mapping){start, end, start, module, ADDRESS_LINK_TIME};
    return NULL;
}

static struct error *read_record(struct object *object, uint64_t offset, uint64_t *fields,
                                 size_t count)
{
    size_t link = object->start + object->in.offset;
    cursor_seek(&object->in, offset);
    for (size_t i = 0; i < count; i++)
        fields[i] = cursor_u64(&object->in);
    if (cursor_failed(&object->in) || offset < SOLARIS_HEADER_SIZE)
        return error_at_byte(link, "a link leads outside its object");
    if (!object->records_left--)
        return error_at_byte(object->start + offset, "the links of an object form a loop");
    return NULL;
}

static struct error *read_modules(struct solaris_reader *reader, struct object *object,
                                  uint64_t offset)
{
    enum { NEXT, PATH, START, END, FIELD_COUNT };
    uint64_t entry[FIELD_COUNT];
    struct bytes bytes = object->in.bytes;
    object->records_left = bytes.size / SOLARIS_MODULE_SIZE;
    for (; offset; offset = entry[NEXT]) {
        TRY(read_record(object, offset, entry, FIELD_COUNT));
        size_t at = MIN(entry[PATH], bytes.size);
        const char *path = (const char *)bytes.data + at;
        if (!memchr(path, 0, MIN(bytes.size - at, MAX_MODULE_PATH)) || !*path)
            return error_at_byte(object->start + offset,
                                 "a module's path is missing, or over the limit of %d bytes",
                                 MAX_MODULE_PATH);
        if (entry[END] <= entry[START])
            return error_at_byte(object->start + offset, "a module's range is empty or reversed");
        TRY(add_module(reader, profile_string(reader->profile, path), entry[START], entry[END]));
    }
    return NULL;
}

static struct error *read_samples(struct solaris_reader *reader, struct object *object,
                                  uint64_t offset)
{
    static const double tick[] = {1, 1e9 / SOLARIS_RATE};
    struct cursor *in = &object->in;
    uint64_t count = cursor_u64(in);
    cursor_seek(in, offset);
    if (cursor_failed(in) || !cursor_has(in, count, 8))
        return error_at_byte(object->start, "a buffer declares more samples than it holds");
    for (; count; count--) {
        uint32_t location = locate(reader, cursor_u64(in), ROLE_INSTRUCTION);
        profile_add_sample(reader->profile, (struct ids){&location, 1}, NO_LABELS, tick);
    }
    reader->has_samples = true;
    return NULL;
}

/* A list of callees, each the head of a list of its callers. mon.out leaves the callers 0. */
static struct error *read_call_graph(struct solaris_reader *reader, struct object *object,
                                     uint64_t offset)
{
    enum { NEXT_CALLEE, NEXT_CALLER, FROM, TO, CALLS, FIELD_COUNT };
    uint64_t fields[FIELD_COUNT];
    object->records_left = object->in.bytes.size / sizeof fields;
    while (offset) {
        TRY(read_record(object, offset, fields, FIELD_COUNT));
        offset = fields[NEXT_CALLEE];
        for (uint64_t callee = fields[TO];;) {
            if (fields[CALLS]) {
                /* In a gmon.sum the caller is a function's entry, so it is no exact return. */
                uint32_t from =
                    fields[FROM] ? locate(reader, fields[FROM], ROLE_ROUNDED_RETURN) : NO_ID;
                struct arc arc = {from, locate(reader, callee, ROLE_CALLEE),
                                  .calls = fields[CALLS]};
                profile_add_arc(reader->profile, arc, NULL);
            }
            if (!fields[NEXT_CALLER])
                break;
            TRY(read_record(object, fields[NEXT_CALLER], fields, FIELD_COUNT));
        }
    }
    reader->has_call_graph = true;
    return NULL;
}

static struct error *read_object(struct solaris_reader *reader, struct cursor *file)
{
    struct object object = {.start = file->offset};
    uint32_t type = cursor_u32(file);
    uint32_t version = cursor_u32(file);
    uint64_t size = cursor_u64(file);
    if (cursor_failed(file))
        return error_truncated(file, "an object's header");
    if (type != FILLER && (type < SOLARIS_SAMPLES || type > SOLARIS_MODULES))
        return error_at_byte(object.start, "unknown object type %" PRIu32 "%s", type,
                             reader->has_samples && !reader->has_call_graph
                                 ? "; Solaris gprof -s damages its sum like this when a sample "
                                   "is in no function, so add the original files instead"
                                 : "");
    if (size < SOLARIS_HEADER_SIZE + (type == FILLER ? 0 : 8))
        return error_at_byte(object.start, "an object is smaller than its own header");
    if (!cursor_take(file, size - SOLARIS_HEADER_SIZE))
        return error_truncated(file, "an object");
    if (type == FILLER)
        return NULL;

    object.in = cursor_of((struct bytes){file->bytes.data + object.start, size}, file->encoding);
    cursor_seek(&object.in, SOLARIS_HEADER_SIZE);
    uint64_t first = cursor_u64(&object.in);
    if (type == SOLARIS_SAMPLES)
        return read_samples(reader, &object, first);
    if (type == SOLARIS_CALL_GRAPH)
        return read_call_graph(reader, &object, first);
    if (version > 1)
        return error_at_byte(object.start, "unknown module list version %" PRIu32, version);
    return read_modules(reader, &object, first);
}

static struct error *read_objects(const struct input *input, struct solaris_reader *reader,
                                  struct cursor *in)
{
    struct error *error = NULL;
    while (!error && cursor_left(in))
        error = read_object(reader, in);
    bool is_usable = reader->has_samples && reader->has_call_graph;
    if (error && !(is_usable && cursor_failed(in)))
        return error;
    if (error)
        input_warn_truncated(input, error);
    if (!is_usable)
        return error_at_byte(in->offset, "the file ends without %s",
                             reader->has_samples ? "a call graph" : "a buffer of samples");
    return NULL;
}

static struct error *read_file_header(struct cursor *in)
{
    if (cursor_u32(in) != SOLARIS_MAGIC)
        return error_at_byte(0, "not a versioned Solaris profile");
    unsigned major = cursor_u16(in);
    unsigned minor = cursor_u16(in);
    uint64_t size = cursor_u64(in);
    if (cursor_failed(in))
        return error_truncated(in, "its header");
    if (major > 1 || (major == 1 && minor))
        return error_at_byte(4, "version %u.%u is newer than 1.0, the last one known", major,
                             minor);
    if (size < SOLARIS_HEADER_SIZE || size > in->bytes.size)
        return error_at_byte(8, "the header's size is impossible");
    cursor_seek(in, size);
    return NULL;
}

/* The version's zero bytes keep out text that happens to start with the same letters. */
static bool recognize_solaris(const struct input *input)
{
    struct text text = input_text(input);
    return (text_starts_with(text, "PROF") || text_starts_with(text, "FORP")) &&
           memchr(text.data, 0, MIN(text.length, 8));
}

static struct error *read_solaris(const struct input *input, struct profile *profile)
{
    struct encoding encoding = {8, text_starts_with(input_text(input), "PROF")};
    struct cursor in = cursor_of(input->bytes, encoding);
    TRY(read_file_header(&in));
    counted_profile_begin(profile, encoding);
    gmon_finish(input, profile);
    profile->period = 1e9 / SOLARIS_RATE;

    struct solaris_reader reader = {.profile = profile,
                                    .program = {.module = NO_ID, .space = ADDRESS_LINK_TIME}};
    struct error *error = read_objects(input, &reader, &in);
    free(reader.libraries.items);
    return error;
}

const struct format solaris_format = {"solaris", "Solaris versioned mon.out or gmon.out",
                                      recognize_solaris, read_solaris};
