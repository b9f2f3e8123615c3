/* Values as the Perl tools print them, and the table of keys that their text and graph share. */
#pragma once

#include "analysis/code/site_costs.h"
#include "compat/pprof/reports.h"

/* "samples", "MB", "B", "objects" or "seconds". */
const char *pprof_unit(const struct pprof_report *report);
struct quantity pprof_quantity(const struct pprof_report *report, double value);
/* The same, but "." for zero. */
struct quantity pprof_cell(const struct pprof_report *report, double value);
/* Truncated, in samples, bytes or nanoseconds. */
struct quantity pprof_integer(double value);
struct quantity pprof_percent(double part, double whole);

struct pprof_table {
    struct pprof_keys keys;
    struct site_cost *costs; /* by key */
    double flat;             /* their sum, which percentages are of */
    id_array order;          /* the keys that have a value */
};

enum pprof_order { PPROF_BY_FLAT, PPROF_BY_CUMULATIVE, PPROF_BY_MAGNITUDE };

void pprof_table_init(struct pprof_table *table, const struct pprof_report *report,
                      enum pprof_order order);
void pprof_table_deinit(struct pprof_table *table);
