#include "model/merge.h"
#include "profiles.h"

static struct profile *sum_of(const struct profile *a, const struct profile *b, double factor)
{
    AUTO(warnings_deinit) struct warnings warnings = {0};
    struct profile *sum = profile_create();
    assert_null(profile_merge(sum, a, 1, &warnings));
    assert_null(profile_merge(sum, b, factor, &warnings));
    return sum;
}

TEST(equal_stacks_add_up_and_subtract)
{
    AUTO(profile_release) struct profile *a = profile_of("samples");
    AUTO(profile_release) struct profile *b = profile_of("samples");
    add_stack(a, "main;f", NO_LABELS, (double[]){5});
    add_stack(b, "main;g", NO_LABELS, (double[]){1});
    add_stack(b, "main;f", NO_LABELS, (double[]){2});
    AUTO(profile_release) struct profile *change = sum_of(a, b, -1);
    assert_int_equal(change->samples.rows.count, 2);
    assert_near(samples_values(&change->samples, 0)[0], 3);
    assert_near(samples_values(&change->samples, 1)[0], -1);
}

TEST(only_shared_metrics_are_kept_in_either_order)
{
    AUTO(profile_release) struct profile *a = profile_of("samples");
    AUTO(profile_release) struct profile *b = profile_of("faults");
    b->default_metric = profile_add_metric(b, "samples", UNIT_COUNT);
    add_stack(a, "f", NO_LABELS, (double[]){5});
    add_stack(b, "f", NO_LABELS, (double[]){100, 2});
    for (int turn = 0; turn < 2; turn++) {
        AUTO(profile_release) struct profile *sum = turn ? sum_of(a, b, 1) : sum_of(b, a, 1);
        assert_int_equal(sum->metrics.count, 1);
        assert_near(samples_total(&sum->samples, 0), 7);
    }
}

TEST(different_things_are_not_added)
{
    AUTO(profile_release) struct profile *a = profile_of("samples");
    AUTO(profile_release) struct profile *b = profile_of("faults");
    struct error *error = profile_merge(a, b, 1, NULL);
    assert_non_null(strstr(error->message, "measure different things"));
    error_destroy(error);
}

TEST(traits_are_joined_and_unshared_patterns_dropped_in_either_order)
{
    AUTO(profile_release) struct profile *a = profile_of("samples");
    AUTO(profile_release) struct profile *b = profile_of("samples");
    a->traits = TRAIT_SIGNAL_FRAMES;
    b->drop_frames = profile_string(b, "f");
    for (int turn = 0; turn < 2; turn++) {
        AUTO(profile_release) struct profile *sum = turn ? sum_of(a, b, 1) : sum_of(b, a, 1);
        assert_int_equal(sum->traits, TRAIT_SIGNAL_FRAMES);
        assert_null(sum->drop_frames);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_add_up_and_subtract),
        cmocka_unit_test(only_shared_metrics_are_kept_in_either_order),
        cmocka_unit_test(different_things_are_not_added),
        cmocka_unit_test(traits_are_joined_and_unshared_patterns_dropped_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
