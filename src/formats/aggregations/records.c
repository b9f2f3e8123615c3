#include "formats/aggregations/records.h"

#include "formats/cut_stacks.h"
#include "formats/mapping.h"
#include "formats/perf/script_line.h"
#include "model/threads.h"

void records_deinit(struct stack_records *records)
{
    free(records->depths.items);
    free(records->stack.items);
    free(records->labels.items);
}

/* The outermost frames of the kernel's stacks. */
static bool is_kernel_entry(struct printed_frame frame)
{
    static const char *const modules[] = {"unix", "genunix", "kernel", "mach_kernel", "vmlinux"};
    static const char *const prefixes[] = {"0xffff", "entry_SYS",     "asm_",          "el0",
                                           "el1",    "ret_from_fork", "do_syscall_64", "kthread"};
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (text_is(frame.module, modules[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(prefixes) && !frame.module.length; i++)
        if (text_starts_with(frame.function, prefixes[i]))
            return true;
    return text_starts_with(frame.module, "kernel.");
}

static uint32_t add_location(struct profile *profile, struct printed_frame printed)
{
    struct address address = {.module = NO_ID};
    struct function function = {.file = profile_text(profile, printed.file)};
    if (printed.module.length) {
        struct module module = {0};
        module_set_mapped_path(&module, profile, printed.module);
        address.module = profile_add_module(profile, module);
        function.module = profile->modules.items[address.module].name;
    }
    /* The text does not say where a module was, so an address has no offset in it. */
    function.is_unknown = text_starts_with(printed.function, "0x");
    AUTO_FREE char *placed =
        function.is_unknown && function.module
            ? string_format("%s@%.*s", function.module, TEXT_ARGS(printed.function))
            : NULL;
    function.name = profile_text(profile, placed ? text_of(placed) : printed.function);
    struct frame frame = {profile_add_function(profile, function), printed.line, function.file};
    return profile_add_named_location(profile, address, &frame, 1);
}

void records_add_frame(struct stack_records *records, struct printed_frame frame)
{
    if (!records->is_open) {
        records->last_start = records->stack.count;
        records->is_kernel[0] = records->is_kernel[1];
    }
    records->is_open = true;
    records->is_kernel[1] = is_kernel_entry(frame);
    array_push(&records->stack, add_location(records->profile, frame));
}

void records_end_stack(struct stack_records *records)
{
    records->is_open = false;
}

static void add_label(struct stack_records *records, const char *key, const char *text)
{
    struct label label = {profile_string(records->profile, key), text};
    array_push(&records->labels, profile_add_label(records->profile, label));
}

void records_add_key(struct stack_records *records, struct text key)
{
    const char *text = profile_text(records->profile, text_trim(key));
    double number;
    if (!text)
        return;
    add_label(records, "key", text);
    if (!parse_value(key, &number)) {
        records->text_key = text;
        records->text_key_count++;
    }
}

/* Returns the depth of the outer stack, which is the user's whichever key it was. */
static size_t order_stacks(struct stack_records *records)
{
    id_array *stack = &records->stack;
    size_t first = records->last_start, second = stack->count - first;
    if (!first || records->is_kernel[0] || !records->is_kernel[1])
        return second;
    array_reserve(stack, first);
    memcpy(stack->items + stack->count, stack->items, first * sizeof *stack->items);
    memmove(stack->items, stack->items + first, stack->count * sizeof *stack->items);
    return first;
}

static void add_sample(struct stack_records *records, uint32_t metric, double value)
{
    struct profile *profile = records->profile;
    if (records->text_key_count == 1 &&
        !is_longer_than(records->text_key, LONGEST_THREAD_NAME + 1)) {
        add_label(records, THREAD_LABEL, records->text_key);
        records->has_threads = true;
    }
    double values[MAX_METRICS] = {0};
    values[metric] = value;
    size_t depth = order_stacks(records);
    uint32_t labels = profile_add_label_set(profile, records->labels.items, records->labels.count);
    depths_set(&records->depths,
               profile_add_sample(profile, IDS_OF(&records->stack), labels, values), depth);
}

void records_add_value(struct stack_records *records, uint32_t metric, double value)
{
    if (metric != NO_ID)
        add_sample(records, metric, value);
    records->stack.count = records->labels.count = 0;
    records->last_start = records->text_key_count = 0;
    records->is_open = records->is_kernel[1] = false;
}

struct error *records_finish(struct stack_records *records, const struct lines *lines,
                             uint32_t usual_depth_limit, double lost)
{
    const struct input *input = records->input;
    if (records->stack.count)
        TRY(input_keep_partial(input, records->profile,
                               error_at_line(lines, "the text ends inside a stack")));
    if (!records->profile->samples.rows.count)
        return error_at_line(lines, "the text ends without any stack and its value");
    mark_cut_stacks(records->profile, &records->depths, usual_depth_limit);
    lines_warn_skipped(lines, input->name, input->warnings);
    if (lost > 0)
        warnings_add(input->warnings, WARN_LOST_SAMPLES,
                     "%s: the tracer dropped %.0f events, so values are too low; give it larger "
                     "buffers",
                     input->name, lost);
    if (records->has_threads)
        warnings_note(input->warnings,
                      "%s: the keys beside its stacks are the label key, and one that is text is "
                      "taken for the thread's name",
                      input->name);
    return NULL;
}

bool parse_value(struct text text, double *value)
{
    text = text_trim(text);
    uint64_t magnitude;
    bool is_negative = text_take(&text, "-");
    if (!text.length || !is_digit(text.data[0]) || !text_to_u64(text, &magnitude))
        return false;
    *value = is_negative ? -(double)magnitude : (double)magnitude;
    return true;
}

bool parse_histogram_row(struct text line, double *count)
{
    struct text before = text_take_until(&line, '|');
    if (!line.length)
        return false;
    while (text_take(&line, "@"))
        continue;
    if (!text_is(text_trim(line), "|"))
        return parse_value(line, count);
    before = text_trim(before);
    const char *start = text_end(before);
    while (start > before.data && is_digit(start[-1]))
        start--;
    return parse_value(text_between(start, text_end(before)), count);
}

struct text without_offset(struct text name)
{
    const char *plus = name.length ? memrchr(name.data, '+', name.length) : NULL;
    if (!plus || plus == name.data)
        return name;
    struct text offset = text_between(plus + 1, text_end(name));
    uint64_t value;
    bool is_offset = offset.length && is_digit(offset.data[0]) && text_take_hex(&offset, &value);
    return is_offset && !offset.length ? text_between(name.data, plus) : name;
}
