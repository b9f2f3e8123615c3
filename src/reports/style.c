#include "reports/style.h"

#include <math.h>
#include <stdio.h>

#include "analysis/compare/sides.h"
#include "base/escape.h"

void style_begin(struct buffer *out, const struct report_options *options, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "",       [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",
        [STYLE_HOT] = "\033[31m", [STYLE_WARM] = "\033[33m", [STYLE_COOL] = "\033[36m",
    };
    if (options->color)
        buffer_puts(out, codes[style]);
}

void style_end(struct buffer *out, const struct report_options *options, enum style style)
{
    if (options->color && style != STYLE_PLAIN)
        buffer_puts(out, "\033[0m");
}

void style_text(struct buffer *out, const struct report_options *options, enum style style,
                const char *text)
{
    style_begin(out, options, style);
    escape_plain(out, text);
    style_end(out, options, style);
}

void style_cell(struct buffer *out, const struct report_options *options, enum style style,
                const char *text, int width)
{
    ptrdiff_t used = (ptrdiff_t)display_width(text_of(text));
    buffer_repeat(out, ' ', width - used);
    style_begin(out, options, style);
    buffer_puts(out, text);
    style_end(out, options, style);
    buffer_repeat(out, ' ', -width - used);
}

void style_bar(struct buffer *out, const struct report_options *options, double share, int width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int length = isfinite(share) ? (int)ceil(MIN(fabs(share), 1) * width * 8 - 1e-9) : 0;
    enum style style = share >= 0.5 ? STYLE_HOT : STYLE_WARM;
    if (share < 0)
        style = STYLE_COOL;
    style_begin(out, options, style);
    for (int left = length; left > 0; left -= 8)
        buffer_puts(out, eighths[MIN(left, 8)]);
    style_end(out, options, style);
    buffer_repeat(out, ' ', width - (length + 7) / 8);
}

int column_width(int width, struct quantity cell)
{
    int needed = (int)display_width(text_of(cell.text)) + 2;
    return MAX(width, needed);
}

size_t columns_left(const struct report_options *options, size_t used)
{
    return options->width ? MAX(options->width, used + 1) - used : 0;
}

void style_title(struct buffer *out, const struct report *report)
{
    style_text(out, report->options, STYLE_BOLD, profile_title(report->slice->profile));
    buffer_puts(out, report->slice->view->options.mean ? " · mean " : " · ");
    escape_plain(out, slice_metric(report->slice)->name);
}

static void add_count(struct buffer *out, double count, const char *noun)
{
    buffer_printf(out, " · %s %s%s", quantity_format(count, UNIT_COUNT, NULL).text, noun,
                  count == 1 ? "" : "s");
}

static void add_amounts(struct buffer *out, const struct report *report)
{
    const struct slice *slice = report->slice;
    const struct profile *profile = slice->profile;
    if (slice->has_base) {
        buffer_printf(out, " · %s net · shares of the old total, %s",
                      signed_quantity(report, slice->total).text,
                      report_quantity(report, slice->whole).text);
        return;
    }
    if (slice_is_change(slice)) { /* percentages are of all that changed */
        buffer_printf(out, " · %s net, of %s changed", report_quantity(report, slice->total).text,
                      report_quantity(report, slice->scale).text);
        return;
    }
    buffer_printf(out, " · %s total", report_quantity(report, slice->total).text);

    uint32_t counted = profile_sample_metric(profile, slice->metric);
    if (counted != NO_ID && counted != slice->metric)
        add_count(out, round(samples_total(&profile->samples, counted)), "sample");
    if (profile->kind == PROFILE_HEAP && profile->period > 0)
        buffer_printf(out, " · sampled every %s",
                      quantity_format(profile->period, UNIT_BYTES, NULL).text);
    else if (profile->kind == PROFILE_HEAP)
        add_count(out, (double)sequences_count(&profile->samples.stacks), "stack");
    if (profile->origin_count > 1)
        buffer_printf(out, " · %zu profiles", profile->origin_count);
}

void style_blame(struct buffer *out, const struct report *report)
{
    if (report->slice->view->is_wrapper)
        buffer_puts(out, " · wrappers charged to callers");
}

void style_heading(struct buffer *out, const struct report *report)
{
    style_title(out, report);
    const struct timeline *timeline = &report->slice->profile->timeline;
    if (timeline->is_cut && timeline->end > timeline->begin)
        buffer_printf(out, " · %g..%g s", (double)timeline->begin / 1e9,
                      (double)timeline->end / 1e9);
    add_amounts(out, report);
    if (report->slice->basis == BASIS_ESTIMATED)
        buffer_puts(out, " · totals estimated");
    style_blame(out, report);
    buffer_putc(out, '\n');
}

const char *granularity_name(enum granularity granularity)
{
    static const char *const names[] = {"function", "line",   "file", "module",
                                        "address",  "thread", "pool", "process"};
    return names[granularity];
}

struct quantity calls_format(const struct cost *cost)
{
    struct quantity result = {""};
    if (!cost->has_calls)
        return result;
    result = quantity_format((double)cost->calls, UNIT_COUNT, NULL);
    size_t length = strlen(result.text);
    if (cost->recursive_calls) {
        struct quantity recursive =
            quantity_format((double)cost->recursive_calls, UNIT_COUNT, NULL);
        if (snprintf(result.text + length, sizeof result.text - length, "%s%s",
                     cost->recursive_calls > 0 ? "+" : "", recursive.text) < 0)
            result.text[length] = '\0';
    }
    return result;
}

static struct quantity with_sign(struct quantity plain, double value)
{
    struct quantity result;
    snprintf(result.text, sizeof result.text, "+%.38s", plain.text);
    return value > 0 ? result : plain;
}

struct quantity signed_quantity(const struct report *report, double value)
{
    return with_sign(report_quantity(report, value), value);
}

struct quantity signed_count(double count)
{
    return with_sign(quantity_format(count, UNIT_COUNT, NULL), count);
}

struct quantity signed_percent(double part, double whole)
{
    return with_sign(percent_format(part, whole), whole != 0 ? part : 0);
}

const char *total_name(const struct slice *slice)
{
    return slice->basis == BASIS_ESTIMATED ? "~total" : "total";
}
