#include "model/units.h"
#include "reports/short_names.h"
#include "unit.h"

static void assert_short(const char *name, enum shortening shortening, const char *expected)
{
    AUTO(buffer_deinit) struct buffer out = {0};
    shorten_name(name, shortening, &out);
    assert_string_equal(buffer_string(&out), expected);
}

TEST(lists_and_return_types_go)
{
    assert_short("void ns::g<std::pair<int, int> >(int)", DROP_BOTH, "ns::g<…>(…)");
    assert_short("void ns::g<int>(long)", KEEP_PARAMETERS, "ns::g<…>(long)");
    assert_short("void ns::g<int>(long)", KEEP_TEMPLATES, "ns::g<int>(…)");
    assert_short("(anonymous namespace)::f(int) const", DROP_BOTH,
                 "(anonymous namespace)::f(…) const");
}

TEST(operators_are_not_brackets)
{
    assert_short("A<int>::operator<(A<int> const&)", DROP_BOTH, "A<…>::operator<(…)");
    assert_short("A::operator()(int)", DROP_BOTH, "A::operator()(…)");
    assert_short("A::operator->()", DROP_BOTH, "A::operator->()");
    assert_short("operator new(unsigned long)", DROP_BOTH, "operator new(…)");
    assert_short("f()::{lambda(int)#1}::operator()(int)", DROP_BOTH,
                 "f()::{lambda(int)#1}::operator()(…)");
}

TEST(rust_keeps_its_qualified_paths)
{
    assert_short("<a::B<T> as c::D>::f", DROP_BOTH, "<a::B<T> as c::D>::f");
    assert_short("core::ptr::drop_in_place<a::B<(u8, u8)>>", DROP_BOTH,
                 "core::ptr::drop_in_place<…>");
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(quantity_format(1.42e9, UNIT_NANOSECONDS, NULL).text, "1.42 s");
    assert_string_equal(quantity_format(999.9e6, UNIT_NANOSECONDS, NULL).text, "1.00 s");
    assert_string_equal(quantity_format(-3 * 1048576.0, UNIT_BYTES, NULL).text, "-3.00 MiB");
    assert_string_equal(quantity_format(1234567, UNIT_COUNT, NULL).text, "1,234,567");
    assert_string_equal(quantity_format(2e9, UNIT_NANOSECONDS, unit_named(text_of("ms"))).text,
                        "2000.00 ms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_return_types_go),
        cmocka_unit_test(operators_are_not_brackets),
        cmocka_unit_test(rust_keeps_its_qualified_paths),
        cmocka_unit_test(quantities_have_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
