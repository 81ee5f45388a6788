#pragma once

#include "assemble/assembly.h"

/* A project may require another by a URL with a password, and its backend copies that into the
 * wheel's METADATA. This takes it out of a wheel that was just built. */
int wheel_remove_secrets(const struct assembly *assembly, const char *path, struct error *err);
