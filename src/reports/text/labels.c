#include "reports/text/labels.h"

#include <math.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/abridge.h"
#include "reports/records.h"
#include "reports/style.h"

enum { TEXT_VALUES = 20, MIN_VALUE_WIDTH = 11, PERCENT_WIDTH = 8, BAR_WIDTH = 10 };

struct label_totals {
    const struct label *labels;
    bool by_name;
    double shown;
    double *of_label;
    /* A key goes by the id of its first label. A sample with two of its values counts once. */
    uint32_t *key_of_label;
    double *of_key;
    id_array order; /* by key, then heaviest first */
};

static int by_key_then_total(const void *context, uint32_t a, uint32_t b)
{
    const struct label_totals *totals = context;
    const struct label *left = &totals->labels[a];
    const struct label *right = &totals->labels[b];
    int order = strcmp(left->key, right->key);
    if (!order && !totals->by_name)
        order = COMPARE(fabs(totals->of_label[b]), fabs(totals->of_label[a]));
    if (!order)
        order = strcmp(left->text ? left->text : "", right->text ? right->text : "");
    return order ? order : COMPARE(left->number, right->number);
}

static void add_sets(struct label_totals *totals, const struct slice *slice)
{
    const struct sequences *sets = &slice->profile->label_sets;
    AUTO_FREE double *of_set = allocate_zeroed(sequences_count(sets) + 1, sizeof *of_set);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        of_set[slice->samples->rows.items[walk.row].labels] += walk.value;
        totals->shown += walk.value;
    }
    AUTO_FREE uint32_t *last_set = ids_create(slice->profile->labels.count);
    for (uint32_t set = 0; set < sequences_count(sets); set++) {
        struct ids labels = sequences_get(sets, set);
        for (size_t i = 0; i < labels.count; i++) {
            uint32_t key = totals->key_of_label[labels.items[i]];
            totals->of_label[labels.items[i]] += of_set[set];
            totals->of_key[key] += last_set[key] == set ? 0 : of_set[set];
            last_set[key] = set;
        }
    }
}

static void divide_by_counts(struct label_totals *totals, const struct slice *slice)
{
    size_t count = slice->profile->labels.count;
    AUTO_FREE double *of_label = allocate_zeroed(count, sizeof *of_label);
    AUTO_FREE double *of_key = allocate_zeroed(count, sizeof *of_key);
    AUTO(slice_deinit) struct slice counting;
    slice_init_like(&counting, slice, mean_count_metric(slice));
    add_sets(&(struct label_totals){.of_label = of_label,
                                    .key_of_label = totals->key_of_label,
                                    .of_key = of_key},
             &counting);
    for (size_t id = 0; id < count; id++)
        totals->of_label[id] = mean_per_count(totals->of_label[id], of_label[id]);
}

static void totals_init(struct label_totals *totals, const struct report *report)
{
    size_t count = report->slice->profile->labels.count;
    *totals = (struct label_totals){.labels = report->slice->profile->labels.items,
                                    .by_name = report->options->sort == SORT_NAME,
                                    .of_label = allocate_zeroed(count, sizeof(double)),
                                    .key_of_label = ids_create(count),
                                    .of_key = allocate_zeroed(count, sizeof(double))};
    AUTO(map_deinit) struct map keys = {0};
    for (uint32_t id = 0; id < count; id++) {
        uint32_t *first = map_slot(&keys, (uintptr_t)totals->labels[id].key);
        totals->key_of_label[id] = *first = MIN(*first, id);
    }
    add_sets(totals, report->slice);
    if (report->slice->view->options.mean)
        divide_by_counts(totals, report->slice);
    for (uint32_t id = 0; id < count; id++)
        if (totals->of_label[id] != 0)
            array_push(&totals->order, id);
    sort_ids(totals->order.items, totals->order.count, by_key_then_total, totals);
}

static void totals_deinit(struct label_totals *totals)
{
    free(totals->of_label);
    free(totals->key_of_label);
    free(totals->of_key);
    free(totals->order.items);
}

/* Takes the labels of the first key in `rest`. */
static struct ids take_key(const struct label_totals *totals, struct ids *rest)
{
    struct ids taken = {rest->items, 1};
    while (taken.count < rest->count &&
           totals->key_of_label[taken.items[taken.count]] == totals->key_of_label[taken.items[0]])
        taken.count++;
    *rest = (struct ids){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

static void write_row(struct buffer *out, const struct report *report, int width, double value,
                      const char *name, enum style style)
{
    const struct report_options *options = report->options;
    style_cell(out, options, style, report_quantity(report, value).text, width);
    style_cell(out, options, style, percent_format(value, report_whole(report)).text,
               PERCENT_WIDTH);
    buffer_putc(out, ' ');
    style_bar(out, options, value / report_whole(report), BAR_WIDTH);
    buffer_puts(out, "  ");
    style_text(out, options, style, name);
    buffer_putc(out, '\n');
}

static void write_key(struct buffer *out, const struct report *report,
                      const struct label_totals *totals, struct ids labels, int width)
{
    buffer_putc(out, '\n');
    style_text(out, report->options, STYLE_BOLD, totals->labels[labels.items[0]].key);
    buffer_putc(out, '\n');

    size_t count = report_row_count(report->options, labels.count, TEXT_VALUES);
    double rest = 0;
    for (size_t i = 0; i < labels.count; i++) {
        AUTO_FREE char *value = i < count ? label_format(&totals->labels[labels.items[i]]) : NULL;
        if (value)
            write_row(out, report, width, totals->of_label[labels.items[i]], value, STYLE_PLAIN);
        else
            rest += totals->of_label[labels.items[i]];
    }
    AUTO_FREE char *more = string_format("… %zu more; -n 0 shows all", labels.count - count);
    if (report->slice->view->options.mean) { /* means do not add up to a rest */
        if (count < labels.count)
            buffer_printf(out, "  %s\n", more);
        return;
    }
    if (count < labels.count)
        write_row(out, report, width, rest, more, STYLE_DIM);
    double without = totals->shown - totals->of_key[totals->key_of_label[labels.items[0]]];
    if (fabs(without) > report->slice->scale * 1e-12)
        write_row(out, report, width, without, "(without this label)", STYLE_DIM);
}

void describe_label(struct buffer *out, const struct label *label, size_t limit)
{
    AUTO_FREE char *number = label->text ? NULL : label_format(label);
    abridge(out, label->key, limit);
    buffer_putc(out, '=');
    abridge(out, number ? number : label->text, limit);
}

static void write_records(struct buffer *out, const struct report *report,
                          const struct label_totals *totals)
{
    struct records records;
    records_begin(&records, report, out, (struct records_layout){"key,value,unit,total"});
    records_list(&records, "rows");
    for (struct ids rest = IDS_OF(&totals->order); rest.count;) {
        struct ids labels = take_key(totals, &rest);
        for (size_t i = 0; i < report_row_count(report->options, labels.count, 0); i++) {
            records_row(&records);
            records_label(&records, &totals->labels[labels.items[i]]);
            records_value(&records, "total", totals->of_label[labels.items[i]]);
            records_close(&records);
        }
    }
    records_end(&records);
}

struct error *report_labels(const struct report *report, struct buffer *out)
{
    AUTO(totals_deinit) struct label_totals totals;
    totals_init(&totals, report);
    if (wants_records(report->options)) {
        write_records(out, report, &totals);
    } else {
        style_heading(out, report);
        int width = column_width(MIN_VALUE_WIDTH, report_quantity(report, report_whole(report)));
        for (struct ids rest = IDS_OF(&totals.order); rest.count;)
            write_key(out, report, &totals, take_key(&totals, &rest), width);
        if (!totals.order.count)
            buffer_puts(out, "  No sample has a label.\n");
    }
    return NULL;
}
