/* Renewing an overlay replaces tfbundle's own files in it, and loses nothing of the user's. */
#pragma once

#include "bundle/overlay.h"
#include "stage/stage.h"

/* An overlay lists the SHA-256 of each file that tfbundle wrote here, as sha256sum does. */
#define OVERLAY_RECORD ".tfbundle-files"

struct renewal {
    const struct overlay *overlay;
    const char *fresh; /* The new overlay lies here, with these entries. */
    struct stage_entries entries;
    /* An overlay of the first release has no record. These are the texts that it would hold. */
    struct pairs earlier_texts;
};

int overlay_renew(const struct renewal *renewal, struct error *err);
/* Returns true for a command that runs the python beside it, as a bundle's commands do. */
bool overlay_is_python_command(const char *path);
