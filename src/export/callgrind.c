/* Writes the callgrind format, for KCachegrind and callgrind_annotate. */
#include "analysis/graph/call_records.h"
#include "analysis/view/snapshot.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "export/losses.h"
#include "export/names.h"
#include "export/writer.h"
#include "formats/interchange.h"
#include "model/builder.h"

struct callgrind_output {
    const struct profile *profile;
    struct buffer *out;
    struct map module_of_name;
    struct map objects, files, routines; /* the numbers that names were given */
    uint32_t routine;                    /* the current one */
    const char *file;
};

static void writer_deinit(struct callgrind_output *writer)
{
    map_deinit(&writer->module_of_name);
    map_deinit(&writer->objects);
    map_deinit(&writer->files);
    map_deinit(&writer->routines);
}

/* The name is spelled out only with the first use of its number. */
static void write_name(struct callgrind_output *writer, const char *key, struct map *numbers,
                       uint64_t identity, const char *name, const char *suffix)
{
    uint32_t *number = map_slot(numbers, identity);
    bool is_new = *number == NO_ID;
    if (is_new)
        *number = (uint32_t)numbers->count;
    buffer_printf(writer->out, "%s=(%u)", key, *number);
    if (is_new) {
        buffer_putc(writer->out, ' ');
        escape_plain(writer->out, name && text_trim(text_of(name)).length ? name : "???");
        buffer_puts(writer->out, suffix);
    }
    buffer_putc(writer->out, '\n');
}

static void write_file(struct callgrind_output *writer, const char *key, const char *file)
{
    write_name(writer, key, &writer->files, (uintptr_t)file, file, "");
}

static void write_routine(struct callgrind_output *writer, uint32_t routine, bool is_callee)
{
    const struct function *function = &writer->profile->functions.items[routine / 2];
    uint32_t module = map_get(&writer->module_of_name, (uintptr_t)function->module);
    const char *object =
        module == NO_ID ? function->module : writer->profile->modules.items[module].path;
    write_name(writer, is_callee ? "cob" : "ob", &writer->objects, (uintptr_t)object, object, "");
    write_file(writer, is_callee ? "cfi" : "fl", function->file);
    write_name(writer, is_callee ? "cfn" : "fn", &writer->routines, routine, function->name,
               routine % 2 ? "'2" : "");
}

static void write_costs(struct buffer *out, const double *costs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_putc(out, ' ');
        buffer_fixed(out, costs[i], 0, 0);
    }
    buffer_putc(out, '\n');
}

static void write_record(struct callgrind_output *writer, const struct call_records *costs,
                         uint32_t row)
{
    const struct profile *profile = writer->profile;
    const uint32_t *key = samples_stack(&costs->records, row).items;
    if (key[KEY_ROUTINE] != writer->routine) {
        buffer_putc(writer->out, '\n');
        write_routine(writer, key[KEY_ROUTINE], false);
        writer->routine = key[KEY_ROUTINE];
        writer->file = profile->functions.items[writer->routine / 2].file;
    }
    const char *file =
        key[KEY_FILE] == NO_ID ? NULL : profile->strings.strings.items[key[KEY_FILE]].data;
    if (file != writer->file)
        write_file(writer, "fi", file);
    writer->file = file;
    if (key[KEY_CALLEE] != NO_ID) {
        write_routine(writer, key[KEY_CALLEE], true);
        buffer_puts(writer->out, "calls=");
        buffer_u64(writer->out, MAX(costs->calls.items[row], 1), 0);
        buffer_printf(writer->out, " %u\n", key[KEY_CALLEE_LINE]);
    }
    buffer_u64(writer->out, key[KEY_LINE], 0);
    write_costs(writer->out, samples_values(&costs->records, row), profile->metrics.count);
}

static void write_word(struct buffer *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        buffer_putc(out, *c <= ' ' || *c > '~' || *c == '(' || *c == ')' ? '_' : (char)*c);
}

static void write_heading(struct buffer *out, const struct profile *profile, bool has_counts)
{
    buffer_puts(out, "# callgrind format\nversion: 1\ncreator: hotarc\n");
    uint32_t program = profile_main_module(profile);
    if (program != NO_ID) {
        buffer_puts(out, "cmd: ");
        escape_plain(out, profile->modules.items[program].name);
        buffer_putc(out, '\n');
    }
    if (profile->estimated_stacks || profile->evidence == EVIDENCE_COUNTED_ARCS)
        buffer_puts(out, "desc: " ESTIMATED_COMMENT "\n");
    if (!has_counts)
        buffer_puts(out, "desc: " UNCOUNTED_COMMENT "\n");
    buffer_puts(out, "positions: line\nevents:");
    array_each (metric, &profile->metrics) {
        const char *units[] = {
            [UNIT_COUNT] = metric->count_unit, [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes"};
        buffer_putc(out, ' ');
        write_word(out, metric->name);
        if (units[metric->unit]) {
            buffer_putc(out, '(');
            write_word(out, units[metric->unit]);
            buffer_putc(out, ')');
        }
    }
    buffer_putc(out, '\n');
}

static int by_routine(const void *context, uint32_t a, uint32_t b)
{
    const uint32_t *left = samples_stack(context, a).items;
    const uint32_t *right = samples_stack(context, b).items;
    int order = COMPARE(left[KEY_ROUTINE], right[KEY_ROUTINE]);
    return order ? order : COMPARE(left[KEY_LINE], right[KEY_LINE]);
}

static void write_profile(struct buffer *out, const struct profile *profile,
                          const struct call_records *costs)
{
    AUTO(writer_deinit)
    struct callgrind_output writer = {.profile = profile, .out = out, .routine = NO_ID};
    for (size_t id = profile->modules.count; id--;)
        if (profile->modules.items[id].path)
            *map_slot(&writer.module_of_name, (uintptr_t)profile->modules.items[id].name) =
                (uint32_t)id;
    bool has_counts = false;
    array_each (calls, &costs->calls)
        has_counts |= *calls > 0;
    double totals[MAX_METRICS];
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        totals[metric] = samples_total(&profile->samples, metric);

    write_heading(out, profile, has_counts);
    buffer_puts(out, "summary:");
    write_costs(out, totals, profile->metrics.count);
    size_t count = costs->records.rows.count;
    AUTO_FREE uint32_t *rows = ids_in_order(count);
    sort_ids(rows, count, by_routine, &costs->records);
    for (size_t i = 0; i < count; i++)
        write_record(&writer, costs, rows[i]);
    buffer_puts(out, "\ntotals:");
    write_costs(out, totals, profile->metrics.count);
}

/* Viewers show the first event. */
static void put_default_metric_first(struct profile *profile)
{
    AUTO_FREE uint32_t *order = ids_in_order(profile->metrics.count);
    memmove(order + 1, order, profile->default_metric * sizeof *order);
    order[0] = profile->default_metric;
    profile_select_metrics(profile, (struct ids){order, profile->metrics.count});
}

static struct error *export_callgrind(const struct export_job *job, struct buffer *out)
{
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(job->slice, SNAPSHOT_PREFER_ARCS, &profile));
    put_default_metric_first(profile);
    unsigned losses =
        drop_negative_values(&profile->samples.values) | drop_negative_values(&profile->arc_costs);
    losses |= samples_round(&profile->samples) ? LOSS_FRACTIONS : 0;
    losses |= profile->evidence == EVIDENCE_STACKS ? LOSS_STACKS : 0;
    note_losses(job, profile, "callgrind", losses | LOSS_LABELS | LOSS_INLINING | LOSS_CALL_COUNTS);

    /* The clones of a callgrind profile are levels of recursion, which totals need. */
    bool keep_clones =
        job->slice->view->options.keep_clones || profile->evidence == EVIDENCE_COSTED_ARCS;
    name_for_export(profile, NAMING_HAS_MODULES | NAMING_HAS_FILES | NAMING_NO_CONTROLS |
                                 (keep_clones ? NAMING_KEEP_CLONES : 0));
    AUTO(call_records_deinit) struct call_records costs;
    call_records_init(&costs, profile, keep_clones);
    write_profile(out, profile, &costs);
    return NULL;
}

const struct writer callgrind_writer = {
    "callgrind", export_callgrind, {"*.callgrind", "callgrind.out*"}};
