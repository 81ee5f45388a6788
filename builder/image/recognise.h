/* Each of these returns true if the file is an export of some bundle, by any release, and nobody
 * has changed it since. Such a file can be made again, so it is replaced without --force. */
#pragma once

#include "base/base.h"

bool tar_is_ours(const char *path);
bool oci_is_ours(const char *path);
bool sif_is_ours(const char *path);
bool squashfs_is_ours(const char *path);
