#include "formats/viewers/stack_tree.h"

#include "base/budget.h"

void stack_tree_deinit(struct stack_tree *tree)
{
    free(tree->nodes.items);
    map_deinit(&tree->children);
    free(tree->stack.items);
}

uint32_t stack_tree_add(struct stack_tree *tree, struct tree_link link)
{
    array_push(&tree->nodes, (struct tree_node){link, NO_ID});
    return (uint32_t)tree->nodes.count - 1;
}

uint32_t stack_tree_child(struct stack_tree *tree, struct tree_link link)
{
    uint32_t *child = map_slot(&tree->children, map_pair(link.parent, link.location));
    if (*child == NO_ID)
        *child = stack_tree_add(tree, link);
    return *child;
}

static struct error *find_stack(struct stack_tree *tree, uint32_t node)
{
    tree->stack.count = 0;
    size_t depth = 0;
    for (; node != NO_ID; node = tree->nodes.items[node].link.parent) {
        if (tree->nodes.items[node].link.location != NO_ID)
            array_push(&tree->stack, tree->nodes.items[node].link.location);
        if (depth++ > tree->nodes.count)
            return error_create("the call tree has a node that is its own ancestor");
    }
    /* A chain of N nodes with a cost at each makes N * N / 2 frames. */
    return budget_spend_frames(depth);
}

struct error *stack_tree_row(struct stack_tree *tree, uint32_t node, uint32_t labels, uint32_t *row)
{
    static const double zeros[MAX_METRICS];
    struct samples *samples = &tree->profile->samples;
    struct tree_node none = {.row = NO_ID};
    struct tree_node *leaf = node == NO_ID ? &none : &tree->nodes.items[node];
    *row = NO_ID;
    if (leaf->row == NO_ID) {
        TRY(find_stack(tree, node));
        leaf->row = profile_add_sample(tree->profile, IDS_OF(&tree->stack), labels, zeros);
    } else if (leaf->labels != labels) {
        struct sample sample = {samples->rows.items[leaf->row].stack, labels};
        leaf->row = samples_add_row(samples, sample, zeros);
    }
    leaf->labels = labels;
    *row = leaf->row;
    return NULL;
}
