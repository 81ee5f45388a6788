/* Only this module and url.c use libcurl. */
#pragma once

#include "base/url.h"

/* A route says how a server is reached. Any of its strings may be NULL. */
struct http_route {
    struct texts
        authorities; /* These files or hashed directories of certificates are tried in turn. */
    struct texts unverified_servers; /* Each is "HOST", "HOST:PORT" or "*". */
    const char *proxy;               /* Without one, libcurl reads the usual variables. */
    bool proxy_is_optional; /* It was set for other servers, so a failure is tried without it. */
    const char *client_certificate, *client_key, *bearer_token;
};

struct http_request {
    const char *url;
    const char *accept; /* Unless NULL, this asks for a page, which may then come compressed. */
    const struct http_route *route;
    uint64_t offset; /* The server is asked for the bytes from here on. */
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
/* Returns the file of the system's certificates, or NULL. */
const char *http_system_authorities(void);
