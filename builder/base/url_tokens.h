/* A URL is stored without its tokens, but the command that was given them still uses them. */
#pragma once

#include "base/base.h"

/* Keeps the tokens of `typed` in memory. A login is left to ~/.netrc. Returns true if there is a
 * token, and none was known for `stored`. */
bool url_tokens_remember(const char *stored, const char *typed);
/* Returns the URL with the tokens that were remembered for it, if any. */
const char *url_tokens_restore(struct arena *arena, const char *stored);
