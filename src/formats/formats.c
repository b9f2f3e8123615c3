/* The table of readers, and what is done around each of them. */
#include "formats/format.h"

#include "base/files.h"
#include "formats/cut_stacks.h"
#include "formats/foreign.h"
#include "formats/viewers/folded.h"
#include "model/units.h"

/* Formats with a magic number come first, then JSON and text, then those that can only be tried. */
#define EACH_FORMAT(X) \
    X(ldprofile)       \
    X(gmon)            \
    X(solaris)         \
    X(solaris_linker)  \
    X(perf_data)       \
    X(gperftools_cpu)  \
    X(chrome)          \
    X(firefox)         \
    X(speedscope)      \
    X(cpuprofile)      \
    X(symbolized)      \
    X(heaptrack)       \
    X(jemalloc_heap)   \
    X(tcmalloc_heap)   \
    X(java)            \
    X(contention)      \
    X(go_count)        \
    X(thread_dump)     \
    X(callgrind)       \
    X(bpftrace)        \
    X(dtrace)          \
    X(perf_script)     \
    X(folded)          \
    X(proto)           \
    X(solaris_mon)     \
    X(solaris_gmon)    \
    X(bsd_gmon)

#define DECLARE(name) extern const struct format name##_format;
#define LIST(name) &name##_format,
EACH_FORMAT(DECLARE)
static const struct format *const formats[] = {EACH_FORMAT(LIST)};

const struct format *format_at(size_t position)
{
    return position < COUNT_OF(formats) ? formats[position] : NULL;
}

const struct format *format_named(const char *name)
{
    const struct format *format;
    for (size_t i = 0; (format = format_at(i)); i++)
        if (strcmp(format->name, name) == 0)
            break;
    return format;
}

/* Among the bytes of a profile.proto, some lines may by chance look like a stack. */
static bool could_be_proto(const struct input *input)
{
    enum { BYTES_TRIED = 64 };
    for (size_t i = 0; i < MIN(input->bytes.size, BYTES_TRIED); i++)
        if (input->bytes.data[i] < '\t')
            return proto_format.recognize(input);
    return false;
}

const struct format *format_recognize(const struct input *input)
{
    const struct format *format;
    bool is_binary = could_be_proto(input);
    for (size_t i = 0; (format = format_at(i)); i++) {
        if (format == &folded_format && is_foreign(input))
            return NULL; /* from here on, formats have no mark of their own */
        if (!(is_binary && format->is_text) && format->recognize(input))
            break;
    }
    return format;
}

static struct error *error_unrecognized(const struct input *input)
{
    enum { QUOTED_LENGTH = 32 };
    struct text start = input_text(input);
    if (text_starts_with(start, "\177ELF"))
        return error_create("%s: this is a program, not a profile; a program must be given as a "
                            "plain file, not compressed or through a pipe",
                            input->name);
    AUTO_FREE char *advice = foreign_file_advice(input);
    if (advice)
        return error_create("%s: %s", input->name, advice);
    start.length = MIN(start.length, QUOTED_LENGTH);
    struct text first_line = text_trim(text_take_until(&start, '\n'));
    AUTO(buffer_deinit) struct buffer quoted = {0};
    for (size_t i = 0; i < first_line.length; i++) {
        uint8_t byte = (uint8_t)first_line.data[i];
        if (byte >= ' ' && byte <= '~')
            buffer_putc(&quoted, (char)byte);
        else if (i < QUOTED_LENGTH / 4)
            buffer_printf(&quoted, "\\x%02x", byte);
        else
            break;
    }
    return error_create("%s: not a profile in any format hotarc knows (it starts with \"%s\")%s",
                        input->name, buffer_string(&quoted),
                        could_be_flat_folded(input) ? "; if its lines are functions and their "
                                                      "costs, give --input-format folded"
                                                    : "");
}

static struct error *read_within_budget(const struct format *format, const struct input *input,
                                        struct profile *profile)
{
    AUTO(budget_close) struct budget budget;
    budget_open(&budget, input->name, profile->stored_size, input->options.max_size);
    TRY(budget_spend(input->bytes.size - MIN(profile->stored_size, input->bytes.size)));
    struct error *error = format->read(input, profile);
    if (input->stream && input->stream->error) {
        error_destroy(error);
        return stream_take_error(input->stream);
    }
    if (input->stream)
        profile->stored_size = stream_stored_size(input->stream);
    if (!budget_is_spent())
        return error;
    error_destroy(error); /* it only tells where the reader was stopped */
    return budget_spend(0);
}

/* Raises the warnings that the file was saved with, and keeps those that reading it raised. */
static void exchange_caveats(const struct input *input, size_t first_new, struct profile *profile)
{
    size_t saved = profile->caveats.count;
    size_t end = input->warnings->list.count;
    for (size_t i = 0; i < saved; i++)
        warnings_add(input->warnings, profile->caveats.items[i].code, "%s",
                     profile->caveats.items[i].message);
    for (size_t i = first_new; i < end; i++)
        profile_add_caveat(profile, input->warnings->list.items[i]);
}

static struct error *cut_to_range(const struct input *input, struct profile *profile)
{
    int64_t end = profile->timeline.end;
    TRY(profile_cut(profile, input->options.range));
    if (end < input->options.range.begin)
        warnings_note(input->warnings, "%s: it ends after %s, before the range of --time begins",
                      input->name, quantity_format((double)end, UNIT_NANOSECONDS, NULL).text);
    return NULL;
}

struct error *format_read(const struct input *input, struct profile *profile)
{
    if (!input->bytes.size)
        return error_create("%s: the file is empty; was the program killed before it wrote its "
                            "profile?",
                            input->name);
    const char *forced = input->options.format;
    const struct format *format = forced ? format_named(forced) : format_recognize(input);
    if (!format)
        return forced ? error_usage("unknown input format '%s'", forced)
                      : error_unrecognized(input);
    profile_add_origin(profile, input->name, format->name);
    profile->traits = format->traits;
    profile->stored_size = input->stored_size ? input->stored_size : input->bytes.size;
    profile->timeline.is_unwanted = input->options.skips_times;
    size_t earlier_warnings = input->warnings->list.count;
    TRY(error_prefix(read_within_budget(format, input, profile), "%s", input->name));
    if (format->has_depth_limit && input->options.marks_cut_stacks)
        mark_deep_stacks(profile);
    timeline_settle(&profile->timeline);
    exchange_caveats(input, earlier_warnings, profile);
    if (input->options.range.end)
        TRY(cut_to_range(input, profile));

    array_each (histogram, &profile->histograms)
        histogram_mark_full_bins(histogram);
    AUTO_FREE char *directory = path_directory(input->name);
    array_each (module, &profile->modules)
        module->profile_directory = profile_string(profile, directory);
    return NULL;
}

void input_warn_truncated(const struct input *input, struct error *error)
{
    warnings_add(input->warnings, WARN_TRUNCATED,
                 "%s: %s; only the whole records before it are counted, so copy or record it again",
                 input->name, error->message);
    error_destroy(error);
}

struct error *input_keep_partial(const struct input *input, const struct profile *profile,
                                 struct error *error)
{
    if (!profile->samples.rows.count)
        return error;
    input_warn_truncated(input, error);
    return NULL;
}
