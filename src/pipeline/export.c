#include "pipeline/export.h"

#include "sources/compression.h"
#include "sources/source.h"

struct error *export_proto_gzip(const struct report *report, struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer plain = {0};
    TRY(export_proto(report, &plain));
    gzip_compress(source_bytes(&plain), out);
    return NULL;
}
