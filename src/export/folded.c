/* Writes folded stacks: sorted lines with whole, positive values, which every viewer takes. */
#include <math.h>

#include "analysis/view/snapshot.h"
#include "base/containers/sort.h"
#include "export/losses.h"
#include "export/names.h"
#include "export/writer.h"
#include "formats/interchange.h"

/* Viewers call the values samples, so they are that unless something would be lost. */
static uint32_t metric_to_write(const struct export_job *job, const struct profile *profile)
{
    const struct slice *slice = job->slice;
    uint32_t counts = profile_find_metric(profile, "samples");
    if (job->metric_was_chosen || counts == NO_ID || slice_metric(slice)->unit != UNIT_NANOSECONDS)
        return slice->metric;
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        const double *values = samples_values(&profile->samples, row);
        if (values[counts] != floor(values[counts]) ||
            fabs(values[counts] * profile->period - values[slice->metric]) > fabs(values[counts]))
            return slice->metric;
    }
    return counts;
}

/* Frames that were read with a suffix such as "_[k]" get it back. */
static void restore_annotations(struct profile *profile)
{
    array_each (function, &profile->functions) {
        for (size_t i = 0; function->module && i < COUNT_OF(folded_annotations); i++) {
            if (strcmp(function->module, folded_annotations[i].module) != 0)
                continue;
            AUTO_FREE char *name =
                string_format("%s%s", function->name, folded_annotations[i].suffix);
            function->name = string_pool_add(&profile->strings, text_of(name));
        }
    }
}

struct stack_table {
    const struct function *functions;
    const struct samples *stacks;
};

/* As the text of the two lines would compare. */
static int by_text(const void *context, uint32_t a, uint32_t b)
{
    const struct stack_table *table = context;
    struct ids left = samples_stack(table->stacks, a);
    struct ids right = samples_stack(table->stacks, b);
    for (size_t i = 0; i < MIN(left.count, right.count); i++) {
        if (left.items[i] == right.items[i])
            continue;
        const uint8_t *ours = (const uint8_t *)table->functions[left.items[i]].name;
        const uint8_t *theirs = (const uint8_t *)table->functions[right.items[i]].name;
        for (; *ours && *ours == *theirs; theirs++)
            ours++;
        int our_next = *ours ? *ours : i + 1 < left.count ? ';' : 0;
        int their_next = *theirs ? *theirs : i + 1 < right.count ? ';' : 0;
        if (our_next != their_next)
            return COMPARE(our_next, their_next);
    }
    return COMPARE(left.count, right.count);
}

static void write_line(struct buffer *out, const struct profile *profile, struct ids stack,
                       double value)
{
    if (profile->estimated_stacks)
        buffer_puts(out, ESTIMATED_MARK ";");
    else if (profile->functions.items[stack.items[0]].name[0] == '#')
        buffer_putc(out, ';'); /* or the line would be a comment */
    for (size_t i = 0; i < stack.count; i++) {
        buffer_puts(out, profile->functions.items[stack.items[i]].name);
        buffer_putc(out, i + 1 < stack.count ? ';' : ' ');
    }
    buffer_fixed(out, value, 0, 0);
    buffer_putc(out, '\n');
}

static struct error *export_folded(const struct export_job *job, struct buffer *out)
{
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(job->slice, SNAPSHOT_STACKS, &profile));
    profile->default_metric = metric_to_write(job, profile);
    restore_annotations(profile);
    name_for_export(profile, NAMING_NO_CONTROLS | NAMING_NO_SEMICOLONS |
                                 (job->slice->view->options.keep_clones ? NAMING_KEEP_CLONES : 0));
    AUTO(samples_deinit) struct samples stacks = {0};
    function_stacks(profile, profile->default_metric, &stacks);
    unsigned losses = drop_negative_values(&stacks.values);
    losses |= samples_round(&stacks) ? LOSS_FRACTIONS : 0;
    note_losses(job, profile, "folded", losses | LOSS_UNIT | LOSSES_OF_PLAIN_STACKS);

    AUTO_FREE uint32_t *rows = ids_in_order(stacks.rows.count);
    sort_ids(rows, stacks.rows.count, by_text,
             &(struct stack_table){profile->functions.items, &stacks});
    for (const uint32_t *row = rows; row < rows + stacks.rows.count; row++)
        if (stacks.values.items[*row] > 0)
            write_line(out, profile, samples_stack(&stacks, *row), stacks.values.items[*row]);
    return NULL;
}

const struct writer folded_writer = {"folded", export_folded, {"*.folded", "*.collapsed"}};
