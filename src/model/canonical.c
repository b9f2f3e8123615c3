#include "model/canonical.h"

#include <math.h>

#include "base/containers/sort.h"
#include "model/merge.h"
#include "model/translation.h"

/* Each row's place among those of its table. Rows that will become one have the same. */
struct ranks {
    const struct profile *profile;
    uint32_t *modules, *functions, *locations, *labels, *label_sets;
    struct sequences ranked_sets; /* the label sets, as ascending ranks */
    id_array ranked_set_of;
};

static void ranks_deinit(struct ranks *ranks)
{
    free(ranks->modules);
    free(ranks->functions);
    free(ranks->locations);
    free(ranks->labels);
    free(ranks->label_sets);
    sequences_deinit(&ranks->ranked_sets);
    free(ranks->ranked_set_of.items);
}

static uint32_t *sorted_ids(size_t count, id_order *order, const void *context)
{
    uint32_t *ids = ids_in_order(count);
    sort_ids(ids, count, order, context);
    return ids;
}

static uint32_t *rank(size_t count, id_order *order, const struct ranks *ranks)
{
    AUTO_FREE uint32_t *ids = sorted_ids(count, order, ranks);
    uint32_t *places = ids_create(count);
    for (uint32_t i = 0; i < count; i++)
        places[ids[i]] = i && !order(ranks, ids[i - 1], ids[i]) ? places[ids[i - 1]] : i;
    return places;
}

static int rank_order(const uint32_t *places, uint32_t a, uint32_t b)
{
    return a == NO_ID || b == NO_ID ? COMPARE(a, b) : COMPARE(places[a], places[b]);
}

static int by_module(const void *context, uint32_t a, uint32_t b)
{
    const struct module *modules = ((const struct ranks *)context)->profile->modules.items;
    int order = COMPARE(modules[b].is_main, modules[a].is_main);
    order = order ? order : optional_string_order(modules[a].path, modules[b].path);
    return order ? order : optional_string_order(modules[a].build_id, modules[b].build_id);
}

static int by_function(const void *context, uint32_t a, uint32_t b)
{
    const struct function *left = &((const struct ranks *)context)->profile->functions.items[a];
    const struct function *right = &((const struct ranks *)context)->profile->functions.items[b];
    int order = optional_string_order(left->linkage_name, right->linkage_name);
    order = order ? order : optional_string_order(left->module, right->module);
    order = order ? order : COMPARE(left->is_local, right->is_local);
    return order ? order : optional_string_order(left->file, right->file);
}

static int by_location(const void *context, uint32_t a, uint32_t b)
{
    const struct ranks *ranks = context;
    const struct location *left = &ranks->profile->locations.items[a];
    const struct location *right = &ranks->profile->locations.items[b];
    int order = 0;
    for (uint32_t i = 0; !order && i < MIN(left->frame_count, right->frame_count); i++) {
        const struct frame *ours = &ranks->profile->frames.items[left->first_frame + i];
        const struct frame *theirs = &ranks->profile->frames.items[right->first_frame + i];
        order = rank_order(ranks->functions, ours->function, theirs->function);
        order = order ? order : COMPARE(ours->line, theirs->line);
        order = order ? order : optional_string_order(ours->file, theirs->file);
        order = order ? order : COMPARE(ours->start_line, theirs->start_line);
        order = order ? order : COMPARE(ours->column, theirs->column);
        order = order ? order : COMPARE(ours->is_folded, theirs->is_folded);
    }
    order = order ? order : COMPARE(left->frame_count, right->frame_count);
    order = order ? order : rank_order(ranks->modules, left->address.module, right->address.module);
    order = order ? order : COMPARE(left->address.space, right->address.space);
    return order ? order
                 : COMPARE(address_adjust(left->address, left->address.offset),
                           address_adjust(right->address, right->address.offset));
}

static int by_label(const void *context, uint32_t a, uint32_t b)
{
    const struct label *labels = ((const struct ranks *)context)->profile->labels.items;
    int order = optional_string_order(labels[a].key, labels[b].key);
    order = order ? order : optional_string_order(labels[a].text, labels[b].text);
    order = order ? order : COMPARE(labels[a].number, labels[b].number);
    return order ? order : optional_string_order(labels[a].unit, labels[b].unit);
}

static int sequence_order(const uint32_t *places, struct ids a, struct ids b)
{
    for (size_t i = 0; i < MIN(a.count, b.count); i++)
        if (places[a.items[i]] != places[b.items[i]])
            return COMPARE(places[a.items[i]], places[b.items[i]]);
    return COMPARE(a.count, b.count);
}

static int by_label_set(const void *context, uint32_t a, uint32_t b)
{
    const struct ranks *ranks = context;
    return sequence_order(ranks->labels,
                          sequences_get(&ranks->ranked_sets, ranks->ranked_set_of.items[a]),
                          sequences_get(&ranks->ranked_sets, ranks->ranked_set_of.items[b]));
}

static int by_sample(const void *context, uint32_t a, uint32_t b)
{
    const struct ranks *ranks = context;
    const struct samples *samples = &ranks->profile->samples;
    int order =
        sequence_order(ranks->locations, samples_stack(samples, a), samples_stack(samples, b));
    return order ? order
                 : rank_order(ranks->label_sets, samples->rows.items[a].labels,
                              samples->rows.items[b].labels);
}

static int by_arc(const void *context, uint32_t a, uint32_t b)
{
    const struct ranks *ranks = context;
    const struct arc *arcs = ranks->profile->arcs.items;
    int order = rank_order(ranks->locations, arcs[a].from, arcs[b].from);
    order = order ? order : rank_order(ranks->locations, arcs[a].to, arcs[b].to);
    return order ? order : COMPARE(arcs[a].is_base, arcs[b].is_base);
}

static int by_comment(const void *context, uint32_t a, uint32_t b)
{
    const char *const *comments = context;
    return strcmp(comments[a], comments[b]);
}

static int by_caveat(const void *left, const void *right)
{
    const struct warning *a = left, *b = right;
    return a->code != b->code ? COMPARE(a->code, b->code) : strcmp(a->message, b->message);
}

static void ranks_init(struct ranks *ranks, const struct profile *profile)
{
    *ranks = (struct ranks){.profile = profile};
    ranks->modules = rank(profile->modules.count, by_module, ranks);
    ranks->functions = rank(profile->functions.count, by_function, ranks);
    ranks->locations = rank(profile->locations.count, by_location, ranks);
    ranks->labels = rank(profile->labels.count, by_label, ranks);
    AUTO_FREE id_array labels = {0};
    for (uint32_t set = 0; set < sequences_count(&profile->label_sets); set++) {
        struct ids recorded = sequences_get(&profile->label_sets, set);
        labels.count = 0;
        for (size_t i = 0; i < recorded.count; i++)
            array_push(&labels, recorded.items[i]);
        sort_ids(labels.items, labels.count, by_label, ranks);
        array_push(&ranks->ranked_set_of, sequences_intern(&ranks->ranked_sets, IDS_OF(&labels)));
    }
    ranks->label_sets = rank(ranks->ranked_set_of.count, by_label_set, ranks);
}

/* Modules and labels are added first, since their ids decide the order in which they are listed. */
static void copy_heading(struct profile *copy, const struct ranks *ranks)
{
    const struct profile *profile = ranks->profile;
    profile_copy_heading(copy, profile);
    AUTO_FREE uint32_t *comments =
        sorted_ids(profile->comments.count, by_comment, profile->comments.items);
    for (size_t i = 0; i < profile->comments.count; i++)
        copy->comments.items[i] = profile_string(copy, profile->comments.items[comments[i]]);
    if (copy->caveats.count)
        qsort(copy->caveats.items, copy->caveats.count, sizeof(struct warning), by_caveat);
    AUTO_FREE uint32_t *modules = sorted_ids(profile->modules.count, by_module, ranks);
    for (size_t i = 0; i < profile->modules.count; i++)
        profile_copy_module(copy, profile->modules.items[modules[i]]);
    AUTO_FREE uint32_t *labels = sorted_ids(profile->labels.count, by_label, ranks);
    for (size_t i = 0; i < profile->labels.count; i++)
        profile_copy_label(copy, profile->labels.items[labels[i]]);
}

static void copy_samples(struct translation *ids, const struct ranks *ranks)
{
    const struct samples *samples = &ids->from->samples;
    AUTO_FREE uint32_t *rows = sorted_ids(samples->rows.count, by_sample, ranks);
    AUTO_FREE uint32_t *copies = ids_create(samples->rows.count);
    AUTO_FREE id_array stack = {0};
    for (const uint32_t *row = rows; row < rows + samples->rows.count; row++) {
        if (samples_row_is_empty(samples, *row))
            continue;
        translate_stack(ids, samples_stack(samples, *row), &stack);
        copies[*row] = profile_add_sample(ids->into, IDS_OF(&stack),
                                          translate_labels(ids, samples->rows.items[*row].labels),
                                          samples_values(samples, *row));
    }
    translate_events(ids, copies, 1);
    timeline_settle(&ids->into->timeline);
    timeline_sort(&ids->into->timeline);
}

static void copy_arcs(struct translation *ids, const struct ranks *ranks)
{
    const struct profile *profile = ids->from;
    AUTO_FREE uint32_t *rows = sorted_ids(profile->arcs.count, by_arc, ranks);
    for (const uint32_t *row = rows; row < rows + profile->arcs.count; row++) {
        const double *costs = profile->evidence == EVIDENCE_COSTED_ARCS
                                  ? profile->arc_costs.items + *row * profile->metrics.count
                                  : NULL;
        profile_add_arc(ids->into, translate_arc(ids, profile->arcs.items[*row]), costs);
    }
    profile_join_counters(ids->into);
}

/* The last bits of a sum of fractions depend on the order of adding, so they are dropped. */
static void drop_noise(double_array *values)
{
    enum { KEPT_BITS = 40 };
    array_each (value, values) {
        int exponent;
        double fraction = frexp(*value, &exponent);
        *value = exponent >= KEPT_BITS
                     ? round(*value)
                     : ldexp(round(ldexp(fraction, KEPT_BITS)), exponent - KEPT_BITS);
    }
}

struct profile *profile_canonical(const struct profile *profile)
{
    AUTO(ranks_deinit) struct ranks ranks;
    ranks_init(&ranks, profile);
    struct profile *copy = profile_create();
    copy_heading(copy, &ranks);
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, copy, profile);
    ids.adjust_addresses = true;
    copy_samples(&ids, &ranks);
    copy_arcs(&ids, &ranks);
    drop_noise(&copy->samples.values);
    drop_noise(&copy->arc_costs);
    return copy;
}
