/*
 * What the user should know beside the result. A warning has a stable code (docs/warnings.md),
 * appears in JSON and fails --strict. A note has no code and only informs. Both are one line that
 * says what is wrong and what to do. A zeroed list is empty; a list belongs to one thread.
 */
#pragma once

#include "base/containers/array.h"
#include "base/containers/string_pool.h"

/* A test holds docs/warnings.md to this table. */
#define EACH_WARNING(X)                   \
    X(TRUNCATED, "truncated")             \
    X(SKIPPED_LINES, "skipped-lines")     \
    X(SKIPPED_FILE, "skipped-file")       \
    X(HOST_FAILED, "host-failed")         \
    X(UNSUPPORTED, "unsupported")         \
    X(BINARY_MISSING, "binary-missing")   \
    X(BINARY_MISMATCH, "binary-mismatch") \
    X(NO_SYMBOLS, "no-symbols")           \
    X(UNMAPPED, "unmapped")               \
    X(REBASED, "rebased")                 \
    X(NO_SAMPLES, "no-samples")           \
    X(NO_STACKS, "no-stacks")             \
    X(EXCESS_COST, "excess-cost")         \
    X(FEW_SAMPLES, "few-samples")         \
    X(RATE_UNKNOWN, "rate-unknown")       \
    X(SATURATED, "saturated")             \
    X(THREADS, "threads")                 \
    X(CUT_STACKS, "cut-stacks")           \
    X(LOW_COVERAGE, "low-coverage")       \
    X(LOST_SAMPLES, "lost-samples")

#define WARNING_CONSTANT(constant, code) WARN_##constant,
enum warning_code { NOTE, EACH_WARNING(WARNING_CONSTANT) WARNING_CODE_COUNT };

/* Such as "lost-samples"; NULL for NOTE. */
const char *warning_code_name(enum warning_code code);

/* Whether it is about the data itself, and so stays with the profile when that is saved. */
static inline bool warning_is_saved(enum warning_code code)
{
    return code == WARN_CUT_STACKS || code == WARN_LOW_COVERAGE || code == WARN_LOST_SAMPLES;
}

struct warning {
    enum warning_code code;
    const char *message;
};

struct warnings {
    ARRAY(struct warning) list;
    struct string_pool messages; /* a message is kept only once */
};

void warnings_deinit(struct warnings *warnings);
PRINTF(3)
void warnings_add(struct warnings *warnings, enum warning_code code, const char *format, ...);
PRINTF(2) void warnings_note(struct warnings *warnings, const char *format, ...);
void warnings_append(struct warnings *warnings, const struct warnings *more);
bool warnings_contain(const struct warnings *warnings, enum warning_code code);
/* Whether there is more than notes. */
bool warnings_any(const struct warnings *warnings);
