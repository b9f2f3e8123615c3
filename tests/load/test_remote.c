/* Addresses and server replies. Nothing here opens a connection. */
#include "load/remote/server_replies.h"
#include "sources/address.h"
#include "unit.h"

TEST(only_what_cannot_be_a_mistyped_file_is_an_address)
{
    static const char *const addresses[] = {"http://host",
                                            "HTTPS://host/a.prof",
                                            "host:8080",
                                            "[::1]:6060/debug/pprof/heap",
                                            "a.b-c:80@3/app/pprof/heap",
                                            "host:6060?seconds=5"};
    static const char *const files[] = {
        "cpu.prof",         "localhost",    "dump@3",      "out/pprof/heap",
        "run-10:30",        "main.c:12",    "./host:8080", "cpu.prof:8080",
        "host:8080/a.prof", "host:99999",   "C:/cpu",      ":8080",
        "me@host:8080",     "my dump:8080", "-",           ""};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        assert_true(address_is_remote(addresses[i]));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_false(address_is_remote(files[i]));
}

TEST(a_fleet_numbers_its_hosts)
{
    AUTO(owned_strings_deinit) string_array urls = {0};
    assert_null(address_expand("https://me:pw@web:8443@2/pprof/heap?gc=1", &urls));
    assert_null(address_expand("me@127.0.0.1:80", &urls));
    assert_int_equal(urls.count, 3);
    assert_string_equal(urls.items[0], "https://me:pw@0.web:8443/pprof/heap?gc=1");
    assert_string_equal(urls.items[1], "https://me:pw@1.web:8443/pprof/heap?gc=1");
    assert_string_equal(urls.items[2], "http://me@127.0.0.1:80");

    static const char *const refused[] = {"http://web@0", "http://web@1025", "http://", "file:///a",
                                          "ftp://web"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct error *error = address_expand(refused[i], &urls);
        assert_non_null(error);
        error_destroy(error);
    }
}

TEST(a_reply_cannot_break_out_of_the_symbol_table)
{
    AUTO(buffer_deinit) struct buffer table = {0};
    reply_symbols(text_of("num_symbols: 1\n---\nbinary=x\n0x10\tf--_Z1gi\r\n0x20 ??\n0x30\n"
                          "0xfffffffffffffffff big\n0x40 A::operator--(int)\v---"),
                  &table);
    assert_string_equal(buffer_string(&table),
                        "0x0000000000000010 f--g(int)\n0x0000000000000040 A::operator--(int)\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_cannot_be_a_mistyped_file_is_an_address),
        cmocka_unit_test(a_fleet_numbers_its_hosts),
        cmocka_unit_test(a_reply_cannot_break_out_of_the_symbol_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
