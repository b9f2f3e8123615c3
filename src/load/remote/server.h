/*
 * The conversation with one server: finding the page that holds a profile, and asking for the names
 * of its addresses. It covers gperftools' /pprof pages, Go's /debug/pprof pages and plain files.
 */
#pragma once

#include "load/options.h"
#include "sources/http.h"

struct server {
    const struct http *http;
    const struct load_options *options;
    const char *url;
    bool wants_symbols;
    void (*waiting)(void *context);
    void *context;

    /* The results, zero at first. */
    struct buffer contents; /* the profile as it came, or a symbolized file that holds it */
    char *page;             /* its URL */
    char *program;          /* NULL if unknown */
    struct warnings warnings;
};

/* How long the server will sample before it answers; 0 if it answers at once. */
uint64_t server_sampling_seconds(const char *url, const struct remote_options *options);

MUST_USE struct error *server_fetch(struct server *server);
void server_deinit(struct server *server);

/* For server_symbols.c: one request, with the time-out that the options give it. */
MUST_USE struct error *server_ask(const struct server *server, struct http_request request,
                                  struct http_reply *reply);
/*
 * Makes `contents` a symbolized file of `profile`, which was read from `bytes`, if it lacks names
 * and the server has them. A failure only warns: the profile may have taken minutes to collect.
 */
void server_add_symbols(struct server *server, const struct profile *profile, struct bytes bytes);
