/* The words that every form of a comparison shares. */
#include <math.h>
#include <stdio.h>

#include "reports/style.h"
#include "reports/text/diff.h"

struct quantity change_percent(const struct change *change)
{
    struct quantity result = {"0.0%"};
    if (change->old == change->new)
        return result;
    if (change->old == 0)
        return (struct quantity){"new"};
    if (change->new == 0)
        return (struct quantity){"gone"};
    snprintf(result.text, sizeof result.text, "%+.1f%%",
             100 * (change->new - change->old) / fabs(change->old));
    return result;
}

const char *diff_noise_sentence(const struct diff *diff)
{
    static const char *const sentences[] = {
        [NOISE_BETWEEN_RUNS] = "Intervals come from the variation between runs, and hold for all "
                               "rows at once.",
        [NOISE_SAMPLING] = "With one run a side, intervals show only sampling error, which "
                           "understates the noise; record several with --runs.",
        [NOISE_NONE] = "These profiles are exact, so there is no sampling error.",
        [NOISE_UNKNOWN] = "These profiles do not count their samples, so one run a side says "
                          "nothing about noise; record several.",
    };
    return sentences[diff->noise];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "regression", "inconclusive"};
    return names[verdict];
}

static void explain_regression(struct buffer *out, const struct report *report,
                               const struct diff *diff, const struct gate *gate)
{
    const struct change *culprit = gate->culprit;
    size_t count = 0;
    array_each (row, &diff->rows)
        count += change_exceeds(row, gate->limit);
    double plain = culprit->new - culprit->old;
    buffer_printf(out, "%s grew by %s",
                  culprit->node == NO_ID ? "the total"
                                         : report->slice->nodes->items[culprit->node].name,
                  report_quantity(report, culprit->estimate).text);
    if (fabs(culprit->estimate - plain) > 0.005 * plain)
        buffer_puts(out, " at equal machine speed");
    if (diff->total.old != 0)
        buffer_printf(out, ", %s of the old total; the limit is %.4g%%",
                      percent_format(culprit->estimate, fabs(diff->total.old)).text,
                      100 * gate->allowed);
    if (count > 1)
        buffer_printf(out, " (%zu %ss are over it)", count,
                      granularity_name(report->slice->nodes->granularity));
}

static void explain_doubt(struct buffer *out, const struct diff *diff, const struct gate *gate)
{
    if (diff->total.old == 0 || diff->total.new == 0) {
        buffer_printf(out, "the %s side has no samples", diff->total.old == 0 ? "old" : "new");
        return;
    }
    if (isfinite(gate->ruled_out))
        buffer_printf(out, "these runs rule out growth of over %s of the old total, but not %.4g%%",
                      percent_format(gate->ruled_out, fabs(diff->total.old)).text,
                      100 * gate->allowed);
    else
        buffer_puts(out, "the noise is unknown");
    if (gate->runs_needed > 0)
        buffer_printf(out, "; %s %s runs a side are needed",
                      diff->noise == NOISE_BETWEEN_RUNS ? "about" : "at least",
                      quantity_format(gate->runs_needed, UNIT_COUNT, NULL).text);
}

char *verdict_reason(const struct report *report, const struct diff *diff, const struct gate *gate)
{
    struct buffer reason = {0};
    if (gate->verdict == VERDICT_REGRESSION)
        explain_regression(&reason, report, diff, gate);
    else if (gate->verdict == VERDICT_INCONCLUSIVE)
        explain_doubt(&reason, diff, gate);
    else
        buffer_printf(&reason, "neither the total nor any %s grew by over %.4g%% of the old total",
                      granularity_name(report->slice->nodes->granularity), 100 * gate->allowed);
    return buffer_release(&reason);
}
