#include "formats/gmon/solaris.h"

enum { LIST_OFFSET = SOLARIS_HEADER_SIZE + 8 };

void solaris_sum_deinit(struct solaris_sum *sum)
{
    free(sum->libraries.items);
    free(sum->ticks.items);
    free(sum->arcs.items);
}

static void put_words(const struct solaris_sum *sum, struct buffer *out, const uint64_t *words,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_binary(out, words[i], 8, sum->big_endian);
}

/* `first` is the offset of the object's first item, or 0. */
static void begin_object(const struct solaris_sum *sum, struct buffer *out,
                         enum solaris_object type, uint64_t size, uint64_t first)
{
    buffer_binary(out, type, 4, sum->big_endian);
    buffer_binary(out, 1, 4, sum->big_endian);
    put_words(sum, out, (uint64_t[]){size, first}, 2);
}

static size_t padded_size(const char *path)
{
    return (strlen(path) + 8) / 8 * 8;
}

/* Each entry is followed by its path. */
static void write_libraries(const struct solaris_sum *sum, struct buffer *out)
{
    uint64_t size = LIST_OFFSET;
    array_each (library, &sum->libraries)
        size += SOLARIS_MODULE_SIZE + padded_size(library->path);
    begin_object(sum, out, SOLARIS_MODULES, size, LIST_OFFSET);

    uint64_t offset = LIST_OFFSET;
    array_each (library, &sum->libraries) {
        uint64_t path = offset + SOLARIS_MODULE_SIZE;
        offset = path + padded_size(library->path);
        put_words(sum, out,
                  (uint64_t[]){offset < size ? offset : 0, path, library->start, library->end}, 4);
        buffer_puts(out, library->path);
        buffer_repeat(out, 0, (ptrdiff_t)(offset - path - strlen(library->path)));
    }
}

static void write_samples(const struct solaris_sum *sum, struct buffer *out)
{
    enum { SAMPLES_OFFSET = LIST_OFFSET + 8 };
    uint64_t count = 0;
    array_each (ticks, &sum->ticks)
        count += ticks->count;
    begin_object(sum, out, SOLARIS_SAMPLES, SAMPLES_OFFSET + 8 * count, SAMPLES_OFFSET);
    put_words(sum, out, &count, 1);
    array_each (ticks, &sum->ticks)
        for (uint64_t i = 0; i < ticks->count; i++)
            put_words(sum, out, &ticks->address, 1);
}

static uint64_t arc_offset(size_t position, size_t end)
{
    return position < end ? LIST_OFFSET + position * SOLARIS_ARC_SIZE : 0;
}

static void write_call_graph(const struct solaris_sum *sum, struct buffer *out)
{
    const struct solaris_arc *arcs = sum->arcs.items;
    size_t count = sum->arcs.count;
    begin_object(sum, out, SOLARIS_CALL_GRAPH, LIST_OFFSET + count * SOLARIS_ARC_SIZE,
                 arc_offset(0, count));
    for (size_t i = 0, next_callee = 0; i < count; i++) {
        while (next_callee < count && arcs[next_callee].to == arcs[i].to)
            next_callee++;
        put_words(sum, out,
                  (uint64_t[]){arc_offset(next_callee, count), arc_offset(i + 1, next_callee),
                               arcs[i].from, arcs[i].to, arcs[i].calls, 0},
                  6);
    }
}

void solaris_sum_write(const struct solaris_sum *sum, struct buffer *out)
{
    buffer_binary(out, SOLARIS_MAGIC, 4, sum->big_endian);
    buffer_binary(out, 1, 2, sum->big_endian);
    buffer_binary(out, 0, 2, sum->big_endian);
    buffer_binary(out, SOLARIS_HEADER_SIZE, 8, sum->big_endian);
    write_libraries(sum, out);
    write_samples(sum, out);
    write_call_graph(sum, out);
}
