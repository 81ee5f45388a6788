/* A marker is the condition after a requirement's semicolon. */
#pragma once

#include "base/base.h"

/* Returns true if the marker plainly names another system or processor. It evaluates nothing else:
 * uv does that when it solves. `marker` may be NULL. */
bool marker_is_foreign(const char *marker);
