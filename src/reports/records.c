#include "reports/records.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/json.h"

enum { ROW_INDENT = 2 };

static struct record_level *current(struct records *records)
{
    return &records->levels[records->depth];
}

/* What goes before a member of the open object or list. `key` is NULL in a list. */
static void separate(struct records *records, const char *key)
{
    struct record_level *level = current(records);
    int indent = records->wraps ? 1 : level->indent;
    records->wraps = false;
    if (level->count++)
        buffer_puts(records->out, indent ? "," : ", ");
    if (indent) {
        buffer_putc(records->out, '\n');
        buffer_repeat(records->out, ' ', indent);
    }
    if (key) {
        buffer_putc(records->out, '"');
        buffer_puts(records->out, key);
        buffer_puts(records->out, "\": ");
    }
}

static void write_field(struct buffer *out, struct record_field field, bool is_flat)
{
    switch (field.kind) {
    case FIELD_NULL:
        buffer_puts(out, is_flat ? "" : "null");
        break;
    case FIELD_TEXT:
        (is_flat ? escape_csv : escape_json)(out, field.text);
        break;
    case FIELD_NUMBER:
        write_number(out, field.number);
        break;
    case FIELD_COUNT:
        buffer_u64(out, field.count, 0);
        break;
    case FIELD_INTEGER:
        buffer_printf(out, "%" PRId64, field.integer);
        break;
    case FIELD_WORD:
        buffer_puts(out, field.text);
        break;
    case FIELD_ADDRESS:
        buffer_printf(out, is_flat ? "0x%" PRIx64 : "\"0x%" PRIx64 "\"", field.count);
        break;
    case FIELD_PATH:
        escape_csv_list(out, field.path->items, field.path->count);
        break;
    }
}

static void add_field(struct records *records, const char *key, struct record_field field)
{
    if (!records->is_flat) {
        separate(records, key);
        write_field(records->out, field, false);
        return;
    }
    for (size_t i = 0; key && current(records)->is_tabled && i < records->column_count; i++) {
        struct record_column *column = &records->columns[i];
        if (text_is(column->name, key))
            *column = (struct record_column){column->name, field, records->depth};
    }
}

static struct record_field number_field(double number)
{
    return (struct record_field){isfinite(number) ? FIELD_NUMBER : FIELD_NULL, .number = number};
}

static struct record_field value_field(const struct records *records, double value)
{
    return number_field(unit_exported_value(slice_metric(records->report->slice)->unit, value));
}

static void write_line(struct records *records)
{
    for (size_t i = 0; i < records->column_count; i++) {
        buffer_puts(records->out, i ? "," : "");
        write_field(records->out, records->columns[i].value, true);
    }
    for (size_t i = 0; records->layout.series && i < records->layout.series->count; i++) {
        buffer_putc(records->out, ',');
        write_field(records->out, value_field(records, records->series[i]), true);
    }
    buffer_putc(records->out, '\n');
}

static void write_column_names(struct records *records)
{
    for (struct text rest = text_of(records->layout.columns); rest.length;)
        records->columns[records->column_count++].name = text_take_until(&rest, ',');
    buffer_puts(records->out, records->layout.columns);
    for (size_t i = 0; records->layout.series && i < records->layout.series->count; i++) {
        buffer_putc(records->out, ',');
        escape_csv(records->out, records->layout.series->items[i]);
    }
    buffer_putc(records->out, '\n');
}

static void open_level(struct records *records, const char *key, struct record_level level)
{
    if (!records->is_flat) {
        separate(records, key);
        buffer_putc(records->out, level.closer == ']' ? '[' : '{');
    }
    records->levels[++records->depth] = level;
}

void records_list(struct records *records, const char *key)
{
    records_wrap(records);
    open_level(records, key,
               (struct record_level){']', ROW_INDENT, .is_tabled = strcmp(key, "rows") == 0});
}

void records_inner_list(struct records *records, const char *key, int indent)
{
    bool is_detail = records->layout.detail && strcmp(key, records->layout.detail) == 0;
    open_level(records, key, (struct record_level){']', indent, .is_tabled = is_detail});
}

void records_row(struct records *records)
{
    open_level(records, NULL, (struct record_level){'}', .is_tabled = current(records)->is_tabled});
}

void records_object(struct records *records, const char *key)
{
    records_wrap(records);
    open_level(records, key, (struct record_level){'}'});
}

void records_close(struct records *records)
{
    enum { DEPTH_OF_ROW = 2, DEPTH_OF_DETAIL = 4 };
    if (!records->is_flat)
        buffer_putc(records->out, current(records)->closer);
    else if (current(records)->is_tabled &&
             records->depth == (records->layout.detail ? DEPTH_OF_DETAIL : DEPTH_OF_ROW))
        write_line(records);
    for (size_t i = 0; i < records->column_count; i++)
        if (records->columns[i].depth == records->depth)
            records->columns[i].value.kind = FIELD_NULL;
    records->depth--;
}

void records_wrap(struct records *records)
{
    records->wraps = true;
}

void records_begin(struct records *records, const struct report *report, struct buffer *out,
                   struct records_layout layout)
{
    static const char *const bases[] = {"measured", "recorded", "estimated"};
    const struct slice *slice = report->slice;
    *records = (struct records){report, out, layout, report->options->format == FORMAT_CSV};
    if (records->is_flat)
        write_column_names(records);
    else
        buffer_putc(out, '{');
    records_count(records, "schema", true, 1);
    records_text(records, "metric", slice_metric(slice)->name);
    records_text(records, "unit", unit_exported_name(slice_metric(slice)->unit));
    records_value(records, "total", layout.total ? *layout.total : slice->total);
    if (slice->has_base)
        records_value(records, "base_total", slice->whole);
    records_text(records, "basis", bases[slice->basis]);
    if (slice->view->is_wrapper)
        records_flag(records, "wrappers_dropped", true);
}

void records_end(struct records *records)
{
    while (records->depth)
        records_close(records);
    records_list(records, "warnings");
    array_each (warning, &records->report->warnings->list) {
        if (warning->code == NOTE)
            continue;
        records_row(records);
        records_text(records, "code", warning_code_name(warning->code));
        records_text(records, "message", warning->message);
        records_close(records);
    }
    buffer_puts(records->out, records->is_flat ? "" : "]}\n");
}

void records_text(struct records *records, const char *key, const char *text)
{
    add_field(records, key, (struct record_field){FIELD_TEXT, .text = text});
}

void records_number(struct records *records, const char *key, double number)
{
    add_field(records, key, number_field(number));
}

void records_value(struct records *records, const char *key, double value)
{
    add_field(records, key, value_field(records, value));
}

void records_count(struct records *records, const char *key, bool is_known, uint64_t count)
{
    add_field(records, key,
              (struct record_field){is_known ? FIELD_COUNT : FIELD_NULL, .count = count});
}

void records_calls(struct records *records, const char *key, bool is_known, call_sum calls)
{
    if (is_known && calls < 0)
        records_number(records, key, (double)calls);
    else
        records_count(records, key, is_known, calls_as_count(calls));
}

void records_flag(struct records *records, const char *key, bool flag)
{
    add_field(records, key, (struct record_field){FIELD_WORD, .text = flag ? "true" : "false"});
}

void records_address(struct records *records, const char *key, uint64_t address)
{
    add_field(records, key, (struct record_field){FIELD_ADDRESS, .count = address});
}

void records_strings(struct records *records, const char *key, const string_array *strings)
{
    if (records->is_flat) {
        add_field(records, key, (struct record_field){FIELD_PATH, .path = strings});
        return;
    }
    records_inner_list(records, key, 0);
    array_each (string, strings)
        records_text(records, NULL, *string);
    records_close(records);
}

void records_series(struct records *records, const char *key, const double *values)
{
    if (current(records)->is_tabled)
        records->series = values;
    records_inner_list(records, key, 0);
    for (size_t i = 0; i < records->layout.series->count; i++)
        records_value(records, NULL, values[i]);
    records_close(records);
}

void records_node(struct records *records, const struct node *node)
{
    records_text(records, "name", node->name);
    records_text(records, "symbol", node->symbol);
    records_text(records, "module", node->module);
    records_text(records, "file", node->file);
    if (node->line)
        records_count(records, "line", true, node->line);
}

void records_cost(struct records *records, const struct cost *cost)
{
    records_value(records, "self", cost->self);
    records_value(records, "total", cost->total);
    records_calls(records, "calls", cost->has_calls, cost->calls);
    if (cost->recursive_calls)
        records_calls(records, "recursive_calls", true, cost->recursive_calls);
    if (cost->cycle)
        records_count(records, "cycle", true, cost->cycle);
}

void records_label(struct records *records, const struct label *label)
{
    records_text(records, "key", label->key);
    if (label->text)
        records_text(records, "value", label->text);
    else
        add_field(records, "value", (struct record_field){FIELD_INTEGER, .integer = label->number});
    if (!label->text && label->unit)
        records_text(records, "unit", label->unit);
}
