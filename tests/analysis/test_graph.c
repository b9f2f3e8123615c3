#include "analysis/graph/graph.h"
#include "profiles.h"

struct graphed {
    struct profile *profile;
    struct view view;
    struct slice slice;
    struct graph graph;
};

static void make_graph(struct graphed *self)
{
    assert_null(view_init(&self->view, self->profile, &(struct view_options){0}));
    slice_init(&self->slice, &self->view, (struct slice_options){0});
    graph_init(&self->graph, &self->slice, GRAPH_NODES_AND_EDGES);
}

static void graphed_deinit(struct graphed *self)
{
    graph_deinit(&self->graph);
    slice_deinit(&self->slice);
    view_deinit(&self->view);
    profile_destroy(self->profile);
}

static const struct cost *cost_of(const struct graphed *self, const char *name)
{
    size_t node = 0;
    while (strcmp(self->view.nodes.items[node].name, name) != 0)
        node++;
    return &self->graph.costs[node];
}

static void add_calls(struct profile *profile, const char *from, const char *to, uint64_t calls)
{
    uint32_t caller = location_named(profile, text_of(from));
    profile_add_arc(
        profile, (struct arc){caller, location_named(profile, text_of(to)), .calls = calls}, NULL);
}

TEST(a_recursive_stack_counts_once)
{
    AUTO(graphed_deinit) struct graphed self = {profile_of("samples")};
    add_stack(self.profile, "main;f;g;f;g", NO_LABELS, (double[]){4});
    add_stack(self.profile, "main;f", NO_LABELS, (double[]){1});
    make_graph(&self);
    assert_near(cost_of(&self, "f")->total, 5);
    assert_near(cost_of(&self, "f")->self, 1);
    assert_false(cost_of(&self, "f")->has_calls);
    assert_int_equal(self.graph.edges.count, 3);
    array_each (edge, &self.graph.edges)
        assert_near(edge->cost, &self.graph.costs[edge->caller] == cost_of(&self, "main") ? 5 : 4);
}

TEST(counted_calls_share_a_cost_by_their_number)
{
    AUTO(graphed_deinit) struct graphed self = {profile_of("samples")};
    self.profile->evidence = EVIDENCE_COUNTED_ARCS;
    add_stack(self.profile, "leaf", NO_LABELS, (double[]){100});
    add_calls(self.profile, "a", "leaf", 3);
    add_calls(self.profile, "b", "leaf", 1);
    make_graph(&self);
    assert_int_equal(self.slice.basis, BASIS_ESTIMATED);
    assert_near(cost_of(&self, "a")->total, 75);
    assert_near(cost_of(&self, "b")->total, 25);
    assert_int_equal(cost_of(&self, "leaf")->calls, 4);
}

TEST(mutual_recursion_is_one_cycle)
{
    AUTO(graphed_deinit) struct graphed self = {profile_of("samples")};
    self.profile->evidence = EVIDENCE_COUNTED_ARCS;
    add_stack(self.profile, "even", NO_LABELS, (double[]){6});
    add_stack(self.profile, "odd", NO_LABELS, (double[]){4});
    add_calls(self.profile, "main", "even", 1);
    add_calls(self.profile, "even", "odd", 5);
    add_calls(self.profile, "odd", "even", 5);
    make_graph(&self);
    assert_int_equal(self.graph.cycles.count, 1);
    assert_int_equal(self.graph.cycles.items[0].internal_calls, 10);
    assert_near(cost_of(&self, "main")->total, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recursive_stack_counts_once),
        cmocka_unit_test(counted_calls_share_a_cost_by_their_number),
        cmocka_unit_test(mutual_recursion_is_one_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
