/* Says once what an exported file could not hold. */
#pragma once

#include "export/writer.h"

enum loss {
    LOSS_STACKS = 1 << 0,
    LOSS_UNIT = 1 << 1,
    LOSS_OTHER_METRICS = 1 << 2,
    LOSS_LABELS = 1 << 3,
    LOSS_MODULES = 1 << 4,
    LOSS_LINES = 1 << 5,
    LOSS_INLINING = 1 << 6,
    LOSS_CALL_COUNTS = 1 << 7,
    LOSS_ESTIMATE_MARK = 1 << 8,
    /* The writer sets these two only if it met any. */
    LOSS_FRACTIONS = 1 << 9,
    LOSS_NEGATIVE_VALUES = 1 << 10,

    /* Of a format that holds one value for each stack of function names. */
    LOSSES_OF_PLAIN_STACKS = LOSS_OTHER_METRICS | LOSS_LABELS | LOSS_MODULES | LOSS_LINES |
                             LOSS_INLINING | LOSS_CALL_COUNTS,
};

/* Notes those of `losses` that the snapshot had, and whether its stacks had to be estimated. */
void note_losses(const struct export_job *job, const struct profile *snapshot, const char *format,
                 unsigned losses);

/* Sets negative values to 0, and returns LOSS_NEGATIVE_VALUES if there were any. */
unsigned drop_negative_values(double_array *values);
