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
    uint64_t position;
    bool started, refused;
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
static const char *find_system_certificates(void)
{
    static const char *const paths[] = { "/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/ca-bundle.pem" };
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
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tfbundle/" TFBUNDLE_VERSION);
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

    const char *ca_file =
        transfer->request->ca_file ? transfer->request->ca_file : find_system_certificates();
    if (ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    if (text_from_environment("SSL_CERT_DIR"))
        curl_easy_setopt(curl, CURLOPT_CAPATH, getenv("SSL_CERT_DIR"));
}

static void describe(struct arena *arena, CURL *curl, CURLcode code, struct http_response *response)
{
    const char *url = NULL, *type = NULL;
    curl_off_t wait_seconds = 0;
    long status = 0;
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
        .transient = unreachable || broke || status == 408 || status == 429 || status >= 500,
        .unreachable = unreachable,
        .retry_after_seconds = (double)wait_seconds,
    };
}

int http_get(struct arena *arena, const struct http_request *request,
             struct http_response *response, struct error *err)
{
    struct transfer transfer = { memory_check(curl_easy_init()), request, .err = err };
    char detail[CURL_ERROR_SIZE] = "";
    struct curl_slist *headers = NULL;
    configure(&transfer);
    if (request->accept)
        headers = curl_slist_append(NULL, arena_format(arena, "Accept: %s", request->accept));
    if (request->offset)
        curl_easy_setopt(transfer.curl, CURLOPT_RANGE,
                         arena_format(arena, "%ju-", (uintmax_t)request->offset));
    curl_easy_setopt(transfer.curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(transfer.curl, CURLOPT_ERRORBUFFER, detail);

    CURLcode code = perform(transfer.curl);
    describe(arena, transfer.curl, code, response);
    curl_easy_cleanup(transfer.curl);
    curl_slist_free_all(headers);

    if (transfer.refused || interrupt_check(err) < 0)
        return -1;
    if (code == CURLE_OK)
        return 0;
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return error_set(err, "the server answered HTTP %ld%s", response->status,
                         response->status == 401 ? "; put your password for it in ~/.netrc"
                         : response->status == 407
                             ? "; put your proxy's password in http_proxy and https_proxy"
                             : "");
    if (code == CURLE_TOO_MANY_REDIRECTS)
        return error_set(err,
                         "the server redirects more than %d times, last to %s; it may want a login",
                         REDIRECT_LIMIT, url_redact(arena, response->url));
    if (code == CURLE_OPERATION_TIMEDOUT && response->status)
        return error_set(err, "the transfer stalled for %ld s (TFBUNDLE_STALL_SECONDS)",
                         stall_seconds());
    /* libcurl quotes a proxy setting that it cannot read, password and all. */
    if (code == CURLE_COULDNT_RESOLVE_PROXY && strchr(detail, '@'))
        return error_set(err,
                         "the proxy's address cannot be read; check http_proxy and https_proxy");
    const char *cause = url_redact(arena, *detail ? detail : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_set(err, "%s (trusting %s; set TFBUNDLE_CA_FILE to your site's certificates)",
                         cause, request->ca_file ? request->ca_file : "the system's store");
    return error_set(err, "%s", cause);
}

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    if (curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0) != 0)
        return NULL;
    return arena_adopt(arena, text, curl_free);
}

static void release_url(void *url)
{
    curl_url_cleanup(url);
}

char *url_resolve(struct arena *arena, const char *base, const char *link, const char *trusted)
{
    static const CURLUPart server[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };
    CURLU *url = arena_adopt(arena, curl_url(), release_url);
    CURLU *home = arena_adopt(arena, curl_url(), release_url);
    if (curl_url_set(url, CURLUPART_URL, base, 0) != 0 ||
        curl_url_set(url, CURLUPART_URL, link, 0) != 0 ||
        curl_url_set(home, CURLUPART_URL, trusted, 0) != 0)
        return NULL;
    bool same_server = true;
    for (size_t i = 0; i < COUNT_OF(server); i++)
        same_server &=
            text_equal(url_part(arena, url, server[i]), url_part(arena, home, server[i]));
    curl_url_set(url, CURLUPART_USER, same_server ? url_part(arena, home, CURLUPART_USER) : NULL,
                 0);
    curl_url_set(url, CURLUPART_PASSWORD,
                 same_server ? url_part(arena, home, CURLUPART_PASSWORD) : NULL, 0);
    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    const char *result = url_part(arena, url, CURLUPART_URL);
    if (!result || !url_is_supported(result) ||
        (text_after(result, "file:") && !text_after(base, "file:")))
        return NULL;
    return arena_copy(arena, result);
}

/* Returns the "@" that ends a login, or NULL. People forget to escape a slash in the password. */
static const char *end_of_login(const char *server)
{
    size_t length = strcspn(server, "/ \n");
    const char *at = memrchr(server, '@', length), *colon = memrchr(server, ':', length);
    bool has_bad_port =
        colon && *server != '[' && colon + 1 + strspn(colon + 1, "0123456789") < server + length;
    return at || !has_bad_port ? at : memrchr(server, '@', strcspn(server, " \n"));
}

bool url_has_login(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark && end_of_login(mark + 3);
}

/* conda's channels take a token as /t/TOKEN/, and signed addresses take theirs in the query. */
static const char *add_without_tokens(struct buffer *clean, const char *at)
{
    const char *end = at + strcspn(at, " \n'\"");
    for (bool in_query = false; at < end && !text_after(at, "://");) {
        size_t kept = text_after(at, "/t/") ? 3 : 1;
        size_t hidden = kept == 3                ? strcspn(at + 3, "/ \n'\"")
                        : in_query && *at == '=' ? strcspn(at + 1, "&# \n'\"")
                                                 : 0;
        hidden = kept == 3 && at[3 + hidden] != '/' ? 0 : hidden;
        in_query |= *at == '?';
        buffer_format(clean, "%.*s%s", (int)kept, at, hidden ? "***" : "");
        at += kept + hidden;
    }
    return at;
}

char *url_redact(struct arena *arena, const char *text)
{
    auto_buffer struct buffer clean = { 0 };
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *server = mark + 3, *at = end_of_login(server);
        buffer_format(&clean, "%.*s%s", (int)(server - text), text, at ? "***" : "");
        text = *server == '/' ? server : add_without_tokens(&clean, at ? at : server);
    }
    return arena_format(arena, "%s%s", buffer_text(&clean), text);
}

char *url_file_name(struct arena *arena, const char *url)
{
    const char *name = path_base(arena_slice(arena, url, strcspn(url, "?#")));
    return arena_adopt(arena, curl_easy_unescape(NULL, name, 0, NULL), curl_free);
}

bool url_is_supported(const char *url)
{
    return text_after(url, "https://") || text_after(url, "http://") || text_after(url, "file:///");
}
