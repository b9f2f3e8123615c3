#include "analysis/code/code_costs.h"

#include <math.h>

#include "base/containers/sort.h"
#include "symbols/find/binder.h"

/* Finds where a location is in its module's file, and the function there. */
static const struct extent *place_location(struct code_costs *code, uint32_t id)
{
    const struct location *location = &code->slice->profile->locations.items[id];
    struct address address = location->address;
    if (address.module >= code->bindings->of_module.count || address.space == ADDRESS_NONE)
        return NULL;
    const struct binding *binding = &code->bindings->of_module.items[address.module];
    uint64_t *link_address = &code->address_of_location[id];
    *link_address = location->link_address;
    if (!binding->binary ||
        (!*link_address &&
         !binary_link_address(binding->binary, address.space,
                              address_adjust(address, address.offset), link_address)))
        return NULL;
    return function_table_find(&binding->functions, *link_address);
}

static uint64_t extent_key(const struct code_costs *code, uint32_t location,
                           const struct extent *extent)
{
    uint32_t module = code->slice->profile->locations.items[location].address.module;
    const struct function_table *table = &code->bindings->of_module.items[module].functions;
    return map_pair(module, (uint32_t)(extent - table->extents.items));
}

static void add_body(struct code_costs *code, struct map *known, uint32_t location)
{
    const struct profile *profile = code->slice->profile;
    const struct extent *extent = place_location(code, location);
    uint32_t *id = extent ? map_slot(known, extent_key(code, location, extent)) : NULL;
    if (!id || *id != NO_ID)
        return;
    *id = (uint32_t)code->list.count;
    array_push(&code->list, (struct code_body){profile->locations.items[location].address.module,
                                               location_host(profile, location)->function,
                                               extent->start, extent->end});
}

struct body_sorting {
    const struct code_costs *code;
    enum sort_order order;
};

static int by_heat(const void *context, uint32_t a, uint32_t b)
{
    const struct body_sorting *sorting = context;
    const struct code_body *left = &sorting->code->list.items[a];
    const struct code_body *right = &sorting->code->list.items[b];
    const struct function *functions = sorting->code->slice->profile->functions.items;
    int by_name = strcmp(functions[left->function].name, functions[right->function].name);
    int by_total = COMPARE(fabs(right->cost.total), fabs(left->cost.total));
    int order = sorting->order == SORT_NAME ? by_name : 0;
    if (sorting->order == SORT_TOTAL)
        order = by_total;
    if (sorting->order == SORT_CALLS)
        order = COMPARE(right->calls, left->calls);
    if (!order)
        order = COMPARE(fabs(right->cost.self), fabs(left->cost.self));
    if (!order)
        order = by_total ? by_total : by_name;
    return order ? order : COMPARE(left->start, right->start);
}

void code_costs_sort(struct code_costs *code, enum sort_order order)
{
    sort_ids(code->order.items, code->order.count, by_heat, &(struct body_sorting){code, order});
}

static void add_costs(struct code_costs *code)
{
    const struct slice *slice = code->slice;
    const struct profile *profile = slice->profile;
    AUTO_FREE uint32_t *of_frame = ids_create(profile->frames.count);
    for (size_t frame = 0; frame < profile->frames.count; frame++)
        of_frame[frame] = code->of_location[profile->frames.items[frame].location];
    AUTO_FREE struct site_cost *costs = site_costs(slice, of_frame, code->list.count);
    /* A function that was called but never sampled is still worth reading. */
    array_each (arc, &profile->arcs)
        if (code->of_location[arc->to] != NO_ID)
            add_calls_of(&code->list.items[code->of_location[arc->to]].calls, arc);
    for (uint32_t id = 0; id < code->list.count; id++) {
        code->list.items[id].cost = costs[id];
        if (costs[id].self != 0 || costs[id].total != 0 ||
            (!slice->view->filtered && (code->list.items[id].calls || costs[id].calls)))
            array_push(&code->order, id);
    }
    code_costs_sort(code, SORT_DEFAULT);
}

void code_costs_init(struct code_costs *code, const struct slice *slice, struct bindings *bindings,
                     const struct symbol_options *options, const bool *wanted)
{
    const struct profile *profile = slice->profile;
    *code = (struct code_costs){.slice = slice,
                                .bindings = bindings,
                                .missing_module = NO_ID,
                                .of_location = ids_create(profile->locations.count),
                                .address_of_location =
                                    allocate_zeroed(profile->locations.count, sizeof(uint64_t))};
    AUTO(map_deinit) struct map known = {0};
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t location = profile->frames.items[frame].location;
        struct address address = profile->locations.items[location].address;
        if ((wanted && !wanted[view_function(slice->view, frame)]) || address.module == NO_ID ||
            address.space == ADDRESS_NONE)
            continue;
        if (bindings_require(bindings, profile, address.module, options)->binary)
            add_body(code, &known, location);
        else
            code->missing_module = MIN(code->missing_module, address.module);
    }
    if (!code->list.count)
        return;
    for (uint32_t location = 0; location < profile->locations.count; location++) {
        const struct extent *extent = place_location(code, location);
        if (extent)
            code->of_location[location] = map_get(&known, extent_key(code, location, extent));
    }
    add_costs(code);
}

void code_costs_deinit(struct code_costs *code)
{
    array_each (body, &code->list)
        free(body->instructions.items);
    free(code->list.items);
    free(code->order.items);
    free(code->of_location);
    free(code->address_of_location);
    free(code->inlined_places.items);
    string_pool_deinit(&code->strings);
    *code = (struct code_costs){0};
}
