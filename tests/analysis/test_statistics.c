#include "analysis/compare/statistics.h"
#include "profiles.h"

TEST(critical_values_are_those_of_the_printed_tables)
{
    assert_near(normal_critical(0.025), 1.960);
    assert_near(normal_critical(0.0005), 3.2905);
    assert_near(student_critical(0.025, 1), 12.706);
    assert_near(student_critical(0.025, 9), 2.262);
    assert_near(student_critical(0.005, 30), 2.750);
}

TEST(a_line_is_fitted_by_least_squares)
{
    const double values[] = {1, 3, 2, 6};
    assert_near(mean_of(values, 4), 3);
    assert_near(scatter_of(values, 4), 14);
    assert_near(fit_line(values, 4).slope, 1.4);
    assert_near(fit_line(values, 4).slope_error, 0.648); /* the root of 4.2 / 2 / 5 */
    assert_near(slope_weight(3, 4), 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_those_of_the_printed_tables),
        cmocka_unit_test(a_line_is_fitted_by_least_squares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
