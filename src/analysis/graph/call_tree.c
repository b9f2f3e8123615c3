#include "analysis/graph/call_tree.h"

#include "analysis/graph/graph.h"
#include "analysis/graph/tree_paths.h"
#include "base/cancel.h"
#include "base/containers/sort.h"

enum { LOOKAHEAD = 16 };

/* A branch that may yet be grown, and the run of bundles that go through it. */
struct bud {
    struct tree_branch branch;
    uint32_t first, count;
    uint32_t room; /* of the run: its number of paths, should every bundle be split */
};

struct grower {
    const struct slice *slice;
    const struct call_tree_options *options;
    struct call_tree *tree;
    struct tree_paths paths;
    struct bundle *bundles;
    ARRAY(struct bud) heap; /* heaviest first */

    /* Scratch for splitting one branch. */
    ARRAY(struct bud) children;
    ARRAY(struct bundle) moved;
    id_array child_of_bundle;
    uint32_t *child_of_node;
};

static struct bud plant_root(struct grower *self)
{
    struct bud root = {.branch = {.node = NO_ID, .parent = NO_ID}};
    for (size_t part = 0; part < WALK_PARTS; part++) {
        struct bundle rest = self->paths.parts[part];
        root.branch.total += rest.value;
        root.branch.weight += rest.weight;
        root.room += rest.count;
        while (rest.count)
            self->bundles[root.count++] = bundle_split_off(&self->paths, &rest, 0);
    }
    return root;
}

static void heap_push(struct grower *self, struct bud bud)
{
    array_push(&self->heap, bud);
    struct bud *buds = self->heap.items;
    size_t at = self->heap.count - 1;
    for (; at && buds[(at - 1) / 2].branch.weight < bud.branch.weight; at = (at - 1) / 2)
        buds[at] = buds[(at - 1) / 2];
    buds[at] = bud;
}

static struct bud heap_pop(struct grower *self)
{
    struct bud *buds = self->heap.items;
    struct bud heaviest = buds[0];
    struct bud last = buds[--self->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < self->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < self->heap.count &&
                 buds[child + 1].branch.weight > buds[child].branch.weight;
        if (buds[child].branch.weight <= last.branch.weight)
            break;
        buds[at] = buds[child];
    }
    buds[at] = last;
    return heaviest;
}

static void prune(struct grower *self, const struct bud *bud)
{
    struct tree_branch *parent = &self->tree->branches.items[bud->branch.parent];
    parent->pruned += bud->branch.total;
    parent->pruned_count++;
    for (uint32_t i = 0; self->tree->ends && i < bud->count; i++) {
        const struct bundle *bundle = &self->bundles[bud->first + i];
        const struct tree_path *paths = self->paths.paths + bundle->first;
        for (const struct tree_path *path = paths; path < paths + bundle->count; path++)
            self->tree->ends[path->row] = (struct sample_end){bud->branch.parent, path->last_node,
                                                              path->length > bud->branch.depth};
    }
}

/* Takes a bundle's next step, and returns which child of branch `id` that leads to, or NO_ID. */
static uint32_t take_step(struct grower *self, uint32_t id, struct bundle *bundle)
{
    struct tree_branch *branch = &self->tree->branches.items[id];
    if (!bundle->left) {
        branch->self += bundle->value;
        if (self->tree->ends)
            self->tree->ends[self->paths.paths[bundle->first].row].branch = id;
        return NO_ID;
    }
    bundle->left--;
    uint32_t step = *bundle->next++;
    uint32_t *known = &self->child_of_node[step & ~STEP_INLINED];
    if (*known == NO_ID) {
        *known = (uint32_t)self->children.count;
        array_push(&self->children,
                   (struct bud){{step & ~STEP_INLINED, id, branch->depth + 1, .inlined = true}});
    }
    struct bud *child = &self->children.items[*known];
    child->count++;
    child->room += bundle->count;
    child->branch.total += bundle->value;
    child->branch.weight += bundle->weight;
    child->branch.inlined &= (step & STEP_INLINED) != 0;
    return *known;
}

/* Rearranges a bud's bundles so that each child has a run of them. */
static void gather_bundles(struct grower *self, const struct bud *bud)
{
    uint32_t start = bud->first;
    array_each (child, &self->children) {
        child->first = start + child->count;
        start += child->room;
        self->child_of_node[child->branch.node] = NO_ID;
    }
    if (!self->children.count)
        return;
    if (self->children.items[0].count == bud->count) {
        self->children.items[0].first = bud->first;
        return;
    }
    array_resize(&self->moved, bud->count);
    memcpy(self->moved.items, self->bundles + bud->first, bud->count * sizeof(struct bundle));
    for (uint32_t i = bud->count; i--;)
        if (self->child_of_bundle.items[i] != NO_ID)
            self->bundles[--self->children.items[self->child_of_bundle.items[i]].first] =
                self->moved.items[i];
}

static void grow(struct grower *self, struct bud bud)
{
    uint32_t id = (uint32_t)self->tree->branches.count;
    array_push(&self->tree->branches, bud.branch);
    self->children.count = 0;
    array_resize(&self->child_of_bundle, bud.room);
    struct bundle *bundles = self->bundles + bud.first;
    for (uint32_t i = 0; i < bud.count; i++) {
        if (bud.count - i > LOOKAHEAD) /* each one's next step is on a cache line of its own */
            __builtin_prefetch(bundles[i + LOOKAHEAD].next);
        if (!bundles[i].left && bundles[i].count > 1) {
            struct bundle rest = bundles[i];
            bundles[i] = bundle_split_off(&self->paths, &rest, bud.branch.depth);
            while (rest.count)
                bundles[bud.count++] = bundle_split_off(&self->paths, &rest, bud.branch.depth);
        }
        self->child_of_bundle.items[i] = take_step(self, id, &bundles[i]);
    }
    gather_bundles(self, &bud);
    array_each (child, &self->children)
        if (child->branch.weight < self->options->thinnest)
            prune(self, child);
        else
            heap_push(self, *child);
}

static int by_parent(const void *context, uint32_t a, uint32_t b)
{
    const struct grower *self = context;
    const struct tree_branch *left = &self->tree->branches.items[a];
    const struct tree_branch *right = &self->tree->branches.items[b];
    int order = COMPARE(left->parent, right->parent);
    if (!order && !self->options->by_name)
        order = COMPARE(right->weight, left->weight);
    return order ? order : node_compare(self->slice, left->node, right->node);
}

/* Branches were grown after their parents, so one pass sizes them and another places them. */
static void order_depth_first(struct grower *self)
{
    struct call_tree *tree = self->tree;
    size_t count = tree->branches.count;
    AUTO_FREE uint32_t *order = ids_in_order(count);
    sort_ids(order + 1, count - 1, by_parent, self);
    AUTO_FREE struct tree_branch *grown = tree->branches.items;
    AUTO_FREE uint32_t *descendants = allocate_zeroed(count, sizeof *descendants);
    for (size_t id = count - 1; id; id--)
        descendants[grown[id].parent] += descendants[id] + 1;

    AUTO_FREE uint32_t *place = allocate_zeroed(count, sizeof *place);
    struct tree_branch *placed = allocate(count, sizeof *placed);
    placed[0] = grown[0];
    placed[0].end = 1;
    for (const uint32_t *id = order + 1; id < order + count; id++) {
        uint32_t parent = place[grown[*id].parent];
        place[*id] = placed[parent].end;
        placed[parent].end += descendants[*id] + 1;
        placed[place[*id]] = grown[*id];
        placed[place[*id]].parent = parent;
        placed[place[*id]].end = place[*id] + 1;
    }
    tree->branches.items = placed;
    tree->branches.capacity = count;
    for (size_t row = 0; tree->ends && row < self->slice->samples->rows.count; row++)
        if (tree->ends[row].branch != NO_ID)
            tree->ends[row].branch = place[tree->ends[row].branch];
}

void call_tree_init(struct call_tree *tree, const struct slice *slice,
                    const struct call_tree_options *options)
{
    size_t rows = slice->samples->rows.count;
    *tree =
        (struct call_tree){.ends = options->weights ? allocate(rows, sizeof *tree->ends) : NULL};
    for (size_t row = 0; tree->ends && row < rows; row++)
        tree->ends[row] = (struct sample_end){NO_ID, NO_ID};
    struct grower self = {slice, options, tree, .bundles = allocate(rows, sizeof *self.bundles),
                          .child_of_node = ids_create(slice->nodes->count)};
    tree_paths_init(&self.paths, slice, options->inverted, options->weights);
    grow(&self, plant_root(&self));
    while (self.heap.count && !is_cancelled() &&
           (!options->max_branches || tree->branches.count <= options->max_branches))
        grow(&self, heap_pop(&self));
    array_each (bud, &self.heap)
        prune(&self, bud);

    tree_paths_deinit(&self.paths);
    free(self.bundles);
    free(self.heap.items);
    free(self.children.items);
    free(self.moved.items);
    free(self.child_of_bundle.items);
    free(self.child_of_node);
    order_depth_first(&self);
}

void call_tree_deinit(struct call_tree *tree)
{
    free(tree->branches.items);
    free(tree->ends);
    *tree = (struct call_tree){0};
}
