/*
 * HTTP and HTTPS through libcurl, which is loaded on first use. Servers are always verified, and a
 * redirect is followed only to HTTP or HTTPS, and from HTTPS only to HTTPS.
 */
#pragma once

#include "base/buffer.h"

/* Paths of PEM files; each may be NULL. */
struct http_credentials {
    const char *certificate, *key, *authority;
};

enum http_method { HTTP_GET, HTTP_POST, HTTP_HEAD };

struct http_request {
    enum http_method method; /* HEAD reports a redirect instead of following it */
    const char *url;
    const char *body;
    uint64_t timeout; /* in seconds */
    uint64_t max_size;
    void (*waiting)(void *context); /* called about once a second; may be NULL */
    void *context;
};

/* A zeroed one is empty. */
struct http_reply {
    long status; /* 0 if there was no answer */
    struct buffer body;
    char *location; /* where a HEAD was redirected, if that may be followed */
};

struct http;

MUST_USE struct error *http_create(const struct http_credentials *credentials, struct http **http);
/* For AUTO(). */
void http_release(struct http **http);

/*
 * Replaces the contents of `reply`. Any status but 200 is an error, which quotes the server's
 * reason. Errors name the URL. Several threads may call this at once.
 */
MUST_USE struct error *http_fetch(const struct http *http, const struct http_request *request,
                                  struct http_reply *reply);

static inline void http_reply_deinit(struct http_reply *reply)
{
    buffer_deinit(&reply->body);
    free(reply->location);
    *reply = (struct http_reply){0};
}
