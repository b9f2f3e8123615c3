/* Writes speedscope's JSON: the functions as shared frames, and a profile for each thread in
 * the order of time or, without times, one of summed stacks. */
#include "analysis/view/snapshot.h"
#include "base/escape.h"
#include "base/json.h"
#include "export/losses.h"
#include "export/names.h"
#include "export/speedscope_time.h"
#include "export/writer.h"
#include "formats/interchange.h"

static void write_heading(struct buffer *out, const struct profile *profile)
{
    uint32_t program = profile_main_module(profile);
    AUTO_FREE char *title =
        string_format("%s%s", program == NO_ID ? "profile" : profile->modules.items[program].name,
                      profile->estimated_stacks ? " " ESTIMATED_MARK : "");
    buffer_puts(out, "{\"$schema\": \"https://www.speedscope.app/file-format-schema.json\", "
                     "\"exporter\": \"hotarc\"");
    json_string(out, "name", title);
}

static void write_frame(struct buffer *out, const struct function *function)
{
    buffer_puts(out, "{\"name\": ");
    escape_json(out, function->name);
    if (function->file)
        json_string(out, "file", function->file);
    if (function->start_line)
        json_count(out, "line", true, function->start_line);
    buffer_putc(out, '}');
}

/* Sets each function's index among the frames. */
static void write_frames(struct buffer *out, const struct profile *profile,
                         const struct samples *stacks, struct ids rows, uint32_t *indexes)
{
    uint32_t count = 0;
    buffer_puts(out, ",\n \"shared\": {\"frames\": [");
    for (size_t i = 0; i < rows.count; i++) {
        struct ids stack = samples_stack(stacks, rows.items[i]);
        for (const uint32_t *function = stack.items; function < stack.items + stack.count;
             function++) {
            if (indexes[*function] != NO_ID)
                continue;
            json_item(out, count);
            write_frame(out, &profile->functions.items[*function]);
            indexes[*function] = count++;
        }
    }
    buffer_puts(out, "]}");
}

static void write_profile(struct buffer *out, const struct metric *metric,
                          const struct samples *stacks, struct ids rows, const uint32_t *indexes)
{
    buffer_puts(out, ",\n \"profiles\": [{\"type\": \"sampled\", \"name\": ");
    escape_json(out, metric->name);
    buffer_printf(out, ", \"unit\": \"%s\", \"startValue\": 0, \"endValue\": ",
                  speedscope_unit(metric->unit));
    write_number(out, samples_total(stacks, 0));
    buffer_puts(out, ",\n \"samples\": [");
    for (size_t i = 0; i < rows.count; i++) {
        json_item(out, i);
        speedscope_write_stack(out, samples_stack(stacks, rows.items[i]), indexes);
    }
    buffer_puts(out, "],\n \"weights\": [");
    for (size_t i = 0; i < rows.count; i++) {
        buffer_puts(out, i ? "," : "");
        write_number(out, stacks->values.items[rows.items[i]]);
    }
    buffer_puts(out, "]}]}\n");
}

static struct error *export_speedscope(const struct export_job *job, struct buffer *out)
{
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(job->slice, SNAPSHOT_STACKS, &profile));
    name_for_export(profile, NAMING_HAS_FILES |
                                 (job->slice->view->options.keep_clones ? NAMING_KEEP_CLONES : 0));
    AUTO(samples_deinit) struct samples stacks = {0};
    function_stacks(profile, profile->default_metric, &stacks);
    AUTO(tracks_deinit) struct thread_tracks tracks = {0};
    bool has_times = tracks_init(&tracks, profile);
    unsigned kept = has_times && !tracks.has_other_labels ? LOSS_LABELS : 0;
    note_losses(job, profile, "speedscope",
                drop_negative_values(&stacks.values) | (LOSSES_OF_PLAIN_STACKS & ~kept));

    AUTO_FREE id_array rows = {0};
    for (uint32_t row = 0; row < stacks.rows.count; row++)
        if (stacks.values.items[row] > 0)
            array_push(&rows, row);
    AUTO_FREE uint32_t *indexes = ids_create(profile->functions.count);
    write_heading(out, profile);
    write_frames(out, profile, &stacks, IDS_OF(&rows), indexes);
    if (has_times)
        tracks_write(&tracks, indexes, out);
    else
        write_profile(out, slice_metric(job->slice), &stacks, IDS_OF(&rows), indexes);
    return NULL;
}

const struct writer speedscope_writer = {
    "speedscope", export_speedscope, {"*.speedscope", "*.json"}};
