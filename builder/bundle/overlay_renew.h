/* Renewing an overlay replaces tfbundle's own files in it, and loses nothing of the user's. */
#pragma once

#include "bundle/overlay.h"
#include "stage/stage.h"

/* An overlay lists the SHA-256 of each file that tfbundle wrote here, as sha256sum does. */
#define OVERLAY_RECORD ".tfbundle-files"

/* The new overlay lies in the directory `fresh`, with these entries. */
int overlay_renew(const struct overlay *overlay, const char *fresh, struct stage_entries entries,
                  struct error *err);
/* Returns true for a command that runs the python beside it, as a bundle's commands do. */
bool overlay_is_python_command(const char *path);
