#include "compat/solaris/sum.h"

#include "base/containers/sort.h"
#include "export/gmon.h"
#include "formats/gmon/gmon.h"
#include "formats/gmon/solaris.h"
#include "sources/output.h"

/* Where libraries go if two of them shared a place, and where samples in no module go. */
#define FRESH_ADDRESSES ((uint64_t)1 << 46)
#define NOWHERE ((uint64_t)1 << 63)

static struct error *write_old(const struct solaris_graph *source, struct buffer *out)
{
    const struct routine_graph *graph = &source->image.graph;
    AUTO(profile_release) struct profile *sum = profile_create();
    struct histogram histogram = source->histogram;
    histogram.module = gmon_begin(sum, source->image.profile->encoding);
    profile_add_histogram(sum, &histogram);
    for (uint32_t caller = 0; caller < graph->symbol_count; caller++) {
        struct ids made = groups_get(&graph->callees, caller);
        for (size_t i = made.count; i--;) {
            const struct routine_call *call = &graph->calls.items[made.items[i]];
            uint64_t from = graph->routines.items[call->from].start;
            uint64_t to = graph->routines.items[call->to].start;
            if (call->count)
                profile_add_arc(
                    sum,
                    (struct arc){gmon_location(sum, histogram.module, from, ROLE_ROUNDED_RETURN),
                                 gmon_location(sum, histogram.module, to, ROLE_CALLEE),
                                 .calls = call->count},
                    NULL);
        }
    }
    return write_gmon(sum, GMON_OLD_SOLARIS, out);
}

static bool any_overlap(const struct solaris_sum *sum)
{
    size_t count = sum->libraries.count;
    AUTO_FREE struct keyed_id *order = allocate(count, sizeof *order);
    for (uint32_t id = 0; id < count; id++)
        order[id] = (struct keyed_id){sum->libraries.items[id].start, id};
    sort_keyed_ids(order, count);
    for (size_t i = 1; i < count; i++)
        if (order[i].key < sum->libraries.items[order[i - 1].id].end)
            return true;
    return false;
}

/* One list must hold them all, also those that replaced each other. The program stays put. */
static void place_modules(const struct solaris_image *image, struct solaris_sum *sum)
{
    enum { ALIGNMENT = 1 << 16 };
    array_resize(&sum->libraries, image->modules.count);
    for (size_t id = 0; id < image->modules.count; id++) {
        const struct solaris_module *module = &image->modules.items[id];
        sum->libraries.items[id] = (struct solaris_library){
            module->path, module->loaded_at, module->loaded_at + module->end - module->origin};
    }
    if (!any_overlap(sum))
        return;
    uint64_t next = FRESH_ADDRESSES;
    for (size_t id = 1; id < sum->libraries.count; id++) {
        struct solaris_library *library = &sum->libraries.items[id];
        library->end += next - library->start;
        library->start = next;
        next = (library->end / ALIGNMENT + 1) * ALIGNMENT;
    }
}

static uint64_t entry_of(const struct solaris_image *image, const struct solaris_sum *sum,
                         uint32_t id)
{
    const struct routine *routine = &image->graph.routines.items[id];
    return sum->libraries.items[routine->module].start + routine->start -
           image->modules.items[routine->module].origin;
}

static void write_versioned(const struct solaris_graph *source, struct buffer *out)
{
    const struct solaris_image *image = &source->image;
    const struct routine_graph *graph = &image->graph;
    AUTO(solaris_sum_deinit) struct solaris_sum sum = {image->profile->encoding.big_endian};
    place_modules(image, &sum);
    for (uint32_t id = 0; id < graph->symbol_count; id++) {
        uint64_t entry = entry_of(image, &sum, id);
        array_push(&sum.ticks,
                   (struct solaris_ticks){entry, (uint64_t)graph->routines.items[id].ticks});
        struct ids received = groups_get(&graph->callers, id);
        for (size_t i = 0; i < received.count; i++) {
            const struct routine_call *call = &graph->calls.items[received.items[i]];
            uint64_t caller = entry_of(image, &sum, call->from);
            if (call->count)
                array_push(&sum.arcs, (struct solaris_arc){caller, entry, call->count});
        }
    }
    array_push(&sum.ticks, (struct solaris_ticks){NOWHERE, source->stray_ticks});
    solaris_sum_write(&sum, out);
}

struct error *write_solaris_sum(const struct solaris_graph *graph, const char *path)
{
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    if (graph->is_versioned)
        write_versioned(graph, &output.buffer);
    else
        TRY(error_prefix(write_old(graph, &output.buffer), "%s", path));
    return output_commit(&output);
}
