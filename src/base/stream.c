#include "base/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/compression.h"
#include "base/files.h"

enum { FIRST_PIECE = 64 << 10, PIECE = 256 << 10, PIPE_SIZE = 1 << 20 };

static void fail(struct stream *stream, struct error *error)
{
    if (stream->error)
        error_destroy(error);
    else
        stream->error = error;
    stream->is_over |= stream->error != NULL;
}

/* Fewer than `size` only at the end. Unlike a mapping, this cannot fault when the file shrinks. */
static size_t read_stored(struct stream *stream, char *to, size_t size)
{
    size_t done = 0;
    while (done < size && !stream->is_stored_over && !stream->error) {
        ssize_t got = read(stream->fd, to + done, size - done);
        if (got < 0 && errno != EINTR)
            fail(stream, error_create("%s", strerror(errno)));
        if (got == 0 && stream->stored_position + done < stream->file_size)
            fail(stream, error_create("the file shrank while being read"));
        stream->is_stored_over = got == 0;
        done += (size_t)MAX(got, 0);
    }
    stream->stored_position += done;
    uint64_t limit = stream_size_limit(stream->max_size);
    if (MAX(stream->stored_position, stream->file_size) > limit)
        fail(stream, error_over_size_limit("larger than", limit));
    return done;
}

static void append_stored(struct stream *stream, struct buffer *to, size_t size)
{
    char *end = buffer_reserve(to, size);
    to->size += read_stored(stream, end, size);
}

static void start_decompressor(struct stream *stream)
{
    AUTO(budget_close) struct budget budget;
    budget_open(&budget, memory_account ? memory_account->input : NULL, stream_stored_size(stream),
                stream->max_size);
    stream->decompressor =
        decompressor_create(buffer_bytes(&stream->stored), budget_room(stream->max_size));
}

void stream_open(struct stream *stream, int fd, uint64_t max_size)
{
    *stream = (struct stream){.fd = fd, .max_size = max_size};
    struct stat status;
    off_t start = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    stream->is_file = start >= 0;
    if (stream->is_file) {
        stream->file_start = (uint64_t)start;
        stream->file_size = (uint64_t)MAX(status.st_size - start, 0);
    } else {
        fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* so that the writer need not wait for each piece */
    }
    append_stored(stream, &stream->stored,
                  stream->file_size ? MIN(stream->file_size + 1, FIRST_PIECE) : FIRST_PIECE);
    if (is_compressed(buffer_bytes(&stream->stored)))
        return;
    stream->head = stream->stored;
    stream->stored = (struct buffer){0};
    stream->position = stream->produced = stream->head.size;
    stream->is_over |= stream->is_stored_over;
}

void stream_deinit(struct stream *stream)
{
    close_fd(&stream->fd);
    decompressor_release(&stream->decompressor);
    buffer_deinit(&stream->head);
    buffer_deinit(&stream->stored);
    error_destroy(stream->error);
    *stream = (struct stream){.fd = -1};
}

struct error *stream_take_error(struct stream *stream)
{
    struct error *error = stream->error;
    stream->error = NULL;
    return error;
}

uint64_t stream_stored_size(const struct stream *stream)
{
    bool is_known = stream->is_file || stream->is_stored_over;
    return MAX(stream->stored_position, is_known ? stream->file_size : UINT32_MAX);
}

static size_t decompress_into(struct stream *stream, char *to, size_t size, bool keeps_stored)
{
    size_t done = 0;
    while (done < size && !stream->error) {
        if (stream->stored_used == stream->stored.size && !stream->is_stored_over) {
            if (!keeps_stored)
                stream->stored_used = stream->stored.size = 0;
            append_stored(stream, &stream->stored, PIECE);
        }
        struct cursor from = {buffer_bytes(&stream->stored), stream->stored_used};
        size_t made = 0;
        fail(stream, decompressor_run(stream->decompressor, &from, to + done, size - done, &made));
        stream->stored_used = from.offset;
        done += made;
        if (done < size && !cursor_left(&from) && stream->is_stored_over) {
            fail(stream, decompressor_check_end(stream->decompressor));
            break;
        }
    }
    uint64_t limit = stream_size_limit(stream->max_size);
    if (stream->produced + done > limit)
        fail(stream, error_over_size_limit("decompresses to more than", limit));
    return done;
}

static size_t produce(struct stream *stream, struct buffer *to, size_t size)
{
    if (stream->is_over || !size)
        return 0;
    char *end = buffer_reserve(to, size);
    size_t got = stream->decompressor ? decompress_into(stream, end, size, to == &stream->head)
                                      : read_stored(stream, end, size);
    to->size += got;
    stream->produced += got;
    stream->is_over |= got < size;
    return got;
}

bool stream_fill_head(struct stream *stream, size_t size)
{
    if (stream->stored.size && !stream->decompressor)
        start_decompressor(stream);
    while (stream->head.size < size && !stream->is_over)
        produce(stream, &stream->head, MIN(size - stream->head.size, FIRST_PIECE));
    stream->position = stream->head.size;
    return !stream->is_over;
}

static struct buffer *stored_so_far(struct stream *stream)
{
    return stream->stored.size ? &stream->stored : &stream->head;
}

struct error *stream_take_stored(struct stream *stream, struct buffer *contents)
{
    uint64_t limit = input_size_limit(stream->max_size);
    if (stream->file_size > limit)
        return error_over_size_limit("larger than", limit);
    struct buffer *start = stored_so_far(stream);
    if (stream->is_stored_over) {
        *contents = *start;
        *start = (struct buffer){0};
    } else {
        buffer_reserve(contents, MAX(stream->file_size, start->size) + PIECE);
        buffer_add(contents, start->data, start->size);
    }
    buffer_deinit(&stream->head);
    buffer_deinit(&stream->stored);
    while (!stream->is_stored_over && !stream->error && contents->size <= limit)
        append_stored(stream, contents, PIECE);
    TRY(stream_take_error(stream));
    return contents->size > limit ? error_over_size_limit("larger than", limit) : NULL;
}

static bool write_all(int fd, const struct buffer *piece)
{
    for (size_t done = 0; done < piece->size;) {
        ssize_t wrote = write(fd, piece->data + done, piece->size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(wrote, 0);
    }
    return true;
}

void stream_allow_seeking(struct stream *stream)
{
    if (stream->is_file || stream->is_over)
        return;
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    AUTO_FREE char *path = path_join(folder, "hotarc-XXXXXX");
    int copy = mkostemp(path, O_CLOEXEC);
    bool is_copied = copy >= 0 && unlink(path) == 0 && write_all(copy, stored_so_far(stream));
    uint64_t resumed = stream->stored_position;
    AUTO(buffer_deinit) struct buffer piece = {0};
    while (is_copied && !stream->is_stored_over && !stream->error) {
        piece.size = 0;
        append_stored(stream, &piece, PIECE);
        is_copied = write_all(copy, &piece);
    }
    if (!is_copied)
        fail(stream, error_errno("it cannot be read from a pipe without a copy; give it as a file, "
                                 "or set TMPDIR to a folder with room: %s",
                                 folder));
    close_fd(&stream->fd);
    stream->fd = copy;
    stream->is_file = true;
    stream->is_stored_over = false;
    stream->file_size = stream->stored_position;
    stream->stored_position = resumed;
    lseek(copy, (off_t)resumed, SEEK_SET);
}

static void seek_stored(struct stream *stream, uint64_t position)
{
    stream->stored_position = stream->produced = position;
    stream->stored.size = stream->stored_used = 0;
    stream->is_stored_over = stream->is_over = stream->error != NULL;
    if (lseek(stream->fd, (off_t)(stream->file_start + position), SEEK_SET) < 0)
        fail(stream, error_errno("cannot go back in it"));
}

/* Compressed data has to be decoded again from its start. `scratch` keeps its contents. */
static void catch_up(struct stream *stream, struct buffer *scratch)
{
    if (stream->is_file && !stream->decompressor) {
        seek_stored(stream, MIN(stream->position, stream->file_size));
        stream->is_over |= stream->position > stream->file_size;
        return;
    }
    if (stream->position < stream->produced) {
        seek_stored(stream, 0);
        if (stream->decompressor)
            decompressor_restart(stream->decompressor);
    }
    while (stream->produced < stream->position && !stream->is_over)
        scratch->size -= produce(stream, scratch, MIN(stream->position - stream->produced, PIECE));
}

size_t stream_read(struct stream *stream, struct buffer *to, size_t size)
{
    size_t done = 0;
    if (stream->position < stream->head.size) {
        done = MIN(size, stream->head.size - stream->position);
        buffer_add(to, stream->head.data + stream->position, done);
        stream->position += done;
    }
    if (done < size && stream->position != stream->produced && stream->fd >= 0)
        catch_up(stream, to);
    /* A size may be only a claim, so memory is taken as the bytes come. */
    while (done < size && !stream->is_over) {
        size_t got = produce(stream, to, MIN(size - done, PIECE));
        stream->position += got;
        done += got;
    }
    return done;
}

void stream_seek(struct stream *stream, uint64_t position)
{
    stream->position = position;
}
