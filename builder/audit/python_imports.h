/* This follows the imports that a Python package makes whatever happens, without running it. */
#pragma once

#include "audit/subject.h"

/* Returns true if importing the top package of the compiled module at `path` imports that module.
 */
bool python_imports_reach(const struct audit_subject *subject, const char *path);
