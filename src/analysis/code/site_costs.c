#include "analysis/code/site_costs.h"

static void count_calls(const struct slice *slice, const uint32_t *site_of_frame,
                        struct site_cost *sites)
{
    AUTO_FREE id_array frames = {0};
    array_each (arc, &slice->profile->arcs) {
        if (arc->from == NO_ID)
            continue;
        view_location_frames(slice->view, arc->from, &frames);
        uint32_t counted = NO_ID;
        array_each (frame, &frames) {
            uint32_t site = site_of_frame[*frame];
            if (site == NO_ID || site == counted)
                continue;
            counted = site;
            add_calls_of(&sites[site].calls, arc);
        }
    }
}

/* The Graph does the adding, over a slice whose nodes are the sites and one more for the rest. */
struct site_cost *site_costs(const struct slice *slice, const uint32_t *site_of_frame, size_t count)
{
    size_t frame_count = slice->profile->frames.count;
    AUTO(nodes_deinit)
    struct nodes nodes = {allocate_zeroed(count + 1, sizeof(struct node)), count + 1,
                          .of_frame = ids_create(frame_count), .granularity = BY_ADDRESS};
    for (size_t frame = 0; frame < frame_count; frame++)
        nodes.of_frame[frame] = (uint32_t)MIN(site_of_frame[frame], count);
    struct slice_options options = slice->options;
    options.nodes = &nodes;
    options.samples = slice->samples;
    AUTO(slice_deinit) struct slice by_site;
    slice_init(&by_site, slice->view, options);
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, &by_site, GRAPH_NODES);

    struct site_cost *sites = allocate_zeroed(count, sizeof *sites);
    for (size_t site = 0; site < count; site++)
        sites[site] = (struct site_cost){graph.costs[site].self, graph.costs[site].total, 0};
    count_calls(slice, site_of_frame, sites);
    return sites;
}
