/* The names that profiles and users give to units, and values as people read them. */
#pragma once

#include "model/profile.h"

struct unit_name {
    const char *symbol; /* "ms", "MiB" */
    enum unit unit;
    double size; /* in nanoseconds or bytes */
};

/* Accepts "ms", "milliseconds", "kb", "KiB" and the like. Sizes are powers of 1024. Else NULL. */
const struct unit_name *unit_named(struct text name);

/* "seconds", "bytes" or "count": the unit of JSON and CSV, and the value in it. */
const char *unit_exported_name(enum unit unit);
double unit_exported_value(enum unit unit, double value);

/* A short string, returned by value. */
struct quantity {
    char text[40];
};

/* "340 ms", "3.00 MiB" or "12,345": in `fixed` if that is of the same kind, else in what fits. */
struct quantity quantity_format(double value, enum unit unit, const struct unit_name *fixed);
/* "23.9%"; "-" if `whole` is 0. */
struct quantity percent_format(double part, double whole);

/* A label's value: its text, or its number and unit. The caller frees it. */
NEVER_NULL char *label_format(const struct label *label);
