#include "load/remote/server.h"

#include <inttypes.h>

#include "base/files.h"
#include "sources/address.h"
#include "sources/source.h"

enum { DEFAULT_SECONDS = 30, LONGEST_SAMPLING = 7 * 24 * 3600, PATIENCE_SECONDS = 60 };

/* The PAGE of ".../pprof/PAGE", or nothing. */
static struct text page_name(struct text path)
{
    const char *slash = memrchr(path.data, '/', path.length);
    return slash && text_ends_with(text_between(path.data, slash), "/pprof")
               ? text_between(slash + 1, text_end(path))
               : text_of("");
}

static uint64_t seconds_in(struct text query)
{
    uint64_t seconds = 0;
    while (query.length) {
        struct text parameter = text_take_until(&query, '&');
        if (text_take(&parameter, "seconds="))
            text_take_u64(&parameter, &seconds);
    }
    return MIN(seconds, LONGEST_SAMPLING);
}

/* What to ask a page for, in place of what its query says; 0 to leave that alone. */
static uint64_t seconds_to_ask(struct text path, struct text query,
                               const struct remote_options *options)
{
    struct text page = page_name(path);
    bool samples = text_is(page, "profile") || text_is(page, "pmuprofile");
    /* Given a time, Go's other pages answer with the change over it. */
    bool can_wait = samples || text_is(page, "wall") || text_is(page, "censusprofile") ||
                    (page.length && text_find(path, "/debug/pprof/"));
    if (options->seconds && can_wait)
        return MIN(options->seconds, LONGEST_SAMPLING);
    return samples && !seconds_in(query) ? DEFAULT_SECONDS : 0;
}

static void add_page(string_array *pages, const char *address, const char *suffix,
                     const struct remote_options *options)
{
    struct url url = url_parse(address);
    AUTO_FREE char *path = string_format("%.*s%s", TEXT_ARGS(url.path), suffix);
    uint64_t seconds = seconds_to_ask(text_of(path), url.query, options);
    struct buffer page = {0};
    buffer_printf(&page, "%.*s%s", TEXT_ARGS(text_between(address, url.path.data)), path);
    char separator = '?';
    while (url.query.length) {
        struct text parameter = text_take_until(&url.query, '&');
        if (seconds && text_starts_with(parameter, "seconds="))
            continue;
        buffer_printf(&page, "%c%.*s", separator, TEXT_ARGS(parameter));
        separator = '&';
    }
    if (seconds)
        buffer_printf(&page, "%cseconds=%" PRIu64, separator, seconds);
    array_push(pages, buffer_release(&page));
}

/* The Perl tools take an unknown path as a prefix, and Go's pprof takes it as the page. */
static void list_pages(const char *address, const struct remote_options *options,
                       string_array *pages)
{
    struct url url = url_parse(address);
    AUTO_FREE char *path = string_copy_n(url.path.data, url.path.length);
    bool looks_like_file = *path && (strchr(path_base(path), '.') || url.query.length);
    if (text_ends_with(url.path, "/pprof")) {
        add_page(pages, address, "/profile", options);
        return;
    }
    if (page_name(url.path).length || looks_like_file)
        add_page(pages, address, "", options);
    if (page_name(url.path).length)
        return;
    add_page(pages, address, "/pprof/profile", options);
    add_page(pages, address, "/debug/pprof/profile", options);
    if (*path && !looks_like_file)
        add_page(pages, address, "", options);
}

uint64_t server_sampling_seconds(const char *url, const struct remote_options *options)
{
    AUTO(owned_strings_deinit) string_array pages = {0};
    list_pages(url, options, &pages);
    return pages.count ? seconds_in(url_parse(pages.items[0]).query) : 0;
}

struct error *server_ask(const struct server *server, struct http_request request,
                         struct http_reply *reply)
{
    uint64_t seconds = seconds_in(url_parse(request.url).query);
    uint64_t chosen = server->options->remote.timeout;
    request.timeout = chosen ? chosen : seconds + seconds / 100 + PATIENCE_SECONDS;
    request.waiting = server->waiting;
    request.context = server->context;
    return http_fetch(server->http, &request, reply);
}

/* A sentence that ends in a number reads as folded stacks, which no pprof page serves. */
static bool is_profile(const struct input *input, const char *page)
{
    const struct format *format = format_recognize(input);
    return input->options.format ||
           (format && input->bytes.size &&
            !(format == format_named("folded") && page_name(url_parse(page).path).length));
}

/* `is_absent` is set if the failure only means that the profile may be on another page. */
static struct error *fetch_page(struct server *server, const char *page, bool *is_absent)
{
    const struct read_options *options = &server->options->read;
    AUTO(http_reply_deinit) struct http_reply reply = {0};
    struct http_request request = {.url = page, .max_size = input_size_limit(options->max_size)};
    struct error *error = server_ask(server, request, &reply);
    *is_absent = reply.status == 404;
    AUTO_FREE char *name = url_describe(page);
    if (error && error->kind == ERROR_TOO_LARGE) {
        error_destroy(error);
        return error_prefix(error_over_size_limit("the reply is larger than", request.max_size),
                            "%s", name);
    }
    TRY(error);
    server->contents.size = 0;
    buffer_add(&server->contents, reply.body.data, reply.body.size);
    TRY(error_prefix(source_decode(name, &reply.body, options->max_size), "%s", name));

    /* The saved file is read again with the rest of the inputs, and any warnings come then. */
    AUTO(warnings_deinit) struct warnings unheard = {0};
    struct input input = {name, buffer_bytes(&reply.body), *options, &unheard,
                          server->contents.size};
    *is_absent = !is_profile(&input, page);
    if (*is_absent)
        return error_create("%s: the server answered with HTTP status 200, but not with a profile",
                            name);
    AUTO(profile_release) struct profile *profile = profile_create();
    TRY(format_read(&input, profile));
    server->page = string_copy(page);
    uint32_t program = profile_main_module(profile);
    if (program != NO_ID && profile->modules.items[program].path)
        server->program = string_copy(profile->modules.items[program].path);
    if (server->wants_symbols && page_name(url_parse(page).path).length)
        server_add_symbols(server, profile, input.bytes);
    return NULL;
}

struct error *server_fetch(struct server *server)
{
    AUTO(owned_strings_deinit) string_array pages = {0};
    list_pages(server->url, &server->options->remote, &pages);
    struct error *first = NULL;
    array_each (page, &pages) {
        bool is_absent;
        struct error *error = fetch_page(server, *page, &is_absent);
        if (!error || !is_absent) {
            error_destroy(first);
            return error;
        }
        if (first)
            error_destroy(error);
        else
            first = error;
    }
    return first;
}

void server_deinit(struct server *server)
{
    buffer_deinit(&server->contents);
    warnings_deinit(&server->warnings);
    free(server->page);
    free(server->program);
}
