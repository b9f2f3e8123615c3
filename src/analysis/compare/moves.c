#include "analysis/compare/moves.h"

#include <math.h>

#include "analysis/compare/renames.h"
#include "base/containers/sort.h"

/* Of the whole: a smaller move is not listed, and a much smaller change is part of none. */
#define SLIGHTEST_MOVE 1e-3
#define SLIGHTEST_CHANGE 1e-5

struct mover {
    struct moves *moves;
    const struct paired_graph *graph; /* with renamed nodes joined */
    /* By node. */
    double *left;  /* the change of self cost that is still to be explained */
    double *doubt; /* how much of that noise could be */
    bool *is_clear;
    uint32_t *leader; /* toward the node that stands for its group */
};

static uint32_t group_of(const struct mover *self, uint32_t node)
{
    while (self->leader[node] != node)
        node = self->leader[node] = self->leader[self->leader[node]];
    return node;
}

static void link_nodes(const struct mover *self, uint32_t a, uint32_t b)
{
    self->leader[group_of(self, a)] = group_of(self, b);
}

/* 1 if it grew, -1 if it shrank. */
static int direction_of(const struct mover *self, uint32_t node)
{
    double left = self->left[node];
    return fabs(left) > SLIGHTEST_CHANGE * self->graph->whole ? COMPARE(left, 0) : 0;
}

/* 1 if only the new side has it, -1 if only the old. */
static int side_of(struct pair cost)
{
    return is_new(cost) - is_gone(cost);
}

static int by_size(const void *left, uint32_t a, uint32_t b)
{
    return COMPARE(fabs(((const double *)left)[b]), fabs(((const double *)left)[a]));
}

static bool all_are_of_side(const struct mover *self, const id_array *nodes, int side)
{
    array_each (node, nodes)
        if (side_of(self->graph->nodes[*node].total) != side)
            return false;
    return true;
}

static enum move_kind name_move(const struct mover *self, const struct move *move,
                                bool is_along_calls)
{
    bool have_gone = all_are_of_side(self, &move->from, -1);
    if (have_gone && is_along_calls && all_are_of_side(self, &move->to, 0))
        return MOVE_INLINED;
    if (move->from.count == 1 && all_are_of_side(self, &move->to, 1) &&
        (move->to.count > 1 || !have_gone))
        return MOVE_SPLIT;
    return have_gone && move->to.count == 1 ? MOVE_MERGED : MOVE_OTHER;
}

static void move_deinit(struct move *move)
{
    free(move->from.items);
    free(move->to.items);
}

/* Takes the move's arrays. */
static void list_move(const struct mover *self, struct move *move)
{
    if (move->amount < SLIGHTEST_MOVE * self->graph->whole)
        return;
    array_each (node, &move->from)
        self->moves->has_moved[*node] = true;
    array_each (node, &move->to)
        self->moves->has_moved[*node] = true;
    array_push(&self->moves->list, *move);
    *move = (struct move){0};
}

/* A group is a move if its losses are at least `balance` times its gains, and the reverse. */
static void settle_group(const struct mover *self, struct ids members, double balance,
                         bool is_along_calls)
{
    AUTO(move_deinit) struct move move = {0};
    double lost = 0, gained = 0, doubt = 0;
    for (const uint32_t *node = members.items; node < members.items + members.count; node++) {
        if (!direction_of(self, *node))
            continue;
        bool grew = self->left[*node] > 0;
        id_array *side = grew ? &move.to : &move.from;
        array_push(side, *node);
        *(grew ? &gained : &lost) += fabs(self->left[*node]);
        doubt = hypot(doubt, self->doubt[*node]);
    }
    move.amount = fmin(lost, gained);
    if (move.amount == 0 || move.amount < balance * fmax(lost, gained))
        return;
    sort_ids(move.from.items, move.from.count, by_size, self->left);
    sort_ids(move.to.items, move.to.count, by_size, self->left);
    move.kind = name_move(self, &move, is_along_calls);
    bool is_even = fabs(gained - lost) <= doubt;
    array_each (node, &move.from)
        self->left[*node] *= is_even ? 0 : 1 - move.amount / lost;
    array_each (node, &move.to)
        self->left[*node] *= is_even ? 0 : 1 - move.amount / gained;
    list_move(self, &move);
}

/* Afterwards each node is alone again. */
static void settle_groups(const struct mover *self, double balance, bool is_along_calls)
{
    size_t count = self->graph->top_down.count;
    for (uint32_t node = 0; node < count; node++)
        self->leader[node] = group_of(self, node);
    AUTO(groups_deinit) struct groups groups;
    groups_init(&groups, count, self->leader, sizeof *self->leader, count);
    for (uint32_t node = 0; node < count; node++) {
        if (groups_get(&groups, node).count > 1)
            settle_group(self, groups_get(&groups, node), balance, is_along_calls);
        self->leader[node] = node;
    }
}

/* Calls that went (`side` -1) and left their cost in the caller; or that came, and took it. */
static void match_with_callers(const struct mover *self, int side)
{
    const struct paired_graph *graph = self->graph;
    array_each (edge, &graph->edges) {
        int callee = direction_of(self, edge->callee);
        bool callee_fits = self->is_clear[edge->callee]
                               ? callee == side
                               : graph->nodes[edge->callee].self.old == 0 &&
                                     graph->nodes[edge->callee].self.new == 0 &&
                                     side_of(graph->nodes[edge->callee].total) == side;
        if (side_of(edge->cost) == side && callee_fits &&
            (direction_of(self, edge->caller) == -side ||
             side_of(graph->nodes[edge->caller].total) == side))
            link_nodes(self, edge->callee, edge->caller);
    }
    settle_groups(self, 0.5, true);
}

/* Among the callees of one function, losers of one kind and gainers of another, as of side_of(). */
static void match_siblings(const struct mover *self, int losers, int gainers, double balance)
{
    const struct paired_graph *graph = self->graph;
    AUTO(map_deinit) struct map first_child = {0};
    array_each (node, &graph->top_down) {
        int direction = direction_of(self, *node);
        if (!direction || !self->is_clear[*node] ||
            side_of(graph->nodes[*node].total) != (direction < 0 ? losers : gainers))
            continue;
        uint32_t *first = map_slot(&first_child, graph->nodes[*node].parent);
        *first = *first == NO_ID ? *node : *first;
        link_nodes(self, *node, *first);
    }
    settle_groups(self, balance, false);
}

static void settle_rename(const struct mover *self, uint32_t old, uint32_t new)
{
    AUTO(move_deinit)
    struct move move = {MOVE_RENAMED, fmin(-self->left[old], self->left[new])};
    array_push(&move.from, old);
    array_push(&move.to, new);
    list_move(self, &move);
    self->left[new] += self->left[old];
    self->left[old] = 0;
    self->doubt[new] = hypot(self->doubt[new], self->doubt[old]);
    self->is_clear[new] = fabs(self->left[new]) > self->doubt[new];
}

static int by_amount(const void *a, const void *b)
{
    const struct move *left = a;
    const struct move *right = b;
    int order = COMPARE(right->amount, left->amount);
    return order ? order : COMPARE(left->from.items[0], right->from.items[0]);
}

void moves_init(struct moves *moves, const struct paired_graph *graph, const struct change *rows,
                size_t row_count, double speed)
{
    size_t count = graph->top_down.count;
    *moves = (struct moves){.same_as = find_renames(graph, speed),
                            .unexplained = allocate_zeroed(count, sizeof(double)),
                            .has_moved = allocate_zeroed(count, sizeof(bool))};
    paired_graph_init_joined(&moves->joined, graph, moves->same_as, speed);
    AUTO_FREE double *doubt = allocate_zeroed(count, sizeof *doubt);
    AUTO_FREE bool *is_clear = allocate_zeroed(count, sizeof *is_clear);
    AUTO_FREE uint32_t *leader = ids_in_order(count);
    struct mover self = {moves, &moves->joined, moves->unexplained, doubt, is_clear, leader};
    for (const struct change *row = rows; row < rows + row_count; row++) {
        self.left[row->node] = speed * row->new - row->old;
        doubt[row->node] = row->at_most - row->estimate;
        is_clear[row->node] = row->significant;
    }
    for (uint32_t node = 0; node < count; node++)
        if (moves->same_as[node] != node)
            settle_rename(&self, node, moves->same_as[node]);
    match_with_callers(&self, -1);
    match_with_callers(&self, 1);
    match_siblings(&self, -1, 1, 0.5);
    match_siblings(&self, 0, 1, 0.8);
    match_siblings(&self, -1, 0, 0.8);

    for (uint32_t node = 0; node < count; node++) {
        moves->unexplained[node] *= is_clear[node];
        moves->has_moved[node] &= moves->unexplained[node] <= 0.1 * graph->nodes[node].self.new;
    }
    if (moves->list.count)
        qsort(moves->list.items, moves->list.count, sizeof *moves->list.items, by_amount);
}

void moves_deinit(struct moves *moves)
{
    array_each (move, &moves->list)
        move_deinit(move);
    free(moves->list.items);
    free(moves->same_as);
    free(moves->unexplained);
    free(moves->has_moved);
    paired_graph_deinit(&moves->joined);
    *moves = (struct moves){0};
}
