/* The pieces that JSON and CSV reports share. docs/json.md describes the result. */
#pragma once

#include "reports/report.h"

/* A number with no more digits than it has. */
void write_number(struct buffer *out, double value);
/* A value of the view's metric, in seconds, bytes or counts. */
void write_value(struct buffer *out, const struct view *view, double value);

/* Opens the object, with schema, metric, unit, total and basis. */
void json_begin(struct buffer *out, const struct view *view);
/* Adds the warnings and closes it. */
void json_end(struct buffer *out, const struct warnings *warnings);

/* `, "key": ` */
void json_key(struct buffer *out, const char *key);
/* Starts item `index` of an array, on a line of its own. */
void json_item(struct buffer *out, size_t index);
/* The fields name, module, file and, where there is one, line. They come first in an object. */
void json_node(struct buffer *out, const struct node *node);
/* The fields self, total, calls and, where they apply, recursive_calls and cycle. */
void json_cost(struct buffer *out, const struct view *view, const struct cost *cost);

/* The cells name, module, file. */
void csv_node(struct buffer *out, const struct node *node);
