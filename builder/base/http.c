#include "base/http.h"

#include <curl/curl.h>

#include "version.h"

enum {
    CONNECT_SECONDS = 30,
    STALL_SECONDS = 60,
    POLL_MILLISECONDS = 100,
    REDIRECT_LIMIT = 10
};

struct transfer {
    CURL *curl;
    const struct http_request *request;
    const char *authority, *proxy; /* This attempt uses these of the route's. */
    uint64_t position;
    bool started, refused, distrusted;
    struct error *err;
};

void http_init(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t on_data(char *data, size_t unit, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct http_request *request = transfer->request;
    if (!transfer->started) {
        long status = 0;
        curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
        /* A file: URL has no status, and honours the range. */
        transfer->position = status == 206 || status == 0 ? request->offset : 0;
        transfer->started = true;
    }
    size_t size = unit * count;
    transfer->refused =
        request->receive(request->context, transfer->position, data, size, transfer->err) < 0;
    transfer->position += size;
    return transfer->refused ? 0 : size;
}

/* curl_easy_perform() would look for an interruption only once a second. */
static CURLcode perform(CURL *curl)
{
    CURLM *multi = memory_check(curl_multi_init());
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    curl_multi_add_handle(multi, curl);
    for (int running = 1, queued = 0;
         !interrupt_signal() && curl_multi_perform(multi, &running) == CURLM_OK;) {
        const CURLMsg *message = running ? NULL : curl_multi_info_read(multi, &queued);
        code = message ? message->data.result : code;
        if (!running)
            break;
        curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    curl_multi_remove_handle(multi, curl);
    curl_multi_cleanup(multi);
    return code;
}

static long stall_seconds(void)
{
    const char *chosen = text_from_environment("TFBUNDLE_STALL_SECONDS");
    long seconds = chosen ? strtol(chosen, NULL, 10) : 0;
    return seconds > 0 ? seconds : STALL_SECONDS;
}

/* The path compiled into libcurl may belong to the machine, or the conda prefix, that built it. */
const char *http_system_authorities(void)
{
    static const char *const paths[] = { "/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem" };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (file_size(paths[i]) > 0)
            return paths[i];
    }
    return NULL;
}

static void configure(struct transfer *transfer)
{
    CURL *curl = transfer->curl;
    curl_easy_setopt(curl, CURLOPT_URL, transfer->request->url);
    /* devpi shows its index at the short URL only to programs that name an installer. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tfbundle/" TFBUNDLE_VERSION " like pip/24.0");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)REDIRECT_LIMIT);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds());
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (text_from_environment("NETRC"))
        curl_easy_setopt(curl, CURLOPT_NETRC_FILE, getenv("NETRC"));
    /* An archive must arrive as it is, even if the server calls its compression an encoding. */
    if (transfer->request->accept)
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
}

static bool is_unverified(struct arena *arena, const struct http_request *request)
{
    const char *server = url_server(arena, request->url);
    LIST_EACH (named, &request->route->unverified_servers) {
        if (text_equal(named, "*") || text_equal(named, server) ||
            text_after(server, arena_format(arena, "%s:", named)))
            return true;
    }
    return false;
}

static void configure_route(struct arena *arena, const struct transfer *transfer)
{
    CURL *curl = transfer->curl;
    const struct http_route *route = transfer->request->route;
    bool is_folder = transfer->authority && file_is_folder(transfer->authority);
    const char *folder = is_folder ? transfer->authority : text_from_environment("SSL_CERT_DIR");
    if (transfer->authority) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, is_folder ? NULL : transfer->authority);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, is_folder ? NULL : transfer->authority);
    }
    if (folder) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, folder);
    }
    if (is_unverified(arena, transfer->request)) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, route->client_certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, route->client_key);
    if (route->bearer_token) {
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, route->bearer_token);
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    }
    /* pip and conda read HTTP_PROXY in capitals too, which libcurl does not. */
    const char *proxy = transfer->proxy;
    if (!proxy && text_after(transfer->request->url, "http:") && !getenv("http_proxy"))
        proxy = text_from_environment("HTTP_PROXY");
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy);
}

static long proxy_refusal(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &status);
    return status >= 300 ? status : 0;
}

static void describe(struct arena *arena, CURL *curl, CURLcode code, struct http_response *response)
{
    const char *url = NULL, *type = NULL;
    curl_off_t wait_seconds = 0;
    long status = proxy_refusal(curl);
    bool was_refused = status != 0;
    if (!was_refused)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait_seconds);
    bool unreachable = code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
                       code == CURLE_COULDNT_RESOLVE_PROXY ||
                       (code == CURLE_OPERATION_TIMEDOUT && status == 0);
    bool broke = code == CURLE_PARTIAL_FILE || code == CURLE_OPERATION_TIMEDOUT ||
                 code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
                 code == CURLE_GOT_NOTHING || code == CURLE_SSL_CONNECT_ERROR ||
                 code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
    *response = (struct http_response){
        .status = status,
        .url = arena_copy(arena, url ? url : ""),
        .content_type = arena_copy(arena, type ? type : ""),
        .transient = unreachable || (broke && !was_refused) || status == 408 || status == 429 ||
                     status >= 500,
        .unreachable = unreachable,
        .retry_after_seconds = (double)wait_seconds,
    };
}

static int explain(struct arena *arena, const struct transfer *transfer, CURLcode code,
                   const char *detail, const struct http_response *response, struct error *err)
{
    const char *remedy =
        response->status == 401 ? "; put your password for it in ~/.netrc, or its URL with a "
                                  "token under \"mirrors\" in tfbundle's config.json"
        : response->status == 407
            ? "; put your password in the proxy's URL, as in http_proxy and https_proxy"
            : "";
    if (proxy_refusal(transfer->curl))
        return error_set(err, "the proxy refused the connection with HTTP %ld%s", response->status,
                         remedy);
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return error_set(err, "the server answered HTTP %ld%s", response->status, remedy);
    if (code == CURLE_TOO_MANY_REDIRECTS)
        return error_set(err,
                         "the server redirects more than %d times, last to %s; it may want a login",
                         REDIRECT_LIMIT, response->url);
    if (code == CURLE_OPERATION_TIMEDOUT && response->status)
        return error_set(err, "the transfer stalled for %ld s (TFBUNDLE_STALL_SECONDS)",
                         stall_seconds());
    /* libcurl quotes a proxy setting that it cannot read, password and all. */
    if (strcasestr(detail, "proxy") && strchr(detail, '@'))
        return error_set(err, "the proxy's URL cannot be read; check http_proxy and "
                              "https_proxy, and see 'tfbundle sources'");
    const char *cause = *detail ? detail : curl_easy_strerror(code);
    const struct texts *authorities = &transfer->request->route->authorities;
    if (transfer->distrusted)
        return error_set(
            err, "%s (trusting %s; set TFBUNDLE_CA_FILE to your site's certificates)", cause,
            authorities->count ? texts_join(arena, authorities, ", ") : "the system's store");
    return error_set(err, "%s", cause);
}

static int attempt(struct arena *arena, struct transfer *transfer, struct http_response *response)
{
    const struct http_request *request = transfer->request;
    char detail[CURL_ERROR_SIZE] = "";
    struct curl_slist *headers = NULL;
    transfer->curl = memory_check(curl_easy_init());
    configure(transfer);
    configure_route(arena, transfer);
    if (request->accept)
        headers = curl_slist_append(NULL, arena_format(arena, "Accept: %s", request->accept));
    if (request->offset)
        curl_easy_setopt(transfer->curl, CURLOPT_RANGE,
                         arena_format(arena, "%ju-", (uintmax_t)request->offset));
    curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(transfer->curl, CURLOPT_ERRORBUFFER, detail);

    CURLcode code = perform(transfer->curl);
    describe(arena, transfer->curl, code, response);
    transfer->distrusted =
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    int result = transfer->refused || interrupt_check(transfer->err) < 0 ? -1 : 0;
    if (result == 0 && code != CURLE_OK)
        result = explain(arena, transfer, code, detail, response, transfer->err);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(headers);
    return result;
}

/* libcurl takes one file of certificates at a time, and pip, conda and the system each have one. */
static int try_authorities(struct arena *arena, struct transfer *transfer,
                           struct http_response *response)
{
    const struct texts *authorities = &transfer->request->route->authorities;
    for (size_t i = 0;; i++) {
        transfer->authority = authorities->count ? authorities->items[i] : NULL;
        int result = attempt(arena, transfer, response);
        if (!transfer->distrusted || i + 1 >= authorities->count)
            return result;
    }
}

int http_get(struct arena *arena, const struct http_request *request,
             struct http_response *response, struct error *err)
{
    struct transfer transfer = { .request = request, .proxy = request->route->proxy, .err = err };
    int result = try_authorities(arena, &transfer, response);
    if (result == 0 || !transfer.proxy || !request->route->proxy_is_optional || transfer.started ||
        interrupt_signal())
        return result;
    auto_error struct error direct_failure = { 0 };
    struct http_response direct;
    transfer = (struct transfer){ .request = request, .err = &direct_failure };
    result = try_authorities(arena, &transfer, &direct);
    if (direct.unreachable)
        return -1;
    *response = direct;
    return result < 0 ? error_copy(err, &direct_failure) : 0;
}
