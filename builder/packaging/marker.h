/* A marker is the condition after a requirement's semicolon. These judge one for Linux.
 * `marker` may be NULL, and so may `platform` where it is not known yet. What cannot be judged
 * counts as true, and is left to uv. */
#pragma once

#include "tables/platform.h"

/* `python` is a release such as "3.9". */
bool marker_holds(const char *marker, const struct platform *platform, const char *python);
/* Returns true if it holds for no Python at all. */
bool marker_is_foreign(const char *marker, const struct platform *platform);
/* Returns true if it holds for every Python. */
bool marker_is_universal(const char *marker, const struct platform *platform);
