/* A project of the user's own is built from its directory as that is now, and only the wheel goes
 * into the bundle. docs/own-code.md describes what users see. */
#pragma once

#include "assemble/assembly.h"
#include "packaging/project_tree.h"

/* Scans each project's directory into `assembly->trees`, or checks the wheel that stands in for it.
 */
int own_code_open(struct assembly *assembly, struct error *err);
/* Refuses a project whose installed wheel requires something that the lock does not know of. */
int own_code_check_requirements(struct assembly *assembly, struct error *err);
/* Returns the manifest's "projects", or NULL if there are none. The stage must be complete. */
const struct json *own_code_describe(const struct assembly *assembly);
/* Adds the file that makes the bundle run its projects from their directories. Call it after the
 * manifest is written. */
int edited_write(struct assembly *assembly, struct error *err);
/* Names the files that a project reads from its directory, and that a shipped copy would lack. */
void edited_mention_missing(const struct assembly *assembly);
