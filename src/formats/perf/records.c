#include "formats/perf/records.h"

#include <inttypes.h>

#include "base/budget.h"
#include "base/compression.h"
#include "base/containers/array.h"

enum { PIECE_SIZE = 256 << 10 };
enum { RECORD_COMPRESSED = 81, RECORD_COMPRESSED2 = 83 };

/* Records that come in pieces. */
struct record_pieces {
    struct buffer pending;
    size_t used;      /* of that */
    uint64_t offset;  /* of its start */
    uint64_t skipped; /* bytes still to come that belong to no record */
};

struct record_block {
    struct buffer records;
    u64_array offsets;   /* in the file, of each or of the compressed one that it came from */
    struct error *error; /* that followed them */
    bool is_last;
};

struct record_cutter {
    struct record_span span;
    struct record_pieces stored, inflated;
    uint64_t offset;                   /* of the last stored record */
    struct decompressor *decompressor; /* all compressed records are one stream */
    struct cursor packed;              /* what is left of the last one */
    bool is_inflating;
    struct record_block blocks[RELAY_SLOTS];
    struct relay relay;
};

static void cutter_deinit(struct record_cutter *cutter)
{
    relay_stop(&cutter->relay);
    buffer_deinit(&cutter->stored.pending);
    buffer_deinit(&cutter->inflated.pending);
    decompressor_release(&cutter->decompressor);
    for (size_t slot = 0; slot < RELAY_SLOTS; slot++) {
        buffer_deinit(&cutter->blocks[slot].records);
        free(cutter->blocks[slot].offsets.items);
        error_destroy(cutter->blocks[slot].error);
    }
}

struct bytes perf_take_record(struct cursor *in)
{
    struct cursor header = *in;
    cursor_take(&header, 6);
    uint16_t size = cursor_u16(&header);
    in->failed = cursor_failed(&header);
    const uint8_t *data = size >= RECORD_HEADER_SIZE ? cursor_take(in, size) : NULL;
    return (struct bytes){data, data ? size : 0};
}

/* Sets `record` to the next whole one. If there is none, only what is left stays pending. */
static struct error *take_whole(struct record_pieces *source, struct encoding encoding,
                                struct bytes *record)
{
    size_t skipped = MIN(source->skipped, source->pending.size - source->used);
    source->used += skipped;
    source->skipped -= skipped;
    struct cursor in = {buffer_bytes(&source->pending), source->used, encoding};
    *record = perf_take_record(&in);
    source->used += record->size;
    if (record->size) {
        struct perf_record taken = perf_record_of(encoding, *record);
        source->skipped = taken.type == RECORD_TRACING_DATA ? cursor_u32(&taken.body)
                          : taken.type == RECORD_AUXTRACE   ? cursor_u64(&taken.body)
                                                            : 0;
        return NULL;
    }
    if (!cursor_failed(&in))
        return error_at_byte(source->offset + source->used,
                             "a record is shorter than its own header");
    if (!source->used)
        return NULL;
    source->offset += source->used;
    source->pending.size -= source->used;
    memmove(source->pending.data, source->pending.data + source->used, source->pending.size);
    source->used = 0;
    return budget_spend(0);
}

static bool holds_compressed(const struct record_cutter *cutter, struct bytes record)
{
    uint32_t type = perf_record_of(cutter->span.encoding, record).type;
    return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

static struct error *begin_inflating(struct record_cutter *cutter, struct bytes bytes)
{
    struct perf_record record = perf_record_of(cutter->span.encoding, bytes);
    uint64_t size =
        record.type == RECORD_COMPRESSED2 ? cursor_u64(&record.body) : cursor_left(&record.body);
    cutter->packed = (struct cursor){{cursor_take(&record.body, size), size}};
    if (!cutter->packed.bytes.data)
        return error_create("a compressed record is shorter than it says");
    if (!cutter->decompressor)
        cutter->decompressor =
            decompressor_create((struct bytes){0}, budget_room(cutter->span.max_size));
    cutter->is_inflating = true;
    return NULL;
}

static struct error *inflate_piece(struct record_cutter *cutter)
{
    struct buffer *pending = &cutter->inflated.pending;
    size_t made = 0;
    TRY(decompressor_run(cutter->decompressor, &cutter->packed, buffer_reserve(pending, PIECE_SIZE),
                         PIECE_SIZE, &made));
    pending->size += made;
    cutter->is_inflating = made == PIECE_SIZE;
    uint64_t limit = stream_size_limit(cutter->span.max_size);
    return cutter->inflated.offset + pending->size > limit
               ? error_over_size_limit("decompresses to more than", limit)
               : NULL;
}

/* `record` is empty once the compressed record is used up. */
static struct error *take_inflated(struct record_cutter *cutter, struct bytes *record)
{
    for (;;) {
        TRY(error_prefix(take_whole(&cutter->inflated, cutter->span.encoding, record),
                         "in the decompressed records"));
        if (record->size && holds_compressed(cutter, *record))
            return error_create("a compressed record inside another");
        if (record->size || !cutter->is_inflating)
            return NULL;
        TRY(error_prefix(inflate_piece(cutter), "its compressed records"));
    }
}

/* `record` is empty at the end. */
static struct error *take_stored(struct record_cutter *cutter, struct bytes *record)
{
    struct record_pieces *source = &cutter->stored;
    struct record_span *span = &cutter->span;
    for (size_t got = 1; got; span->size -= got) {
        TRY(take_whole(source, span->encoding, record));
        if (record->size)
            break;
        got = stream_read(span->stream, &source->pending, MIN(span->size, PIECE_SIZE));
    }
    cutter->offset = source->offset + source->used - record->size;
    return NULL;
}

static struct error *error_at_record(struct error *error, uint64_t offset)
{
    return error ? error_prefix(error, "byte %" PRIu64, offset) : NULL;
}

/* `record` is empty at the end. */
static struct error *take_plain(struct record_cutter *cutter, struct bytes *record)
{
    for (*record = (struct bytes){0};;) {
        if (cutter->decompressor)
            TRY(error_at_record(take_inflated(cutter, record), cutter->offset));
        if (record->size)
            return NULL;
        TRY(take_stored(cutter, record));
        if (!record->size || !holds_compressed(cutter, *record))
            return NULL;
        TRY(error_at_record(begin_inflating(cutter, *record), cutter->offset));
    }
}

static bool fill_block(void *opaque, size_t slot)
{
    struct record_cutter *cutter = opaque;
    struct record_block block = cutter->blocks[slot]; /* its neighbours are being read */
    block.records.size = block.offsets.count = 0;
    while (block.records.size < PIECE_SIZE && !block.is_last) {
        struct bytes record;
        block.error = take_plain(cutter, &record);
        block.is_last = block.error || !record.size;
        if (!block.is_last) {
            buffer_add(&block.records, record.data, record.size);
            array_push(&block.offsets, cutter->offset);
        }
    }
    cutter->blocks[slot] = block;
    return !block.is_last;
}

static bool ends_early(const struct record_pieces *source)
{
    return source->pending.size || source->skipped;
}

struct error *perf_visit_records(struct record_span *span, size_t jobs, record_visitor *visit,
                                 void *context)
{
    AUTO(cutter_deinit)
    struct record_cutter cutter = {*span, .stored.offset = span->offset,
                                   .relay = {fill_block, &cutter, jobs}};
    stream_seek(span->stream, span->offset);
    struct record_block *block;
    do {
        block = &cutter.blocks[relay_take(&cutter.relay)];
        struct cursor in = cursor_of(buffer_bytes(&block->records), span->encoding);
        array_each (offset, &block->offsets)
            TRY(error_at_record(visit(context, perf_take_record(&in)), *offset));
    } while (!block->is_last);
    span->offset = cutter.stored.offset;
    span->ends_early = ends_early(&cutter.stored) || ends_early(&cutter.inflated);
    struct error *error = block->error;
    block->error = NULL;
    return error;
}
