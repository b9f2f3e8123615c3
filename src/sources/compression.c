#include "sources/compression.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>

static bool is_gzip(struct bytes bytes)
{
    return bytes.size >= 3 && memcmp(bytes.data, "\x1f\x8b\x08", 3) == 0;
}

static bool is_zstd(struct bytes bytes)
{
    struct cursor in = cursor_of(bytes, (struct encoding){0});
    uint32_t magic = cursor_u32(&in);
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool is_compressed(struct bytes bytes)
{
    return is_gzip(bytes) || is_zstd(bytes);
}

static struct error *error_too_large(uint64_t max_size)
{
    return error_create("decompresses to more than the limit of %" PRIu64
                        " bytes; raise it with --max-size",
                        max_size);
}

/* The trailer states the size, but of the last member only, and it can lie. */
static size_t likely_gzip_size(struct bytes bytes)
{
    enum { LARGEST_TRUSTED_RATIO = 100 };
    struct cursor in = cursor_of(bytes, (struct encoding){0});
    cursor_seek(&in, bytes.size - 4);
    size_t stated = cursor_u32(&in);
    return MIN(stated, bytes.size * LARGEST_TRUSTED_RATIO);
}

static struct error *gunzip_members(struct libdeflate_decompressor *inflater, struct bytes bytes,
                                    uint64_t max_size, struct buffer *out)
{
    size_t likely_size = likely_gzip_size(bytes);
    buffer_reserve(out, MIN(likely_size, max_size) + 1);
    for (size_t offset = 0; offset < bytes.size;) {
        size_t used;
        size_t made;
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, bytes.data + offset, bytes.size - offset, out->data + out->size,
            out->capacity - out->size, &used, &made);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            if (out->capacity > max_size)
                return error_too_large(max_size);
            buffer_reserve(out, out->capacity);
            continue;
        }
        if (result != LIBDEFLATE_SUCCESS)
            return error_at_byte(offset, "the gzip data that starts here is damaged or cut short");
        out->size += made;
        offset += used;
        while (offset < bytes.size && !bytes.data[offset]) /* tape-style padding */
            offset++;
    }
    return out->size > max_size ? error_too_large(max_size) : NULL;
}

static struct error *unzstd_frames(ZSTD_DCtx *decoder, struct bytes bytes, uint64_t max_size,
                                   struct buffer *out)
{
    ZSTD_inBuffer from = {bytes.data, bytes.size, 0};
    for (;;) {
        char *end = buffer_reserve(out, ZSTD_DStreamOutSize());
        ZSTD_outBuffer to = {end, out->capacity - out->size, 0};
        size_t pending = ZSTD_decompressStream(decoder, &to, &from);
        if (ZSTD_isError(pending))
            return error_at_byte(from.pos, "damaged zstd data: %s", ZSTD_getErrorName(pending));
        out->size += to.pos;
        if (out->size > max_size)
            return error_too_large(max_size);
        if (from.pos == from.size && !pending)
            return NULL;
        if (from.pos == from.size && to.pos < to.size)
            return error_at_byte(from.pos, "the zstd data is cut short");
    }
}

struct error *decompress(struct bytes bytes, uint64_t max_size, struct buffer *out)
{
    struct error *error;
    if (is_gzip(bytes)) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            out_of_memory();
        error = gunzip_members(inflater, bytes, max_size, out);
        libdeflate_free_decompressor(inflater);
    } else {
        ZSTD_DCtx *decoder = ZSTD_createDCtx();
        if (!decoder)
            out_of_memory();
        error = unzstd_frames(decoder, bytes, max_size, out);
        ZSTD_freeDCtx(decoder);
    }
    return error;
}

void gzip_compress(struct bytes bytes, struct buffer *out)
{
    enum { LEVEL = 3 }; /* higher levels take twice as long to save a few percent */
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(LEVEL);
    if (!deflater)
        out_of_memory();
    size_t bound = libdeflate_gzip_compress_bound(deflater, bytes.size);
    char *end = buffer_reserve(out, bound);
    out->size += libdeflate_gzip_compress(deflater, bytes.data, bytes.size, end, bound);
    libdeflate_free_compressor(deflater);
}
