/* This keeps DEST/modulefiles/NAME in step with the versions. Sites edit that directory too. */
#pragma once

#include "bundle/bundle.h"
#include "cluster/shipped_versions.h"

/* `bundle` gives the version's ID and summary. */
int shipped_modules_add(const struct shipped_versions *versions, const struct bundle *bundle,
                        struct error *err);
void shipped_modules_remove(const struct shipped_versions *versions, const struct bundle *bundle);
/* Call this after `current` has changed. */
void shipped_modules_follow_current(const struct shipped_versions *versions);
