/* These judge a place before a command writes there. */
#pragma once

#include "base/base.h"

/* Fails if `path` is or lies in a shipped version, which never changes. */
int destination_check_unshipped(const char *path, struct error *err);
/* Fails if a bundle or an overlay could not work at or below the absolute `path`. */
int destination_check_path(const char *path, struct error *err);
