/* A bundle carries the packages that no index has, so that its own recipe builds anywhere. */
#pragma once

#include "base/base.h"

#define CARRIED_FOLDER "share/tfbundle/packages"
/* This file links a bundle to the directories of its projects. The manifest does not list it, so it
 * is never shipped or exported. assemble/edited.c has the format. */
#define EDITED_PATH "share/tfbundle/edited"

/* Returns the path of a carried file in the bundle at `root`, or NULL if it is not there. */
const char *carried_file(struct arena *arena, const char *root, const char *file_name);
/* Returns the name that a project's wheel is carried under. */
const char *carried_wheel_name(struct arena *arena, const char *project);
/* Returns the name of a repository's archive. Format 2 archived a directory under that name too. */
const char *carried_archive_name(struct arena *arena, const char *project);
/* Returns the directory that the bundle runs this project from, reachable or not, or NULL. */
const char *carried_edited_folder(struct arena *arena, const char *root, const char *project);
/* Returns the newest form of a project: that directory, or else what the bundle carries, or NULL.
 */
const char *carried_project(struct arena *arena, const char *root, const char *project);
