#include "reports/text/diff_wording.h"

#include <math.h>
#include <stdio.h>

#include "reports/style.h"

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

const char *move_kind_name(enum move_kind kind)
{
    static const char *const names[] = {"renamed", "inlined", "split", "merged", "moved"};
    return names[kind];
}

static const char *name_of(const struct wording *self, uint32_t node)
{
    return self->report->slice->nodes->items[node].name;
}

/* `node`, and what it was called before. */
static void word_node(const struct wording *self, uint32_t node)
{
    self->write_name(self->out, name_of(self, node));
    array_each (move, &self->diff->moves.list) {
        if (move->kind != MOVE_RENAMED || move->to.items[0] != node)
            continue;
        buffer_puts(self->out, " (formerly ");
        self->write_name(self->out, name_of(self, move->from.items[0]));
        buffer_putc(self->out, ')');
    }
}

static struct quantity count_format(double count)
{
    return quantity_format(count, UNIT_COUNT, NULL);
}

/* That a function is under `main`, which alone calls it, says nothing. */
static bool is_telling_caller(const struct wording *self, const struct cause *cause)
{
    return cause->caller != NO_ID &&
           (strcmp(name_of(self, cause->caller), "main") != 0 ||
            groups_get(&self->diff->moves.joined.edges_in, cause->node).count > 1);
}

void word_cause(const struct wording *self, const struct cause *cause)
{
    struct buffer *out = self->out;
    const struct paired_graph *graph = &self->diff->moves.joined;
    if (cause->is_more_calls) {
        word_node(self, cause->caller);
        buffer_puts(out, " calls ");
        word_node(self, cause->node);
        buffer_printf(out, " %s time%s, was %s (%s)", count_format(cause->calls.new).text,
                      cause->calls.new == 1 ? "" : "s", count_format(cause->calls.old).text,
                      signed_quantity(self->report, cause->amount).text);
        return;
    }
    word_node(self, cause->node);
    if (is_telling_caller(self, cause)) {
        buffer_puts(out, ", under ");
        word_node(self, cause->caller);
        buffer_putc(out, ',');
    }
    buffer_printf(out, " %s %s",
                  is_new(graph->nodes[cause->node].total) ? "is new, with" : "grew by",
                  report_quantity(self->report, cause->amount).text);
    if (graph->has_calls && cause->calls.old != 0)
        buffer_puts(out, " in its own code");
}

/* "a, b, c and 4 more" */
static void word_nodes(const struct wording *self, const id_array *nodes)
{
    enum { MOST_NAMED = 3 };
    size_t named = nodes->count > MOST_NAMED + 1 ? MOST_NAMED : nodes->count;
    for (size_t i = 0; i < named; i++) {
        buffer_puts(self->out, !i ? "" : i + 1 == nodes->count ? " and " : ", ");
        self->write_name(self->out, name_of(self, nodes->items[i]));
    }
    if (named < nodes->count)
        buffer_printf(self->out, " and %zu more", nodes->count - named);
}

void word_move(const struct wording *self, const struct move *move)
{
    if (move->kind == MOVE_OTHER)
        buffer_puts(self->out, "cost moved from ");
    word_nodes(self, &move->from);
    if (move->kind != MOVE_OTHER)
        buffer_printf(self->out, " %s %s", move->from.count == 1 ? "was" : "were",
                      move_kind_name(move->kind));
    buffer_puts(self->out,
                move->kind == MOVE_RENAMED || move->kind == MOVE_OTHER ? " to " : " into ");
    if (move->kind == MOVE_SPLIT && !is_gone(self->diff->graph.nodes[move->from.items[0]].total))
        buffer_puts(self->out, move->to.count == 1 ? "itself and " : "itself, ");
    word_nodes(self, &move->to);
    buffer_printf(self->out, " (%s)", report_quantity(self->report, move->amount).text);
}

static const char *old_total_name(const struct wording *self)
{
    return self->report->slice->view->filtered ? "the old total after filters" : "the old total";
}

static void word_regression(const struct wording *self, const struct gate *gate)
{
    const struct diff *diff = self->diff;
    const struct change *growth = gate->growth;
    /* A small cause beside a large growth would send the reader the wrong way. */
    if (diff->causes.count && diff->causes.items[0].amount > growth->estimate / 5) {
        word_cause(self, &diff->causes.items[0]);
        buffer_puts(self->out, "; ");
    }
    bool is_total = growth->estimate == diff->total.estimate;
    buffer_printf(self->out, "%s %s%s", is_total ? "the total grew by" : "the net growth is",
                  report_quantity(self->report, growth->estimate).text,
                  !is_total && diff->net.speed != 1 ? " at equal machine speed" : "");
    if (diff->total.old != 0)
        buffer_printf(self->out, ", %s of %s; the limit is %.4g%%",
                      percent_format(growth->estimate, fabs(diff->total.old)).text,
                      old_total_name(self), 100 * gate->allowed);
}

static void word_doubt(const struct wording *self, const struct gate *gate)
{
    const struct diff *diff = self->diff;
    const struct slice *slice = self->report->slice;
    struct buffer *out = self->out;
    if (diff->total.old == 0 || diff->total.new == 0) {
        buffer_printf(out,
                      slice->view->filtered ? "the filters keep nothing of the %s side"
                                            : "the %s side has no samples",
                      diff->total.old == 0 ? "old" : "new");
        return;
    }
    if (isfinite(gate->ruled_out))
        buffer_printf(out, "these runs rule out growth of over %s of %s, but not %.4g%%",
                      percent_format(gate->ruled_out, fabs(diff->total.old)).text,
                      old_total_name(self), 100 * gate->allowed);
    else
        buffer_puts(out, "the noise is unknown");
    if (gate->runs_needed > 0)
        buffer_printf(out, "; %s %s runs a side are needed",
                      diff->noise == NOISE_BETWEEN_RUNS ? "about" : "at least",
                      count_format(gate->runs_needed).text);
    if (diff->is_exact || slice->profile->kind == PROFILE_CONTENTION)
        return;
    buffer_printf(out, "; `hotarc record %s` counts exactly, so one run a side decides",
                  slice->profile->kind == PROFILE_HEAP ? "--heap --sample-bytes 1" : "--callgrind");
}

static void word_pass(const struct wording *self, const struct gate *gate)
{
    const struct diff *diff = self->diff;
    if (diff->noise != NOISE_NONE)
        buffer_printf(self->out, "these runs rule out growth of over %.4g%% of %s",
                      100 * gate->allowed, old_total_name(self));
    else
        buffer_printf(self->out, "the total%s changed by %s; the limit is %.4g%%",
                      self->report->slice->view->filtered ? " after filters" : "",
                      diff->total.new == 0 && diff->total.old != 0
                          ? "-100%"
                          : change_percent(&diff->total).text,
                      100 * gate->allowed);
    if (!diff->moves.list.count)
        return;
    buffer_puts(self->out, "; ");
    word_move(self, &diff->moves.list.items[0]);
}

void word_reason(const struct wording *wording, const struct gate *gate)
{
    if (gate->verdict == VERDICT_REGRESSION)
        word_regression(wording, gate);
    else if (gate->verdict == VERDICT_INCONCLUSIVE)
        word_doubt(wording, gate);
    else
        word_pass(wording, gate);
}

char *verdict_reason(const struct report *report, const struct diff *diff, const struct gate *gate)
{
    struct buffer reason = {0};
    word_reason(&(struct wording){report, diff, &reason, buffer_puts}, gate);
    return buffer_release(&reason);
}
