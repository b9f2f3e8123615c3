#include "cli/browser/cost_rows.h"

#include "base/escape.h"
#include "cli/browser/rows.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { LEAST_VALUE_WIDTH = 9, PERCENT_WIDTH = 7, WIDEST_MODULE = 24 };
/* Narrower terminals have a shorter bar and no modules; the narrowest have no bar. */
enum { ROOMY = 100, CRAMPED = 64 };

struct cost_writer {
    const struct pane *pane;
    const struct cost_columns *columns;
    int bar, module;
    struct buffer line;
};

static void measure(const struct pane *pane, struct cost_columns *columns,
                    const struct cost_row *row, uint32_t node)
{
    columns->value = column_width(columns->value, report_quantity(&pane->report, row->cost.self));
    columns->value = column_width(columns->value, report_quantity(&pane->report, row->cost.total));
    if (row->cost.has_calls)
        columns->calls =
            column_width(MAX(columns->calls, (int)strlen("  calls")), calls_format(&row->cost));
    const struct node *named = node == NO_ID ? NULL : &pane->slice->nodes->items[node];
    if (named && named->module && named->module != named->name)
        columns->module = MAX(MAX(columns->module, (int)strlen("module")),
                              (int)strnlen(named->module, WIDEST_MODULE));
}

static void write_cell(struct cost_writer *self, enum style style, const char *text, int width)
{
    style_cell(&self->line, &self->pane->options, style, text, width);
}

static void write_column_name(struct cost_writer *self, const char *name, enum sort_order order,
                              int width)
{
    bool is_sorted = order == self->columns->sorted_by;
    AUTO_FREE char *marked = string_format("%s%s", is_sorted ? "▾" : "", name);
    write_cell(self, is_sorted ? STYLE_BOLD : STYLE_DIM, marked, width);
}

static void write_column_names(struct cost_writer *self)
{
    const struct cost_columns *columns = self->columns;
    if (!columns->hides_self)
        write_column_name(self, "self", SORT_SELF, columns->value);
    if (!columns->hides_self_share)
        write_cell(self, STYLE_DIM, "%", PERCENT_WIDTH);
    buffer_repeat(&self->line, ' ', columns->hides_self_share ? 0 : 1 + self->bar);
    write_column_name(self, total_name(self->pane->slice), SORT_TOTAL, columns->value);
    write_cell(self, STYLE_DIM, "%", PERCENT_WIDTH);
    if (columns->calls)
        write_column_name(self, "calls", SORT_CALLS, columns->calls);
    buffer_repeat(&self->line, ' ', columns->hides_self_share ? 3 + self->bar : 2);
    if (self->module)
        write_cell(self, STYLE_DIM, "module", -self->module);
    write_column_name(self, columns->title, SORT_NAME, 0);
}

static void write_value(struct cost_writer *self, double value, bool is_shown, double whole,
                        bool has_share)
{
    enum style style = value == 0 ? STYLE_DIM : STYLE_PLAIN;
    write_cell(self, style, is_shown ? report_quantity(&self->pane->report, value).text : "",
               self->columns->value);
    if (has_share)
        write_cell(self, style, is_shown && whole != 0 ? percent_format(value, whole).text : "",
                   PERCENT_WIDTH);
}

/* The bytes of a shown name before its parameters; 0 if it has none. */
static size_t before_parameters(const struct node *node, const char *shown)
{
    AUTO(buffer_deinit) struct buffer bare = {0};
    if (is_longer_than(node->name, LONGEST_PARSED_NAME))
        return 0;
    write_bare_name(&bare, node->name);
    bool has_parameters = starts_with(shown, buffer_string(&bare)) && shown[bare.size] == '(';
    return has_parameters ? bare.size : 0;
}

/* Overloads show their parameters to differ, but those must not crowd out the name. */
static void write_name(struct cost_writer *self, enum style style, const char *shown, size_t kept,
                       int room)
{
    enum { FEWEST_FOR_PARAMETERS = 9 };
    AUTO(buffer_deinit) struct buffer head = {0};
    AUTO(buffer_deinit) struct buffer tail = {0};
    size_t width = (size_t)MAX(room, FEWEST_FOR_PARAMETERS + 4);
    struct text rest = text_of(shown + kept);
    fit_name(&head, (struct text){shown, kept},
             width - MIN(display_width(rest), FEWEST_FOR_PARAMETERS));
    fit_name(&tail, rest, width - display_width(text_in(&head)));
    buffer_add(&head, tail.data, tail.size);
    write_cell(self, style, buffer_string(&head), 0);
}

static void write_module(struct cost_writer *self, const char *name)
{
    AUTO(buffer_deinit) struct buffer escaped = {0};
    AUTO(buffer_deinit) struct buffer fitted = {0};
    write_short_name(&escaped, name ? name : "", KEEP_ALL);
    fit_name(&fitted, text_in(&escaped), (size_t)self->module - 2);
    write_cell(self, STYLE_DIM, buffer_string(&fitted), -self->module);
}

static void write_bar(struct cost_writer *self, double share)
{
    buffer_putc(&self->line, ' ');
    style_bar(&self->line, &self->pane->options, share, self->bar);
}

static int width_of(const char *text)
{
    return text ? (int)display_width(text_of(text)) : 0;
}

static void write_row(struct cost_writer *self, const struct cost_row *row, uint32_t node,
                      const struct short_names *names)
{
    const struct cost_columns *columns = self->columns;
    if (!columns->hides_self)
        write_value(self, row->cost.self, row->has_self, row->whole, !columns->hides_self_share);
    if (!columns->hides_self_share)
        write_bar(self, row->bar);
    write_value(self, row->cost.total, row->has_total, row->whole, true);
    write_cell(self, STYLE_PLAIN, calls_format(&row->cost).text, columns->calls);
    if (columns->hides_self_share)
        write_bar(self, row->bar);
    buffer_puts(&self->line, "  ");
    const struct node *named = node == NO_ID ? NULL : &self->pane->slice->nodes->items[node];
    if (self->module)
        write_module(self, named ? named->module : NULL);
    int used = (columns->hides_self ? 1 : 2) * columns->value +
               (columns->hides_self_share ? 1 : 2) * PERCENT_WIDTH + columns->calls + 3 +
               self->bar + self->module + width_of(row->before) + width_of(row->after);
    write_cell(self, STYLE_DIM, row->before ? row->before : "", 0);
    const char *shown = named ? names->of_node[node] : row->label;
    write_name(self, row->is_bold ? STYLE_BOLD : STYLE_PLAIN, shown,
               named ? before_parameters(named, shown) : 0, self->pane->area.columns - used);
    write_cell(self, STYLE_DIM, row->after ? row->after : "", 0);
}

void draw_cost_rows(struct pane *pane, struct cost_columns *columns, cost_row_source *row_of)
{
    size_t count = rows_scroll(pane, 1);
    size_t top = pane->place.top;
    AUTO_FREE struct cost_row *rows = allocate(count, sizeof *rows);
    AUTO_FREE id_array nodes = {0};
    columns->value = MAX(columns->value, LEAST_VALUE_WIDTH);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = pane->rows.items[top + i].node;
        rows[i] = row_of(pane, &pane->rows.items[top + i]);
        measure(pane, columns, &rows[i], node);
        if (node != NO_ID)
            array_push(&nodes, node);
    }
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, pane->slice, IDS_OF(&nodes), 0);

    int width = pane->area.columns - columns->calls;
    struct cost_writer writer = {pane, columns, .bar = width < CRAMPED ? 0 : 5};
    if (width >= ROOMY) {
        writer.bar = 10;
        writer.module = columns->module ? columns->module + 2 : 0;
    }
    write_column_names(&writer);
    rows_draw_heading(pane, 0, text_in(&writer.line));
    for (size_t i = 0; i < count; i++) {
        writer.line.size = 0;
        write_row(&writer, &rows[i], pane->rows.items[top + i].node, &names);
        rows_draw(pane, top + i, text_in(&writer.line), 0);
    }
    buffer_deinit(&writer.line);
}
