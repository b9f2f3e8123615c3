#include "base/compression.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <limits.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/budget.h"

enum { PIECE_SIZE = 256 << 10 };

struct decompressor {
    ZSTD_DCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    uint64_t window_limit;
    uint64_t offset;
    bool is_between; /* two members or frames */
    bool is_pending; /* zstd may hold output that there was no room for */
};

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

static struct error *run_gzip(struct decompressor *self, struct cursor *from, char *to, size_t room,
                              size_t *made)
{
    size_t start = from->offset;
    while (*made < room) {
        while (self->is_between && cursor_left(from) && !from->bytes.data[from->offset])
            from->offset++; /* tape-style padding */
        if (self->is_between && !cursor_left(from))
            break;
        if (self->is_between)
            inflateReset(&self->gzip);
        uInt given = (uInt)MIN(cursor_left(from), UINT_MAX);
        self->gzip.next_in = from->bytes.data + from->offset;
        self->gzip.avail_in = given;
        self->gzip.next_out = (Bytef *)to + *made;
        self->gzip.avail_out = (uInt)MIN(room - *made, UINT_MAX);
        int result = inflate(&self->gzip, Z_NO_FLUSH);
        from->offset += given - self->gzip.avail_in;
        *made = (size_t)((char *)self->gzip.next_out - to);
        self->is_between = result == Z_STREAM_END;
        if (result == Z_MEM_ERROR)
            out_of_memory();
        if (result == Z_BUF_ERROR)
            break;
        if (result != Z_OK && result != Z_STREAM_END)
            return error_at_byte(self->offset + from->offset - start,
                                 "the gzip data is damaged: %s",
                                 self->gzip.msg ? self->gzip.msg : zError(result));
    }
    return NULL;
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

static struct error *run_zstd(struct decompressor *self, struct cursor *from, char *to, size_t room,
                              size_t *made)
{
    ZSTD_inBuffer in = {from->bytes.data + from->offset, cursor_left(from), 0};
    ZSTD_outBuffer out = {to, room, 0};
    while (out.pos < room && (in.pos < in.size || self->is_pending)) {
        size_t pending = ZSTD_decompressStream(self->zstd, &out, &in);
        if (ZSTD_isError(pending))
            return error_of_zstd(pending, self->offset + in.pos, self->window_limit);
        self->is_between = !pending;
        self->is_pending = pending && out.pos == room;
    }
    from->offset += in.pos;
    *made = out.pos;
    return NULL;
}

struct decompressor *decompressor_create(struct bytes start, uint64_t window_limit)
{
    enum { GZIP_WRAPPER = 16 };
    struct decompressor *self = allocate_zeroed(1, sizeof *self);
    self->window_limit = window_limit;
    if (is_gzip(start) ? inflateInit2(&self->gzip, GZIP_WRAPPER + MAX_WBITS) != Z_OK
                       : !(self->zstd = ZSTD_createDCtx()))
        out_of_memory();
    if (self->zstd)
        allow_window(self->zstd, window_limit);
    return self;
}

void decompressor_release(struct decompressor **decompressor)
{
    if (*decompressor && (*decompressor)->zstd)
        ZSTD_freeDCtx((*decompressor)->zstd);
    else if (*decompressor)
        inflateEnd(&(*decompressor)->gzip);
    free(*decompressor);
    *decompressor = NULL;
}

void decompressor_restart(struct decompressor *decompressor)
{
    if (decompressor->zstd)
        ZSTD_DCtx_reset(decompressor->zstd, ZSTD_reset_session_only);
    else
        inflateReset(&decompressor->gzip);
    decompressor->offset = 0;
    decompressor->is_between = decompressor->is_pending = false;
}

struct error *decompressor_run(struct decompressor *decompressor, struct cursor *from, char *to,
                               size_t room, size_t *made)
{
    size_t start = from->offset;
    *made = 0;
    TRY((decompressor->zstd ? run_zstd : run_gzip)(decompressor, from, to, room, made));
    decompressor->offset += from->offset - start;
    return NULL;
}

struct error *decompressor_check_end(const struct decompressor *decompressor)
{
    return decompressor->is_between
               ? NULL
               : error_at_byte(decompressor->offset, "the %s data is cut short",
                               decompressor->zstd ? "zstd" : "gzip");
}

/* Past `most_kept` bytes it only counts, in constant memory. */
static struct error *expand(struct bytes bytes, uint64_t limit, uint64_t most_kept,
                            struct buffer *out, uint64_t *size)
{
    AUTO(decompressor_release)
    struct decompressor *decompressor = decompressor_create(bytes, limit);
    struct cursor from = {bytes};
    *size = 0;
    for (size_t made = PIECE_SIZE; made == PIECE_SIZE;) {
        TRY(decompressor_run(decompressor, &from, buffer_reserve(out, PIECE_SIZE), PIECE_SIZE,
                             &made));
        *size += made;
        if (*size > limit)
            return error_over_size_limit("decompresses to more than", limit);
        if (*size <= most_kept)
            out->size += made;
    }
    return decompressor_check_end(decompressor);
}

struct error *decompress(struct bytes bytes, uint64_t limit, struct buffer *out)
{
    enum { TRUSTED_RATIO = 10, TRUSTED_SIZE = 16 << 20 };
    if (is_gzip(bytes) && gunzip_at_once(bytes, limit, out))
        return NULL;
    /* Data that grows a lot is measured before memory is spent on it. */
    uint64_t size, trusted = TRUSTED_SIZE + (uint64_t)bytes.size * TRUSTED_RATIO;
    TRY(expand(bytes, limit, trusted, out, &size));
    if (size <= trusted)
        return NULL;
    buffer_deinit(out);
    buffer_reserve(out, size + PIECE_SIZE);
    return expand(bytes, limit, limit, out, &size);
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
