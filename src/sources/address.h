/*
 * The addresses of servers, as operands: [http[s]://]HOST[:PORT][@N][/PATH][?QUERY].
 *
 * A mistyped file name must never become a request, so without a scheme an operand needs a port,
 * and must look nothing like the name of a file.
 */
#pragma once

#include "base/containers/array.h"
#include "base/error.h"
#include "base/text.h"

enum { MAX_FLEET_HOSTS = 1024 };

/* The parts of a URL, borrowed from it. */
struct url {
    struct text scheme;      /* without "://" */
    struct text credentials; /* with their "@" */
    struct text host;        /* with its port */
    struct text path;        /* without final slashes */
    struct text query;       /* without "?" */
    bool is_fleet;
    uint64_t fleet_size; /* the N of @N */
};

struct url url_parse(const char *address);
/* "http://host:port/path": no password and no query, for messages. The caller frees it. */
NEVER_NULL char *url_describe(const char *address);

/* False for anything that exists as a file. True for any scheme, so that it can be refused. */
bool address_is_remote(const char *operand);
/* Appends the HTTP or HTTPS URLs it stands for, which `urls` then owns: N of them for @N. */
MUST_USE struct error *address_expand(const char *operand, string_array *urls);
