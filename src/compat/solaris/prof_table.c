#include "compat/solaris/prof_table.h"

static void find_aliases(struct prof_table *table)
{
    const struct solaris_image *image = &table->image;
    array_each (module, &image->modules) {
        array_each (symbol, &binary_with_symbols(module->binary)->symbols) {
            if (!solaris_takes_symbol(&image->rules, symbol))
                continue;
            uint32_t routine = routine_at(&image->graph, module->routines, symbol->address);
            array_push(&table->aliases, (struct alias){routine, symbol});
        }
    }
    groups_init_by(&table->symbols, image->graph.routines.count, &table->aliases, routine);
}

/* Where an address lies on the scale of bins. */
static double bin_position(const struct prof_table *table, uint64_t address)
{
    return (double)(address - table->histogram->low) * table->scale / 65536;
}

static void add_bins(struct prof_table *table)
{
    const struct histogram *histogram = table->histogram;
    struct routine *routines = table->image.graph.routines.items;
    uint32_t count = table->image.modules.items[0].routines.count;
    uint64_t range = MAX(histogram->high - histogram->low, 1);
    table->scale = (uint32_t)MIN((uint64_t)histogram->bin_count * 65536 / range, UINT32_MAX);
    uint32_t first = 0;
    array_each (bin, &histogram->bins) {
        double low = bin->index;
        table->ticks += (double)bin->ticks;
        while (first < count && bin_position(table, routines[first].end) <= low)
            first++;
        for (uint32_t id = first; id < count; id++) {
            double start = bin_position(table, routines[id].start);
            if (start >= low + 1)
                break;
            double share = MIN(bin_position(table, routines[id].end), low + 1) - MAX(start, low);
            routines[id].ticks += share * (double)bin->ticks;
        }
    }
}

static void add_samples(struct prof_table *table)
{
    const struct samples *samples = &table->image.profile->samples;
    for (size_t row = 0; row < samples->rows.count; row++) {
        uint32_t id = solaris_routine_at(&table->image, samples_stack(samples, row).items[0], NULL);
        double ticks = samples_values(samples, row)[0];
        table->ticks += ticks;
        if (id != NO_ID)
            table->image.graph.routines.items[id].ticks += ticks;
    }
}

/* Unlike ticks, calls must be within the symbol's size; an old slot may be just past it. */
static uint32_t callee_of(const struct prof_table *table, const struct arc *arc)
{
    uint64_t address;
    uint32_t id = solaris_routine_at(&table->image, arc->to, &address);
    struct ids aliases = id == NO_ID ? (struct ids){0} : groups_get(&table->symbols, id);
    for (size_t i = 0; i < aliases.count; i++) {
        const struct symbol *symbol = table->aliases.items[aliases.items[i]].symbol;
        if (address - symbol->address < symbol->size + (table->histogram != NULL))
            return id;
    }
    return NO_ID;
}

static uint64_t add_calls(struct prof_table *table)
{
    const struct profile *profile = table->image.profile;
    uint64_t total = 0;
    array_each (arc, &profile->arcs) {
        bool is_later_caller = arc != profile->arcs.items && arc[-1].to == arc->to &&
                               arc[-1].from != arc->from && !table->histogram;
        uint32_t id = callee_of(table, arc);
        total += arc->calls;
        if (is_later_caller)
            table->skipped_calls += arc->calls;
        else if (id == NO_ID)
            table->stray_calls += arc->calls;
        else
            table->image.graph.routines.items[id].calls += arc->calls;
    }
    return total;
}

void prof_table_init(struct prof_table *table, const struct profile *profile,
                     const struct bindings *bindings, bool takes_locals)
{
    *table = (struct prof_table){0};
    table->histogram = profile->histograms.count ? profile->histograms.items : NULL;
    struct solaris_rules rules = {.takes_locals = takes_locals, .old_prof_range = table->histogram};
    solaris_image_init(&table->image, profile, bindings, rules);
    find_aliases(table);
    if (table->histogram)
        add_bins(table);
    add_samples(table);
    uint64_t all_calls = add_calls(table);
    array_each (routine, &table->image.graph.routines) {
        table->accounted_ticks += routine->ticks;
        /* Every counted call went through the counting routine. */
        if (table->histogram && strcmp(routine->name + (routine->name[0] == '_'), "mcount") == 0)
            routine->calls = all_calls;
    }
}

void prof_table_deinit(struct prof_table *table)
{
    solaris_image_deinit(&table->image);
    groups_deinit(&table->symbols);
    free(table->aliases.items);
}
