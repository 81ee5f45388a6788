/* One transfer at a time, and URLs. The only module that uses libcurl. */
#pragma once

#include "base/memory.h"

struct http_request {
    const char *url;
    const char *accept;  /* or NULL */
    const char *ca_file; /* or NULL for the system's */
    uint64_t offset;     /* ask for the bytes from here on */
    /* `position` is where `data` belongs. It starts at 0 if the server ignores `offset`. */
    int (*receive)(void *context, uint64_t position, const char *data, size_t size,
                   struct error *err);
    void *context;
};

struct http_response {
    long status;
    const char *url, *content_type; /* after redirects; never NULL */
    bool transient;                 /* the failure may pass */
    bool unreachable;               /* no connection was made */
    double retry_after_seconds;
};

/* Call once, before any thread. */
void http_init(void);
int http_get(struct arena *arena, const struct http_request *request,
             struct http_response *response, struct error *err);

/* `link` as seen from the page at `base`, without its fragment. Credentials in `trusted` are kept
 * only if the result is on the same server. NULL if it is no URL, or a web page points at a file.
 */
char *url_resolve(struct arena *arena, const char *base, const char *link, const char *trusted);
/* Hides the credentials of every URL in `text`. */
char *url_redact(struct arena *arena, const char *text);
bool url_has_login(const char *url);
/* The decoded last component of a URL's path. */
char *url_file_name(struct arena *arena, const char *url);
bool url_is_supported(const char *url);
