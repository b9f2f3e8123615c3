/* Cuts perf's stream into whole records, and inflates those of `-z`, ahead of their reader. */
#pragma once

#include "base/relay.h"
#include "base/stream.h"

enum { RECORD_HEADER_SIZE = 8 };

/* These two are followed by data that their size leaves out, and that is passed over. */
enum { RECORD_TRACING_DATA = 66, RECORD_AUXTRACE = 71 };

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct cursor body;
};

static inline struct perf_record perf_record_of(struct encoding encoding, struct bytes record)
{
    struct cursor header = cursor_of(record, encoding);
    uint32_t type = cursor_u32(&header);
    struct bytes body = {record.data + RECORD_HEADER_SIZE, record.size - RECORD_HEADER_SIZE};
    return (struct perf_record){type, cursor_u16(&header), cursor_of(body, encoding)};
}

/* The next record, with its header. Empty if it is cut or impossible. */
struct bytes perf_take_record(struct cursor *in);

typedef struct error *record_visitor(void *context, struct bytes record);

/* Where the records are. */
struct record_span {
    struct stream *stream;
    struct encoding encoding;
    uint64_t max_size;     /* as in budget.h */
    uint64_t offset, size; /* afterwards, `offset` is the end of the last whole one */
    bool ends_early;       /* afterwards: inside a record */
};

/* The visitor must leave the stream alone. `jobs` is as for parallel_for(). */
MUST_USE struct error *perf_visit_records(struct record_span *span, size_t jobs,
                                          record_visitor *visit, void *context);
