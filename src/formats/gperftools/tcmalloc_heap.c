/* tcmalloc's text heap profiles (exact, sampled, growth, fragmentation), and Go's copy of them. */
#include "formats/gperftools/heap.h"

enum { DEFAULT_PERIOD = 128 << 10 };

struct heap_header {
    double totals[HEAP_COLUMNS];
    enum heap_sampling sampling;
    double period;
    bool has_allocations, has_rate;
};

/* heap profile: 6365: 31703936 [11365: 52183936] @ TAG[/RATE] */
static struct error *read_header(struct lines *lines, struct heap_header *header)
{
    struct text text = lines->line;
    if (!text_take(&text, "heap profile:") || !heap_take_counts(&text, header->totals))
        return error_at_line(lines, "the heap profile's header is damaged or cut short");
    bool repeats_inuse = header->totals[INUSE_OBJECTS] == header->totals[ALLOC_OBJECTS] &&
                         header->totals[INUSE_SPACE] == header->totals[ALLOC_SPACE];
    text_take(&text, "@");
    struct text tag = text_trim(text_take_until(&text, '/'));
    uint64_t rate = 0;
    header->has_rate = text_take_u64(&text, &rate);

    if (text_is(tag, "heap_v2") || text_is(tag, "heapz_v2")) {
        header->sampling = SAMPLING_POISSON;
        header->period = rate ? (double)rate : DEFAULT_PERIOD;
    } else if (text_is(tag, "heap") || (!tag.length && repeats_inuse)) {
        header->sampling = SAMPLING_V1;
        header->period = rate ? (double)rate / 2 : DEFAULT_PERIOD;
    } else if (tag.length && !text_is(tag, "heapprofile") && !text_starts_with(tag, "growth") &&
               !text_starts_with(tag, "fragmentation")) {
        return error_at_line(lines, "unknown kind of heap profile '%.*s'", TEXT_ARGS(tag));
    }
    header->has_allocations =
        text_is(tag, "heapprofile") || (!repeats_inuse && header->totals[ALLOC_SPACE] != 0);
    return NULL;
}

/* Go follows each record with its names, and the last with statistics, unless they were cut out. */
static bool has_go_comments(struct lines lines)
{
    while (lines_next(&lines))
        if (text_take(&lines.line, "#") &&
            (text_take(&lines.line, "0x") || text_take(&lines.line, "runtime.MemStats")))
            return true;
    return false;
}

static bool recognize_tcmalloc(const struct input *input)
{
    return text_starts_with(stack_text_header(input), "heap profile:");
}

static struct error *read_tcmalloc(const struct input *input, struct profile *profile)
{
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct lines lines;
    bool has_map = stack_text_begin(input, &map, &lines);
    struct heap_header header = {0};
    TRY(read_header(&lines, &header));
    /* Go writes the tag of the first sampling scheme but uses the second, and writes no map. */
    bool has_comments = header.sampling == SAMPLING_V1 && has_go_comments(lines);
    if (has_comments || (header.sampling == SAMPLING_V1 && header.has_rate && !has_map)) {
        header.sampling = SAMPLING_POISSON;
        header.has_allocations = true;
    }
    heap_begin(profile, header.period);

    AUTO_FREE id_array stack = {0};
    /* What the header promises, in use or allocated, and the records have not yet given. */
    double missing_bytes = header.totals[INUSE_SPACE] + header.totals[ALLOC_SPACE];
    bool is_cut = false;
    while (lines_next_content(&lines)) {
        struct text text = lines.line;
        double counts[HEAP_COLUMNS];
        if (!heap_take_counts(&text, counts) ||
            !stack_text_read_stack(&map, text, &lines, &stack)) {
            if (has_map || lines.terminated)
                lines_skip(&lines);
            continue;
        }
        missing_bytes -= counts[INUSE_SPACE] + counts[ALLOC_SPACE];
        /* Go ends the file with statistics, never with a record. */
        is_cut = !has_map && !lines.terminated && (missing_bytes > 0 || has_comments);
        if (is_cut)
            break;
        uint32_t labels = heap_size_label(profile, counts);
        heap_unsample(counts, header.sampling, header.period);
        profile_add_sample(profile, IDS_OF(&stack), labels, counts);
    }
    if (has_map && !lines.skipped_count)
        heap_add_bare_totals(profile, header.totals, header.sampling, header.period);
    if (is_cut || (!has_map && missing_bytes > 0))
        TRY(input_keep_partial(
            input, profile,
            error_at_line(&lines, "the file ends before its last records and memory map")));
    lines_warn_skipped(&lines, input->name, input->warnings);
    if (!header.has_allocations)
        heap_keep_only_inuse(profile);
    return NULL;
}

const struct format tcmalloc_heap_format = {
    "tcmalloc-heap",      "tcmalloc or Go text heap profile",
    recognize_tcmalloc,   read_tcmalloc,
    TRAIT_MAY_OMIT_FREED, .has_depth_limit = true};
