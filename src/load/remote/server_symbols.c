/* Asks a server's symbol page for the names of a profile's addresses. */
#include <inttypes.h>

#include "base/containers/sort.h"
#include "load/remote/server.h"
#include "load/remote/server_replies.h"
#include "sources/address.h"

enum {
    MAX_SYMBOL_REPLY = 256 << 20,
    ADDRESSES_PER_QUERY = 200, /* keeps a URL under the 4 KiB that any server accepts */
};

static struct text text_of_reply(struct http_reply *reply)
{
    return (struct text){buffer_string(&reply->body), reply->body.size};
}

static struct error *ask(const struct server *server, enum http_method method, const char *url,
                         const char *body, struct http_reply *reply)
{
    return server_ask(
        server, (struct http_request){method, url, body, .max_size = MAX_SYMBOL_REPLY}, reply);
}

/* The URL of another page beside the profile's; the caller frees it. */
static char *sibling_page(const struct server *server, const char *name)
{
    struct text path = url_parse(server->page).path;
    const char *slash = memrchr(path.data, '/', path.length);
    return string_format("%.*s/%s", TEXT_ARGS(text_between(server->page, slash)), name);
}

/* Ascending and distinct, and each inside the instruction meant. */
static void list_unnamed(const struct profile *profile, u64_array *addresses)
{
    AUTO_FREE ARRAY(struct keyed_id) all = {0};
    array_each (location, &profile->locations)
        if (!location->frame_count && location->runtime_address)
            array_push(&all, (struct keyed_id){
                                 address_adjust(location->address, location->runtime_address)});
    sort_keyed_ids(all.items, all.count);
    array_each (entry, &all)
        if (!addresses->count || array_last(addresses) != entry->key)
            array_push(addresses, entry->key);
}

static void join_addresses(const uint64_t *addresses, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s0x%016" PRIx64, i ? "+" : "", addresses[i]);
}

/* Recent versions of Go refuse a POST. */
static struct error *ask_by_query(const struct server *server, const char *page,
                                  const u64_array *addresses, struct buffer *table)
{
    AUTO(http_reply_deinit) struct http_reply reply = {0};
    for (size_t first = 0; first < addresses->count; first += ADDRESSES_PER_QUERY) {
        AUTO(buffer_deinit) struct buffer url = {0};
        buffer_printf(&url, "%s?", page);
        join_addresses(addresses->items + first, MIN(addresses->count - first, ADDRESSES_PER_QUERY),
                       &url);
        TRY(ask(server, HTTP_GET, buffer_string(&url), NULL, &reply));
        reply_symbols(text_of_reply(&reply), table);
        if (table->size > MAX_SYMBOL_REPLY)
            return error_create("its names are larger than the limit of %d bytes",
                                MAX_SYMBOL_REPLY);
    }
    return NULL;
}

static struct error *ask_for_names(const struct server *server, const u64_array *addresses,
                                   struct buffer *table)
{
    AUTO_FREE char *page = sibling_page(server, "symbol");
    AUTO_FREE char *described = url_describe(page);
    AUTO(http_reply_deinit) struct http_reply reply = {0};
    uint64_t count;
    TRY(ask(server, HTTP_GET, page, NULL, &reply));
    if (!reply_symbol_count(text_of_reply(&reply), &count))
        return error_create("%s: the reply does not start with num_symbols", described);
    if (!count)
        return error_create("%s: the program is stripped", described);

    /* A server may hand the work to another, and say so only to a HEAD. */
    error_destroy(ask(server, HTTP_HEAD, page, NULL, &reply));
    AUTO_FREE char *target = string_copy(reply.location ? reply.location : page);
    const char *query = server->options->remote.symbol_query;
    AUTO_FREE char *url =
        query && *query ? string_format("%s%c%s", target, strchr(target, '?') ? '&' : '?', query)
                        : string_copy(target);
    AUTO(buffer_deinit) struct buffer body = {0};
    join_addresses(addresses->items, addresses->count, &body);
    struct error *error = ask(server, HTTP_POST, url, buffer_string(&body), &reply);
    if (error && (reply.status == 405 || reply.status == 501)) {
        error_destroy(error);
        return ask_by_query(server, page, addresses, table);
    }
    if (!error)
        reply_symbols(text_of_reply(&reply), table);
    return error;
}

static void ask_for_program(struct server *server)
{
    AUTO_FREE char *page = sibling_page(server, "cmdline");
    AUTO(http_reply_deinit) struct http_reply reply = {0};
    struct error *error = ask(server, HTTP_GET, page, NULL, &reply);
    char *program = error ? NULL : reply_program(text_of_reply(&reply));
    error_destroy(error);
    if (program) {
        free(server->program);
        server->program = program;
    }
}

void server_add_symbols(struct server *server, const struct profile *profile, struct bytes bytes)
{
    AUTO_FREE u64_array addresses = {0};
    list_unnamed(profile, &addresses);
    if (!addresses.count)
        return;
    AUTO(buffer_deinit) struct buffer table = {0};
    struct error *error = ask_for_names(server, &addresses, &table);
    if (error)
        warnings_add(&server->warnings, WARN_NO_SYMBOLS,
                     "the server gave no names (%s); give the program on the command line",
                     error->message);
    error_destroy(error);
    if (!table.size)
        return;

    ask_for_program(server);
    AUTO_FREE char *program = server->program ? reply_program(text_of(server->program)) : NULL;
    server->contents.size = 0;
    buffer_puts(&server->contents, "--- symbol\n");
    if (program)
        buffer_printf(&server->contents, "binary=%s\n", program);
    buffer_add(&server->contents, table.data, table.size);
    buffer_puts(&server->contents, "---\n--- profile\n");
    buffer_add(&server->contents, bytes.data, bytes.size);
}
