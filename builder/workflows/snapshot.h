/* What is shipped or exported holds a copy of each project, which must be as new as its directory.
 */
#pragma once

#include "bundle/bundle.h"
#include "bundle/workspace.h"
#include "workflows/options.h"

struct snapshot {
    struct workspace workspace;
};

/* Leaves `*bundle` alone if it may be published as it is. Otherwise builds it again in a hidden
 * directory inside `folder`, and opens that in its place. */
int snapshot_take(const struct run_options *options, struct bundle *bundle, const char *folder,
                  struct snapshot *snapshot, struct error *err);
void snapshot_discard(struct snapshot *snapshot);
#define auto_snapshot __attribute__((cleanup(snapshot_discard)))
