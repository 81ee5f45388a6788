/* The code that asks pip, uv and conda for their settings shares these. */
#pragma once

#include "base/process.h"
#include "fetch/registries.h"

/* Returns what a tool prints, or "" if it is missing or fails. */
const char *asking_run(struct arena *arena, struct process *process);
/* Sets a URL that is still unknown. `url` may be NULL, or a directory's path. */
void asking_offer_url(struct arena *arena, struct registry_setting *setting, const char *url,
                      const char *origin);
/* Returns the URL of a proxy with a scheme, by which its password is recognised and hidden. */
const char *asking_proxy(struct arena *arena, const char *proxy);
/* Replaces a leading "~", "$NAME" and "${NAME}", as these tools do in their files. */
const char *asking_expand(struct arena *arena, const char *text);
