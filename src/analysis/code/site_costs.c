#include "analysis/code/site_costs.h"

static void count_calls(const struct view *view, const uint32_t *site_of_frame,
                        struct site_cost *sites)
{
    AUTO_FREE id_array frames = {0};
    array_each (arc, &view->profile->arcs) {
        if (arc->from == NO_ID)
            continue;
        view_location_frames(view, arc->from, &frames);
        uint32_t counted = NO_ID;
        array_each (frame, &frames) {
            uint32_t site = site_of_frame[*frame];
            if (site == NO_ID || site == counted)
                continue;
            counted = site;
            add_saturating(&sites[site].calls, arc->calls);
        }
    }
}

/* The Graph does the adding, over a view whose nodes are the sites and one more for the rest. */
struct site_cost *site_costs(const struct view *view, const uint32_t *site_of_frame, size_t count)
{
    size_t frame_count = view->profile->frames.count;
    AUTO_FREE uint32_t *node_of_frame = ids_create(frame_count);
    for (size_t frame = 0; frame < frame_count; frame++)
        node_of_frame[frame] = (uint32_t)MIN(site_of_frame[frame], count);
    AUTO_FREE struct node *nodes = allocate_zeroed(count + 1, sizeof *nodes);
    struct view by_site = *view;
    by_site.options.granularity = BY_ADDRESS;
    by_site.node_of_frame = node_of_frame;
    by_site.nodes.items = nodes;
    by_site.nodes.count = count + 1;
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, &by_site, GRAPH_NODES);

    struct site_cost *sites = allocate_zeroed(count, sizeof *sites);
    for (size_t site = 0; site < count; site++)
        sites[site] = (struct site_cost){graph.costs[site].self, graph.costs[site].total, 0};
    count_calls(view, site_of_frame, sites);
    return sites;
}
