#include "formats/gperftools/cpu_dumps.h"

/* The profiler writes its records once they would overflow a buffer of this many words. */
enum { BUFFER_WORDS = 1 << 18, HEADER_WORDS = 5 };
enum { LOOKAHEAD_BYTES = 2048 };

/* Moves past the trailer, and leaves in `end` the end of the last whole record. */
static struct error *skip_records(struct cursor *in, size_t *end)
{
    for (;;) {
        *end = in->offset;
        if (!cursor_left(in))
            return error_at_byte(in->offset, "the file ends without its trailer and memory map");
        /* Each record says where the next is, so the processor cannot foresee that. */
        __builtin_prefetch(in->bytes.data + MIN(in->offset + LOOKAHEAD_BYTES, in->bytes.size));
        uint64_t count = cursor_word(in);
        uint64_t depth = cursor_word(in);
        if (cursor_failed(in) || !cursor_has(in, depth, in->encoding.word_size))
            return error_truncated(in, "a stack");
        struct cursor first = *in;
        cursor_take(in, depth * in->encoding.word_size);
        if (count == 0 && depth == 1 && cursor_word(&first) == 0)
            return NULL;
    }
}

/* Text has no zero byte, and the first word of any dump has. */
static size_t end_of_text(struct cursor in)
{
    const uint8_t *text = in.bytes.data + in.offset;
    const uint8_t *zero = memchr(text, 0, cursor_left(&in));
    const uint8_t *last = zero ? memrchr(text, '\n', (size_t)(zero - text)) : NULL;
    if (!zero)
        return in.bytes.size;
    if (last && last > text && last[-1] == '\n') /* that one is a count of 10 */
        last--;
    return last ? (size_t)(last + 1 - in.bytes.data) : in.offset;
}

static bool take_header(struct cursor *in, const uint8_t *first_header)
{
    size_t size = HEADER_WORDS * (size_t)in->encoding.word_size;
    if (cursor_left(in) < size || memcmp(in->bytes.data + in->offset, first_header, size) != 0)
        return false;
    return cursor_take(in, size);
}

/* Its count, and its stack as bytes. skip_records() has checked it. */
static uint64_t take_record(struct cursor *in, struct text *stack)
{
    uint64_t count = cursor_word(in);
    size_t size = cursor_word(in) * in->encoding.word_size;
    *stack = (struct text){(const char *)cursor_take(in, size), size};
    return count;
}

/*
 * A later dump lacks its header if the buffer had been written before the fork. It starts with what
 * the buffer held by then, as does the first dump after one of its full buffers. 0 if not there.
 */
static size_t find_fork(struct cursor in, struct byte_range first, struct byte_range later)
{
    size_t fork = 0;
    size_t word = in.encoding.word_size;
    size_t used = HEADER_WORDS * word;
    for (in.offset = first.start; in.offset < first.end;) {
        size_t start = in.offset;
        struct text stack;
        take_record(&in, &stack);
        size_t size = in.offset - start;
        used += size;
        if (used <= BUFFER_WORDS * word)
            continue;
        used = size;
        if (size <= later.end - later.start &&
            memcmp(in.bytes.data + start, in.bytes.data + later.start, size) == 0)
            fork = start;
    }
    return fork;
}

/* The samples of each stack in one dump. */
struct stack_counts {
    struct string_pool stacks;
    double_array counts, claimed;
};

static void counts_deinit(struct stack_counts *table)
{
    string_pool_deinit(&table->stacks);
    free(table->counts.items);
    free(table->claimed.items);
}

static uint32_t stack_id(struct stack_counts *table, struct text stack)
{
    uint32_t id = string_pool_id(&table->stacks, stack);
    if (id == table->counts.count) {
        array_push(&table->counts, 0);
        array_push(&table->claimed, 0);
    }
    return id;
}

/* Adds each record's count, times `factor`, to one column. Returns their sum. */
static double tally(struct stack_counts *table, double_array *column, struct cursor in,
                    struct byte_range records, double factor)
{
    double sum = 0;
    for (in.offset = records.start; in.offset < records.end;) {
        struct text stack;
        double count = (double)take_record(&in, &stack);
        uint32_t id = stack_id(table, stack);
        column->items[id] += count * factor;
        sum += count;
    }
    return sum;
}

static bool is_part_of(struct stack_counts *whole, struct cursor in, struct byte_range records)
{
    tally(whole, &whole->claimed, in, records, 1);
    bool is_part = true;
    for (in.offset = records.start; in.offset < records.end;) {
        struct text stack;
        take_record(&in, &stack);
        uint32_t id = stack_id(whole, stack);
        is_part &= whole->claimed.items[id] <= whole->counts.items[id];
        whole->claimed.items[id] = 0;
    }
    return is_part;
}

static void drop_repeats(const struct input *input, struct cursor in, cpu_dump_array *dumps)
{
    AUTO(counts_deinit) struct stack_counts table = {0};
    struct cpu_dump *largest = dumps->items;
    double most = 0;
    array_each (dump, dumps) {
        double samples = tally(&table, &table.counts, in, dump->records, 0);
        largest = samples > most ? dump : largest;
        most = MAX(most, samples);
    }
    struct cpu_dump main = *largest;
    tally(&table, &table.counts, in, main.records, 1);
    size_t all = dumps->count;
    size_t kept = 0;
    array_each (dump, dumps)
        if (dump->records.start == main.records.start || !is_part_of(&table, in, dump->records))
            dumps->items[kept++] = *dump;
    dumps->count = kept;
    if (kept == 1)
        warnings_note(input->warnings,
                      "%s: it holds %zu profiles, as it does if the program forks; the largest is "
                      "used, since it has all the samples of the rest",
                      input->name, all);
    else
        warnings_note(input->warnings,
                      "%s: it holds %zu different profiles, which are added; if they are from a "
                      "fork, samples taken before it may count twice",
                      input->name, kept);
}

struct error *cpu_dumps_find(const struct input *input, struct cursor in, cpu_dump_array *dumps)
{
    const uint8_t *header =
        in.bytes.data + in.offset - HEADER_WORDS * (size_t)in.encoding.word_size;
    const struct cursor file = in;
    struct error *cut = NULL;
    struct byte_range shared = {0};
    do {
        bool has_header = !dumps->count || take_header(&in, header);
        struct cpu_dump dump = {.records.start = in.offset};
        cut = skip_records(&in, &dump.records.end);
        if (cut && dumps->count && !has_header) { /* it was no dump, but damage to the text */
            array_last(dumps).ending.end = in.bytes.size;
            error_destroy(cut);
            cut = NULL;
            break;
        }
        if (!cut) {
            dump.ending = (struct byte_range){in.offset, end_of_text(in)};
            in.offset = dump.ending.end;
        }
        size_t fork = has_header || dumps->count > 1
                          ? 0
                          : find_fork(file, dumps->items->records, dump.records);
        if (fork) {
            shared = (struct byte_range){dumps->items->records.start, fork};
            dumps->items->records.start = fork;
        }
        array_push(dumps, dump);
    } while (!cut && cursor_left(&in));
    if (dumps->count > 1)
        drop_repeats(input, file, dumps);
    dumps->items->shared = shared;
    return cut;
}
