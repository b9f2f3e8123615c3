#include "analysis/graph/call_tree.h"

#include <math.h>

#include "analysis/graph/graph.h"
#include "base/cancel.h"
#include "base/containers/sort.h"
#include "base/parallel.h"

/* A step of a path is a node, with this bit set if the frame is inlined. */
#define INLINED 0x80000000U

enum { LOOKAHEAD = 16 };

/* What is left of one sample's stack. */
struct path {
    const uint32_t *next;
    uint32_t left, row;
    double value, weight;
};

/* A branch that may yet be grown, and the run of paths that go through it. */
struct bud {
    struct tree_branch branch;
    uint32_t first, count;
};

struct grower {
    const struct slice *slice;
    const struct call_tree_options *options;
    struct call_tree *tree;
    const uint32_t *step_of_frame;
    id_array steps[WALK_PARTS];
    ARRAY(struct path) paths;
    ARRAY(struct bud) heap; /* heaviest first */

    /* Scratch for splitting one branch. */
    ARRAY(struct bud) children;
    ARRAY(struct path) moved;
    id_array child_of_path;
    uint32_t *child_of_node;
};

static uint32_t add_steps(const struct grower *self, const id_array *frames, id_array *steps)
{
    array_reserve(steps, frames->count);
    uint32_t *first = steps->items + steps->count;
    uint32_t *next = first;
    const uint32_t *step_of_frame = self->step_of_frame;
    ptrdiff_t stride = self->options->inverted ? 1 : -1;
    ptrdiff_t at = self->options->inverted ? 0 : (ptrdiff_t)frames->count - 1;
    uint32_t last = *next++ = step_of_frame[frames->items[at]];
    for (size_t left = frames->count - 1; left; left--) {
        at += stride;
        uint32_t step = step_of_frame[frames->items[at]];
        bool is_other_node = (step ^ last) & ~INLINED; /* the quick, usual answer */
        if (is_other_node ||
            !slice_is_same_call(self->slice, frames->items[at], frames->items[at - stride]))
            last = *next++ = step;
    }
    steps->count += (size_t)(next - first);
    return (uint32_t)(next - first);
}

/* A row that has no path gets one with no steps. */
static void collect_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct grower *self = context;
    const struct slice *slice = self->slice;
    size_t parts = walk_part_count(slice);
    struct stack_walk walk = stack_walk_part(slice, part, parts);
    size_t end = slice->samples->rows.count - walk.skipped_tail;
    AUTO_FREE id_array frames = {0};
    id_array steps = {0};
    array_reserve(&steps, 2 * slice->samples->stacks.items.count / parts);
    for (size_t row = walk.next_row; row < end; row++) {
        struct path path = {.row = (uint32_t)row};
        path.value = samples_values(slice->samples, row)[slice->metric];
        path.weight = self->options->weights ? self->options->weights[row] : fabs(path.value);
        self->tree->ends[row] = (struct sample_end){NO_ID, NO_ID};
        if (path.weight != 0 && !is_cancelled() && slice_stack(slice, row, &frames))
            path.left = add_steps(self, &frames, &steps);
        self->paths.items[row] = path;
    }
    const uint32_t *next = steps.items;
    for (size_t row = walk.next_row; row < end; next += self->paths.items[row++].left)
        self->paths.items[row].next = next;
    self->steps[part] = steps;
}

static struct bud collect_paths(struct grower *self)
{
    const struct slice *slice = self->slice;
    AUTO_FREE uint32_t *step_of_frame = ids_create(slice->profile->frames.count);
    for (uint32_t frame = 0; frame < slice->profile->frames.count; frame++)
        step_of_frame[frame] =
            slice->nodes->of_frame[frame] | (frame_is_inlined(slice->profile, frame) ? INLINED : 0);
    self->step_of_frame = step_of_frame;
    array_resize(&self->paths, slice->samples->rows.count);
    parallel_for(slice->view->options.jobs, walk_part_count(slice), collect_part, self);
    self->step_of_frame = NULL;

    struct bud root = {.branch = {.node = NO_ID, .parent = NO_ID}};
    array_each (path, &self->paths) {
        if (!path->left)
            continue;
        root.branch.total += path->value;
        root.branch.weight += path->weight;
        self->paths.items[root.count++] = *path;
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
    for (uint32_t i = 0; i < bud->count; i++) {
        const struct path *path = &self->paths.items[bud->first + i];
        if (bud->count - i > LOOKAHEAD)
            __builtin_prefetch(path[LOOKAHEAD].next + path[LOOKAHEAD].left - 1);
        uint32_t last = path->next[(ptrdiff_t)path->left - 1] & ~INLINED;
        self->tree->ends[path->row] = (struct sample_end){bud->branch.parent, last, path->left > 0};
    }
}

/* Takes a path's next step, and returns which child of branch `id` that leads to, or NO_ID. */
static uint32_t take_step(struct grower *self, uint32_t id, struct path *path)
{
    struct tree_branch *branch = &self->tree->branches.items[id];
    if (!path->left) {
        branch->self += path->value;
        self->tree->ends[path->row].branch = id;
        return NO_ID;
    }
    path->left--;
    uint32_t step = *path->next++;
    uint32_t *known = &self->child_of_node[step & ~INLINED];
    if (*known == NO_ID) {
        *known = (uint32_t)self->children.count;
        array_push(&self->children,
                   (struct bud){{step & ~INLINED, id, branch->depth + 1, .inlined = true}});
    }
    struct bud *child = &self->children.items[*known];
    child->count++;
    child->branch.total += path->value;
    child->branch.weight += path->weight;
    child->branch.inlined &= (step & INLINED) != 0;
    return *known;
}

/* Rearranges a bud's paths so that each child has a run of them. */
static void gather_paths(struct grower *self, const struct bud *bud)
{
    uint32_t end = bud->first;
    array_each (child, &self->children) {
        child->first = end += child->count;
        self->child_of_node[child->branch.node] = NO_ID;
    }
    if (!self->children.count)
        return;
    if (self->children.count == 1 && end == bud->first + bud->count) {
        self->children.items[0].first = bud->first;
        return;
    }
    array_resize(&self->moved, bud->count);
    memcpy(self->moved.items, self->paths.items + bud->first, bud->count * sizeof(struct path));
    for (uint32_t i = bud->count; i--;)
        if (self->child_of_path.items[i] != NO_ID)
            self->paths.items[--self->children.items[self->child_of_path.items[i]].first] =
                self->moved.items[i];
}

static void grow(struct grower *self, struct bud bud)
{
    uint32_t id = (uint32_t)self->tree->branches.count;
    array_push(&self->tree->branches, bud.branch);
    self->children.count = 0;
    array_resize(&self->child_of_path, bud.count);
    for (uint32_t i = 0; i < bud.count; i++) {
        struct path *path = &self->paths.items[bud.first + i];
        if (bud.count - i > LOOKAHEAD) /* each path's next step is on a cache line of its own */
            __builtin_prefetch(path[LOOKAHEAD].next);
        self->child_of_path.items[i] = take_step(self, id, path);
    }
    gather_paths(self, &bud);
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
    for (size_t row = 0; row < self->slice->samples->rows.count; row++)
        if (tree->ends[row].branch != NO_ID)
            tree->ends[row].branch = place[tree->ends[row].branch];
}

void call_tree_init(struct call_tree *tree, const struct slice *slice,
                    const struct call_tree_options *options)
{
    *tree = (struct call_tree){.ends = allocate(slice->samples->rows.count, sizeof *tree->ends)};
    struct grower self = {slice, options, tree, .child_of_node = ids_create(slice->nodes->count)};
    grow(&self, collect_paths(&self));
    while (self.heap.count && !is_cancelled() &&
           (!options->max_branches || tree->branches.count <= options->max_branches))
        grow(&self, heap_pop(&self));
    array_each (bud, &self.heap)
        prune(&self, bud);

    for (size_t part = 0; part < WALK_PARTS; part++)
        free(self.steps[part].items);
    free(self.paths.items);
    free(self.heap.items);
    free(self.children.items);
    free(self.moved.items);
    free(self.child_of_path.items);
    free(self.child_of_node);
    order_depth_first(&self);
}

void call_tree_deinit(struct call_tree *tree)
{
    free(tree->branches.items);
    free(tree->ends);
    *tree = (struct call_tree){0};
}
