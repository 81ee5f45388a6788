/* Audits a folder on disk as this process's environment would load it: a bundle, a conda
 * environment or a virtual environment. Nothing in it is run. */
#pragma once

#include "audit/audit.h"

int environment_audit(struct arena *arena, const char *folder, struct audit *audit,
                      struct error *err);
