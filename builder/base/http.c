#include "base/http.h"

#include <curl/curl.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "version.h"

enum {
    CONNECT_SECONDS = 30,
    STALL_SECONDS = 60,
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

static int on_tick(void *context, curl_off_t total, curl_off_t now, curl_off_t up, curl_off_t sent)
{
    (void)context, (void)total, (void)now, (void)up, (void)sent;
    return interrupt_signal();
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
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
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

    CURLcode code = curl_easy_perform(transfer.curl);
    describe(arena, transfer.curl, code, response);
    curl_easy_cleanup(transfer.curl);
    curl_slist_free_all(headers);

    if (transfer.refused || interrupt_check(err) < 0)
        return -1;
    if (code == CURLE_OK)
        return 0;
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return error_set(err, "the server answered HTTP %ld", response->status);
    error_set(err, "%s", url_redact(arena, *detail ? detail : curl_easy_strerror(code)));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_set(err, "%s (trusting %s; set TFBUNDLE_CA_FILE to your site's certificates)",
                         err->message, request->ca_file ? request->ca_file : "the system's store");
    return -1;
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

char *url_redact(struct arena *arena, const char *text)
{
    auto_buffer struct buffer clean = { 0 };
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *server = mark + 3;
        buffer_add(&clean, text, (size_t)(server - text));
        const char *at = memrchr(server, '@', strcspn(server, "/ \n"));
        if (at)
            buffer_format(&clean, "***");
        text = at ? at : server;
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
