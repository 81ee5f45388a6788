/* These treat URLs as text, through libcurl's parser. */
#pragma once

#include "base/url_secrets.h"

/* Resolves `link` on the page at `base`, and drops its fragment. Unless the link has a login of its
 * own, that of `trusted` is added, on the same server only. Returns NULL for a bad URL, or a web
 * page's link to a file. */
char *url_resolve(struct arena *arena, const char *base, const char *link, const char *trusted);
/* Escapes the spaces and other bytes that people leave unescaped. */
char *url_escape_loosely(struct arena *arena, const char *url);
char *url_of_path(struct arena *arena, const char *path);
/* Returns "HOST:PORT", or "" if the URL has none. */
const char *url_server(struct arena *arena, const char *url);
/* Returns `url` itself if it cannot be parsed. */
const char *url_with_login(struct arena *arena, const char *url, const char *user,
                           const char *password);
/* Returns the last part of a URL's path, decoded. */
char *url_file_name(struct arena *arena, const char *url);
bool url_is_supported(const char *url);
