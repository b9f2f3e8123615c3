/* The text of `perf script`: a heading for each sample, then its frames, leaf first. */
#include <inttypes.h>

#include "base/buffer.h"
#include "formats/mapping.h"
#include "formats/perf/metrics.h"
#include "formats/perf/script_samples.h"
#include "model/threads.h"

struct script_reader {
    struct profile *profile;
    struct perf_metrics metrics;
    struct string_pool event_names; /* in the order of the metrics' events */
    struct string_pool threads;
    id_array labels_of_thread;

    struct buffer key;
    ARRAY(struct frame) frames;
    id_array stack;
};

static void reader_deinit(struct script_reader *reader)
{
    perf_metrics_deinit(&reader->metrics);
    string_pool_deinit(&reader->event_names);
    string_pool_deinit(&reader->threads);
    free(reader->labels_of_thread.items);
    buffer_deinit(&reader->key);
    free(reader->frames.items);
    free(reader->stack.items);
}

static uint32_t add_object(struct profile *profile, struct text path)
{
    if (!path.length)
        return NO_ID;
    struct module module = {0};
    module_set_mapped_path(&module, profile, path);
    return profile_add_module(profile, module);
}

/* One address: the calls that perf says were inlined there, and then their host. */
static uint32_t add_location(struct script_reader *reader, const struct script_level *levels,
                             size_t count)
{
    struct profile *profile = reader->profile;
    struct address address = {levels->parsed.address,
                              add_object(profile, levels[count - 1].parsed.object), ADDRESS_NONE,
                              ROLE_INSTRUCTION};
    const char *module =
        address.module == NO_ID ? NULL : profile->modules.items[address.module].name;
    reader->frames.count = 0;
    for (const struct script_level *level = levels; level < levels + count; level++) {
        struct frame frame = {.line = level->line, .file = profile_text(profile, level->file)};
        struct function function = {.name = profile_text(profile, level->parsed.symbol),
                                    .module = module,
                                    .file = frame.file};
        if (!function.name) {
            AUTO_FREE char *name =
                string_format("%s+0x%" PRIx64, module ? module : "[unmapped]", address.offset);
            function.name = profile_string(profile, name);
            function.is_unknown = true;
        }
        frame.function = profile_add_function(profile, function);
        array_push(&reader->frames, frame);
    }
    return profile_add_named_location(profile, address, reader->frames.items, reader->frames.count);
}

static uint32_t thread_labels(struct script_reader *reader, const struct script_heading *heading)
{
    struct buffer *key = &reader->key;
    key->size = 0;
    buffer_add(key, (int64_t[]){heading->pid, heading->tid}, 2 * sizeof(int64_t));
    buffer_add(key, heading->command.data, heading->command.length);
    uint32_t id = string_pool_id(&reader->threads, (struct text){key->data, key->size});
    if (id == reader->labels_of_thread.count)
        array_push(&reader->labels_of_thread,
                   profile_add_thread(reader->profile, NULL, heading->pid,
                                      profile_text(reader->profile, heading->command),
                                      heading->tid));
    return reader->labels_of_thread.items[id];
}

static uint32_t event_of(struct script_reader *reader, const struct script_heading *heading)
{
    struct text name =
        heading->event.length && heading->event.data[0] ? heading->event : text_of("period");
    uint32_t id = string_pool_id(&reader->event_names, name);
    if (id == reader->metrics.events.count)
        array_push(&reader->metrics.events,
                   (struct recorded_event){profile_text(reader->profile, name), .has_samples = true,
                                           .has_periods = heading->has_period});
    return id;
}

static void add_sample(struct script_reader *reader, const struct script_scanner *scanner)
{
    const struct script_heading *heading = &scanner->heading;
    const struct script_level *levels = scanner->levels.items;
    reader->stack.count = 0;
    for (size_t first = 0, end = 1; first < scanner->levels.count; end++) {
        if (end < scanner->levels.count && levels[end - 1].parsed.inlined &&
            levels[end].parsed.address == levels[first].parsed.address)
            continue;
        array_push(&reader->stack, add_location(reader, levels + first, end - first));
        first = end;
    }
    /* perf ends a stack with this address if it could not unwind it further. */
    bool is_cut =
        reader->stack.count > 1 && array_last(&scanner->levels).parsed.address == UINT64_MAX;
    if (is_cut)
        array_last(&reader->stack) = profile_add_mark(reader->profile, TRUNCATED_MARK);
    uint32_t event = event_of(reader, heading);
    reader->metrics.events.items[event].lacks_times |= !heading->has_time;
    perf_add_sample(&reader->metrics, IDS_OF(&reader->stack),
                    (struct counted_sample){event, thread_labels(reader, heading),
                                            heading->has_period ? heading->period : 1,
                                            heading->time},
                    is_cut ? 0 : reader->stack.count);
}

static bool recognize_perf_script(const struct input *input)
{
    return script_recognize(input_text(input));
}

static struct error *read_perf_script(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct script_reader reader = {.profile = profile, .metrics.profile = profile};
    AUTO(line_feed_deinit) struct line_feed feed = {0};
    AUTO(script_scanner_deinit) struct script_scanner scanner;
    script_scanner_init(&scanner, input_lines(input, &feed));
    size_t kept = 0;
    for (; script_scanner_next(&scanner); kept++)
        add_sample(&reader, &scanner);
    if (!kept)
        return error_at_line(&scanner.lines, "the text ends without any sample");
    TRY(perf_metrics_finish(&reader.metrics));
    if (scanner.is_cut)
        input_warn_truncated(input, error_at_line(&scanner.lines, "the text ends inside a sample"));
    lines_warn_skipped(&scanner.lines, input->name, input->warnings);
    perf_warn_lost(input, scanner.lost, (double)kept);
    return NULL;
}

const struct format perf_script_format = {"perf-script",
                                          "output of perf script",
                                          recognize_perf_script,
                                          read_perf_script,
                                          TRAIT_STRAY_CALLERS | TRAIT_UNPLACED_ADDRESSES,
                                          .reads_streams = true,
                                          .is_text = true};
