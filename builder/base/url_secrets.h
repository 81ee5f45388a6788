/* Only this module knows where a password or a token can stand in a URL: in its login, in
 * conda's /t/TOKEN/, and in any parameter of its query or fragment that is not known to be
 * harmless. Every message passes through url_redact(), and every stored URL through
 * url_without_secrets(). */
#pragma once

#include "base/base.h"

/* Puts "***" for each secret in a text, even in a URL that has no scheme. The values of
 * variables such as HF_TOKEN are hidden wherever they stand. */
char *url_redact(struct arena *arena, const char *text);
/* Judges a variable by its name, such as HF_TOKEN. */
bool variable_holds_secret(const char *name);
bool url_has_login(const char *url);
const char *url_without_login(struct arena *arena, const char *url);
/* Returns `url` itself if it holds no secret. ssh's "git@" is a user, and stays. */
const char *url_without_secrets(struct arena *arena, const char *url);
/* Also drops a part of the path that holds the value of a variable such as HF_TOKEN, which a shell
 * may have put there. */
const char *url_without_typed_secrets(struct arena *arena, const char *url);
