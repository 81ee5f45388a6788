/* This gathers what a project shows of its framework, besides the framework's own line. */
#pragma once

#include "inputs/project.h"
#include "tables/framework.h"

/* Returns true if anything in a project, as it was read, points to a framework. */
bool evidence_has_framework(const struct project *project);
/* Returns the framework that gets the GPU. A guess gets a warning. */
const struct framework *evidence_framework(struct project *project);
/* Returns true if a project that uses this package probably uses the framework. */
bool evidence_implies(const char *package, const struct framework *framework);
/* Returns true if each release of this package goes with certain releases of the framework. */
bool evidence_is_companion(const char *package, const struct framework *framework);
/* Returns the version that a README or an extra names, unless a requirement gives one; otherwise
 * NULL. */
struct dependency *evidence_mention(const struct project *project,
                                    const struct framework *framework);
/* Returns the specifiers of its version that no solver can see, strongest first. They come from the
 * code, from pinned packages whose metadata is silent, and from that mention. */
struct dependencies evidence_limits(const struct project *project,
                                    const struct framework *framework);
