#include "reports/text/run_summary.h"

#include "analysis/graph/wait_sites.h"
#include "reports/short_names.h"
#include "reports/style.h"

static bool has_waits(const struct profile *profile)
{
    return profile_find_metric(profile, "cpu") != NO_ID &&
           profile_find_metric(profile, "wait") != NO_ID && profile->duration > 0;
}

static struct quantity time_of(double nanoseconds)
{
    return quantity_format(nanoseconds, UNIT_NANOSECONDS, NULL);
}

void write_run_summary(struct buffer *out, const struct report *report)
{
    const struct profile *profile = report->slice->profile;
    if (!has_waits(profile))
        return;
    AUTO_FREE wait_site_array sites = {0};
    find_wait_sites(profile, &sites);
    double waiting = 0;
    size_t idle = 0;
    array_each (site, &sites) {
        waiting += site->is_idle ? 0 : site->sum;
        idle += site->is_idle ? site->threads : 0;
    }
    style_begin(out, report->options, STYLE_BOLD);
    buffer_printf(
        out, "%s elapsed · %s CPU · %s waiting", time_of((double)profile->duration).text,
        time_of(samples_total(&profile->samples, profile_find_metric(profile, "cpu"))).text,
        time_of(waiting).text);
    style_end(out, report->options, STYLE_BOLD);
    if (sequences_count(&profile->label_sets) > 1 + profile->origin_count)
        buffer_puts(out, ", over all threads");
    if (idle)
        buffer_printf(out, " but %zu idle one%s", idle, idle == 1 ? "" : "s");
    if (profile->scheduling.queued > profile->duration / 4)
        buffer_printf(out, "\nThreads also queued for %s, since no processor was free.",
                      time_of((double)profile->scheduling.queued).text);
    buffer_puts(out, "\n\n");
}

static void write_site(struct buffer *out, const struct report *report,
                       const struct wait_site *site, const char *const *name_of_function)
{
    enum { TIME_WIDTH = 9 };
    style_begin(out, report->options, site->is_idle ? STYLE_DIM : STYLE_PLAIN);
    buffer_printf(out, "%*s  %s", TIME_WIDTH, time_of(site->longest).text,
                  name_of_function[site->function]);
    if (site->call != site->function)
        buffer_printf(out, " → %s", name_of_function[site->call]);
    if (site->threads > 1 || site->is_idle)
        buffer_printf(out, "  (%zu %sthread%s)", site->threads, site->is_idle ? "idle " : "",
                      site->threads == 1 ? "" : "s");
    style_end(out, report->options, site->is_idle ? STYLE_DIM : STYLE_PLAIN);
    buffer_putc(out, '\n');
}

static void choose_sites(const struct profile *profile, wait_site_array *sites)
{
    enum { MOST_SITES = 6 };
    const double least_share = 0.02;
    size_t kept = 0;
    array_each (site, sites)
        if (kept < MOST_SITES && site->longest * (double)profile->origin_count >=
                                     least_share * (double)profile->duration)
            sites->items[kept++] = *site;
    sites->count = kept;
}

void write_wait_summary(struct buffer *out, const struct report *report)
{
    const struct slice *slice = report->slice;
    const struct profile *profile = slice->profile;
    if (!has_waits(profile))
        return;
    /* On a busy machine much of the elapsed time is neither. */
    double cpu = samples_total(&profile->samples, profile_find_metric(profile, "cpu"));
    if ((double)profile->scheduling.all_blocked < MIN(cpu, (double)profile->duration / 2))
        return;
    AUTO_FREE wait_site_array sites = {0};
    find_wait_sites(profile, &sites);
    choose_sites(profile, &sites);
    if (!sites.count)
        return;
    AUTO_FREE id_array nodes = {0};
    for (uint32_t node = 0; node < slice->nodes->count; node++) {
        bool is_shown = false;
        array_each (site, &sites)
            is_shown |= slice->nodes->items[node].function == site->function ||
                        slice->nodes->items[node].function == site->call;
        if (is_shown)
            array_push(&nodes, node);
    }
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, slice, IDS_OF(&nodes), columns_left(report->options, 0) / 2);
    AUTO_FREE const char **name_of_function = allocate(profile->functions.count, sizeof(char *));
    array_each (node, &nodes)
        name_of_function[slice->nodes->items[*node].function] = names.of_node[*node];

    buffer_putc(out, '\n');
    style_text(out, report->options, STYLE_BOLD, "It mostly waited.");
    buffer_puts(out, " The longest waits of any one thread; --metric wait shows all:\n");
    array_each (site, &sites)
        write_site(out, report, site, name_of_function);
}
