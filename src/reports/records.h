/*
 * The one emitter of machine formats. A report names its columns and yields rows of fields; this
 * writes them as JSON or CSV. docs/json.md describes the result.
 *
 *     struct records records;
 *     records_begin(&records, report, out, (struct records_layout){"name,module,file,self"});
 *     records_list(&records, "rows");
 *     records_row(&records);
 *     records_node(&records, node);
 *     records_value(&records, "self", cost);
 *     records_close(&records);
 *     records_end(&records);
 *
 * JSON gets everything. CSV gets a line for each row, of the fields that are columns. Strings must
 * last until their row is closed.
 */
#pragma once

#include "reports/report.h"

struct records_layout {
    const char *columns; /* "name,module,file" */
    const char *detail;  /* a list inside each row, whose items are the lines of the CSV; or NULL */
    const string_array *series; /* more columns, for the values of records_series(); or NULL */
    const double *total;        /* if it is not the slice's */
};

enum field_kind {
    FIELD_NULL,
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_COUNT,
    FIELD_INTEGER,
    FIELD_WORD,
    FIELD_ADDRESS,
    FIELD_PATH
};

struct record_field {
    enum field_kind kind;
    union {
        const char *text;
        double number;
        uint64_t count;
        int64_t integer;
        const string_array *path;
    };
};

enum { MAX_RECORD_COLUMNS = 24, MAX_RECORD_DEPTH = 8 };

struct records {
    const struct report *report;
    struct buffer *out;
    struct records_layout layout;
    bool is_flat; /* CSV: a report whose rows do not flatten by themselves may yield others */
    bool wraps;

    struct record_level {
        char closer;
        int indent; /* of a list's items; 0 keeps them on one line */
        size_t count;
        bool is_tabled; /* its fields can be columns */
    } levels[MAX_RECORD_DEPTH];
    size_t depth;

    struct record_column {
        struct text name;
        struct record_field value;
        size_t depth; /* of the row that gave the value */
    } columns[MAX_RECORD_COLUMNS];
    size_t column_count;
    const double *series;
};

/* Starts with the schema, metric, unit, total and basis. */
void records_begin(struct records *records, const struct report *report, struct buffer *out,
                   struct records_layout layout);
/* Closes whatever is open, and adds the warnings. */
void records_end(struct records *records);

/* Each of these lasts until records_close(). */
void records_list(struct records *records, const char *key);
/* A list inside a row. Its items start lines with this indent, or share one if it is 0. */
void records_inner_list(struct records *records, const char *key, int indent);
void records_row(struct records *records);
void records_object(struct records *records, const char *key);
void records_close(struct records *records);
/* Starts a new line before the next field. */
void records_wrap(struct records *records);

/* NULL, what is not finite and what is not known are `null`, or an empty cell. */
void records_text(struct records *records, const char *key, const char *text);
void records_number(struct records *records, const char *key, double number);
/* A value of the slice's metric, in seconds, bytes or counts. */
void records_value(struct records *records, const char *key, double value);
void records_count(struct records *records, const char *key, bool is_known, uint64_t count);
void records_calls(struct records *records, const char *key, bool is_known, call_sum calls);
void records_flag(struct records *records, const char *key, bool flag);
void records_address(struct records *records, const char *key, uint64_t address);
/* A list in JSON, and one cell with semicolons in CSV. */
void records_strings(struct records *records, const char *key, const string_array *strings);
/* One value of the metric for each name in the layout's `series`. */
void records_series(struct records *records, const char *key, const double *values);

/* The fields name, module, file and, where there is one, line. */
void records_node(struct records *records, const struct node *node);
/* The fields self, total, calls and, where they apply, recursive_calls and cycle. */
void records_cost(struct records *records, const struct cost *cost);
/* The fields key, value and, for a number that has one, unit. */
void records_label(struct records *records, const struct label *label);
