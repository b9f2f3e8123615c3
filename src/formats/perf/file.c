#include "formats/perf/file.h"

#include "base/budget.h"
#include "base/compression.h"
#include "formats/perf/metrics.h"

enum { PIPE_HEADER_SIZE = 16, FEATURE_WORDS = 4, RECORD_HEADER_SIZE = 8 };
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
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

struct record_scanner {
    const struct input *input;
    struct perf_file *file;
    struct buffer compressed; /* all compressed records are one stream */
    bool inside_inflated;
};

static void scanner_deinit(struct record_scanner *scanner)
{
    buffer_deinit(&scanner->compressed);
}

void perf_file_deinit(struct perf_file *file)
{
    free(file->events.items);
    map_deinit(&file->event_of_id);
    free(file->build_ids.items);
    free(file->records.items);
    free(file->order.items);
    buffer_deinit(&file->inflated);
}

struct text perf_take_string(struct cursor *in, uint64_t size)
{
    size = MIN(size, cursor_left(in));
    const char *data = (const char *)cursor_take(in, size);
    return data ? (struct text){data, strnlen(data, size)} : text_of("");
}

struct perf_record perf_record_of(const struct perf_file *file, struct bytes record)
{
    struct cursor header = cursor_of(record, file->encoding);
    struct perf_record result = {.type = cursor_u32(&header)};
    result.misc = cursor_u16(&header);
    struct bytes body = {record.data + RECORD_HEADER_SIZE, record.size - RECORD_HEADER_SIZE};
    result.body = cursor_of(body, file->encoding);
    return result;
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

/* The next record, with its header. Empty if it is cut or impossible. */
static struct bytes take_record(struct cursor *in)
{
    struct cursor header = *in;
    cursor_take(&header, 6);
    uint16_t size = cursor_u16(&header);
    in->failed = cursor_failed(&header);
    const uint8_t *data = size >= RECORD_HEADER_SIZE ? cursor_take(in, size) : NULL;
    return (struct bytes){data, data ? size : 0};
}

/* Reads an (offset, size) pair. The result has failed if that is not all in the file. */
static struct cursor take_section(struct cursor *in)
{
    struct cursor section = cursor_of(in->bytes, in->encoding);
    cursor_seek(&section, cursor_u64(in));
    uint64_t size = cursor_u64(in);
    section.failed |= cursor_failed(in) || size > cursor_left(&section);
    if (!section.failed)
        section.bytes.size = section.offset + size;
    return section;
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
    struct text path = perf_take_string(&record.body, UINT64_MAX);
    array_push(&file->build_ids, (struct perf_build_id){path, {id, length}});
}

static void read_event_names(struct perf_file *file, struct cursor *in)
{
    uint32_t count = cursor_u32(in);
    uint32_t attributes_size = cursor_u32(in);
    for (uint32_t i = 0; i < count && i < file->events.count; i++) {
        cursor_take(in, attributes_size);
        uint64_t id_count = cursor_u32(in);
        file->events.items[i].name = perf_take_string(in, cursor_u32(in));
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
        file->events.items[event].name = perf_take_string(&body, UINT64_MAX);
}

static struct error *read_feature(struct perf_file *file, uint64_t feature, struct cursor in)
{
    if (feature == FEATURE_BUILD_IDS) {
        for (struct bytes record; (record = take_record(&in)).size;)
            add_build_id(file, perf_record_of(file, record));
    } else if (feature == FEATURE_HOST) {
        file->host = perf_take_string(&in, cursor_u32(&in));
    } else if (feature == FEATURE_RELEASE) {
        file->release = perf_take_string(&in, cursor_u32(&in));
    } else if (feature == FEATURE_ARCHITECTURE) {
        file->architecture = perf_take_string(&in, cursor_u32(&in));
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(file, &in);
    } else if (feature == FEATURE_DIRECTORY && cursor_left(&in)) {
        return error_create("perf's directory format (--threads) is not supported; record without "
                            "--threads, or give hotarc the output of `perf script`");
    }
    return NULL;
}

static struct error *keep_compressed(struct record_scanner *scanner, struct perf_record record)
{
    if (scanner->inside_inflated)
        return error_create("a compressed record inside another");
    uint64_t size =
        record.type == RECORD_COMPRESSED2 ? cursor_u64(&record.body) : cursor_left(&record.body);
    const uint8_t *data = cursor_take(&record.body, size);
    if (!data)
        return error_create("a compressed record is shorter than it says");
    buffer_add(&scanner->compressed, data, size);
    return NULL;
}

static struct error *scan_record(struct record_scanner *scanner, struct cursor *in,
                                 struct bytes bytes)
{
    struct perf_file *file = scanner->file;
    struct perf_record record = perf_record_of(file, bytes);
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
    case RECORD_TRACING_DATA: /* these two are followed by data that their size leaves out */
        cursor_take(in, cursor_u32(&record.body));
        return NULL;
    case RECORD_AUXTRACE:
        cursor_take(in, cursor_u64(&record.body));
        file->has_hardware_trace = true;
        return NULL;
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        return keep_compressed(scanner, record);
    default:
        if (record.type <= RECORD_DEFERRED_CHAIN)
            array_push(&file->records, bytes);
        return NULL;
    }
}

static struct error *scan_records(struct record_scanner *scanner, struct cursor *in)
{
    while (cursor_left(in)) {
        TRY(budget_spend(0));
        size_t start = in->offset;
        struct bytes record = take_record(in);
        if (!record.size && !cursor_failed(in))
            return error_at_byte(start, "a record is shorter than its own header");
        if (record.size)
            TRY(error_prefix(scan_record(scanner, in, record), "byte %zu", start));
    }
    return NULL;
}

/* Sets `cut` if the records end early. */
static struct error *read_records(const struct input *input, struct perf_file *file,
                                  struct cursor *in, struct error **cut)
{
    AUTO(scanner_deinit) struct record_scanner scanner = {.input = input, .file = file};
    TRY(scan_records(&scanner, in));
    uint64_t limit = budget_room(input->options.max_size);
    if (scanner.compressed.size)
        TRY(error_prefix(
            decompress_open_zstd(buffer_bytes(&scanner.compressed), limit, &file->inflated),
            "its compressed records"));
    struct cursor inflated = cursor_of(buffer_bytes(&file->inflated), file->encoding);
    scanner.inside_inflated = true;
    TRY(error_prefix(scan_records(&scanner, &inflated), "in the decompressed records"));
    if (cursor_failed(in) || cursor_failed(&inflated))
        *cut = error_truncated(in, "a record");
    return NULL;
}

static struct error *read_attributes(struct perf_file *file, struct cursor *header)
{
    enum { IDS_SIZE = 16 };
    uint64_t entry_size = cursor_u64(header);
    struct cursor entries = take_section(header);
    if (cursor_failed(&entries) || entry_size <= IDS_SIZE)
        return error_at_byte(16, "the list of events is damaged or cut short");
    for (size_t id_bytes = 0; cursor_left(&entries) >= entry_size; entries.offset += entry_size) {
        struct cursor entry = entries;
        struct perf_event event = perf_event_read(&entry);
        entry = cursor_of(header->bytes, header->encoding);
        cursor_seek(&entry, entries.offset + entry_size - IDS_SIZE);
        struct cursor ids = take_section(&entry);
        id_bytes += cursor_left(&ids);
        if (id_bytes > header->bytes.size)
            return error_at_byte(entries.offset, "the events' id lists overlap");
        add_event(file, event, ids);
    }
    return NULL;
}

static struct error *read_file_mode(const struct input *input, struct perf_file *file,
                                    struct cursor *header, struct error **cut)
{
    TRY(read_attributes(file, header));
    struct cursor data = cursor_of(input->bytes, file->encoding);
    cursor_seek(&data, cursor_u64(header));
    uint64_t data_size = cursor_u64(header);
    cursor_take(header, 16);
    if (!cursor_has(header, FEATURE_WORDS, 8) || cursor_failed(&data))
        return error_at_byte(input->bytes.size, "the file ends inside perf's header");

    bool is_whole = data_size && data_size <= cursor_left(&data);
    struct cursor sections = data;
    if (is_whole)
        data.bytes.size = data.offset + data_size;
    cursor_seek(&sections, data.bytes.size);
    for (unsigned word = 0; is_whole && word < FEATURE_WORDS; word++) {
        for (uint64_t bits = cursor_u64(header); bits; bits &= bits - 1) {
            struct cursor section = take_section(&sections);
            is_whole &= !cursor_failed(&section);
            TRY(read_feature(file, 64 * word + (unsigned)__builtin_ctzll(bits), section));
        }
    }
    TRY(read_records(input, file, &data, cut));
    if (!is_whole && !*cut)
        *cut =
            error_at_byte(input->bytes.size, "the file ends early, as it does if perf is killed");
    return NULL;
}

/* Each processor has its own buffer, so a sample can precede the mapping it needs. */
static void sort_by_time(struct perf_file *file)
{
    array_reserve(&file->order, file->records.count);
    for (uint32_t id = 0; id < file->records.count; id++) {
        struct perf_record record = perf_record_of(file, file->records.items[id]);
        uint32_t event = perf_record_event(file, &record);
        uint64_t time = event == NO_ID ? 0
                                       : perf_record_time(&file->events.items[event], record.body,
                                                          record.type == RECORD_SAMPLE);
        array_push(&file->order, (struct keyed_id){time, id});
        if (event != NO_ID && record.type == RECORD_SAMPLE) {
            file->events.items[event].has_samples = true;
            file->events.items[event].lacks_times |= !perf_time_is_real(time);
        }
    }
    sort_keyed_ids(file->order.items, file->order.count);
}

struct error *perf_file_read(const struct input *input, struct perf_file *file)
{
    file->encoding = (struct encoding){8, text_starts_with(input_text(input), "2ELIFREP")};
    struct cursor in = cursor_of(input->bytes, file->encoding);
    cursor_take(&in, 8);
    uint64_t header_size = cursor_u64(&in);
    if (cursor_failed(&in))
        return error_truncated(&in, "perf's header");

    struct error *cut = NULL;
    TRY(header_size == PIPE_HEADER_SIZE ? read_records(input, file, &in, &cut)
                                        : read_file_mode(input, file, &in, &cut));
    if (cut && (!file->records.count || !file->events.count))
        return cut;
    if (cut)
        input_warn_truncated(input, cut);
    if (!file->events.count)
        return error_create("the file describes no events");
    sort_by_time(file);
    return NULL;
}
