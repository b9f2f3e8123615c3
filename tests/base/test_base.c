#include <stdio.h>

#include "base/containers/map.h"
#include "base/containers/sequences.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/lines.h"
#include "base/relay.h"
#include "unit.h"

TEST(cursor_reads_both_byte_orders_and_stops_at_the_end)
{
    struct bytes bytes = {(const uint8_t[]){1, 2, 3, 4, 5, 6}, 6};
    struct cursor little = cursor_of(bytes, (struct encoding){4, false});
    struct cursor big = cursor_of(bytes, (struct encoding){4, true});
    assert_int_equal(cursor_word(&little), 0x04030201);
    assert_int_equal(cursor_word(&big), 0x01020304);
    assert_int_equal(cursor_u32(&big), 0);
    assert_true(cursor_failed(&big));
    assert_int_equal(big.offset, 4);
    assert_false(cursor_has(&little, UINT64_MAX / 2 + 1, 2));
}

TEST(numbers_that_overflow_are_refused)
{
    uint64_t value;
    struct text largest = text_of(" 18446744073709551615x");
    assert_true(text_take_u64(&largest, &value) && value == UINT64_MAX && text_is(largest, "x"));
    struct text decimal = text_of("18446744073709551616");
    struct text hexadecimal = text_of("0x10000000000000000");
    assert_false(text_take_u64(&decimal, &value));
    assert_false(text_take_hex(&hexadecimal, &value));
}

TEST(fixed_point_rounds_as_printf_does)
{
    AUTO(buffer_deinit) struct buffer ours = {0};
    for (int thousandths = -50; thousandths < 200000; thousandths++) {
        char theirs[32];
        int decimals = thousandths / 7 & 3;
        snprintf(theirs, sizeof theirs, "%7.*f", decimals, thousandths / 1000.0);
        ours.size = 0;
        buffer_fixed(&ours, thousandths / 1000.0, 7, decimals);
        assert_string_equal(buffer_string(&ours), theirs);
    }
}

static void assert_escaped(void (*escape)(struct buffer *, const char *), const char *text,
                           const char *expected)
{
    AUTO(buffer_deinit) struct buffer out = {0};
    escape(&out, text);
    assert_string_equal(buffer_string(&out), expected);
}

TEST(names_stay_text)
{
    assert_escaped(escape_plain, "a\033[0m\xff\xc2\x9bé", "a\\x1b[0m\\xff\\u009bé");
    assert_escaped(escape_json, "</script>\"\\\x01\xff",
                   "\"\\u003c/script>\\\"\\\\\\u0001\\\\xff\"");
    assert_escaped(escape_xml, "<a b='\"'>&", "&lt;a b=&#39;&quot;&#39;&gt;&amp;");
    assert_escaped(escape_csv, "=SUM(\"1\",2)", "\"'=SUM(\"\"1\"\",2)\"");
    assert_escaped(escape_dot, "a\"\\n", "a\\\"\\\\n");
}

TEST(lines_survive_any_ending)
{
    struct lines lines = lines_of(text_of("a\r\n\n# note\n\tb"));
    assert_true(lines_next_content(&lines) && text_is(lines.line, "a"));
    assert_true(lines_next_content(&lines) && text_is(lines.line, "b"));
    assert_int_equal(lines.number, 4);
    assert_false(lines.terminated);
    assert_false(lines_next(&lines));
}

TEST(tables_keep_their_contents_as_they_grow)
{
    AUTO(map_deinit) struct map map = {0};
    AUTO(sequences_deinit) struct sequences table = {0};
    for (uint32_t i = 0; i < 20000; i++) {
        uint32_t n = i % 10000;
        *map_slot(&map, (uint64_t)n << 40) = n;
        assert_int_equal(sequences_intern(&table, (struct ids){(uint32_t[]){n, 7, n}, 1 + n % 3}),
                         n);
    }
    assert_int_equal(map_get(&map, (uint64_t)9999 << 40), 9999);
    assert_int_equal(map_get(&map, 1), NO_ID);
}

TEST(sequences_that_were_lengthened_are_found_as_they_are_now)
{
    AUTO(sequences_deinit) struct sequences table = {0};
    const uint32_t items[] = {1, 2, 3, 4, 9};
    for (uint32_t id = 0; id < 4; id++)
        sequences_intern(&table, (struct ids){items + id, 4 - id});
    sequences_lengthen(&table, (bool[]){true, false, true, false}, 9);
    for (uint32_t id = 0; id < 4; id++)
        assert_int_equal(sequences_intern(&table, (struct ids){items + id, 4 - id + !(id % 2)}),
                         id);
    assert_int_equal(sequences_intern(&table, (struct ids){items, 4}), 4);
}

struct counting {
    uint32_t next, last, slots[RELAY_SLOTS];
};

static bool count_on(void *context, size_t slot)
{
    struct counting *counting = context;
    return (counting->slots[slot] = counting->next++) < counting->last;
}

TEST(a_relay_keeps_the_order_and_stops_anywhere)
{
    for (uint32_t last = 0; last < 30; last++)
        for (uint32_t taken = last / 2; taken <= last; taken++) {
            struct counting counting = {.last = last};
            struct relay relay = {count_on, &counting, 1 + last % 2};
            for (uint32_t i = 0; i <= taken; i++)
                assert_int_equal(counting.slots[relay_take(&relay)], i);
            relay_stop(&relay);
            assert_in_range(counting.next, taken + 1, MIN(last + 1, taken + RELAY_SLOTS));
        }
}

static int by_remainder(const void *context, uint32_t a, uint32_t b)
{
    (void)context;
    return COMPARE(a % 7, b % 7);
}

TEST(sorts_are_stable)
{
    enum { COUNT = 700 };
    AUTO_FREE uint32_t *ids = ids_in_order(COUNT);
    struct keyed_id items[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        items[i] = (struct keyed_id){(uint64_t)(i % 7) << 38, i};
    sort_ids(ids, COUNT, by_remainder, NULL);
    sort_keyed_ids(items, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_int_equal(ids[i], i % 100 * 7 + i / 100);
        assert_int_equal(items[i].id, ids[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cursor_reads_both_byte_orders_and_stops_at_the_end),
        cmocka_unit_test(numbers_that_overflow_are_refused),
        cmocka_unit_test(fixed_point_rounds_as_printf_does),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(lines_survive_any_ending),
        cmocka_unit_test(tables_keep_their_contents_as_they_grow),
        cmocka_unit_test(sequences_that_were_lengthened_are_found_as_they_are_now),
        cmocka_unit_test(a_relay_keeps_the_order_and_stops_anywhere),
        cmocka_unit_test(sorts_are_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
