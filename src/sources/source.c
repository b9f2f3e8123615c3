#include "sources/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include "base/compression.h"
#include "base/files.h"

const char *source_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static void replace(struct buffer *contents, struct buffer *replacement)
{
    buffer_deinit(contents);
    *contents = *replacement;
    *replacement = (struct buffer){0};
}

static struct error *convert_utf16(struct buffer *contents)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_errno("cannot convert from UTF-16");
    AUTO(buffer_deinit) struct buffer converted = {0};
    char *from = contents->data;
    size_t from_left = contents->size;
    size_t to_left = contents->size / 2 * 3;
    char *to = buffer_reserve(&converted, to_left);
    bool failed = iconv(converter, &from, &from_left, &to, &to_left) == (size_t)-1;
    iconv_close(converter);
    if (failed)
        return error_at_byte(contents->size - from_left, "the UTF-16 text is damaged or cut short");
    converted.size = (size_t)(to - converted.data);
    replace(contents, &converted);
    return NULL;
}

struct error *source_decode(const char *name, struct buffer *contents, uint64_t max_size)
{
    if (is_compressed(buffer_bytes(contents))) {
        AUTO(buffer_deinit) struct buffer plain = {0};
        AUTO(budget_close) struct budget budget;
        budget_open(&budget, name, contents->size, max_size);
        TRY(decompress(buffer_bytes(contents), budget_room(max_size), &plain));
        replace(contents, &plain);
    }
    struct text text = {contents->data, contents->size};
    if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
        return convert_utf16(contents);
    if (text_starts_with(text, "\xef\xbb\xbf")) {
        contents->size -= 3;
        memmove(contents->data, contents->data + 3, contents->size);
    }
    return NULL;
}

struct error *source_open(const char *path, uint64_t max_size, struct stream *stream)
{
    /* The user named this path, so it may be a pipe, as in `hotarc <(ssh host cat cpu.prof)`. */
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno("%s", source_name(path));
    stream_open(stream, fd, max_size);
    return error_prefix(stream_take_error(stream), "%s", source_name(path));
}

struct error *source_read(const char *path, uint64_t max_size, struct buffer *contents)
{
    const char *name = source_name(path);
    AUTO(stream_deinit) struct stream stream = {.fd = -1};
    TRY(source_open(path, max_size, &stream));
    TRY(error_prefix(stream_take_stored(&stream, contents), "%s", name));
    return error_prefix(source_decode(name, contents, max_size), "%s", name);
}
