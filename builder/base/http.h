/* Only this module uses libcurl. */
#pragma once

#include "base/base.h"

struct http_request {
    const char *url;
    const char *accept;  /* It may be NULL. */
    const char *ca_file; /* NULL stands for the system's certificates. */
    uint64_t offset;     /* The server is asked for the bytes from here on. */
    /* `position` is where `data` belongs. It starts at 0 if the server ignores `offset`. */
    int (*receive)(void *context, uint64_t position, const char *data, size_t size,
                   struct error *err);
    void *context;
};

struct http_response {
    long status;
    const char *url, *content_type; /* These describe the last redirect, and are never NULL. */
    bool transient;                 /* Trying again may help. */
    bool unreachable;               /* No connection was made. */
    double retry_after_seconds;
};

/* Call this once, before any thread starts. */
void http_init(void);
int http_get(struct arena *arena, const struct http_request *request,
             struct http_response *response, struct error *err);

/* Resolves `link` on the page at `base`, and drops its fragment. The credentials in `trusted` are
 * added only on the same server. Returns NULL for a bad URL, or a web page's link to a file. */
char *url_resolve(struct arena *arena, const char *base, const char *link, const char *trusted);
char *url_redact(struct arena *arena, const char *text);
bool url_has_login(const char *url);
/* Returns the last part of a URL's path, decoded. */
char *url_file_name(struct arena *arena, const char *url);
bool url_is_supported(const char *url);
