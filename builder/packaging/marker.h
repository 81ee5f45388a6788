/* A marker is the condition after a requirement's semicolon. These judge one for Linux on x86-64.
 * `marker` may be NULL. One that cannot be read counts as true, and is left to uv. */
#pragma once

#include "base/base.h"

/* `python` is a release such as "3.9". */
bool marker_holds(const char *marker, const char *python);
/* Returns true if it holds for no Python at all. */
bool marker_is_foreign(const char *marker);
/* Returns true if it holds for every Python. */
bool marker_is_universal(const char *marker);
