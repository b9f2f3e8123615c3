#include "reports/pictures/flame.h"

#include <math.h>

#include "analysis/compare/sides.h"
#include "analysis/graph/call_tree.h"
#include "base/escape.h"
#include "reports/abridge.h"
#include "reports/pictures/box_labels.h"
#include "reports/pictures/palette.h"
#include "reports/style.h"
#include "reports/web_files.h"

/* In pixels. web/flame.js and web/flame.css go by the same measures. */
enum { MARGIN = 16, ROW = 18, HEADER = 70, FOOTER = 52, LABEL_INSET = 4, SWATCH = 14 };
enum { DEFAULT_WIDTH = 1200, MIN_WIDTH = 400, MAX_WIDTH = 100000 };
#define CHARACTER_WIDTH 6.7
#define DEFAULT_MIN_BOX_WIDTH 0.1
/* Browsers cannot keep up with many more. */
enum { MAX_FLAME_BOXES = 100000 };

struct flame {
    const struct report *report;
    const struct flame_settings *settings;
    struct call_tree tree;
    struct short_names names;
    const char *const *colors; /* by node */
    struct box_labels labels;  /* of the current box */
    bool is_change;
    size_t width, height;
    struct buffer scratch;
};

static const struct tree_branch *root_of(const struct flame *self)
{
    return self->tree.branches.items;
}

static bool is_overlong(const char *name)
{
    return is_longer_than(name, LONGEST_SHOWN_TEXT);
}

static double side_before(const struct tree_branch *branch)
{
    return (branch->weight - branch->total) / 2;
}

/* "1.2 s → 1.5 s, +25.0%; +3.0% of the old total" */
static void write_change(struct buffer *out, const struct report *report,
                         const struct tree_branch *branch)
{
    double before = side_before(branch);
    buffer_printf(out, "%s → %s, ", report_quantity(report, before).text,
                  report_quantity(report, before + branch->total).text);
    if (before == 0)
        buffer_puts(out, "new");
    else
        buffer_puts(out, signed_percent(branch->total, before).text);
    if (report->slice->has_base && branch->total != 0 &&
        (branch->depth || report->slice->view->filtered))
        buffer_printf(out, "; %s of the old total",
                      signed_percent(branch->total, report->slice->whole).text);
}

static void write_tooltip(struct buffer *out, const struct flame *self,
                          const struct tree_branch *branch)
{
    const struct report *report = self->report;
    buffer_puts(out, "<title>");
    const char *name = branch->depth ? report->slice->nodes->items[branch->node].name : "all";
    escape_xml(out, is_overlong(name) ? self->names.of_node[branch->node] : name);
    buffer_puts(out, " (");
    if (self->is_change) {
        write_change(out, report, branch);
    } else {
        buffer_puts(out, report_quantity(report, branch->total).text);
        buffer_puts(out, ", ");
        buffer_puts(out, percent_format(branch->total, report->slice->whole).text);
    }
    buffer_puts(out, branch->inlined ? ", inlined)</title>" : ")</title>");
}

/* The longest form of the name that fits, or else both ends of the shortest. */
static void write_label(struct buffer *out, struct flame *self, double width)
{
    double room = (width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
    if (room < 3)
        return;
    struct text text = text_of(self->labels.forms[0]);
    for (size_t i = 1; i < LABEL_FORMS && display_width(text) > (size_t)room; i++)
        text = self->labels.forms[i] ? text_of(self->labels.forms[i]) : text;
    fit_name(&self->scratch, text, (size_t)room);
    escape_xml(out, buffer_string(&self->scratch));
}

/* For the script, which fits the names again after a zoom. */
static void write_label_forms(struct buffer *out, struct flame *self,
                              const struct tree_branch *branch)
{
    const struct slice *slice = self->report->slice;
    if (!branch->depth) {
        self->labels.forms[0] = "all";
        return;
    }
    if (is_overlong(slice->nodes->items[branch->node].name)) {
        self->labels.forms[0] = self->names.of_node[branch->node];
        self->labels.forms[1] = self->labels.forms[2] = NULL;
        return;
    }
    box_labels_set(&self->labels, slice, &self->names, branch->node);
    for (int i = 0; i < LABEL_FORMS; i++) {
        const char *form = self->labels.forms[i];
        if (!form || strcmp(form, slice->nodes->items[branch->node].name) == 0)
            continue;
        buffer_printf(out, " data-label%d=\"", i);
        escape_xml(out, form);
        buffer_putc(out, '"');
    }
}

static const char *box_color(const struct flame *self, const struct tree_branch *branch)
{
    if (self->is_change)
        return change_color(branch->total / branch->weight);
    return branch->depth ? self->colors[branch->node] : NEUTRAL_COLOR;
}

static void write_attribute(struct buffer *out, const char *name, double value, int decimals)
{
    buffer_putc(out, ' ');
    buffer_puts(out, name);
    buffer_puts(out, "=\"");
    buffer_fixed(out, value, 0, decimals);
    buffer_putc(out, '"');
}

/* `start` is the share of the whole that lies to the left of the box. */
static void write_box(struct buffer *out, struct flame *self, const struct tree_branch *branch,
                      double start)
{
    double span = (double)(self->width - (size_t)2 * MARGIN);
    double share = branch->weight / root_of(self)->weight;
    double x = MARGIN + start * span;
    double y = self->settings->icicle
                   ? HEADER + (double)branch->depth * ROW
                   : (double)(self->height - FOOTER) - (branch->depth + 1.0) * ROW;
    buffer_puts(out, "<g");
    write_attribute(out, "data-depth", branch->depth, 0);
    write_attribute(out, "data-start", start, 8);
    write_attribute(out, "data-share", share, 8);
    write_label_forms(out, self, branch);
    buffer_putc(out, '>');
    write_tooltip(out, self, branch);
    buffer_puts(out, "<rect");
    write_attribute(out, "x", x, 2);
    write_attribute(out, "y", y, 0);
    write_attribute(out, "width", share * span - (share * span > 3), 2);
    write_attribute(out, "height", ROW - 1, 0);
    buffer_puts(out, " rx=\"2\" fill=\"");
    buffer_puts(out, box_color(self, branch));
    buffer_puts(out, "\"/><text");
    write_attribute(out, "x", x + LABEL_INSET, 1);
    write_attribute(out, "y", y + 12.5, 1);
    buffer_putc(out, '>');
    write_label(out, self, share * span);
    buffer_puts(out, "</text></g>\n");
}

static void write_boxes(struct buffer *out, struct flame *self)
{
    buffer_puts(out, "<g id=\"boxes\">\n");
    /* By depth: where the next box starts. */
    AUTO_FREE double *starts = allocate_zeroed(self->tree.branches.count + 1, sizeof *starts);
    array_each (branch, &self->tree.branches) {
        if (root_of(self)->weight == 0)
            break;
        double start = starts[branch->depth + 1] = starts[branch->depth];
        starts[branch->depth] += branch->weight / root_of(self)->weight;
        write_box(out, self, branch, start);
    }
    buffer_puts(out, "</g>\n");
}

static void write_subtitle(struct buffer *out, const struct flame *self)
{
    const struct report *report = self->report;
    const struct slice *slice = report->slice;
    buffer_printf(out, "<text class=\"note\" x=\"%d\" y=\"52\">", MARGIN);
    escape_xml(out, slice_metric(slice)->name);
    buffer_puts(out, " · ");
    if (self->is_change)
        write_change(out, report, root_of(self));
    else
        buffer_puts(out, report_quantity(report, root_of(self)->total).text);
    if (slice->view->filtered && !self->is_change)
        buffer_printf(out, " of %s", report_quantity(report, slice->total).text);
    if (slice->view->filtered)
        buffer_puts(out, " after filters");
    style_blame(out, report);
    if (root_of(self)->weight == 0)
        buffer_puts(out, " · nothing to draw");
    if (self->settings->inverted)
        buffer_puts(out, " · inverted: functions by self cost, then their callers");
    if (self->is_change)
        buffer_puts(out, " · widths are both sides together");
    if (slice->basis == BASIS_ESTIMATED)
        buffer_puts(out, " · <tspan class=\"caution\">stacks are estimated from calls, not "
                         "measured</tspan>");
    if (self->tree.branches.count > MAX_FLAME_BOXES)
        buffer_printf(out, " · only the widest %d boxes are drawn", MAX_FLAME_BOXES);
    buffer_puts(out, "</text>\n");
}

static void write_legend(struct buffer *out, const struct flame *self)
{
    size_t y = self->height - FOOTER;
    buffer_printf(out, "<text class=\"note\" x=\"%d\" y=\"%zu\">less</text>", MARGIN, y + 40);
    for (int i = 0; i < CHANGE_COLOR_COUNT; i++)
        buffer_printf(out, "<rect x=\"%d\" y=\"%zu\" width=\"%d\" height=\"10\" fill=\"%s\"/>",
                      MARGIN + 32 + i * SWATCH, y + 31, SWATCH, change_colors[i]);
    buffer_printf(out, "<text class=\"note\" x=\"%d\" y=\"%zu\">more than the base</text>\n",
                  MARGIN + 40 + CHANGE_COLOR_COUNT * SWATCH, y + 40);
}

/* The script keeps the header and the footer in view, so they are opaque and drawn last. */
static void write_frame(struct buffer *out, const struct flame *self)
{
    buffer_printf(out,
                  "<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
                  "<text id=\"heading\" x=\"%d\" y=\"31\">",
                  HEADER - 6, MARGIN);
    const char *title = self->settings->title;
    escape_xml(out, title ? title : profile_title(self->report->slice->profile));
    buffer_puts(out, "</text>\n");
    write_subtitle(out, self);
    size_t right = self->width - MARGIN;
    size_t y = self->height - FOOTER;
    buffer_printf(
        out,
        "<g class=\"corner\" transform=\"translate(%zu)\">"
        "<text id=\"search\" class=\"button\" y=\"30\"></text>"
        "<text id=\"reset\" class=\"button\" x=\"-70\" y=\"30\"></text></g></g>\n"
        "<g id=\"footer\"><rect class=\"paper\" y=\"%zu\" width=\"100%%\" height=\"%d\"/>\n"
        "<text id=\"details\" x=\"%d\" y=\"%zu\"></text>\n"
        "<g class=\"corner\" transform=\"translate(%zu)\">"
        "<text id=\"matched\" y=\"%zu\"></text></g>\n",
        right, y, FOOTER, MARGIN, y + 20, right, y + 40);
    if (self->is_change)
        write_legend(out, self);
    buffer_puts(out, "</g>\n");
}

static void write_svg(struct buffer *out, struct flame *self)
{
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
                  "viewBox=\"0 0 %zu %zu\">\n<style><![CDATA[%s]]></style>\n"
                  "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
                  self->width, self->height, self->width, self->height, web_flame_style);
    write_boxes(out, self);
    write_frame(out, self);
    buffer_printf(out, "<script><![CDATA[\n\"use strict\";%s]]></script>\n</svg>\n",
                  web_flame_script);
}

/* The weight of what the filters keep, which is what the picture's width stands for. */
static double shown_weight(const struct slice *slice)
{
    if (!slice->view->filtered)
        return slice->scale;
    double weight = 0;
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);)
        weight += fabs(walk.value);
    return weight;
}

/* After --drop-negative, only the growth is left of a comparison. */
static bool shows_both_sides(const struct slice *slice)
{
    return slice->scale != slice->total || (slice->has_base && !slice->profile->has_base);
}

struct error *report_flame(const struct report *report, struct buffer *out)
{
    const struct flame_settings *settings = report->settings;
    struct flame self = {report, settings, .is_change = shows_both_sides(report->slice),
                         .width = settings->width ? settings->width : DEFAULT_WIDTH};
    if (self.width < MIN_WIDTH || self.width > MAX_WIDTH)
        return error_usage("--width must be from %d to %d pixels", MIN_WIDTH, MAX_WIDTH);
    if (report->slice->view->options.mean)
        return error_usage("means do not add up, so a flame graph cannot show --mean");
    double min_width = settings->min_width > 0 ? settings->min_width : DEFAULT_MIN_BOX_WIDTH;
    call_tree_init(&self.tree, report->slice,
                   &(struct call_tree_options){
                       .inverted = settings->inverted,
                       .by_name = !settings->inverted,
                       .thinnest = shown_weight(report->slice) * min_width / (double)self.width,
                       .max_branches = MAX_FLAME_BOXES,
                   });
    AUTO_FREE id_array nodes = {0};
    size_t depth = 0;
    array_each (branch, &self.tree.branches) {
        depth = MAX(depth, branch->depth);
        if (branch->depth)
            array_push(&nodes, branch->node);
    }
    self.height = HEADER + (depth + 1) * ROW + FOOTER;
    short_names_init(&self.names, report->slice, IDS_OF(&nodes), 0);
    AUTO_FREE const char **colors = allocate_zeroed(report->slice->nodes->count, sizeof *colors);
    array_each (node, &nodes)
        if (!colors[*node])
            colors[*node] = node_color(report->slice, *node);
    self.colors = colors;
    write_svg(out, &self);
    short_names_deinit(&self.names);
    box_labels_deinit(&self.labels);
    call_tree_deinit(&self.tree);
    buffer_deinit(&self.scratch);
    return NULL;
}
