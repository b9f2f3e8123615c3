#include "cli/browser/study.h"

#include "base/cancel.h"

/* As many as an SVG has: enough to zoom in several times. */
enum { MOST_BRANCHES = 100000 };

static void add_strings(string_array *to, const char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strings[i])
            array_push(to, strings[i]);
}

struct study *study_create(const struct request *request, struct loaded *loaded,
                           struct study_key key)
{
    struct study *study = allocate_zeroed(1, sizeof *study);
    study->key = key;
    study->loaded = loaded;
    struct request asked = *request;
    asked.view = key.choices->view;
    asked.view.granularity = key.by;
    asked.metric = key.choices->metric;
    asked.time = key.is_timeline ? NULL : key.choices->time;
    asked.lists_threads = !key.is_timeline;
    asked.kept = NULL;
    asked.load.progress = NULL;
    request_copy(&study->request, &asked);
    if (!is_by_thread(key.by))
        add_strings(&study->request.view.label_focus, key.choices->thread_labels,
                    COUNT_OF(key.choices->thread_labels));
    return study;
}

static void drop_part(struct study *study, enum study_part part)
{
    if (part == PART_COSTS) {
        graph_deinit(&study->costs);
        prepared_deinit(&study->prepared);
    } else if (part == PART_EDGES) {
        graph_deinit(&study->edges);
    } else if (part == PART_LINES) {
        line_costs_deinit(&study->lines);
    } else {
        call_tree_deinit(&study->trees[part - PART_TREE]);
    }
}

void study_destroy(struct study *study)
{
    slice_deinit(&study->estimated);
    for (int part = PART_COUNT; part--;)
        drop_part(study, part);
    free(study->order.items);
    warnings_deinit(&study->warnings);
    warnings_deinit(&study->tree_warnings);
    request_deinit(&study->request);
    free(study);
}

bool study_is_for(const struct study *study, struct study_key key)
{
    return study->key.choices == key.choices && study->key.by == key.by &&
           study->key.is_timeline == key.is_timeline;
}

const struct slice *study_stacks(const struct study *study)
{
    return study->prepared.slice.has_stacks ? &study->prepared.slice : &study->estimated;
}

static void grow_tree(struct study *study, bool inverted)
{
    const struct slice *slice = &study->prepared.slice;
    if (!slice->has_stacks && !study->estimated.view) {
        slice_init(&study->estimated, slice->view,
                   (struct slice_options){.metric = slice->metric,
                                          .needs_stacks = true,
                                          .warnings = &study->tree_warnings});
        if (is_cancelled()) {
            slice_deinit(&study->estimated);
            return;
        }
    }
    call_tree_init(&study->trees[inverted], study_stacks(study),
                   &(struct call_tree_options){inverted, .max_branches = MOST_BRANCHES});
}

static struct error *fill_part(struct study *study, enum study_part part)
{
    const struct slice *slice = &study->prepared.slice;
    if (part == PART_COSTS) {
        TRY(prepare(&study->request, study->loaded->profile, study->loaded, &study->warnings,
                    &study->prepared));
        graph_init(&study->costs, slice, GRAPH_NODES);
    } else if (part == PART_EDGES) {
        graph_init(&study->edges, slice, GRAPH_NODES_AND_EDGES);
    } else if (part == PART_LINES) {
        line_costs_init(&study->lines, slice, NULL);
    } else {
        grow_tree(study, part == PART_INVERTED_TREE);
    }
    return is_cancelled() ? error_cancelled() : NULL;
}

static struct error *make_part(struct study *study, enum study_part part)
{
    if (study->is_ready[part])
        return NULL;
    study->in_hand = part;
    struct error *error = fill_part(study, part);
    if (error)
        drop_part(study, part);
    study->is_ready[part] = !error;
    return error;
}

struct error *study_make_wanted(void *opaque)
{
    struct study *study = opaque;
    TRY(make_part(study, PART_COSTS));
    return make_part(study, study->wanted);
}

struct error *study_work_ahead(void *opaque)
{
    struct study *study = opaque;
    if (is_by_thread(study->key.by) || study->key.is_timeline)
        return NULL;
    if (study->key.by == BY_FUNCTION)
        TRY(make_part(study, PART_LINES));
    TRY(make_part(study, PART_TREE));
    TRY(make_part(study, PART_EDGES));
    return study->wanted == PART_TREE ? make_part(study, PART_INVERTED_TREE) : NULL;
}

struct ids study_sorted(struct study *study, enum sort_order order)
{
    if (!study->order.count || study->ordered_by != order)
        graph_sort(&study->costs, order, &study->order);
    study->ordered_by = order;
    return IDS_OF(&study->order);
}
