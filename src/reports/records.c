#include "reports/records.h"

#include <math.h>

#include "base/escape.h"

void write_number(struct buffer *out, double value)
{
    if (!isfinite(value))
        buffer_puts(out, "null");
    else if (value == floor(value) && value >= 0 && value < 0x1p63)
        buffer_u64(out, (uint64_t)value, 0);
    else
        buffer_printf(out, "%.15g", value);
}

void write_value(struct buffer *out, const struct view *view, double value)
{
    write_number(out, unit_exported_value(view_metric(view)->unit, value));
}

void json_key(struct buffer *out, const char *key)
{
    buffer_puts(out, ", \"");
    buffer_puts(out, key);
    buffer_puts(out, "\": ");
}

void json_item(struct buffer *out, size_t index)
{
    buffer_puts(out, index ? ",\n  " : "\n  ");
}

void json_begin(struct buffer *out, const struct view *view)
{
    static const char *const bases[] = {"measured", "recorded", "estimated"};
    buffer_puts(out, "{\"schema\": 1, \"metric\": ");
    escape_json(out, view_metric(view)->name);
    json_key(out, "unit");
    escape_json(out, unit_exported_name(view_metric(view)->unit));
    json_key(out, "total");
    write_value(out, view, view->total);
    json_key(out, "basis");
    escape_json(out, bases[view->basis]);
}

void json_end(struct buffer *out, const struct warnings *warnings)
{
    buffer_puts(out, ",\n \"warnings\": [");
    size_t count = 0;
    array_each (warning, &warnings->list) {
        if (!warning->code)
            continue;
        json_item(out, count++);
        buffer_printf(out, "{\"code\": \"%s\", \"message\": ", warning->code);
        escape_json(out, warning->message);
        buffer_putc(out, '}');
    }
    buffer_puts(out, "]}\n");
}

void json_node(struct buffer *out, const struct node *node)
{
    buffer_puts(out, "\"name\": ");
    escape_json(out, node->name);
    json_key(out, "module");
    escape_json(out, node->module);
    json_key(out, "file");
    escape_json(out, node->file);
    if (node->line) {
        json_key(out, "line");
        buffer_u64(out, node->line, 0);
    }
}

void json_cost(struct buffer *out, const struct view *view, const struct cost *cost)
{
    json_key(out, "self");
    write_value(out, view, cost->self);
    json_key(out, "total");
    write_value(out, view, cost->total);
    json_key(out, "calls");
    if (cost->has_calls)
        buffer_u64(out, cost->calls, 0);
    else
        buffer_puts(out, "null");
    if (cost->recursive_calls) {
        json_key(out, "recursive_calls");
        buffer_u64(out, cost->recursive_calls, 0);
    }
    if (cost->cycle) {
        json_key(out, "cycle");
        buffer_u64(out, cost->cycle, 0);
    }
}

void csv_node(struct buffer *out, const struct node *node)
{
    escape_csv(out, node->name);
    buffer_putc(out, ',');
    escape_csv(out, node->module);
    buffer_putc(out, ',');
    escape_csv(out, node->file);
}
