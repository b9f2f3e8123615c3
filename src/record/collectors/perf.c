/* CPU time through Linux perf, which sees every thread and child however it ends. */
#include <unistd.h>

#include "base/files.h"
#include "model/architecture.h"
#include "record/collectors/collector.h"
#include "sources/tool.h"

/* Not a round number, so that sampling does not fall in step with the program's own timers. */
enum { DEFAULT_FREQUENCY = 499 };

/* The largest copy that the kernel makes. A compiler's stack outgrows any smaller one. */
#define WHOLE_STACKS "dwarf,65528"

static char *find_perf(const struct session *session)
{
    return tool_find(session->options->collector ? session->options->collector : "perf");
}

static struct error *prepare_perf(struct session *session)
{
    AUTO_FREE char *perf = find_perf(session);
    return perf ? NULL
                : error_create("cannot find the program perf; install the package linux-perf "
                               "(Debian), linux-tools-generic (Ubuntu) or perf (Fedora)");
}

static struct error *attach_perf(struct session *session)
{
    const struct record_options *options = session->options;
    AUTO_FREE char *perf = find_perf(session);
    AUTO_FREE char *output = path_join(session->scratch, "perf.data");
    const char *call_graph = own_architecture() ? WHOLE_STACKS : "fp";
    if (options->call_graph)
        call_graph = strcmp(options->call_graph, "dwarf") == 0 ? WHOLE_STACKS : options->call_graph;
    struct perf_options perf_options = {perf ? perf : "perf", output, call_graph,
                                        options->frequency ? options->frequency
                                                           : DEFAULT_FREQUENCY};
    return perf_session_start(&session->perf, &perf_options, session->child.pid);
}

/* perf met the process while it was still a copy of us. The busiest program is the one meant. */
static void choose_main_module(struct profile *profile)
{
    AUTO_FREE char *ourselves = realpath("/proc/self/exe", NULL);
    AUTO_FREE double *weights = allocate_zeroed(profile->modules.count, sizeof *weights);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        struct ids stack = samples_stack(&profile->samples, row);
        for (size_t i = 0; i < stack.count; i++) {
            uint32_t module = profile->locations.items[stack.items[i]].address.module;
            if (module != NO_ID)
                weights[module] += samples_values(&profile->samples, row)[0];
        }
    }
    struct module *busiest = NULL;
    double most = -1;
    for (size_t id = 0; id < profile->modules.count; id++) {
        struct module *module = &profile->modules.items[id];
        module->is_main = false;
        if (!module->path || module->path[0] != '/' || strstr(module->name, ".so") ||
            (ourselves && strcmp(module->path, ourselves) == 0 && weights[id] == 0))
            continue;
        if (weights[id] > most) {
            most = weights[id];
            busiest = module;
        }
    }
    if (busiest)
        busiest->is_main = true;
}

static struct error *gather_perf(struct session *session, const string_array *files,
                                 struct profile **profile)
{
    if (!files->count)
        return error_create("perf wrote no profile");
    AUTO(draft_deinit) struct draft draft = {0};
    /* The file is our own, so only the machine's memory limits it. */
    struct load_options load = *session->load;
    load.read.max_size =
        (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4 * 3;
    TRY(draft_read(&draft, &(struct inputs){.profiles = *files}, &load, session->warnings));
    choose_main_module(draft.batches.list.items[0].profile);
    return finish_draft(session, &draft, profile);
}

const struct collector perf_collector = {
    .prepare = prepare_perf,
    .attach = attach_perf,
    .gather = gather_perf,
    .coverage_advice = "perf was throttled or could not keep up; lower --frequency, or use "
                       "--call-graph fp",
    .may_miss_kernel = true,
};
