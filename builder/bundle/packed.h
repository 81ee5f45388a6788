/* A packed version is a bundle too, whose manifest lists its image and its launchers. */
#pragma once

#include "base/base.h"

bool packed_is_one(const char *folder);
/* Gives the directory that has the files of `bundle`, and keeps it there until tfbundle ends. For a
 * packed version that is its mount or copy on this node. */
int packed_open(struct arena *arena, const char *bundle, const char **files, struct error *err);
/* Fails, with the remedy, if `folder` is a packed version. `verb` is such as "exported". */
int packed_refuse(const char *folder, const char *verb, struct error *err);
