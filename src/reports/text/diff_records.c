#include "reports/text/diff_records.h"

#include <math.h>

#include "reports/records.h"

static void yield_change(struct records *records, const struct diff *diff,
                         const struct change *change)
{
    double growth = change->new - change->old;
    records_value(records, "old", change->old);
    records_value(records, "new", change->new);
    records_value(records, "change", growth);
    records_value(records, "low", change->low);
    records_value(records, "high", change->high);
    records_value(records, "estimate", change->estimate);
    records_number(records, "percent", change->old != 0 ? 100 * growth / fabs(change->old) : NAN);
    records_flag(records, "significant", change->significant);
    records_number(records, "share",
                   diff->total.old != 0 ? 100 * growth / fabs(diff->total.old) : NAN);
}

static void yield_calls(struct records *records, const struct diff *diff, struct pair calls)
{
    records_number(records, "old_calls", diff->graph.has_calls ? calls.old : NAN);
    records_number(records, "new_calls", diff->graph.has_calls ? calls.new : NAN);
}

/* Empties the wording's buffer. */
static void yield_sentence(struct records *records, const struct wording *wording)
{
    records_text(records, "text", buffer_string(wording->out));
    wording->out->size = 0;
}

static void yield_names(struct records *records, const char *key, const id_array *nodes)
{
    records_inner_list(records, key, 0);
    array_each (node, nodes)
        records_text(records, NULL, records->report->slice->nodes->items[*node].name);
    records_close(records);
}

static void yield_explanation(struct records *records, const struct diff *diff)
{
    const struct node *nodes = records->report->slice->nodes->items;
    AUTO(buffer_deinit) struct buffer text = {0};
    struct wording wording = {records->report, diff, &text, buffer_puts};
    records_list(records, "causes");
    array_each (cause, &diff->causes) {
        records_row(records);
        records_node(records, &nodes[cause->node]);
        records_text(records, "caller", cause->caller == NO_ID ? NULL : nodes[cause->caller].name);
        records_value(records, "change", cause->amount);
        yield_calls(records, diff, cause->calls);
        word_cause(&wording, cause);
        yield_sentence(records, &wording);
        records_close(records);
    }
    records_close(records);
    records_list(records, "moves");
    array_each (move, &diff->moves.list) {
        records_row(records);
        records_text(records, "kind", move_kind_name(move->kind));
        yield_names(records, "from", &move->from);
        yield_names(records, "to", &move->to);
        records_value(records, "amount", move->amount);
        word_move(&wording, move);
        yield_sentence(records, &wording);
        records_close(records);
    }
    records_close(records);
}

static void yield_summary(struct records *records, const struct diff *diff, const struct gate *gate)
{
    static const char *const noises[] = {"runs", "sampling", "none", "unknown"};
    records_count(records, "old_runs", true, diff->old_runs);
    records_count(records, "new_runs", true, diff->new_runs);
    records_text(records, "noise", noises[diff->noise]);
    records_wrap(records);
    records_text(records, "verdict", gate ? verdict_name(gate->verdict) : NULL);
    AUTO_FREE char *reason = gate ? verdict_reason(records->report, diff, gate) : NULL;
    records_text(records, "reason", reason);
    records_number(records, "runs_needed", gate && gate->runs_needed > 0 ? gate->runs_needed : NAN);
    records_object(records, "overall");
    records_text(records, "name", "(total)");
    yield_change(records, diff, &diff->total);
    records_close(records);
    records_object(records, "net");
    records_value(records, "estimate", diff->net.change.estimate);
    records_value(records, "low", diff->net.change.low);
    records_value(records, "high", diff->net.change.high);
    records_close(records);
    yield_explanation(records, diff);
}

void write_diff_records(const struct report *report, const struct diff *diff,
                        const struct gate *gate, const struct change *rows, size_t row_count,
                        struct buffer *out)
{
    struct records records;
    /* The slice's own total would add up the runs of both sides. */
    records_begin(
        &records, report, out,
        (struct records_layout){"name,module,file,old,new,change,low,high,estimate,percent,"
                                "significant,share,old_total,new_total,old_calls,new_calls,moved",
                                .total = &diff->total.new});
    yield_summary(&records, diff, gate);
    records_list(&records, "rows");
    for (const struct change *row = rows; row < rows + row_count; row++) {
        const struct paired_node *node = &diff->graph.nodes[row->node];
        records_row(&records);
        records_node(&records, &report->slice->nodes->items[row->node]);
        yield_change(&records, diff, row);
        records_value(&records, "old_total", node->total.old);
        records_value(&records, "new_total", node->total.new);
        yield_calls(&records, diff, node->calls);
        records_flag(&records, "moved", diff->moves.has_moved[row->node]);
        records_close(&records);
    }
    records_end(&records);
}
