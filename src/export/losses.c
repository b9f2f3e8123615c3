#include "export/losses.h"

static unsigned things_present(const struct profile *original, const struct profile *snapshot)
{
    unsigned present = LOSS_STACKS | LOSS_FRACTIONS | LOSS_NEGATIVE_VALUES;
    present |= snapshot->metrics.items[snapshot->default_metric].unit != UNIT_COUNT ? LOSS_UNIT : 0;
    present |= snapshot->estimated_stacks ? LOSS_ESTIMATE_MARK : 0;
    present |= snapshot->metrics.count > 1 ? LOSS_OTHER_METRICS : 0;
    present |= sequences_count(&snapshot->label_sets) > 1 ? LOSS_LABELS : 0;
    present |= snapshot->modules.count ? LOSS_MODULES : 0;
    present |= snapshot->frames.count > snapshot->locations.count ? LOSS_INLINING : 0;
    present |= original->arcs.count && !snapshot->arcs.count ? LOSS_CALL_COUNTS : 0;
    array_each (frame, &snapshot->frames)
        if (frame->line && frame->line != snapshot->functions.items[frame->function].start_line)
            present |= LOSS_LINES;
    return present;
}

void note_losses(const struct export_job *job, const struct profile *snapshot, const char *format,
                 unsigned losses)
{
    const struct metric *metric = &snapshot->metrics.items[snapshot->default_metric];
    AUTO_FREE char *unit = string_format("a unit (the values are %s)",
                                         metric->unit == UNIT_BYTES ? "bytes" : "nanoseconds");
    AUTO_FREE char *metrics =
        string_format("more metrics than %s (choose with --metric)", metric->name);
    const char *descriptions[] = {
        "whole stacks (only calls)",
        unit,
        metrics,
        "labels (--label-root turns them into frames)",
        "modules",
        "source lines",
        "which calls were inlined",
        "call counts",
        "the mark on estimated stacks",
        "fractions (they are rounded, keeping the total)",
        "negative values (they are left out)",
    };
    const struct profile *original = job->slice->profile;
    losses &= things_present(original, snapshot);
    AUTO(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (losses >> i & 1)
            buffer_printf(&list, "%s%s",
                          !list.size         ? ""
                          : losses >> i == 1 ? " or "
                                             : ", ",
                          descriptions[i]);
    if (list.size)
        warnings_note(job->warnings, "the %s format cannot hold %s", format, buffer_string(&list));
    if (original->evidence != snapshot->evidence)
        warnings_note(job->warnings, "the profile has calls but no stacks, so the stacks "
                                     "written are estimates");
}

unsigned drop_negative_values(double_array *values)
{
    unsigned loss = 0;
    array_each (value, values) {
        loss |= *value < 0 ? LOSS_NEGATIVE_VALUES : 0;
        *value = MAX(*value, 0);
    }
    return loss;
}
