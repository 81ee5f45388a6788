/* What a conda or virtual environment needs of a node, in the form that the probe reads. */
#pragma once

#include "formats/json.h"

int environment_needs_describe(struct arena *arena, const char *folder, struct json **out,
                               struct error *err);
