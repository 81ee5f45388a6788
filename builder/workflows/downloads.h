/* The steps that commands share: find a lock's files, and announce the plan. */
#pragma once

#include "assemble/assembly.h"
#include "bundle/workspace.h"
#include "cli/command.h"

/* Downloads whatever is missing into the flat folder `output`. */
int downloads_into(const struct args *args, const struct lock *lock, const char *output,
                   struct fetch *fetch, struct error *err);
/* Fills in whatever of the assembly follows from the workspace and the common options. The caller
 * has set its recipe, lock and own choices. Downloads are left to assembly_lay_out(). */
int downloads_for(const struct args *args, const struct workspace *workspace,
                  struct assembly *assembly, struct error *err);
/* Lays one of tfbundle's own recipes, such as "tools/uv", out as the workspace's bundle. */
int tool_prefix_install(const struct args *args, const char *name,
                        const struct workspace *workspace, struct error *err);
