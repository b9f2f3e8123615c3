#include "symbols/name/counters.h"

#include "base/budget.h"
#include "model/builder.h"
#include "symbols/code/call_sites.h"

/* The last byte: it is in an instruction that starts in the piece, if any does. */
static void add_piece(struct profile *profile, const struct histogram *histogram, uint64_t end,
                      double ticks)
{
    struct address address = {end - 1, histogram->module, ADDRESS_LINK_TIME, ROLE_INSTRUCTION};
    uint32_t location = profile_add_location(profile, address);
    double values[MAX_METRICS];
    for (size_t id = 0; id < profile->metrics.count; id++) {
        bool is_time = profile->metrics.items[id].unit == UNIT_NANOSECONDS && histogram->rate;
        values[id] = is_time ? ticks * 1e9 / histogram->rate : ticks;
    }
    profile_add_sample(profile, (struct ids){&location, 1}, NO_LABELS, values);
}

/* Returns how many functions the bin touches. */
static size_t spread_bin(struct profile *profile, const struct histogram *histogram,
                         const struct bin *bin, const struct function_table *functions)
{
    uint64_t start = histogram_bin_start(histogram, bin->index);
    uint64_t end = MAX(histogram_bin_start(histogram, bin->index + 1), start + 1);
    const struct extent *extents = functions->extents.items;
    size_t first = function_table_seek(functions, start);

    /* Padding between functions is never executed, so it takes no share. */
    uint64_t code_bytes = 0;
    size_t after = first;
    for (; after < functions->extents.count && extents[after].start < end; after++)
        code_bytes += MIN(extents[after].end, end) - MAX(extents[after].start, start);
    if (!code_bytes) {
        add_piece(profile, histogram, end, (double)bin->ticks);
        return after - first;
    }
    for (size_t i = first; i < after; i++) {
        uint64_t piece_end = MIN(extents[i].end, end);
        double share = (double)(piece_end - MAX(extents[i].start, start)) / (double)code_bytes;
        if (share > 0)
            add_piece(profile, histogram, piece_end, (double)bin->ticks * share);
    }
    return after - first;
}

struct error *spread_histograms(struct profile *profile, const struct bindings *bindings)
{
    /* A real bin touches a function or two. Many wide ones would each cost a pass over them all. */
    enum { PIECES_PER_BIN = 4, SPARE_PIECES = 16000000 };
    uint64_t allowed = SPARE_PIECES;
    uint64_t pieces = 0;
    array_each (histogram, &profile->histograms) {
        const struct binding *binding = &bindings->of_module.items[histogram->module];
        allowed += PIECES_PER_BIN * (uint64_t)histogram->bins.count;
        array_each (bin, &histogram->bins) {
            pieces += spread_bin(profile, histogram, bin, &binding->functions);
            TRY(budget_spend(0));
        }
        if (pieces > allowed)
            return error_create("its histograms overlap, and their bins pass the limit of %d "
                                "functions each plus %d million; are they all from this program?",
                                PIECES_PER_BIN, SPARE_PIECES / 1000000);
    }
    return NULL;
}

/* The return address in [from, from + window) whose call goes to `callee`, or 0. */
static uint64_t find_call(const struct binary *binary, uint64_t from, uint64_t callee_start,
                          uint64_t callee_address)
{
    for (uint64_t after = 0; after < 2 * (uint64_t)binary->encoding.word_size; after++) {
        uint64_t target;
        if (direct_call_before(binary, from + after, &target) && target >= callee_start &&
            target <= callee_address)
            return from + after;
    }
    return 0;
}

void sharpen_callers(struct profile *profile, const struct bindings *bindings)
{
    array_each (arc, &profile->arcs) {
        if (arc->from == NO_ID)
            continue;
        struct address from = profile->locations.items[arc->from].address;
        struct address to = profile->locations.items[arc->to].address;
        if (from.role != ROLE_ROUNDED_RETURN || from.module == NO_ID || from.module != to.module)
            continue;
        const struct binding *binding = &bindings->of_module.items[from.module];
        const struct extent *callee = function_table_find(&binding->functions, to.offset);
        uint64_t exact =
            callee ? find_call(binding->binary, from.offset, callee->start, to.offset) : 0;
        if (exact)
            arc->from = profile_add_location(
                profile, (struct address){exact, from.module, from.space, ROLE_RETURN});
    }
}

/* The function that an arc enters, if its symbol is sure to cover the place. */
static const struct symbol *entered_symbol(const struct profile *profile,
                                           const struct bindings *bindings, const struct arc *arc)
{
    struct address to = profile->locations.items[arc->to].address;
    if (to.module == NO_ID || to.role != ROLE_CALLEE || to.space != ADDRESS_LINK_TIME)
        return NULL;
    const struct binding *binding = &bindings->of_module.items[to.module];
    const struct extent *extent =
        binding->mismatch ? NULL : function_table_find(&binding->functions, to.offset);
    return extent && extent->symbol && to.offset - extent->start < extent->symbol->size
               ? extent->symbol
               : NULL;
}

void find_inlined_calls(struct profile *profile, const struct bindings *bindings, id_array *arcs)
{
    if (!(profile->traits & TRAIT_COUNTED_BY_MCOUNT))
        return;
    /* A function's own call comes before any other, and runs whenever they do. */
    AUTO(map_deinit) struct map first_entries = {0};
    for (int pass = 0; pass < 2; pass++) {
        array_each (arc, &profile->arcs) {
            const struct symbol *symbol = entered_symbol(profile, bindings, arc);
            if (!symbol)
                continue;
            struct address to = profile->locations.items[arc->to].address;
            uint32_t *first = map_slot(&first_entries, (uintptr_t)symbol);
            if (*first == NO_ID || to.offset < profile->locations.items[*first].address.offset)
                *first = arc->to;
            if (!pass || *first == arc->to ||
                !follows_call(bindings->of_module.items[to.module].binary, to.offset))
                continue;
            to.role = ROLE_RETURN;
            arc->to = profile_add_location(profile, to);
            array_push(arcs, (uint32_t)(arc - profile->arcs.items));
        }
    }
}

void settle_inlined_calls(struct profile *profile, struct ids arcs)
{
    AUTO_FREE ARRAY(struct frame) frames = {0};
    for (size_t i = 0; i < arcs.count; i++) {
        struct arc *arc = &profile->arcs.items[arcs.items[i]];
        struct location place = profile->locations.items[arc->to];
        arc->to = NO_CALLEE;
        if (place.frame_count < 2)
            continue;
        array_resize(&frames, place.frame_count);
        memcpy(frames.items, &profile->frames.items[place.first_frame],
               frames.count * sizeof *frames.items);
        arc->from =
            profile_add_named_location(profile, place.address, frames.items + 1, frames.count - 1);
        arc->to = profile_add_named_location(profile, place.address, frames.items, 1);
    }
    size_t kept = 0;
    array_each (arc, &profile->arcs)
        if (arc->to != NO_CALLEE)
            profile->arcs.items[kept++] = *arc;
    profile->arcs.count = kept;
}
