/* The words that every form of a comparison shares. */
#pragma once

#include "analysis/compare/diff.h"
#include "reports/report.h"

/* "+12.5%" of the row's own old value, or "new" or "gone". */
struct quantity change_percent(const struct change *change);
/* Where the intervals come from, and how far to trust them. */
const char *diff_noise_sentence(const struct diff *diff);
/* "pass", "regression" or "inconclusive". */
const char *verdict_name(enum verdict verdict);
/* "renamed", "inlined", "split", "merged" or "moved". */
const char *move_kind_name(enum move_kind kind);

/* Sentences about a comparison. All but the names is free of markup and control characters. */
struct wording {
    const struct report *report;
    const struct diff *diff;
    struct buffer *out;
    void (*write_name)(struct buffer *out, const char *name);
};

/* "handle calls parse 200,000 times, was 100,000 (+8,300,000)" */
void word_cause(const struct wording *wording, const struct cause *cause);
/* "parse was inlined into handle and audit (16,200,000)" */
void word_move(const struct wording *wording, const struct move *move);
void word_reason(const struct wording *wording, const struct gate *gate);
/* The same, not escaped; the caller frees it. */
NEVER_NULL char *verdict_reason(const struct report *report, const struct diff *diff,
                                const struct gate *gate);
