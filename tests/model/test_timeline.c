#include "model/timeline.h"
#include "unit.h"

static const int64_t second = 1000000000, hour = 3600 * 1000000000LL;

static double weight_within(const struct timeline *timeline, uint32_t row, int64_t begin,
                            int64_t end)
{
    double sum = 0;
    array_each (event, &timeline->events)
        sum += row == NO_ID || event->row == row ? event_weight_within(event, begin, end) : 0;
    return sum;
}

/* Three threads are sampled every millisecond. One stalls, in a place where it also pauses often.
 */
TEST(thinning_an_hour_keeps_the_totals_and_a_stall)
{
    enum { STALL_ROW = 1000, ROWS_OF_A_THREAD = 50 };
    const int64_t period = second / 1000, stall = 1812 * second, length = second / 5;
    struct timeline timeline = {0};
    double total = 0;
    uint32_t random = 1;
    for (int64_t time = 0; time < hour; time += period) {
        for (uint32_t thread = 0; thread < 3; thread++) {
            random = random * 1664525 + 1013904223;
            struct timed_cost cost = {time,
                                      thread * ROWS_OF_A_THREAD + (random >> 8) % ROWS_OF_A_THREAD,
                                      0, (double)period, true};
            if (thread == 0 && time > stall && time < stall + length)
                continue;
            if (thread == 0 && (time == stall || time % second == second / 2))
                cost = (struct timed_cost){time, STALL_ROW, 1,
                                           (double)(time == stall ? length : period), true};
            timeline_add(&timeline, cost);
            total += cost.weight;
        }
    }
    timeline_settle(&timeline);
    assert_true(timeline.is_thinned);
    assert_true(timeline.events.count >= 4000000 && timeline.events.count <= MAX_EVENTS);
    assert_true(fabs(weight_within(&timeline, NO_ID, 0, INT64_MAX) / total - 1) < 1e-7);
    assert_true(fabs(weight_within(&timeline, STALL_ROW, stall, stall + length) / (double)length -
                     1) < 0.01);
    double running = 0;
    for (uint32_t row = 0; row < ROWS_OF_A_THREAD; row += 10)
        running += weight_within(&timeline, row, stall, stall + length);
    assert_true(running < 0.01 * (double)length);
    free(timeline.events.items);
}

TEST(what_lasts_is_split_at_an_edge_and_a_moment_is_not)
{
    struct event wait = {.time = 100, .lasts = true, .weight = 50};
    struct event sample = {.time = 100, .weight = 50};
    assert_int_equal(event_weight_within(&wait, 0, 120), 20);
    assert_int_equal(event_weight_within(&wait, 120, 130), 10);
    assert_int_equal(event_weight_within(&sample, 100, 101), 50);
    assert_int_equal(event_weight_within(&sample, 0, 100), 0);
    assert_int_equal(event_weight_within(&sample, 101, 200), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thinning_an_hour_keeps_the_totals_and_a_stall),
        cmocka_unit_test(what_lasts_is_split_at_an_edge_and_a_moment_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
