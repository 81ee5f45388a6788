/* What `build` and `fetch` share: getting a lock's files as the command line says. */
#pragma once

#include "commands/command.h"
#include "fetch/fetch.h"
#include "publish/workspace.h"

/* Surveys the disk, announces the plan and downloads. With `bundle` the files go to the store and
 * the plan includes that folder; without it they go to the flat folder `output`. */
int obtain_files(const struct args *args, const struct lock *lock, const char *bundle,
                 const char *output, struct fetch *fetch, struct error *err);
/* Lays one of tfbundle's own recipes, such as "tools/uv", out as the workspace's bundle. */
int obtain_pinned(const struct args *args, const char *name, const struct workspace *workspace,
                  struct error *err);
