#include "sources/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/optional_library.h"
#include "sources/address.h"

enum {
    MAX_REDIRECTS = 10,
    CONNECT_SECONDS = 20,
    LONGEST_TIMEOUT = 14 * 24 * 3600, /* libcurl counts milliseconds in an int */
    LONGEST_REASON = 160
};

struct http {
    __typeof__(curl_global_init) *curl_global_init;
    __typeof__(curl_global_cleanup) *curl_global_cleanup;
    __typeof__(curl_easy_init) *curl_easy_init;
    __typeof__(curl_easy_cleanup) *curl_easy_cleanup;
    __typeof__(curl_easy_setopt) *curl_easy_setopt;
    __typeof__(curl_easy_getinfo) *curl_easy_getinfo;
    __typeof__(curl_easy_perform) *curl_easy_perform;
    __typeof__(curl_easy_strerror) *curl_easy_strerror;
    struct http_credentials credentials;
};

static const struct library_function functions[] = {
    LIBRARY_FUNCTION(struct http, curl_global_init),
    LIBRARY_FUNCTION(struct http, curl_global_cleanup),
    LIBRARY_FUNCTION(struct http, curl_easy_init),
    LIBRARY_FUNCTION(struct http, curl_easy_cleanup),
    LIBRARY_FUNCTION(struct http, curl_easy_setopt),
    LIBRARY_FUNCTION(struct http, curl_easy_getinfo),
    LIBRARY_FUNCTION(struct http, curl_easy_perform),
    LIBRARY_FUNCTION(struct http, curl_easy_strerror),
};

static const struct optional_library library = {{"libcurl.so.4", "libcurl-gnutls.so.4"},
                                                "fetching",

                                                functions,
                                                COUNT_OF(functions)};

static struct error *check_readable(const char *path, const char *option)
{
    return path && access(path, R_OK) != 0 ? error_errno("%s %s", option, path) : NULL;
}

struct error *http_create(const struct http_credentials *credentials, struct http **http)
{
    struct http loaded = {.credentials = *credentials};
    *http = NULL;
    if (credentials->key && !credentials->certificate)
        return error_usage("--tls-key needs --tls-cert");
    TRY(check_readable(credentials->certificate, "--tls-cert"));
    TRY(check_readable(credentials->key, "--tls-key"));
    TRY(check_readable(credentials->authority, "--tls-ca"));
    TRY(optional_library_load(&library, &loaded));
    if (loaded.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_create("libcurl could not be started");
    *http = allocate(1, sizeof **http);
    **http = loaded;
    return NULL;
}

void http_release(struct http **http)
{
    if (*http)
        (*http)->curl_global_cleanup();
    free(*http);
    *http = NULL;
}

struct transfer {
    const struct http *http;
    const struct http_request *request;
    struct http_reply *reply;
    CURL *handle;
    bool too_large;
    char complaint[CURL_ERROR_SIZE];
};

static size_t receive(const char *data, size_t size, size_t count, void *opaque)
{
    struct transfer *transfer = opaque;
    struct buffer *body = &transfer->reply->body;
    transfer->too_large = size * count > transfer->request->max_size - body->size;
    if (transfer->too_large)
        return 0;
    buffer_add(body, data, size * count);
    return size * count;
}

static int report_waiting(void *opaque, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent)
{
    const struct http_request *request = ((struct transfer *)opaque)->request;
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    if (request->waiting)
        request->waiting(request->context);
    return 0;
}

static bool is_secure(const char *url)
{
    return starts_with(url, "https://");
}

static CURLcode limit_protocols(const struct transfer *transfer)
{
    bool secure = is_secure(transfer->request->url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    const char *allowed = secure ? "https" : "http,https";
    return transfer->http->curl_easy_setopt(transfer->handle, CURLOPT_PROTOCOLS_STR, allowed);
#else
    long allowed = secure ? CURLPROTO_HTTPS : CURLPROTO_HTTP | CURLPROTO_HTTPS;
    return transfer->http->curl_easy_setopt(transfer->handle, CURLOPT_PROTOCOLS, allowed);
#endif
}

/* A proxy's loopback is not ours. */
static bool is_loopback(const char *address)
{
    struct text host = url_parse(address).host;
    struct text name = text_take_until(&host, ':');
    return text_is(name, "localhost") || text_ends_with(name, ".localhost") ||
           text_is(name, "127.0.0.1") || (text_is(name, "[") && text_starts_with(host, ":1]"));
}

static void configure(struct transfer *transfer)
{
    __typeof__(curl_easy_setopt) *set = transfer->http->curl_easy_setopt;
    const struct http_request *request = transfer->request;
    CURL *handle = transfer->handle;
    set(handle, CURLOPT_USERAGENT, "hotarc/" HOTARC_VERSION);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_ERRORBUFFER, transfer->complaint);
    set(handle, CURLOPT_WRITEFUNCTION, receive);
    set(handle, CURLOPT_WRITEDATA, transfer);
    set(handle, CURLOPT_XFERINFOFUNCTION, report_waiting);
    set(handle, CURLOPT_XFERINFODATA, transfer);
    set(handle, CURLOPT_NOPROGRESS, 0L);
    set(handle, CURLOPT_TIMEOUT, (long)MIN(request->timeout, LONGEST_TIMEOUT));
    set(handle, CURLOPT_CONNECTTIMEOUT, (long)MIN(request->timeout, CONNECT_SECONDS));
    set(handle, CURLOPT_FOLLOWLOCATION, (long)(request->method != HTTP_HEAD));
    set(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    set(handle, CURLOPT_POSTREDIR, (long)(CURL_REDIR_POST_301 | CURL_REDIR_POST_302));
    if (is_loopback(request->url))
        set(handle, CURLOPT_PROXY, "");
    if (request->method == HTTP_POST)
        set(handle, CURLOPT_POSTFIELDS, request->body);
    if (request->method == HTTP_HEAD)
        set(handle, CURLOPT_NOBODY, 1L);
    else /* refuses at once a reply that states its size; receive() checks the others */
        set(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)MIN(request->max_size, INT64_MAX));
}

/* The options that libcurl may refuse, and without which the request must not be made. */
static CURLcode set_destination(const struct transfer *transfer)
{
    const struct http_credentials *credentials = &transfer->http->credentials;
    const struct {
        CURLoption option;
        const char *value;
    } settings[] = {{CURLOPT_URL, transfer->request->url},
                    {CURLOPT_SSLCERT, credentials->certificate},
                    {CURLOPT_SSLKEY, credentials->key},
                    {CURLOPT_CAINFO, credentials->authority}};
    CURLcode code = limit_protocols(transfer);
    for (size_t i = 0; i < COUNT_OF(settings) && code == CURLE_OK; i++)
        if (settings[i].value)
            code = transfer->http->curl_easy_setopt(transfer->handle, settings[i].option,
                                                    settings[i].value);
    return code;
}

/* The first line of an error page, if it is plain text; Go explains itself there. */
static struct text reason_in(struct buffer *body)
{
    const char *page = buffer_string(body);
    struct text line = text_trim((struct text){page, MIN(strcspn(page, "\n"), LONGEST_REASON)});
    for (size_t i = 0; i < line.length; i++)
        if (line.data[i] == '<' || line.data[i] < ' ' || line.data[i] > '~')
            return text_of("");
    return line;
}

static struct error *explain(const struct transfer *transfer, CURLcode code)
{
    const struct http_request *request = transfer->request;
    struct http_reply *reply = transfer->reply;
    const char *cause =
        *transfer->complaint ? transfer->complaint : transfer->http->curl_easy_strerror(code);
    if (code == CURLE_OK || (transfer->too_large && reply->status != 200)) {
        struct text reason = reason_in(&reply->body);
        return error_create("the server answered with HTTP status %ld%s%.*s", reply->status,
                            reason.length ? ": " : "", TEXT_ARGS(reason));
    }
    if (transfer->too_large)
        return error_as(ERROR_TOO_LARGE,
                        error_create("the reply is larger than the limit of %" PRIu64 " bytes",
                                     request->max_size));
    if (code == CURLE_OPERATION_TIMEDOUT)
        return error_create("%s; --timeout sets how long to wait", cause);
    if (code == CURLE_UNSUPPORTED_PROTOCOL && reply->status / 100 == 3)
        return error_create("refused a redirect to an address that is not %s",
                            is_secure(request->url) ? "HTTPS" : "HTTP or HTTPS");
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_create("%s; --tls-ca names an authority to trust", cause);
    return error_create("%s", cause);
}

static void keep_location(const struct transfer *transfer)
{
    const char *location = NULL;
    transfer->http->curl_easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &location);
    if (location && (is_secure(location) ||
                     (starts_with(location, "http://") && !is_secure(transfer->request->url))))
        transfer->reply->location = string_copy(location);
}

/* With CURLOPT_NOSIGNAL, a TLS library that writes to a closed connection would end us. */
static CURLcode perform(struct transfer *transfer)
{
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    CURLcode code = transfer->http->curl_easy_perform(transfer->handle);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    transfer->too_large |= code == CURLE_FILESIZE_EXCEEDED;
    return code;
}

struct error *http_fetch(const struct http *http, const struct http_request *request,
                         struct http_reply *reply)
{
    http_reply_deinit(reply);
    struct transfer transfer = {http, request, reply, http->curl_easy_init()};
    if (!transfer.handle)
        return error_create("libcurl could not be started");
    configure(&transfer);
    CURLcode code = set_destination(&transfer);
    if (code == CURLE_OK)
        code = perform(&transfer);
    http->curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &reply->status);
    if (request->method == HTTP_HEAD)
        keep_location(&transfer);
    http->curl_easy_cleanup(transfer.handle);
    if (code == CURLE_OK && reply->status == 200)
        return NULL;
    AUTO_FREE char *described = url_describe(request->url);
    return error_prefix(explain(&transfer, code), "%s", described);
}
