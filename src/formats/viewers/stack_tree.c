#include "formats/viewers/stack_tree.h"

#include "base/budget.h"

void stack_tree_deinit(struct stack_tree *tree)
{
    free(tree->nodes.items);
    free(tree->stack.items);
}

struct error *stack_tree_add_sample(struct stack_tree *tree, struct profile *profile,
                                    struct tree_link leaf, uint32_t labels, const double *values)
{
    tree->stack.count = 0;
    size_t depth = 0;
    for (struct tree_link node = leaf;; node = tree->nodes.items[node.parent]) {
        if (node.location != NO_ID)
            array_push(&tree->stack, node.location);
        if (depth++ > tree->nodes.count)
            return error_create("the call tree has a node that is its own ancestor");
        if (node.parent == NO_ID)
            break;
    }
    /* A chain of N nodes with a cost at each makes N * N / 2 frames. */
    TRY(budget_spend_frames(depth));
    profile_add_sample(profile, IDS_OF(&tree->stack), labels, values);
    return NULL;
}
