#include "compat/pprof/values.h"

#include <math.h>
#include <stdio.h>

#include "base/containers/sort.h"

const char *pprof_unit(const struct pprof_report *report)
{
    const struct metric *metric = slice_metric(&report->selection->slice);
    if (metric->unit == UNIT_BYTES)
        return report->layout->show_bytes ? "B" : "MB";
    if (metric->unit == UNIT_NANOSECONDS)
        return "seconds";
    return text_ends_with(text_of(metric->name), "_objects") ? "objects" : "samples";
}

static struct quantity fixed(double value, int decimals, const char *suffix)
{
    struct quantity result;
    if (fabs(value) < 1e30)
        snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value, suffix);
    else
        snprintf(result.text, sizeof result.text, "%g%s", value, suffix);
    return result;
}

struct quantity pprof_integer(double value)
{
    return fixed(trunc(value) + 0.0, 0, "");
}

struct quantity pprof_quantity(const struct pprof_report *report, double value)
{
    enum unit unit = slice_metric(&report->selection->slice)->unit;
    if (unit == UNIT_BYTES && !report->layout->show_bytes)
        return fixed(value / (1 << 20), 1, "");
    return unit == UNIT_NANOSECONDS ? fixed(value / 1e9, 3, "") : pprof_integer(value);
}

struct quantity pprof_cell(const struct pprof_report *report, double value)
{
    return value == 0 ? (struct quantity){"."} : pprof_quantity(report, value);
}

struct quantity pprof_percent(double part, double whole)
{
    if (whole != 0)
        return fixed(part * 100 / whole, 1, "%");
    if (part == 0)
        return (struct quantity){"nan"};
    return part > 0 ? (struct quantity){"+inf"} : (struct quantity){"-inf"};
}

struct ranking {
    const struct pprof_table *table;
    enum pprof_order order;
};

static double rank_of(const struct ranking *ranking, uint32_t key)
{
    const struct site_cost *cost = &ranking->table->costs[key];
    if (ranking->order == PPROF_BY_FLAT)
        return cost->self;
    return ranking->order == PPROF_BY_CUMULATIVE ? cost->total : fabs(cost->total);
}

static int by_rank(const void *context, uint32_t a, uint32_t b)
{
    const struct ranking *ranking = context;
    const struct pprof_keys *keys = &ranking->table->keys;
    int order = COMPARE(rank_of(ranking, b), rank_of(ranking, a));
    return order ? order : strcmp(pprof_key_text(keys, a), pprof_key_text(keys, b));
}

void pprof_table_init(struct pprof_table *table, const struct pprof_report *report,
                      enum pprof_order order)
{
    *table = (struct pprof_table){0};
    pprof_keys_init(&table->keys, &report->selection->names, report->layout->granularity,
                    report->layout->show_addresses);
    size_t count = pprof_key_count(&table->keys);
    table->costs = site_costs(&report->selection->slice, table->keys.of_frame, count);
    for (uint32_t key = 0; key < count; key++) {
        table->flat += table->costs[key].self;
        if (table->costs[key].self != 0 || table->costs[key].total != 0)
            array_push(&table->order, key);
    }
    sort_ids(table->order.items, table->order.count, by_rank, &(struct ranking){table, order});
}

void pprof_table_deinit(struct pprof_table *table)
{
    pprof_keys_deinit(&table->keys);
    free(table->costs);
    free(table->order.items);
}
