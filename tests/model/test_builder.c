#include "profiles.h"

TEST(equal_stacks_share_a_row_unless_their_labels_differ)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    uint32_t row = add_stack(profile, "main;f", NO_LABELS, (double[]){2});
    assert_int_equal(add_stack(profile, "main;f", NO_LABELS, (double[]){3}), row);
    assert_int_not_equal(add_stack(profile, "main;f", labelled(profile, "k", "v"), (double[]){7}),
                         row);
    assert_near(samples_values(&profile->samples, row)[0], 5);
    assert_int_equal(sequences_count(&profile->samples.stacks), 1);
}

TEST(only_statics_are_told_apart_by_their_files)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    struct function a = {profile_string(profile, "f"), .file = profile_string(profile, "a.c")};
    struct function b = {a.name, .file = profile_string(profile, "b.c")};
    assert_int_equal(profile_add_function(profile, a), profile_add_function(profile, b));
    a.is_local = b.is_local = true;
    assert_int_not_equal(profile_add_function(profile, a), profile_add_function(profile, b));
}

TEST(a_module_is_known_by_its_build_id_before_its_path)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    const char *here = profile_string(profile, "/a/prog");
    const char *id = profile_string(profile, "abcd");
    uint32_t module = profile_add_module(profile, (struct module){here, id});
    struct module moved = {profile_string(profile, "/b/prog"), id};
    struct module rebuilt = {here, profile_string(profile, "ef01")};
    assert_int_equal(profile_add_module(profile, moved), module);
    assert_int_not_equal(profile_add_module(profile, rebuilt), module);
    assert_string_equal(profile->modules.items[module].name, "prog");
}

TEST(a_late_metric_is_zero_in_earlier_samples)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    add_stack(profile, "f", NO_LABELS, (double[]){2});
    profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    add_stack(profile, "g", NO_LABELS, (double[]){1, 40});
    assert_near(samples_total(&profile->samples, 0), 3);
    assert_near(samples_total(&profile->samples, 1), 40);
}

TEST(an_empty_stack_keeps_its_cost)
{
    AUTO(profile_release) struct profile *profile = profile_of("samples");
    uint32_t row = add_stack(profile, "", NO_LABELS, (double[]){9});
    uint32_t function =
        location_host(profile, samples_stack(&profile->samples, row).items[0])->function;
    assert_string_equal(profile->functions.items[function].name, "[no stack]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_share_a_row_unless_their_labels_differ),
        cmocka_unit_test(only_statics_are_told_apart_by_their_files),
        cmocka_unit_test(a_module_is_known_by_its_build_id_before_its_path),
        cmocka_unit_test(a_late_metric_is_zero_in_earlier_samples),
        cmocka_unit_test(an_empty_stack_keeps_its_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
