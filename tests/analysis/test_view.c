#include "analysis/view/slice.h"
#include "base/buffer.h"
#include "base/cancel.h"
#include "profiles.h"

/* What a view leaves of main;a;b;c and main;d, as folded stacks. */
static void assert_view(struct view_options options, const char *expected)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    add_stack(profile, "main;a;b;c", NO_LABELS, (double[]){5});
    add_stack(profile, "main;d", labelled(profile, "job", "x"), (double[]){2});
    AUTO(view_deinit) struct view view;
    assert_null(view_init(&view, profile, &options));
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, &view, (struct slice_options){0});
    AUTO(buffer_deinit) struct buffer seen = {0};
    for (struct stack_walk walk = {.slice = &slice}; stack_walk_next(&walk);)
        for (size_t i = walk.frames.count; i--;)
            buffer_printf(&seen, "%s%c",
                          view.nodes.items[view.nodes.of_frame[walk.frames.items[i]]].name,
                          i ? ';' : ' ');
    assert_string_equal(buffer_string(&seen), expected);
    assert_near(slice.total, 7);
}

TEST(each_filter_leaves_what_it_says)
{
    assert_view((struct view_options){0}, "main;a;b;c main;d ");
    assert_view((struct view_options){.focus = "^b"}, "main;a;b;c ");
    assert_view((struct view_options){.ignore = "^b"}, "main;d ");
    assert_view((struct view_options){.hide = "^[bd]"}, "main;a;c main ");
    assert_view((struct view_options){.show = "^[ac]"}, "a;c ");
    assert_view((struct view_options){.show_from = "^b"}, "b;c ");
    assert_view((struct view_options){.prune_from = "^a"}, "main;a main;d ");
    assert_view((struct view_options){.label_focus = {(const char *[]){"job=x"}, 1}}, "main;d ");
}

TEST(a_cancelled_walk_ends_at_once)
{
    cancel_requested = true;
    assert_view((struct view_options){0}, "");
    cancel_requested = false;
}

TEST(slices_of_one_view_have_their_own_metric_and_side)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    uint32_t bytes = profile_add_metric(profile, "bytes", UNIT_BYTES);
    add_stack(profile, "f", NO_LABELS, (double[]){5, 50});
    add_stack(profile, "f", labelled(profile, BASE_LABEL, "true"), (double[]){-3, -30});
    AUTO(view_deinit) struct view view;
    assert_null(view_init(&view, profile, &(struct view_options){0}));
    AUTO(slice_deinit) struct slice net;
    AUTO(slice_deinit) struct slice later;
    slice_init(&net, &view, (struct slice_options){0});
    slice_init(&later, &view, (struct slice_options){bytes, .sides = SIDES_LATER});
    assert_near(net.scale, 2);
    assert_near(later.scale, 80);
    double seen = 0;
    for (struct stack_walk walk = {.slice = &later}; stack_walk_next(&walk);)
        seen += walk.value;
    assert_near(seen, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_filter_leaves_what_it_says),
        cmocka_unit_test(a_cancelled_walk_ends_at_once),
        cmocka_unit_test(slices_of_one_view_have_their_own_metric_and_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
