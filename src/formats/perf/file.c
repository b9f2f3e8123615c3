#include "formats/perf/file.h"

#include "base/budget.h"

#include "formats/perf/metrics.h"

enum { PIPE_HEADER_SIZE = 16, FEATURE_WORDS = 4 };
enum { SECTION_SIZE = 16, PIECE_SIZE = 256 << 10 };
enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24
};
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_BUILD_ID = 67,
    RECORD_END_OF_ROUND = 68,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
};

struct record_scanner {
    const struct input *input;
    struct stream *stream;
    struct perf_file *file;
    struct record_order order;
    uint64_t records_end; /* of the last whole one */
    bool has_records, has_late_records;
};

static void scanner_deinit(struct record_scanner *scanner)
{
    record_order_deinit(&scanner->order);
}

void perf_file_deinit(struct perf_file *file)
{
    free(file->events.items);
    map_deinit(&file->event_of_id);
    free(file->build_ids.items);
    arena_deinit(&file->texts);
}

struct text perf_take_string(struct cursor *in, uint64_t size)
{
    size = MIN(size, cursor_left(in));
    const char *data = (const char *)cursor_take(in, size);
    return data ? (struct text){data, strnlen(data, size)} : text_of("");
}

uint32_t perf_record_event(const struct perf_file *file, const struct perf_record *record)
{
    if (file->events.count == 1)
        return 0;
    bool is_sample = record->type == RECORD_SAMPLE;
    uint64_t id = perf_record_id(&file->events.items[0], record->body, is_sample);
    uint32_t event = map_get(&file->event_of_id, id);
    return event == NO_ID && !is_sample ? 0 : event;
}

static struct text keep_string(struct perf_file *file, struct cursor *in, uint64_t size)
{
    struct text text = perf_take_string(in, size);
    return (struct text){arena_copy(&file->texts, text.data, text.length), text.length};
}

/* Replaces `contents` by a part of the file. The result has failed if that is not all there. */
static struct cursor load_part(struct record_scanner *scanner, uint64_t offset, uint64_t size,
                               struct buffer *contents)
{
    contents->size = 0;
    buffer_reserve(contents, 1);
    stream_seek(scanner->stream, offset);
    while (contents->size < size && !budget_is_spent() &&
           stream_read(scanner->stream, contents, MIN(size - contents->size, PIECE_SIZE)))
        continue;
    struct cursor part = cursor_of(buffer_bytes(contents), scanner->file->encoding);
    part.failed = contents->size < size;
    return part;
}

/* The same for an (offset, size) pair. */
static struct cursor load_section(struct record_scanner *scanner, struct cursor *in,
                                  struct buffer *contents)
{
    uint64_t offset = cursor_u64(in);
    struct cursor section = load_part(scanner, offset, cursor_u64(in), contents);
    section.failed |= cursor_failed(in);
    return section;
}

/* It asks for a byte more, so that compressed data that ends there has its checksum tested. */
static bool reaches(struct record_scanner *scanner, uint64_t offset, uint64_t size)
{
    AUTO(buffer_deinit) struct buffer last = {0};
    uint64_t end;
    return !__builtin_add_overflow(offset, size, &end) &&
           (!end || load_part(scanner, end - 1, 2, &last).bytes.size);
}

static void add_event(struct perf_file *file, struct perf_event event, struct cursor ids)
{
    while (cursor_left(&ids) >= 8)
        *map_slot(&file->event_of_id, cursor_u64(&ids)) = (uint32_t)file->events.count;
    array_push(&file->events, event);
}

static void add_build_id(struct perf_file *file, struct perf_record record)
{
    enum { HAS_LENGTH = 0x8000, LONGEST = 20 };
    cursor_u32(&record.body);
    const uint8_t *id = cursor_take(&record.body, 24);
    if (!id || (record.misc & MISC_MODE) >= MODE_GUEST_KERNEL)
        return;
    size_t length = record.misc & HAS_LENGTH ? MIN(id[LONGEST], LONGEST) : LONGEST;
    struct text path = keep_string(file, &record.body, UINT64_MAX);
    id = (const uint8_t *)arena_copy(&file->texts, (const char *)id, length);
    array_push(&file->build_ids, (struct perf_build_id){path, {id, length}});
}

static void read_event_names(struct perf_file *file, struct cursor *in)
{
    uint32_t count = cursor_u32(in);
    uint32_t attributes_size = cursor_u32(in);
    for (uint32_t i = 0; i < count && i < file->events.count; i++) {
        cursor_take(in, attributes_size);
        uint64_t id_count = cursor_u32(in);
        file->events.items[i].name = keep_string(file, in, cursor_u32(in));
        cursor_take(in, 8 * id_count);
    }
}

/* In pipe mode, this may be all that names an event. */
static void update_event(struct perf_file *file, struct cursor body)
{
    enum { UPDATE_NAME = 2 };
    bool is_name = cursor_u64(&body) == UPDATE_NAME;
    uint32_t event = map_get(&file->event_of_id, cursor_u64(&body));
    if (is_name && event != NO_ID)
        file->events.items[event].name = keep_string(file, &body, UINT64_MAX);
}

static struct error *read_feature(struct perf_file *file, uint64_t feature, struct cursor in)
{
    if (feature == FEATURE_BUILD_IDS) {
        for (struct bytes record; (record = perf_take_record(&in)).size;)
            add_build_id(file, perf_record_of(file->encoding, record));
    } else if (feature == FEATURE_HOST) {
        file->host = keep_string(file, &in, cursor_u32(&in));
    } else if (feature == FEATURE_RELEASE) {
        file->release = keep_string(file, &in, cursor_u32(&in));
    } else if (feature == FEATURE_ARCHITECTURE) {
        file->architecture = keep_string(file, &in, cursor_u32(&in));
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(file, &in);
    } else if (feature == FEATURE_DIRECTORY && cursor_left(&in)) {
        return error_create("perf's directory format (--threads) is not supported; record without "
                            "--threads, or give hotarc the output of `perf script`");
    }
    return NULL;
}

static struct error *hold_record(struct record_scanner *scanner, struct bytes bytes,
                                 struct perf_record record)
{
    struct perf_file *file = scanner->file;
    bool is_sample = record.type == RECORD_SAMPLE;
    uint32_t id = file->events.count ? perf_record_event(file, &record) : NO_ID;
    uint64_t time = 0;
    if (id != NO_ID) {
        struct perf_event *event = &file->events.items[id];
        time = perf_record_time(event, record.body, is_sample);
        event->has_samples |= is_sample;
        event->lacks_times |= is_sample && !perf_time_is_real(time);
    }
    scanner->has_records = true;
    scanner->has_late_records |= time && time < scanner->order.assumed_over;
    return record_order_add(&scanner->order, bytes, time);
}

static struct error *scan_record(void *opaque, struct bytes bytes)
{
    struct record_scanner *scanner = opaque;
    struct perf_file *file = scanner->file;
    struct perf_record record = perf_record_of(file->encoding, bytes);
    switch (record.type) {
    case RECORD_ATTRIBUTES: {
        struct perf_event event = perf_event_read(&record.body);
        add_event(file, event, record.body);
        return NULL;
    }
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&record.body);
        return read_feature(file, feature, record.body);
    }
    case RECORD_EVENT_UPDATE:
        update_event(file, record.body);
        return NULL;
    case RECORD_BUILD_ID:
        add_build_id(file, record);
        return NULL;
    case RECORD_AUXTRACE:
        file->has_hardware_trace = true;
        return NULL;
    case RECORD_END_OF_ROUND:
        return file->events.count ? record_order_end_round(&scanner->order) : NULL;
    default:
        return record.type <= RECORD_DEFERRED_CHAIN ? hold_record(scanner, bytes, record) : NULL;
    }
}

/* Sets `cut` if the records end early. */
static struct error *read_records(struct record_scanner *scanner, uint64_t offset, uint64_t size,
                                  struct error **cut)
{
    const struct read_options *options = &scanner->input->options;
    struct record_span span = {scanner->stream, scanner->file->encoding, options->max_size, offset,
                               size};
    TRY(perf_visit_records(&span, options->jobs, scan_record, scanner));
    scanner->records_end = span.offset;
    if (span.ends_early)
        *cut = error_at_byte(span.offset, "the file ends inside a record");
    return NULL;
}

static struct error *read_attributes(struct record_scanner *scanner, struct cursor *header)
{
    AUTO(buffer_deinit) struct buffer list = {0};
    AUTO(buffer_deinit) struct buffer id_list = {0};
    uint64_t entry_size = cursor_u64(header);
    struct cursor entries = load_section(scanner, header, &list);
    if (cursor_failed(&entries) || entry_size <= SECTION_SIZE)
        return error_at_byte(16, "the list of events is damaged or cut short");
    uint64_t id_bytes = 0, farthest = 0;
    for (; cursor_left(&entries) >= entry_size; entries.offset += entry_size) {
        struct cursor entry = entries;
        struct perf_event event = perf_event_read(&entry);
        entry = entries;
        cursor_take(&entry, entry_size - SECTION_SIZE);
        struct cursor ids = load_section(scanner, &entry, &id_list);
        id_bytes += id_list.size;
        if (id_list.size)
            farthest = MAX(farthest, scanner->stream->position);
        if (id_bytes > farthest)
            return error_at_byte(16, "the events' id lists overlap");
        add_event(scanner->file, event, ids);
    }
    return NULL;
}

static bool is_wanted_feature(unsigned feature)
{
    return feature == FEATURE_BUILD_IDS || feature == FEATURE_HOST || feature == FEATURE_RELEASE ||
           feature == FEATURE_ARCHITECTURE || feature == FEATURE_EVENT_NAMES ||
           feature == FEATURE_DIRECTORY;
}

/* They follow the records. Clears `is_whole` if some are missing. */
static struct error *read_features(struct record_scanner *scanner, struct cursor *header,
                                   uint64_t offset, bool *is_whole)
{
    AUTO(buffer_deinit) struct buffer table = {0};
    AUTO(buffer_deinit) struct buffer contents = {0};
    size_t count = 0;
    struct cursor bitmap = *header;
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        count += (size_t)__builtin_popcountll(cursor_u64(&bitmap));
    struct cursor sections = load_part(scanner, offset, count * SECTION_SIZE, &table);
    sections.failed = false;
    uint64_t end = 0;
    for (unsigned word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t bits = cursor_u64(header); bits; bits &= bits - 1) {
            unsigned feature = 64 * word + (unsigned)__builtin_ctzll(bits);
            struct cursor place = sections;
            uint64_t start = cursor_u64(&sections), size = cursor_u64(&sections);
            end = MAX(end, start + MIN(size, UINT64_MAX - start));
            if (is_wanted_feature(feature))
                TRY(read_feature(scanner->file, feature, load_section(scanner, &place, &contents)));
        }
    }
    *is_whole = !cursor_failed(&sections) && reaches(scanner, 0, end);
    return NULL;
}

static struct error *read_file_mode(struct record_scanner *scanner, struct cursor *header,
                                    struct error **cut)
{
    stream_allow_seeking(scanner->stream);
    TRY(read_attributes(scanner, header));
    uint64_t start = cursor_u64(header);
    uint64_t size = cursor_u64(header);
    cursor_take(header, SECTION_SIZE);
    if (!cursor_has(header, FEATURE_WORDS, 8) || !reaches(scanner, start, 0))
        return error_at_byte(scanner->input->bytes.size, "the file ends inside perf's header");

    bool has_all_records = size && reaches(scanner, start, size);
    bool is_whole = false;
    if (has_all_records)
        TRY(read_features(scanner, header, start + size, &is_whole));
    TRY(read_records(scanner, start, has_all_records ? size : UINT64_MAX, cut));
    if (!is_whole && !*cut)
        *cut = error_at_byte(scanner->records_end,
                             "the file ends early, as it does if perf is killed");
    return NULL;
}

struct error *perf_file_read(const struct input *input, struct perf_file *file,
                             record_handler *handle, void *context)
{
    file->encoding = (struct encoding){8, text_starts_with(input_text(input), "2ELIFREP")};
    struct cursor in = cursor_of(input->bytes, file->encoding);
    cursor_take(&in, 8);
    uint64_t header_size = cursor_u64(&in);
    if (cursor_failed(&in))
        return error_truncated(&in, "perf's header");

    struct stream whole = stream_of_bytes(input->bytes);
    AUTO(scanner_deinit)
    struct record_scanner scanner = {
        input, input->stream ? input->stream : &whole, file, {handle, context}};
    struct error *cut = NULL;
    TRY(header_size == PIPE_HEADER_SIZE ? read_records(&scanner, PIPE_HEADER_SIZE, UINT64_MAX, &cut)
                                        : read_file_mode(&scanner, &in, &cut));
    if (cut && (!scanner.has_records || !file->events.count))
        return cut;
    if (cut)
        input_warn_truncated(input, cut);
    if (!file->events.count)
        return error_create("the file describes no events");
    if (scanner.has_late_records)
        warnings_add(
            input->warnings, WARN_UNSUPPORTED,
            "%s: its records are far out of order and not in rounds, so some samples may "
            "be charged to the wrong code; give hotarc the output of `perf script` instead",
            input->name);
    return record_order_finish(&scanner.order);
}
