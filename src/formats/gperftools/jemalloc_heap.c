/* jemalloc's heap_v2 dumps: a stack, its numbers for all threads, then each thread's numbers. */
#include <inttypes.h>

#include "formats/gperftools/heap.h"
#include "model/sample_feed.h"

struct thread_counts {
    uint32_t labels;
    double counts[HEAP_COLUMNS];
};

struct jemalloc_reader {
    const struct input *input;
    struct profile *profile;
    struct memory_map map;
    struct sample_feed feed;
    double period;
    struct map thread_labels;    /* thread number to label set */
    double header[HEAP_COLUMNS]; /* already scaled */

    /* The record being read. */
    bool in_record, has_total;
    id_array stack;
    double total[HEAP_COLUMNS];
    ARRAY(struct thread_counts) threads;
};

static void reader_deinit(struct jemalloc_reader *reader)
{
    sample_feed_finish(&reader->feed);
    memory_map_deinit(&reader->map);
    map_deinit(&reader->thread_labels);
    free(reader->stack.items);
    free(reader->threads.items);
}

static uint32_t labels_of_thread(struct jemalloc_reader *reader, uint64_t thread, struct text name)
{
    uint32_t *set = map_slot(&reader->thread_labels, thread);
    if (*set != NO_ID)
        return *set;
    struct profile *profile = reader->profile;
    AUTO_FREE char *number = string_format("%" PRIu64, thread);
    struct label by_number = {profile_string(profile, "thread"), profile_string(profile, number), 0,
                              NULL};
    struct label by_name = {profile_string(profile, "thread_name"), profile_text(profile, name), 0,
                            NULL};
    uint32_t labels[2] = {profile_add_label(profile, by_number)};
    if (by_name.text)
        labels[1] = profile_add_label(profile, by_name);
    return *set = profile_add_label_set(profile, labels, by_name.text ? 2 : 1);
}

/*
 * Unsampling is not linear, so the threads' numbers do not quite add up to the line for all
 * threads. That line is jemalloc's best estimate: share it out. False if it holds what no thread
 * does.
 */
static bool scale_threads_to_total(struct jemalloc_reader *reader)
{
    for (size_t column = 0; column < HEAP_COLUMNS; column++) {
        double sum = 0;
        array_each (thread, &reader->threads)
            sum += thread->counts[column];
        if (sum == 0 && reader->total[column] != 0)
            return false;
        if (sum == 0 || sum == reader->total[column])
            continue;
        array_each (thread, &reader->threads)
            thread->counts[column] *= reader->total[column] / sum;
    }
    return true;
}

static void finish_record(struct jemalloc_reader *reader)
{
    struct ids stack = IDS_OF(&reader->stack);
    bool by_thread =
        reader->threads.count && (reader->input->options.thread_records || !reader->has_total ||
                                  scale_threads_to_total(reader));
    const struct thread_counts *threads = reader->threads.items;
    if (by_thread && reader->threads.count == 1) {
        sample_feed_add(&reader->feed, stack, threads->labels, threads->counts);
    } else if (by_thread) {
        sample_feed_catch_up(&reader->feed);
        struct samples *samples = &reader->profile->samples;
        uint32_t row = profile_add_sample(reader->profile, stack, threads->labels, threads->counts);
        for (size_t i = 1; i < reader->threads.count; i++)
            samples_add_row(samples,
                            (struct sample){samples->rows.items[row].stack, threads[i].labels},
                            threads[i].counts);
    } else if (reader->has_total) {
        sample_feed_add(&reader->feed, stack, NO_LABELS, reader->total);
    }
    reader->threads.count = 0;
    reader->has_total = false;
}

/* t*: COUNTS, or tN: COUNTS [NAME]. Those before the first stack only name the threads. */
static bool read_counts(struct jemalloc_reader *reader, struct text text)
{
    uint64_t number = 0;
    struct thread_counts thread;
    bool all_threads = text_take(&text, "t*");
    if (!all_threads && !(text_take(&text, "t") && text_take_u64(&text, &number)))
        return false;
    if (!text_take(&text, ":") || !heap_take_counts(&text, thread.counts))
        return false;
    heap_unsample(thread.counts, SAMPLING_POISSON, reader->period);
    if (!all_threads) {
        thread.labels = labels_of_thread(reader, number, text_trim(text));
        if (reader->in_record)
            array_push(&reader->threads, thread);
    } else if (reader->in_record) {
        memcpy(reader->total, thread.counts, sizeof reader->total);
        reader->has_total = true;
    } else {
        memcpy(reader->header, thread.counts, sizeof reader->header);
    }
    return true;
}

static bool read_line(struct jemalloc_reader *reader, struct text text)
{
    /* These repeat each sampled block, and say how full the allocator's slabs are. */
    if (text_take(&text, "f:") || text_take(&text, "frag_util:"))
        return true;
    if (!text_take(&text, "@"))
        return read_counts(reader, text);
    finish_record(reader);
    return reader->in_record = memory_map_read_stack(&reader->map, text, &reader->stack);
}

static bool recognize_jemalloc(const struct input *input)
{
    return text_starts_with(stack_text_header(input), "heap_v2/");
}

static struct error *read_jemalloc(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct jemalloc_reader reader = {.input = input, .profile = profile, .map.profile = profile};
    struct lines lines;
    bool has_map = stack_text_begin(input, &reader.map, &lines);
    struct text header = lines.line;
    uint64_t period;
    if (!text_take(&header, "heap_v2/") || !text_take_u64(&header, &period))
        return error_at_line(&lines, "the header lacks its sampling period");
    reader.period = (double)period;
    heap_begin(profile, reader.period);
    sample_feed_init(&reader.feed, profile, input->options.jobs);

    while (lines_next_content(&lines))
        if (!read_line(&reader, lines.line) && (has_map || lines.terminated))
            lines_skip(&lines);
    finish_record(&reader);
    sample_feed_finish(&reader.feed);
    if (has_map && !lines.skipped_count)
        heap_add_bare_totals(profile, reader.header, SAMPLING_NONE, 0);
    if (!has_map)
        TRY(input_keep_partial(input, profile,
                               error_at_line(&lines, "the file ends before its memory map")));
    lines_warn_skipped(&lines, input->name, input->warnings);
    if (samples_total(&profile->samples, ALLOC_SPACE) == 0) /* recorded without prof_accum */
        heap_keep_only_inuse(profile);
    return NULL;
}

const struct format jemalloc_heap_format = {"jemalloc-heap",           "jemalloc heap profile",
                                            recognize_jemalloc,        read_jemalloc,
                                            TRAIT_STARTS_IN_ALLOCATOR, .has_depth_limit = true};
