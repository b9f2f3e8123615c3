#include "reports/text/tree.h"

#include <math.h>

#include "analysis/graph/mean.h"
#include "base/escape.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { TEXT_ROWS = 200, PERCENT_WIDTH = 8, BAR_WIDTH = 10, GUIDE_WIDTH = 3, MAX_GUIDES = 40 };
#define TEXT_MIN_PERCENT 0.5

struct tree_drawing {
    const struct report *report;
    const struct call_tree *tree;
    struct buffer *out;
    struct short_names names;
    bool shows_self;
    int value_width;
    /* For each fork above the current row, the branch after its last child. */
    id_array fork_ends;
    /* And whether more of its children follow. */
    ARRAY(bool) continues;
};

static bool is_only_child(const struct call_tree *tree, uint32_t id)
{
    const struct tree_branch *branch = &tree->branches.items[id];
    return id == branch->parent + 1 && branch->end == tree->branches.items[branch->parent].end;
}

static void write_values(const struct tree_drawing *drawing, const struct tree_branch *branch)
{
    const struct report *report = drawing->report;
    struct buffer *out = drawing->out;
    double scale = report_whole(report);
    style_cell(out, report->options, STYLE_PLAIN, report_quantity(report, branch->total).text,
               drawing->value_width);
    style_cell(out, report->options, STYLE_PLAIN, percent_format(branch->total, scale).text,
               PERCENT_WIDTH);
    buffer_putc(out, ' ');
    style_bar(out, report->options, branch->total / scale, BAR_WIDTH);
    if (drawing->shows_self)
        style_cell(out, report->options, STYLE_PLAIN,
                   branch->self == 0 ? "" : report_quantity(report, branch->self).text,
                   drawing->value_width);
    buffer_puts(out, "  ");
}

/* Only a fork indents, so that a long chain of calls stays on the screen. Returns the width. */
static size_t write_guides(struct tree_drawing *drawing, uint32_t id)
{
    const struct tree_branch *branch = &drawing->tree->branches.items[id];
    while (drawing->fork_ends.count && array_last(&drawing->fork_ends) <= id) {
        drawing->fork_ends.count--;
        drawing->continues.count--;
    }
    if (branch->depth == 1)
        return 0;
    size_t count = drawing->continues.count;
    style_begin(drawing->out, drawing->report->options, STYLE_DIM);
    for (size_t i = count - MIN(count, MAX_GUIDES); i < count; i++)
        buffer_puts(drawing->out, drawing->continues.items[i] ? "│  " : "   ");
    if (is_only_child(drawing->tree, id)) {
        buffer_puts(drawing->out, "↳ ");
    } else {
        bool continues = branch->end != drawing->tree->branches.items[branch->parent].end;
        buffer_puts(drawing->out, continues ? "├─ " : "└─ ");
        array_push(&drawing->fork_ends, branch->end);
        array_push(&drawing->continues, continues);
    }
    style_end(drawing->out, drawing->report->options, STYLE_DIM);
    return (MIN(count, MAX_GUIDES) + 1) * GUIDE_WIDTH;
}

static void write_branch(struct tree_drawing *drawing, uint32_t id)
{
    const struct report_options *options = drawing->report->options;
    const struct tree_branch *branch = &drawing->tree->branches.items[id];
    AUTO(buffer_deinit) struct buffer remark = {0};
    if (branch->inlined)
        buffer_puts(&remark, " (inlined)");
    if (branch->pruned_count)
        buffer_printf(&remark, " +%u more", branch->pruned_count);

    write_values(drawing, branch);
    size_t used = write_guides(drawing, id) + remark.size + PERCENT_WIDTH + BAR_WIDTH + 3 +
                  (size_t)drawing->value_width * (1 + drawing->shows_self);
    struct text name = text_of(drawing->names.of_node[branch->node]);
    enum { SHORTEST_NAME = 12 };
    size_t room = MAX(options->width, used + SHORTEST_NAME) - used;
    if (options->width && display_width(name) > room) {
        buffer_puts(drawing->out, "…");
        name = display_suffix(name, room - 1);
    }
    style_cell(drawing->out, options, branch->depth == 1 ? STYLE_BOLD : STYLE_PLAIN, name.data, 0);
    if (remark.size)
        style_cell(drawing->out, options, STYLE_DIM, buffer_string(&remark), 0);
    buffer_putc(drawing->out, '\n');
}

static void write_footer(const struct tree_drawing *drawing)
{
    const struct report *report = drawing->report;
    size_t pruned = 0;
    array_each (branch, &drawing->tree->branches)
        pruned += branch->pruned_count;
    style_begin(drawing->out, report->options, STYLE_DIM);
    if (pruned)
        buffer_printf(drawing->out, "  … %zu thinner %s left out; -n 0 shows all\n", pruned,
                      pruned == 1 ? "branch is" : "branches are");
    if (report->slice->basis == BASIS_ESTIMATED)
        buffer_puts(drawing->out, "  ~ Estimated: each call happened, but a whole path need not "
                                  "have.\n");
    style_end(drawing->out, report->options, STYLE_DIM);
}

static void write_text(struct buffer *out, const struct report *report,
                       const struct call_tree *tree, bool inverted)
{
    struct tree_drawing drawing = {report, tree, out, .shows_self = !inverted, .value_width = 8};
    AUTO_FREE id_array nodes = {0};
    for (size_t id = 1; id < tree->branches.count; id++) {
        const struct tree_branch *branch = &tree->branches.items[id];
        drawing.value_width =
            column_width(drawing.value_width, report_quantity(report, branch->total));
        drawing.value_width =
            column_width(drawing.value_width, report_quantity(report, branch->self));
        array_push(&nodes, branch->node);
    }
    short_names_init(&drawing.names, report->slice, IDS_OF(&nodes), 0);

    style_heading(out, report);
    const char *total = total_name(report->slice);
    style_begin(out, report->options, STYLE_DIM);
    if (nodes.count)
        buffer_printf(out, "%*s%*s %*s%*s  %s\n", drawing.value_width, total, PERCENT_WIDTH, "%",
                      BAR_WIDTH, "", inverted ? 0 : drawing.value_width, inverted ? "" : "self",
                      inverted ? "where it is spent, then the callers" : "callers, then callees");
    style_end(out, report->options, STYLE_DIM);
    for (uint32_t id = 1; id < tree->branches.count; id++)
        write_branch(&drawing, id);
    write_footer(&drawing);
    short_names_deinit(&drawing.names);
    free(drawing.fork_ends.items);
    free(drawing.continues.items);
}

/* The rows are flat and refer to their parents, since nesting would defeat most JSON parsers. */
static void write_records(struct buffer *out, const struct report *report,
                          const struct call_tree *tree)
{
    struct records records;
    records_begin(&records, report, out,
                  (struct records_layout){"name,module,file,parent,depth,self,total"});
    records_list(&records, "rows");
    for (size_t id = 1; id < tree->branches.count; id++) {
        const struct tree_branch *branch = &tree->branches.items[id];
        records_row(&records);
        records_node(&records, &report->slice->nodes->items[branch->node]);
        records_count(&records, "parent", branch->parent, branch->parent - 1);
        records_count(&records, "depth", true, branch->depth - 1);
        records_flag(&records, "inlined", branch->inlined);
        records_value(&records, "self", branch->self);
        records_value(&records, "total", branch->total);
        records_close(&records);
    }
    records_end(&records);
}

struct error *report_tree(const struct report *report, struct buffer *out)
{
    const struct tree_settings *settings = report->settings;
    const struct report_options *options = report->options;

    bool chooses = options->rows == DEFAULT_ROWS && options->format == FORMAT_TEXT &&
                   settings->min_percent < 0;
    double percent = chooses ? TEXT_MIN_PERCENT : MAX(settings->min_percent, 0);
    size_t rows = options->rows == DEFAULT_ROWS ? 0 : options->rows;
    struct call_tree_options shape = {.inverted = settings->inverted,
                                      .by_name = options->sort == SORT_NAME,
                                      .thinnest = report->slice->scale * percent / 100,
                                      .max_branches = chooses ? TEXT_ROWS : rows};
    AUTO(call_tree_deinit) struct call_tree tree;
    if (report->slice->view->options.mean)
        mean_tree_init(&tree, report->slice, &shape);
    else
        call_tree_init(&tree, report->slice, &shape);
    if (wants_records(options))
        write_records(out, report, &tree);
    else
        write_text(out, report, &tree, settings->inverted);
    return NULL;
}
