/*
 * What DTrace's aggregations and bpftrace's maps share: a record is some keys and a value. A key
 * can be a stack, and a record can have the kernel's and the user's.
 */
#pragma once

#include "formats/format.h"

/* Zero it and set `input` and `profile` to begin. */
struct stack_records {
    const struct input *input;
    struct profile *profile;
    id_array depths; /* as in formats/cut_stacks.h */
    bool has_threads;

    /* Of the record being read. */
    id_array stack;    /* leaf first */
    size_t last_start; /* where in it the last of its stacks starts */
    bool is_open;      /* that one can take more frames */
    bool is_kernel[2]; /* the outermost frame of the one before the last, and of the last */
    id_array labels;
    const char *text_key; /* the last that is no number */
    size_t text_key_count;
};

void records_deinit(struct stack_records *records);

/* MODULE`FUNCTION+OFFSET@FILE:LINE; any part can be empty. */
struct printed_frame {
    struct text module, function, file;
    uint32_t line;
};

void records_add_frame(struct stack_records *records, struct printed_frame frame);
void records_end_stack(struct stack_records *records);
void records_add_key(struct stack_records *records, struct text key);
/* Ends the record. With NO_ID for the metric, it is left out. */
void records_add_value(struct stack_records *records, uint32_t metric, double value);
/* `lost` counts the events that the tool said it dropped. */
MUST_USE struct error *records_finish(struct stack_records *records, const struct lines *lines,
                                      uint32_t usual_depth_limit, double lost);

/* The count of a histogram's row: the number just before its bar, or the one after it. */
bool parse_histogram_row(struct text line, double *count);
/* Whether the text is nothing but a whole number. */
bool parse_value(struct text text, double *value);
/* Cuts "+OFFSET" from the end of a name. */
struct text without_offset(struct text name);
