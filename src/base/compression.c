#include "base/compression.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <limits.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/budget.h"

enum { PIECE_SIZE = 256 << 10 };

/* One pass over compressed data. Past `most_kept` bytes it only counts, in constant memory. */
struct expansion {
    struct buffer *out;
    uint64_t limit, most_kept;
    uint64_t size;
    bool is_open; /* the data may stop anywhere */
};

typedef struct error *expander(struct bytes bytes, struct expansion *expansion);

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

/* Accounts for a piece that was written at the end of the output. */
static struct error *add_piece(struct expansion *expansion, size_t size)
{
    expansion->size += size;
    if (expansion->size <= expansion->most_kept)
        expansion->out->size += size;
    return expansion->size > expansion->limit
               ? error_over_size_limit("decompresses to more than", expansion->limit)
               : NULL;
}

/* The usual file, of one member whose trailer tells its size, is several times faster this way. */
static bool gunzip_at_once(struct bytes bytes, uint64_t limit, struct buffer *out)
{
    enum { LARGEST_BELIEVED_RATIO = 50 };
    struct cursor in = cursor_of(bytes, (struct encoding){0});
    cursor_seek(&in, bytes.size - sizeof(uint32_t));
    size_t stated_size = cursor_u32(&in);
    if (stated_size > MIN((uint64_t)bytes.size * LARGEST_BELIEVED_RATIO, limit))
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    size_t used = 0;
    enum libdeflate_result result =
        libdeflate_gzip_decompress_ex(inflater, bytes.data, bytes.size,
                                      buffer_reserve(out, stated_size), stated_size, &used, NULL);
    libdeflate_free_decompressor(inflater);
    bool is_whole = result == LIBDEFLATE_SUCCESS && used == bytes.size;
    out->size = is_whole ? stated_size : 0;
    return is_whole;
}

static void inflater_deinit(z_stream *inflater)
{
    inflateEnd(inflater);
}

static struct error *expand_gzip(struct bytes bytes, struct expansion *expansion)
{
    enum { GZIP_WRAPPER = 16 };
    AUTO(inflater_deinit) z_stream inflater = {0};
    if (inflateInit2(&inflater, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        out_of_memory();
    for (size_t offset = 0;;) {
        inflater.next_in = bytes.data + offset;
        inflater.avail_in = (uInt)MIN(bytes.size - offset, UINT_MAX);
        inflater.next_out = (Bytef *)buffer_reserve(expansion->out, PIECE_SIZE);
        inflater.avail_out = PIECE_SIZE;
        int result = inflate(&inflater, Z_NO_FLUSH);
        offset = (size_t)(inflater.next_in - bytes.data);
        if (result == Z_MEM_ERROR)
            out_of_memory();
        if (result == Z_BUF_ERROR)
            return error_at_byte(offset, "the gzip data is cut short");
        if (result != Z_OK && result != Z_STREAM_END)
            return error_at_byte(offset, "the gzip data is damaged: %s",
                                 inflater.msg ? inflater.msg : zError(result));
        TRY(add_piece(expansion, PIECE_SIZE - inflater.avail_out));
        if (result != Z_STREAM_END)
            continue;
        while (offset < bytes.size && !bytes.data[offset]) /* tape-style padding */
            offset++;
        if (offset == bytes.size)
            return NULL;
        inflateReset(&inflater);
    }
}

static void zstd_release(ZSTD_DCtx **decoder)
{
    ZSTD_freeDCtx(*decoder);
}

/* `zstd --long` needs a larger window than the decoder allows by itself. */
static void allow_window(ZSTD_DCtx *decoder, uint64_t limit)
{
    enum { USUAL_WINDOW_LOG = 27 };
    int largest = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    int log = USUAL_WINDOW_LOG;
    while (log < largest && (uint64_t)2 << log <= limit)
        log++;
    ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, log);
}

static struct error *error_of_zstd(size_t code, size_t offset, uint64_t limit)
{
    switch (ZSTD_getErrorCode(code)) {
    case ZSTD_error_memory_allocation:
        return error_create("there is not enough memory for the window of its zstd data");
    case ZSTD_error_frameParameter_windowTooLarge:
        return error_over_size_limit("the window of its zstd data is larger than", limit);
    default:
        return error_at_byte(offset, "damaged zstd data: %s", ZSTD_getErrorName(code));
    }
}

static struct error *expand_zstd(struct bytes bytes, struct expansion *expansion)
{
    AUTO(zstd_release) ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder)
        out_of_memory();
    allow_window(decoder, expansion->limit);
    for (ZSTD_inBuffer from = {bytes.data, bytes.size, 0};;) {
        ZSTD_outBuffer to = {buffer_reserve(expansion->out, PIECE_SIZE), PIECE_SIZE, 0};
        size_t pending = ZSTD_decompressStream(decoder, &to, &from);
        if (ZSTD_isError(pending))
            return error_of_zstd(pending, from.pos, expansion->limit);
        TRY(add_piece(expansion, to.pos));
        if (from.pos == from.size && !pending)
            return NULL;
        if (from.pos == from.size && to.pos < to.size)
            return expansion->is_open ? NULL
                                      : error_at_byte(from.pos, "the zstd data is cut short");
    }
}

/* Data that grows a lot is measured before memory is spent on it. */
static struct error *expand_with_care(expander *expand, struct bytes bytes, struct expansion plan)
{
    enum { TRUSTED_RATIO = 10, TRUSTED_SIZE = 16 << 20 };
    struct expansion first = plan;
    first.most_kept = MIN(TRUSTED_SIZE + (uint64_t)bytes.size * TRUSTED_RATIO, plan.limit);
    TRY(expand(bytes, &first));
    if (first.size <= first.most_kept)
        return NULL;
    buffer_deinit(plan.out);
    buffer_reserve(plan.out, first.size + PIECE_SIZE);
    plan.most_kept = plan.limit;
    return expand(bytes, &plan);
}

struct error *decompress(struct bytes bytes, uint64_t limit, struct buffer *out)
{
    if (is_gzip(bytes) && gunzip_at_once(bytes, limit, out))
        return NULL;
    return expand_with_care(is_gzip(bytes) ? expand_gzip : expand_zstd, bytes,
                            (struct expansion){.out = out, .limit = limit});
}

struct error *decompress_open_zstd(struct bytes bytes, uint64_t limit, struct buffer *out)
{
    return expand_with_care(expand_zstd, bytes,
                            (struct expansion){.out = out, .limit = limit, .is_open = true});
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
