#include "reports/text/info.h"

#include <inttypes.h>
#include <time.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "model/module_shares.h"
#include "reports/records.h"
#include "reports/style.h"
#include "symbols/find/search_paths.h"

enum status { UNUSED, IN_PROFILE, NO_FILE, MISSING, MISMATCH, STRIPPED, SYMBOLS, DWARF };

static const struct {
    const char *code, *phrase;
    enum style style;
} statuses[] = {
    [UNUSED] = {"unused", "no samples", STYLE_DIM},
    [IN_PROFILE] = {"in-profile", "named in the profile", STYLE_PLAIN},
    [NO_FILE] = {"no-file", "not a file, so shown by address", STYLE_PLAIN},
    [MISSING] = {"missing", "not found", STYLE_HOT},
    [MISMATCH] = {"mismatch", "another build", STYLE_HOT},
    [STRIPPED] = {"stripped", "stripped: exported names only", STYLE_WARM},
    [SYMBOLS] = {"symbols", "names, but no lines", STYLE_PLAIN},
    [DWARF] = {"dwarf", "names, lines and inlined calls", STYLE_PLAIN},
};

/* Everything that is said about one module. Paths are NULL where there is no such file. */
struct module_entry {
    const struct module *module;
    const struct binding *binding;
    struct module_share share;
    enum status status;
    const char *file, *symbols, *dwarf, *alternate;
};

typedef ARRAY(struct module_entry) entry_array;

static enum status status_of(const struct module_entry *entry)
{
    const struct binding *binding = entry->binding;
    if (!binding->needed)
        return entry->share.is_used ? IN_PROFILE : UNUSED;
    if (binding->mismatch)
        return MISMATCH;
    if (!binding->binary)
        return module_is_file(entry->module) ? MISSING : NO_FILE;
    if (entry->dwarf)
        return DWARF;
    return binary_with_symbols(binding->binary)->stripped ? STRIPPED : SYMBOLS;
}

static int by_share(const void *context, uint32_t a, uint32_t b)
{
    const struct module_share *shares = context;
    int order = COMPARE(shares[b].all.self, shares[a].all.self);
    return order ? order : COMPARE(shares[b].all.total, shares[a].all.total);
}

static struct share list_entries(const struct report *report, entry_array *entries)
{
    static const struct binding unbound = {0};
    const struct profile *profile = report->slice->profile;
    AUTO_FREE struct module_share *shares = module_shares(profile, report->slice->metric, true);
    AUTO_FREE uint32_t *order = ids_in_order(profile->modules.count);
    sort_ids(order, profile->modules.count, by_share, shares);
    for (size_t i = 0; i < profile->modules.count; i++) {
        uint32_t id = order[i];
        struct module_entry entry = {&profile->modules.items[id], &unbound, shares[id]};
        if (id < report->bindings->of_module.count)
            entry.binding = &report->bindings->of_module.items[id];
        const struct binary *binary = entry.binding->binary;
        const struct binary *dwarf = binary ? binary_with_dwarf(binary) : NULL;
        entry.file = binary ? binary->path : NULL;
        entry.symbols = binary ? binary_with_symbols(binary)->path : NULL;
        entry.dwarf = dwarf ? dwarf->path : NULL;
        entry.alternate = dwarf && dwarf->alternate ? dwarf->alternate->path : NULL;
        entry.status = status_of(&entry);
        array_push(entries, entry);
    }
    return shares[profile->modules.count].all;
}

static void write_fact(struct buffer *out, const struct report *report, int indent, const char *key,
                       const char *value, const char *remark)
{
    if (!value)
        return;
    buffer_repeat(out, ' ', indent);
    style_cell(out, report->options, STYLE_DIM, key, -10);
    escape_plain(out, value);
    if (remark) {
        buffer_puts(out, " (");
        escape_plain(out, remark);
        buffer_putc(out, ')');
    }
    buffer_putc(out, '\n');
}

static void write_counts(struct buffer *out, const struct profile *profile)
{
    const struct {
        size_t count;
        const char *what;
    } counts[] = {
        {profile->evidence == EVIDENCE_STACKS ? sequences_count(&profile->samples.stacks) : 0,
         "stack"},
        {profile->histograms.count, "histogram"},
        {profile->arcs.count, "call arc"},
        {profile->blocks.count, "basic block"},
        {profile->functions.count, "function"},
        {profile->labels.count, "label"}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count)
            buffer_printf(out, "%s%s %s%s", out->size ? ", " : "",
                          quantity_format((double)counts[i].count, UNIT_COUNT, NULL).text,
                          counts[i].what, counts[i].count == 1 ? "" : "s");
}

static void write_summary(struct buffer *out, const struct report *report)
{
    enum { LISTED_INPUTS = 10 };
    const struct profile *profile = report->slice->profile;
    for (size_t i = 0; i < MIN(profile->origins.count, LISTED_INPUTS); i++)
        write_fact(out, report, 0, i ? "" : "input", profile->origins.items[i].name,
                   profile->origins.items[i].format);
    if (profile->origin_count > LISTED_INPUTS)
        buffer_printf(out, "%10s… and %zu more\n", "", profile->origin_count - LISTED_INPUTS);
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.items[id];
        double total = samples_total(&profile->samples, id);
        AUTO_FREE char *text =
            string_format("%s: %s", metric->name, quantity_format(total, metric->unit, NULL).text);
        write_fact(out, report, 0, id ? "" : "metrics", text,
                   id == profile->default_metric ? "default" : metric->count_unit);
    }
    if (profile->period > 0)
        write_fact(out, report, 0, "period",
                   quantity_format(profile->period, profile->period_unit, NULL).text, NULL);
    struct tm fields;
    char date[40];
    time_t start = profile->start_time / 1000000000;
    if (start && gmtime_r(&start, &fields) && strftime(date, sizeof date, "%F %T UTC", &fields))
        write_fact(out, report, 0, "started", date, NULL);
    if (profile->duration)
        write_fact(out, report, 0, "duration",
                   quantity_format((double)profile->duration, UNIT_NANOSECONDS, NULL).text, NULL);
    AUTO(buffer_deinit) struct buffer counts = {0};
    write_counts(&counts, profile);
    write_fact(out, report, 0, "holds", counts.size ? buffer_string(&counts) : "nothing", NULL);
    array_each (comment, &profile->comments)
        write_fact(out, report, 0, "comment", *comment, NULL);
}

static void write_row(struct buffer *out, const struct report *report, struct share share,
                      const char *name, enum status status)
{
    bool has_totals = report->slice->profile->evidence == EVIDENCE_STACKS;
    buffer_printf(out, "%7s %7s  ", percent_format(share.self, 1).text,
                  has_totals ? percent_format(share.total, 1).text : "");
    style_text(out, report->options, STYLE_BOLD, name);
    buffer_puts(out, " · ");
    style_cell(out, report->options, statuses[status].style, statuses[status].phrase, 0);
    buffer_putc(out, '\n');
}

static const char *unless_same(const char *path, const char *other)
{
    return path && other && strcmp(path, other) == 0 ? NULL : path;
}

static void write_entry(struct buffer *out, const struct report *report,
                        const struct module_entry *entry)
{
    enum { INDENT = 19 };
    const struct binding *binding = entry->binding;
    const struct module *module = entry->module;
    write_row(out, report, entry->share.all, module->name, entry->status);
    write_fact(out, report, INDENT, "recorded",
               unless_same(unless_same(module->path, entry->file), module->name),
               module->deleted ? "deleted" : NULL);
    write_fact(out, report, INDENT, "build ID", module->build_id, NULL);
    write_fact(out, report, INDENT, "file", entry->file, binding->given ? "given" : NULL);
    if (binding->binary && binary_with_symbols(binding->binary)->is_embedded)
        write_fact(out, report, INDENT, "symbols", entry->symbols, "MiniDebugInfo");
    write_fact(out, report, INDENT, "symbols",
               unless_same(unless_same(entry->symbols, entry->file), entry->dwarf), NULL);
    write_fact(out, report, INDENT, "debug", unless_same(entry->dwarf, entry->file), NULL);
    write_fact(out, report, INDENT, "dwz", entry->alternate, NULL);
    write_fact(out, report, INDENT, "mismatch", binding->binary ? binding->mismatch : NULL, NULL);
    AUTO_FREE char *bias = binding->bias ? string_format("by 0x%" PRIx64, binding->bias) : NULL;
    write_fact(out, report, INDENT, "rebased", bias, NULL);
    if (entry->dwarf && !binary_with_dwarf(binding->binary)->lacks_alternate)
        return;
    array_each (place, binding->binary ? &binding->debug_tried : &binding->tried)
        write_fact(out, report, INDENT, "tried", *place, NULL);
}

static void write_text(struct buffer *out, const struct report *report, const entry_array *entries,
                       struct share unmapped)
{
    style_heading(out, report);
    write_summary(out, report);
    if (entries->count || unmapped.total > 0) {
        buffer_putc(out, '\n');
        style_cell(out, report->options, STYLE_DIM, "   self   total  module", 0);
        buffer_putc(out, '\n');
    }
    size_t unused = 0;
    array_each (entry, entries) {
        if (entry->status == UNUSED)
            unused++;
        else
            write_entry(out, report, entry);
    }
    if (unmapped.total > 0)
        write_row(out, report, unmapped, "[unmapped]", NO_FILE);
    if (unused)
        buffer_printf(out, "  … %zu more module%s without samples\n", unused,
                      unused == 1 ? "" : "s");
}

static void yield_entry(struct records *records, const struct module_entry *entry)
{
    const struct binding *binding = entry->binding;
    AUTO_FREE char *bias = binding->bias ? string_format("0x%" PRIx64, binding->bias) : NULL;
    records_text(records, "path", entry->module->path);
    records_text(records, "build_id", entry->module->build_id);
    records_number(records, "self_share", entry->share.all.self);
    records_number(records, "total_share", entry->share.all.total);
    records_text(records, "status", statuses[entry->status].code);
    records_text(records, "file", entry->file);
    records_text(records, "symbols", entry->symbols);
    records_text(records, "dwarf", entry->dwarf);
    records_text(records, "dwz", entry->alternate);
    records_text(records, "mismatch", binding->mismatch);
    records_text(records, "rebased_by", bias);
    records_strings(records, "tried", &binding->tried);
    records_strings(records, "debug_tried", &binding->debug_tried);
}

static void write_records(struct buffer *out, const struct report *report,
                          const entry_array *entries, struct share unmapped)
{
    const struct profile *profile = report->slice->profile;
    struct records records;
    records_begin(&records, report, out, (struct records_layout){0});
    records_text(&records, "format",
                 profile->origins.count ? profile->origins.items[0].format : NULL);
    records_number(&records, "period", unit_exported_value(profile->period_unit, profile->period));
    records_number(&records, "duration",
                   unit_exported_value(UNIT_NANOSECONDS, (double)profile->duration));
    records_number(&records, "unmapped_share", unmapped.self);
    records_strings(&records, "comments", &profile->comments);
    records_list(&records, "inputs");
    for (size_t i = 0; i < profile->origins.count; i++) {
        records_row(&records);
        records_text(&records, "name", profile->origins.items[i].name);
        records_text(&records, "format", profile->origins.items[i].format);
        records_close(&records);
    }
    records_close(&records);
    records_list(&records, "metrics");
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        enum unit unit = profile->metrics.items[id].unit;
        records_row(&records);
        records_text(&records, "name", profile->metrics.items[id].name);
        records_text(&records, "unit", unit_exported_name(unit));
        records_number(&records, "total",
                       unit_exported_value(unit, samples_total(&profile->samples, id)));
        records_close(&records);
    }
    records_close(&records);
    records_list(&records, "modules");
    for (size_t i = 0; i < entries->count; i++) {
        records_row(&records);
        records_text(&records, "name", entries->items[i].module->name);
        yield_entry(&records, &entries->items[i]);
        records_close(&records);
    }
    records_end(&records);
}

struct error *report_info(const struct report *report, struct buffer *out)
{
    enum output_format format = report->options->format;
    if (format != FORMAT_TEXT && format != FORMAT_JSON)
        return error_usage("info can be written as text or json");
    AUTO_FREE entry_array entries = {0};
    struct share unmapped = list_entries(report, &entries);
    (format == FORMAT_JSON ? write_records : write_text)(out, report, &entries, unmapped);
    return NULL;
}
